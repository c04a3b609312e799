"""One model of any kind in each group of a column."""
