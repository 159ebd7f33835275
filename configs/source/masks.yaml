# Any tracker's PNG masks, from source.path.
defaults:
  - /settings/source/masks
