# @package _global_
# A short clip drawn in code.
defaults:
  - /settings/dataset/demo
  - override /source: demo

compare: [deva_cut, os, ftio]
