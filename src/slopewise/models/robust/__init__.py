"""Robust and clustered covariances, for any kind of model."""
