# Your own videos, from dataset.path: docs/videos.md.
defaults:
  - /settings/dataset/video
