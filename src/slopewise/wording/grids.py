"""Columns of results as tables for people."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.core.estimates import Estimates
from slopewise.document.inline import Cell, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn, Whole
from slopewise.document.numbers import with_limits
from slopewise.document.text import say
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.headings import heading
from slopewise.wording.phrases import confidence

_MOST_ROWS, _ROWS_WHEN_LONG = 250, 20
_MOST_ACROSS = 10
"""A single row with more columns than this is shown as a list."""
_STYLES: Mapping[str, Style] = {
    **dict.fromkeys(
        ["statistic", "step_statistic", "beta", "vif", "aic", "bic", "log_likelihood"], "fixed"
    ),
    **dict.fromkeys(["r", "partial_r", "part_r", "auc", "icc"], "bounded"),
    **dict.fromkeys(["n", "df", "df_model", "df_residual", "row"], "count"),
    **dict.fromkeys(["p_value", "step_p_value"], "p"),
}


def interval_note(fit: Fit, estimates: Estimates) -> Text:
    """How the intervals of the coefficients were formed, where a model has a choice."""
    if "profile" not in fit.offers:
        return ()
    if estimates.interval == "profile" and fit.specification.firth:
        return ("Intervals and tests come from the penalised profile likelihood.",)
    kind = {"profile": "profile-likelihood", "wald": "Wald"}.get(estimates.interval)
    tests = ", and tests are Wald's" if estimates.interval == "profile" else ""
    return say("Intervals are {kind} intervals{tests}.", kind=kind, tests=tests) if kind else ()


def plain_grid(
    columns: Mapping[str, Sequence[Any]],
    title: str | None = None,
    notes: Sequence[Text] = (),
    styles: Mapping[str, Style] | None = None,
) -> Grid:
    """A table headed by its own column names, so that readers know what to ask for."""
    size = len(next(iter(columns.values()), ()))
    build = partial(_grid, columns, title, notes, styles, size)
    whole = Whole(size, build, partial(build, headed=True))
    if size <= _MOST_ROWS:
        return replace(build(), whole=whole)
    part = say("The first {shown:count} of {size:count} rows.", shown=_ROWS_WHEN_LONG, size=size)
    return replace(_grid(columns, title, [part, *notes], styles, _ROWS_WHEN_LONG), whole=whole)


def _grid(
    columns: Mapping[str, Sequence[Any]],
    title: str | None,
    notes: Sequence[Text],
    styles: Mapping[str, Style] | None,
    shown: int,
    headed: bool = False,
) -> Grid:
    grid: list[GridColumn] = []
    for name, values in columns.items():
        default: Style = "bounded" if "r_squared" in name else "estimate"
        style = (styles or {}).get(name) or _STYLES.get(name, default)
        if name in ("df", "df_denominator") and _fractional(values[:shown]):
            style = "value"
        cells = [cell(value, style) for value in values[:shown]]
        worded = any(isinstance(each, str | tuple) for each in cells)
        grid.append(
            GridColumn(heading(name) if headed else (name,), cells, "left" if worded else "right")
        )
    if shown == 1 and "term" not in columns and len(grid) > _MOST_ACROSS:
        names, cells = [c.header for c in grid], [c.cells[0] for c in grid]
        first, second = ("Measure", "Value") if headed else ("column", "value")
        grid = [GridColumn((first,), names, "left"), GridColumn((second,), cells)]
    return Grid(grid, title, [note for note in notes if note])


def _fractional(values: Sequence[Any]) -> bool:
    return any(isinstance(value, float) and value % 1 > 1e-6 for value in values)


def cell(value: Any, style: Style = "estimate") -> Cell:
    if hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return Number(value, "count" if isinstance(value, int) and style == "estimate" else style)
    return Number(math.nan) if value is None else value


def estimate_cells(estimates: Estimates, style: Style) -> tuple[list[Cell], list[Cell]]:
    """The estimates, and their intervals in brackets."""
    columns = (estimates.estimate, estimates.conf_low, estimates.conf_high)
    rows = [
        with_limits(b, low, high, style)
        for b, low, high in zip(*(c.tolist() for c in columns), strict=True)
    ]
    intervals: list[Cell] = [
        low if math.isnan(low.value) else say("[{low}, {high}]", low=low, high=high)
        for _, low, high in rows
    ]
    return [value for value, _, _ in rows], intervals


def estimate_columns(
    symbol: Text, estimates: Estimates, style: Style, skip: int = 0
) -> list[GridColumn]:
    """An estimate and, where known, its interval. The first `skip` rows stay blank."""
    values, intervals = (
        [*[None] * skip, *cells[skip:]] for cells in estimate_cells(estimates, style)
    )
    columns = [GridColumn(symbol, values), GridColumn((confidence(estimates.level),), intervals)]
    return columns[:1] if all(map(math.isnan, estimates.conf_low)) else columns


def p_column(estimates: Estimates) -> list[GridColumn]:
    cells = [Number(p, "p") for p in estimates.p_value.tolist()]
    return [] if all(map(math.isnan, estimates.p_value)) else [GridColumn(say("*p*"), cells)]


def beta_cells(standard: Scaled) -> list[Number | None]:
    """A beta for each coefficient, to stand beside it. The intercept has none."""
    fit = standard.fit
    values = np.where(fit.basis.kept, standard.basis.values, np.nan).tolist()
    return [None if j < fit.design.intercept else Number(v, "fixed") for j, v in enumerate(values)]
