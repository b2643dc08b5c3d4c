"""Opens a source and keeps it current: the one door for both front ends and Python."""
