"""Rows that are read a batch at a time, here or on a cluster."""
