"""Find the user's codes for missing among numbers that were stored with fewer digits."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.sources.options import Conventions


def hide_missing(values: Floats, conventions: Conventions, single: bool = False) -> Floats:
    """`single` says that the numbers were stored as float32, where 99.9 is 99.90000152587891."""
    codes = conventions.missing_numbers
    if not codes:
        return values
    with np.errstate(over="ignore"):
        rounded = np.array(codes).astype(np.float32).tolist()
    # Such a number keeps its tail when it is saved again as a double, and nobody types one. But
    # 99999999 rounds to 100000000, which in a column of doubles is a value in its own right.
    twins = [twin for twin in rounded if single or float(f"{twin:.12g}") != twin]
    return np.where(np.isin(values, [*codes, *twins]), np.nan, values)
