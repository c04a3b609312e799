"""The probabilities of an outcome's categories: their means, differences and slopes."""
