"""Predictions for new rows and for those fitted."""
