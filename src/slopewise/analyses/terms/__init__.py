"""Tests of terms and of hypotheses, and importance."""
