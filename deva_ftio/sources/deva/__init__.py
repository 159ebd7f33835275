"""DEVA as a source of proposals, with no edit to its files and no PNG in between."""
