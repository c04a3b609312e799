"""Keep of a result only what every completion of the figures agrees on."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.core.estimates import COLUMNS, Estimates
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.summaries.completions import Completions, same

Columns = Mapping[str, Sequence[Any]]


def noise_of(fit: Fit) -> float:
    """What rounding may leave of a zero, in the smallest of the model's units."""
    *predictors, outcome = (spread.sd for spread in fit.spreads.values())
    return 1e-12 * min(1, outcome, outcome / max(predictors))


def settled_columns(found: Completions[Columns], noise: float) -> dict[str, Any]:
    """With NaN in each cell that depends on a missing figure."""
    found.map(lambda own: {name: len(cells) for name, cells in own.items()}).settled("this table")

    def cell(first: Any, *others: Any) -> Any:
        if all(same(first, other) for other in others):
            return first
        return 0.0 if all(same(first, other, noise) for other in others) else math.nan

    every = [found.base, *found.varied.values()]
    columns = {name: list(map(cell, *(own[name] for own in every))) for name in found.base}
    if {"statistic", "p_value"} <= columns.keys():
        # Tails too small to tell apart would otherwise seem to agree.
        tests = zip(columns["statistic"], columns["p_value"], strict=True)
        columns["p_value"] = [p if statistic == statistic else math.nan for statistic, p in tests]
    return {name: _typed(cells) for name, cells in columns.items()}


def _typed(cells: list[Any]) -> Any:
    """A column of numbers stays one even if none of them is known."""
    numbers = all(cell is None or isinstance(cell, float) for cell in cells)
    return np.array(cells, float) if numbers else cells


def settled_coefficients(models: Completions[Scaled], level: float) -> Estimates:
    found = models.map(lambda scaled: coefficients(scaled, level))
    numbers: Completions[Columns] = found.map(lambda own: {n: getattr(own, n) for n in COLUMNS})
    return replace(found.base, **settled_columns(numbers, noise_of(models.base.fit)))
