"""The stated limits. Input past one is refused before anything large is allocated."""

FORMULA_LENGTH = 100_000
FORMULA_NESTING = 40
DESIGN_COLUMNS = 5_000
POLYNOMIAL_DEGREE = 20
