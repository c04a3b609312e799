"""Simple slopes and Johnson-Neyman regions."""
