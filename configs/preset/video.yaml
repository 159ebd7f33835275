# @package _global_
method: ftio_plus
selection:
  max_objects: salient
precision: mixed
overlay: true
youtube_vis: true
