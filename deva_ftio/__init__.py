"""Select, repair and score the object tracks of DEVA and other video trackers."""
