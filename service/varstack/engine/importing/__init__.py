"""Reading the files that people keep their values in."""
