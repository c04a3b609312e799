"""An analysis as plain JSON: what the app edits and saves, and what `slopewise run` repeats."""
