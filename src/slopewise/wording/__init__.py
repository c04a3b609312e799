"""The user's vocabulary, shared phrases, and each family's words for its outcome."""
