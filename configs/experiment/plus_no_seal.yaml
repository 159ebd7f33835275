# @package _global_
# Without closing the seams between joined tracks.
method: ftio_plus
linking: {seal: false}
