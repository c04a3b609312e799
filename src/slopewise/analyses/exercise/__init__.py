"""What a paper's or an exercise's figures determine, and what they leave open."""
