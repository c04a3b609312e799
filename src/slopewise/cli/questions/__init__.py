"""The commands that fit one model, and ask it one question."""
