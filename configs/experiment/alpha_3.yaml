# @package _global_
# Combined-Criterion: alpha = 3.
method: ftio
selection:
  alpha: 3
