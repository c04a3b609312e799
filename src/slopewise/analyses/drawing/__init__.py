"""What figures share, and figures of the prediction itself."""
