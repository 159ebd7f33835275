# @package _global_
# Without keeping late riders apart from their mounts.
method: ftio_plus
linking: {riders: false}
