"""Free functions of a fit. They return numbers and findings, never sentences."""
