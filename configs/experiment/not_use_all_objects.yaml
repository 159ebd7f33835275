# @package _global_
# Not-Use-All-Objects (OS + TC).
method: ftio
consistency:
  use_all_objects: false
