"""Runs the stages over the videos of a dataset: workers, cache and outputs."""
