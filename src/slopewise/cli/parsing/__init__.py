"""What click leaves to us: options whose order matters, and options that were guessed."""
