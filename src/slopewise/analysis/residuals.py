"""Fitted values and residuals, in the units of the model's outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from slopewise.analysis.quantiles import percentiles_of
from slopewise.analysis.standardize import Scaled
from slopewise.core.arrays import Floats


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
    scale = scaled.outcome.scale
    if fit.df_residual > 5:
        quartiles = percentiles_of(fit, lambda block: block.pearson, [0, 25, 50, 75, 100])
        return ResidualSummary([value / scale for value in quartiles])
    values = fit.collect(lambda block: {"e": block.pearson})["e"] / scale
    return ResidualSummary(values.tolist(), (fit.sample.selection.positions() + 1).tolist())
