# DEVA, run in this process on its detections: docs/deva.md.
defaults:
  - /settings/source/deva
