"""How the groups of a model differ: their variances, their effects and their figures."""
