"""What a formula learns from the rows, beside levels, means and SDs."""
