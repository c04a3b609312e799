"""Planning a study: its size, its power, or the smallest effect that it can detect."""
