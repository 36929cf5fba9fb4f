- id: subsoil-check
  name: subsoil check
  description: Check the format of every module, validate it and lint it
  entry: subsoil check
  language: rust
  files: '\.(tf|tofu|tfvars|hcl|tftpl)(\.json)?$'
  # A change to one module can break its callers, so the whole repository is checked.
  pass_filenames: false

- id: subsoil-fmt
  name: subsoil fmt
  description: Rewrite files in the canonical format
  entry: subsoil fmt
  language: rust
  files: '\.(tf|tofu|tfvars|(tftest|tofutest|tfmock|tfquery)\.hcl)$'
  require_serial: true
