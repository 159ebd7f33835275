# @package _global_
# What experiment=fast also means with source=sam2.
source:
  image_size: 448
  crop_size: 384
  stride: 3
detector:
  size: 384
  key_interval: 12
