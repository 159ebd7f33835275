# @package _global_
# Combined-Criterion: alpha = 13.
method: ftio
selection:
  alpha: 13
