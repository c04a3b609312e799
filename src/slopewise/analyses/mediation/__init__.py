"""Mediation: the paths that several equations imply, and their effects, resampled together."""
