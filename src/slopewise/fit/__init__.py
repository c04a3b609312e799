"""Least squares, reweighted least squares and their covariances."""
