# DAVIS 2017, unsupervised, training: 60 videos with truth. Tune on these.
defaults:
  - /settings/dataset/davis17_train
