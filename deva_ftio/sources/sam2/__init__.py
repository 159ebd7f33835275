"""`source=sam2`: a detector proposes objects, SAM 2 tracks them, and the subjects are chosen.

A shot is cut into stretches. In each, `key_frames` and `seeds` give boxes, `survey` tracks them
roughly, `reduction` leaves one track for each object, `subjects` chooses, and `masks` draws every
frame. `identities` then joins the stretches.
"""
