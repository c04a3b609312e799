"""The commands that make models, and show them."""
