"""A tree, a folder of files or a log, read into dumps and messages."""
