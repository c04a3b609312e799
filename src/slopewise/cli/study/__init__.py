"""The commands that come before any model: planning, preparing and describing."""
