# @package _global_
# Without motion in the ranking.
method: ftio_plus
linking: {rank_by_motion: false}
