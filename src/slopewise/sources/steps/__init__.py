"""Steps that prepare the rows of any source, a chunk at a time."""
