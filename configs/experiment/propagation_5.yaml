# @package _global_
# TC-Propagation:5.
method: ftio
consistency:
  max_propagation: 5
