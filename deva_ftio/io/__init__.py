"""Datasets, frames, masks, the cache and downloads: all that is read from disk."""
