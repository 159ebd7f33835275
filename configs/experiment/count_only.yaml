# @package _global_
# Single-Criterion: appearance count (OS).
method: os
selection:
  criterion: count
