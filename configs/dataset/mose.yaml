# MOSE, from dataset.root. The truth of its training split is public.
defaults:
  - /settings/dataset/mose
