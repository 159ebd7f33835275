"""SAM 2.1 as a source of proposals, as a detector for DEVA, and for re-tracking."""
