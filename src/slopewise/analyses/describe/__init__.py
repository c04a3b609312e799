"""A model's variables in the rows fitted."""
