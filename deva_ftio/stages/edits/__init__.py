"""A user's corrections, applied to what a method made of a video."""
