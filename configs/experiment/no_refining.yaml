# @package _global_
# No-Refining (OS + TC).
method: ftio
consistency:
  refine: false
