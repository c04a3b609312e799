"""Findings as English sentences and tables."""
