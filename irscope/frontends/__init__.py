"""What each compiler writes, and how to ask it to: banners, file names, wrappers and reports."""
