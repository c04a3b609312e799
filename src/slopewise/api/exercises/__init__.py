"""Models from summary figures, with no rows."""
