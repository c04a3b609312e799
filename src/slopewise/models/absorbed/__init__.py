"""Linear models in which every level of some factors has an intercept of its own."""
