"""What type a column has, judged from the text of its cells."""
