# @package _global_
# FTIO (OS): selection alone.
method: os
