# @package _global_
# Linking, and selection by saliency.
method: ftio_plus
