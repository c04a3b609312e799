"""The public calls: thin, typed and documented."""
