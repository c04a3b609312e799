"""Marginal means, differences and contrasts."""
