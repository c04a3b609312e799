"""One-line conversions, for when there is a single number and no model."""

from __future__ import annotations

from typing import Any

import numpy as np

from slopewise.core.errors import SlopewiseError
from slopewise.models.summaries.checking import finite, positive_sd


def b_to_beta(b: float, sd_x: float, sd_y: float) -> float:
    """A slope in standard units: b × sd_x / sd_y.

    >>> sw.b_to_beta(3, sd_x=2, sd_y=10)
    0.6
    """
    return finite(b, "b") * positive_sd(sd_x, "x") / positive_sd(sd_y, "y")


def beta_to_b(beta: float, sd_x: float, sd_y: float) -> float:
    """A beta in original units: beta × sd_y / sd_x.

    >>> sw.beta_to_b(0.6, sd_x=2, sd_y=10)
    3.0
    """
    return finite(beta, "beta") * positive_sd(sd_y, "y") / positive_sd(sd_x, "x")


def z_score(values: Any, mean: float | None = None, sd: float | None = None) -> Any:
    """(value - mean) / sd, for one number or many. Missing values stay missing, as NaN.

    For many, the mean and the sample SD default to their own, column by column.

    >>> sw.z_score(85, mean=70, sd=10)
    1.5
    """
    numbers = as_numbers(values)
    if numbers.ndim > 1 and (mean is None or sd is None):
        return np.column_stack([z_score(column, mean, sd) for column in numbers.T])
    present = numbers[~np.isnan(numbers)]
    if (mean is None or sd is None) and len(present) < 2:
        raise SlopewiseError("A z-score needs a mean and an SD, or at least two values.")
    if sd is None:
        sd = float(present.std(ddof=1)) if np.ptp(present) else 0.0
    centre = present.mean() if mean is None else finite(mean, "The mean")
    return like_input((numbers - centre) / positive_sd(sd, "the values"))


def from_z_score(z: Any, mean: float, sd: float) -> Any:
    """mean + z × sd, for one number or many.

    >>> sw.from_z_score(1.5, mean=70, sd=10)
    85.0
    """
    return like_input(finite(mean, "The mean") + as_numbers(z) * positive_sd(sd, "the values"))


def as_numbers(values: Any, infinite: bool = False) -> Any:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise SlopewiseError(f"The values must be numbers: {error}.") from None
    if not infinite and np.isinf(numbers).any():
        raise SlopewiseError("The values must be finite, and one is infinite.")
    return numbers


def like_input(result: Any) -> Any:
    """A float for one number, and an array for many."""
    return result if np.ndim(result) else float(result)
