# @package _global_
# TC-Propagation:10.
method: ftio
consistency:
  max_propagation: 10
