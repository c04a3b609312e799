"""A linear model from a paper's or an exercise's figures, however few of them there are."""
