"""A null in a long Polars column is a missing value, however the column is laid out in memory."""

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.models.kinds import HOMES

LAYOUTS = {
    "whole": lambda frame: frame,
    "sliced off a byte's edge": lambda frame: frame.slice(13),
    "in pieces": lambda frame: pl.concat([frame[5:70_001], frame[70_004:]], rechunk=False),
    "integers": lambda frame: frame.with_columns((pl.col("x") * 100).cast(pl.Int16)).slice(3),
}


# The layouts differ only in the reading, so the other families take the hardest.
CASES = [
    (x, family) for family in HOMES for x in LAYOUTS if family == "gaussian" or x == "in pieces"
]


@pytest.mark.parametrize(("layout", "family"), CASES)
def test_nulls_equal_nan(layout, family):
    rng = np.random.default_rng(0)
    # Every family can fit an outcome of zeros and ones.
    x, y = rng.normal(size=400_003), rng.integers(2, size=400_003) * 1.0
    # The late rows of x have no nulls, so some of its chunks have no mask.
    x[:150_000][rng.random(150_000) < 0.1] = y[rng.random(len(y)) < 0.01] = np.nan
    frame = LAYOUTS[layout](pl.DataFrame({"x": x, "y": y}, nan_to_null=True))
    arrays = {column.name: column.cast(float).to_numpy() for column in frame}
    assert (
        sw.glm("y ~ x", frame, family).coefficients().to_dicts()
        == sw.glm("y ~ x", arrays, family).coefficients().to_dicts()
    )
