# @package _global_
# TC-Propagation:1.
method: ftio
consistency:
  max_propagation: 1
