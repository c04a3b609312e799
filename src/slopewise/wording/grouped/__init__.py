"""What the words of a family gain when its rows come in groups."""
