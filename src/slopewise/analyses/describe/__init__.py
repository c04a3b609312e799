"""What the data hold: their columns, scales and correlations, and a model's variables."""
