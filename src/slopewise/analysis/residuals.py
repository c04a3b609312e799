"""Fitted values and residuals, in the units of the model's outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.analysis.standardize import Scaled
from slopewise.core.arrays import Floats
from slopewise.fit.fit import FittedBlock


@dataclass(frozen=True)
class ResidualSummary:
    values: Sequence[float]
    """The five quartiles or, with few residual df, every residual."""
    rows: Sequence[int] = ()


def fitted_values(scaled: Scaled) -> Floats:
    fit, unit = scaled.fit, scaled.outcome
    values: Floats = fit.collect(lambda block: {"y": block.fitted}, "fitted values")["y"]
    return (values - unit.centre) / unit.scale if fit.linear else values


def residuals(scaled: Scaled) -> Floats:
    fit = scaled.fit
    values: Floats = fit.collect(lambda block: {"e": block.residual}, "residuals")["e"]
    return values / scaled.outcome.scale if fit.linear else values


def residual_summary(scaled: Scaled) -> ResidualSummary | None:
    """The weighted residuals that R's summary of a linear model opens with."""
    fit = scaled.fit
    if fit.sample is None or not fit.linear:
        return None
    values = fit.collect(_weighted)["e"] / scaled.outcome.scale
    if fit.df_residual > 5:
        return ResidualSummary(np.percentile(values, [0, 25, 50, 75, 100]).tolist())
    return ResidualSummary(values.tolist(), (fit.sample.selection.positions() + 1).tolist())


def _weighted(fitted: FittedBlock) -> dict[str, Floats]:
    weights = fitted.block.weights
    return {"e": fitted.residual if weights is None else fitted.residual * np.sqrt(weights)}
