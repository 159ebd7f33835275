"""Videos, tracks and datasets, and how they are read."""
