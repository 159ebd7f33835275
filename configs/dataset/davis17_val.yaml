# DAVIS 2017, unsupervised, validation: 30 videos with truth.
defaults:
  - /settings/dataset/davis17_val
