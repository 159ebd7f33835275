"""`deva-ftio-guide`, with a file for each kind of action."""
