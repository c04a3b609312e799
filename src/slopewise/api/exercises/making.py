"""The call that makes a model from summary figures."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from slopewise.api.exercises.exercise import Exercise
from slopewise.api.fitting import vocabulary
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.inference.units import Scaled
from slopewise.models.summaries.checking import ByKind, by_name, regression_of, worksheet_of
from slopewise.models.summaries.fits import fit_summaries
from slopewise.models.summaries.matrices import read_correlations
from slopewise.results.subject import Subject


@frozen
class _Summarised(Subject):
    files: Sequence[Path] = ()

    @property
    def inputs(self) -> Sequence[Path]:
        return self.files


def from_summary(
    outcome: str,
    *,
    means: Mapping[str, float] | None = None,
    sds: Mapping[str, float] | None = None,
    slopes: Mapping[str, float] | None = None,
    betas: Mapping[str, float] | None = None,
    correlations: Mapping[Any, Any] | Sequence[Sequence[float]] | os.PathLike[str] | object = None,
    intercept: float | None = None,
    r_squared: float | None = None,
    n: int | None = None,
    predictors: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
) -> Exercise:
    """Make a linear model from whatever figures a paper or an exercise gives, with no rows.

    `correlations` is a dict by pairs of names, a frame or file with names, or else a matrix or its
    lower triangle in the order of `means`. `predictors` picks from a larger matrix.

    >>> sw.from_summary("y", sds={"y": 10, "x": 2}, slopes={"x": 3}).betas()["beta"]
    [0.6]
    >>> model = sw.from_summary("y", correlations={("y", "x"): 0.6}, n=27)
    """
    if not isinstance(outcome, str):
        raise SlopewiseError("The first argument is the name of the outcome, as text.")
    if isinstance(predictors, str):
        predictors = [predictors]
    if not isinstance(predictors, list | tuple | None) or not all(
        isinstance(name, str) for name in predictors or ()
    ):
        raise SlopewiseError("predictors= takes a list of names.")
    figures: ByKind = {
        "mean": by_name(means, "mean"),
        "sd": by_name(sds, "SD"),
        "slope": by_name(slopes, "slope"),
        "beta": by_name(betas, "beta"),
    }
    named = dict.fromkeys([outcome, *(predictors or [*figures["slope"], *figures["beta"]])])
    orders = [list(own) for own in (figures["mean"], figures["sd"], named) if outcome in own]
    table = read_correlations(correlations, max(orders, key=len))
    model = regression_of(outcome, predictors, figures, table.names)
    sheet = worksheet_of(model, figures, table, intercept, r_squared, n)
    fits = fit_summaries(sheet)
    words = vocabulary(fits.base.design, {"labels": labels, "units": units}, None)
    return Exercise(
        fits.map(
            lambda fit: _Summarised(Scaled(fit), replace(words, spreads=fit.spreads), table.files)
        )
    )
