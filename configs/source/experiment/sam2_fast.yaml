# @package _global_
# What experiment=fast also means with source=sam2.
source:
  crop_size: 384
  stride: 3
detector:
  key_interval: 12
