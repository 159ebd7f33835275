"""What `ftio_plus` adds: mending the tracks before selection, and ranking what moves."""
