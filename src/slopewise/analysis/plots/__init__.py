"""The numbers behind figures: a bounded sample of the rows, and predictions along a variable."""
