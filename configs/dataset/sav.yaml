# SA-V's validation or test split, from dataset.root. Both have public truth.
defaults:
  - /settings/dataset/sav
