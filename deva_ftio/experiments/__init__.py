"""Sweeps and tables: many runs, and what is written about them together."""
