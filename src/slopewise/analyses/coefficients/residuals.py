"""The residuals that R's summary of a linear model opens with."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.core.frozen import frozen
from slopewise.inference.quantiles import percentiles_of
from slopewise.inference.units import Scaled


@frozen
class ResidualSummary:
    values: Sequence[float]
    """The five quartiles or, with few residual df, every residual."""
    rows: Sequence[int] = ()


def residual_summary(scaled: Scaled) -> ResidualSummary | None:
    """The weighted residuals that R's summary of a linear model opens with."""
    fit = scaled.fit
    if fit.sample is None or not fit.squares:
        return None
    scale = scaled.outcome.scale
    if fit.df_residual > 5:
        quartiles = percentiles_of(fit, lambda slab: slab.pearson, [0, 25, 50, 75, 100])
        return ResidualSummary([value / scale for value in quartiles])
    values = fit.collect(lambda slab: {"e": slab.pearson})["e"] / scale
    return ResidualSummary(values.tolist(), (fit.sample.selection.positions() + 1).tolist())
