"""What each coefficient means."""
