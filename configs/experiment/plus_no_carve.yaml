# @package _global_
# Without joining a track to the one that it was cut from.
method: ftio_plus
linking: {carve: false}
