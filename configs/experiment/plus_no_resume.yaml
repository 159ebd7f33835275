# @package _global_
# Without joining tracks across a gap.
method: ftio_plus
linking: {resume: false}
