# @package _global_
# Networks in mixed precision: faster, and not exactly upstream's masks.
precision: mixed
