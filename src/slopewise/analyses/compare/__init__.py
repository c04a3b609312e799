"""Several models of one outcome."""
