# A short clip drawn in code.
defaults:
  - /settings/dataset/demo
