defaults:
  - default

template: |
  usage: ${hydra.job.name} [key=value ...]

  $APP_CONFIG_GROUPS
  The keys and their present values; docs/overrides.md explains them.

  $CONFIG
