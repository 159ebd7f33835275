# @package _global_
# The first 20 distinct objects.
method: first20
