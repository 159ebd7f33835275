"""Video files through PyAV. `frames.FileFrames` is the way in."""
