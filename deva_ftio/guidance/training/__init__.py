"""Labelling annotated videos, training a model on them, and evaluating its selectors."""
