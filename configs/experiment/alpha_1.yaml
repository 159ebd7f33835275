# @package _global_
# Combined-Criterion: alpha = 1.
method: ftio
selection:
  alpha: 1
