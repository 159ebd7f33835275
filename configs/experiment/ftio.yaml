# @package _global_
# FTIO: selection and temporal consistency.
method: ftio
