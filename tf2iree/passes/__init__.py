"""The built-in passes, in a folder for each stage."""
