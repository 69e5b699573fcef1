"""Text to a syntax tree with ranges. The only importer of python-hcl2."""
