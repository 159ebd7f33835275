# @package _global_
# Without assembling plain pieces.
method: ftio_plus
linking: {assemble: false}
