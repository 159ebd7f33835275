"""What `ftio_plus` adds: linking the tracks before selection, and ranking what moves."""
