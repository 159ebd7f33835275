"""Temporal consistency (FTIO, section 2.1.2): one file for each stage of the paper."""
