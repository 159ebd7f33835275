# @package _global_
# Single-Criterion: size (OS).
method: os
selection:
  criterion: size
