# @package _global_
# Without attaching small parts.
method: ftio_plus
linking: {attach: false}
