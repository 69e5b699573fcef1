- id: varstack-check
  name: varstack check --all
  description: Check every environment's values against the modules that it uses.
  entry: varstack check --all
  language: python
  pass_filenames: false
  files: (^|/)varstack\.toml$|\.(tf|tofu|tfvars)(\.json)?$
