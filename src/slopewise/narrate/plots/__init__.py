"""Each kind of figure, as a specification with its caption, note and alt text."""
