"""Which frame to annotate, and segmenting a video from that frame.

`api.py` is the way in to `ranking/`, and `segmenting.py` to `one_shot/`. Both use the model that
`model_file.py` reads and `training/` makes.
"""
