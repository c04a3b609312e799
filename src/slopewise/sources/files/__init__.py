"""Which files a path stands for, and what format each has."""
