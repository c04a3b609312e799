"""Checks of a model's assumptions, and the influence of its rows."""
