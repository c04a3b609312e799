"""Fit regression models, standardise them, and say what each number means."""
