# @package _global_
# Combined-Criterion: alpha = 50.
method: ftio
selection:
  alpha: 50
