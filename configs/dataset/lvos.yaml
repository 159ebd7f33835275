# LVOS, from dataset.root. The truth of its training and validation splits is public.
defaults:
  - /settings/dataset/lvos
