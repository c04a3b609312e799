"""Passes over the rows, a slab at a time."""
