"""The tables of the FTIO paper, and those of `ftio_plus`."""
