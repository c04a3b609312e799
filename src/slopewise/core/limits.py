"""The stated limits. Input past one is refused before anything large is allocated."""

FORMULA_LENGTH = 100_000
FORMULA_NESTING = 40
DESIGN_COLUMNS = 5_000
POLYNOMIAL_DEGREE = 20
PREDICTION_GRID = 1_000_000
MIXED_VARIANCES = 300
MIXED_CROSSED_EFFECTS = 5_000
MIXED_SUMS = 100_000_000
# Weighted squares must stay inside the range of float64.
LARGEST_VALUE = LARGEST_WEIGHT = 1e100
SMALLEST_RANGE = 1e-100
