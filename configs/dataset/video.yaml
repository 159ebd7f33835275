# Your own videos, from dataset.path: docs/start.md.
defaults:
  - /settings/dataset/video
