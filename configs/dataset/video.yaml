# @package _global_
# Your own videos, from dataset.path: docs/videos.md.
defaults:
  - /settings/dataset/video
  - override /source: sam2

method: ftio_plus
selection:
  max_objects: salient
precision: mixed
overlay: true
youtube_vis: true
