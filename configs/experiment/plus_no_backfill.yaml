# @package _global_
# Without carrying masks back in time.
method: ftio_plus
linking: {backfill: false}
