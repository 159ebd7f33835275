defaults:
  - /settings/source/demo
