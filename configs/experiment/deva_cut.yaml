# @package _global_
# DEVA's own cut to 20 objects.
method: deva_cut
