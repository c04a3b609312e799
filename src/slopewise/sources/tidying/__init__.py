"""Which rows of a sheet or text file are names, data, notes and aggregates."""
