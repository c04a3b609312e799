"""One folder for each question, with its numbers, words, tables and figures."""
