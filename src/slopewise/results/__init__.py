"""What every analysis takes, and what it hands back."""
