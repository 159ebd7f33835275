# @package _global_
# A detector and SAM 2.1 find the subjects, with no prompts: docs/method.md.
defaults:
  - /settings/source/sam2
  - optional /source/experiment@_global_: sam2_${experiment}

method: ftio_plus  # keeps the tracks as they are, in the source's ranking
selection:
  max_objects: salient
precision: mixed
