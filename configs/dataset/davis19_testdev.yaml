# DAVIS 2019, unsupervised, test-dev: 30 videos whose truth is not public.
defaults:
  - /settings/dataset/davis19_testdev
