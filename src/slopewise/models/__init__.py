"""Kinds of model, and the contracts through which every analysis sees them."""
