"""A paper, composed of the analyses' own sentences, tables and figures."""
