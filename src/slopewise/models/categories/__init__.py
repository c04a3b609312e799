"""Models of an outcome with several categories, in order or not."""
