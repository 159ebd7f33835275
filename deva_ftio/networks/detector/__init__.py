"""The object detector: boxes and their classes, from any detector that transformers loads."""
