# @package _global_
# Combined-Criterion: alpha = 5.
method: ftio
selection:
  alpha: 5
