"""`varstack edit`: a set as a file, and the file's changes as a patch."""
