- id: varstack-check
  name: varstack check --all
  description: Check every environment's values against the modules that it uses.
  entry: varstack check --all
  language: python
  pass_filenames: false
  # pre-commit passes no deleted file, and any file may be one that a module or a unit reads.
  always_run: true
