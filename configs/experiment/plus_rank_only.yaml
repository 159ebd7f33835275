# @package _global_
# The ranking alone, with no linking.
method: ftio_plus
linking: {carve: false, riders: false, attach: false, assemble: false, stack: false, backfill: false, resume: false}
