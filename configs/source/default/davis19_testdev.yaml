defaults:
  - /settings/source/deva
