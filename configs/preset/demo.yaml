# @package _global_
compare: [deva_cut, os, ftio]
