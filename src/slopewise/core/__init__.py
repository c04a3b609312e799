"""Numbers and types that every layer shares."""
