# @package _global_
# Without joining upper and lower halves.
method: ftio_plus
linking: {stack: false}
