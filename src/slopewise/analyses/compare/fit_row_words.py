"""The rows under the coefficients: each model's size, fit and kind of errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slopewise.analyses.compare.sequence import Compared
from slopewise.analyses.compare.view_words import View
from slopewise.core.errors import unknown
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.text import say
from slopewise.models.fit import Fit
from slopewise.models.goodness import overall_test
from slopewise.wording.apa import starred, statistic_symbol
from slopewise.wording.grids import plain_grid
from slopewise.wording.headings import heading
from slopewise.wording.model import statistic_name
from slopewise.wording.phrases import capital

R2 = say("*R*²")
_HEADINGS = {
    "n": say("*N*"),
    "sigma": say("Residual *SD*"),
    "log_likelihood": ("Log-likelihood",),
    "df_model": say("Model *df*"),
    "df_residual": say("Residual *df*"),
    "p_value": say("*p* of the model"),
    "family": ("Model",),
    "errors": ("Standard errors",),
}
_CRITERIA = ("aic", "bic", "log_likelihood", "deviance")


class FitRow(NamedTuple):
    name: str
    heading: Text
    values: list[float | str | None]
    """None for a model that has no such figure."""
    p_values: Sequence[float] = ()


def fit_rows(
    views: Sequence[View], wanted: Sequence[str] | None, steps: Compared | None, stars: bool
) -> list[FitRow]:
    """The rows asked for, or else the usual ones. Each kind of R² has a row of its own."""
    if wanted is not None and not wanted:
        return []
    rows: dict[tuple[str, Text], FitRow] = {}
    for model, view in enumerate(views):
        for name, title, value in _figures(view):
            row = rows.setdefault((name, title), FitRow(name, title, [None] * len(views)))
            row.values[model] = value
    every = [*rows.values(), *(_changes(views, steps) if steps else ())]
    shares = {view.scaled.fit.share_name for view in views}
    found = []
    for name in dict.fromkeys(_usual(views, bool(steps), stars) if wanted is None else wanted):
        meant = shares if wanted and name == "r_squared" else {name}
        own = [row for row in every if row.name in meant]
        if wanted and not own:
            raise unknown("statistic", name, (row.name for row in every), "for these models")
        known = (row for row in own if any(v is not None and v == v for v in row.values))
        found += [row for row in (own if wanted else known) if row not in found]
    return found


def _usual(views: Sequence[View], steps: bool, stars: bool) -> list[str]:
    fits = [view.scaled.fit for view in views]
    changes = ["delta_r_squared", "step_statistic", *["step_p_value"] * (not stars)]
    return [
        *("n", "trials", "clusters", "r_squared", "adj_r_squared"),
        *(name for v in views for name in (v.scaled.fit.share_name, *v.outcome.measures)),
        *changes * steps,
        *["aic"] * comparable(fits),
        *["family"] * (len({fit.title for fit in fits}) > 1),
        *["errors"] * (not steps or len(set(map(_errors, fits))) > 1),
    ]


def comparable(fits: Sequence[Fit]) -> bool:
    """Whether likelihoods are of the same outcome in the same rows, as far as its mean shows."""

    def mark(fit: Fit) -> tuple[object, ...]:
        name = fit.design.outcome.name
        mean = f"{fit.spreads[name].mean:.10g}" if name in fit.spreads else None
        how = (
            fit.link.straight,
            fit.outcome_kind == "number",
            fit.specification.weights,
            fit.specification.firth,
        )
        return name, fit.n, mean, how

    restricted = any(fit.mixed and fit.link.straight and fit.specification.reml for fit in fits)
    return len(set(map(mark, fits))) == 1 and not restricted


def _figures(view: View) -> list[tuple[str, Text, float | str]]:
    fit, outcome = view.scaled.fit, view.outcome
    sizes = {"n": fit.n, **({"trials": fit.trials} if fit.trials else {})}
    found = {**sizes, "df_model": fit.df_model, "df_residual": fit.df_residual}
    kinds: dict[str, float | str] = {
        "family": fit.title[0].upper() + fit.title[1:],
        "errors": _errors(fit),
    }
    headings = {
        **_HEADINGS,
        **{name: capital(text) for name, text in outcome.measures.items()},
        fit.share_name: capital((outcome.whose, *R2)),
        "statistic": capital(say(statistic_name(fit).replace("F", "*F*"))),
    }
    figures: dict[str, float | str] = {**found, **fit.statistics(1.0), **kinds}
    clusters = zip(fit.specification.cluster, fit.cluster_counts, strict=False)
    groups = fit.design.groupings.items()
    return [
        *(("clusters", say("Groups ({name})", name=name), len(each)) for name, each in groups),
        *((name, headings.get(name) or heading(name), value) for name, value in figures.items()),
        *(("clusters", say("Clusters ({name})", name=name), count) for name, count in clusters),
    ]


def _errors(fit: Fit) -> str | float:
    if not np.isfinite(fit.basis.errors()).any():
        return math.nan
    if fit.specification.cluster:
        return "Clustered"
    if fit.mixed:
        return "Model-based"
    return fit.specification.se if fit.robust else "Quasi" if fit.quasi else "Classical"


def gains(views: Sequence[View]) -> list[float]:
    """Each step's change in R². With and without an intercept, those are shares of unlike sums."""
    return [
        b.share - a.share
        if a.words.design.intercept == b.words.design.intercept and not b.scaled.fit.own_scale
        else math.nan
        for a, b in pairwise(views)
    ]


def _changes(views: Sequence[View], steps: Compared) -> list[FitRow]:
    tests = [None, *(change.step_test if change else None for change in steps.changes)]
    symbol = statistic_symbol(next(filter(None, tests), overall_test(steps.fits[-1])))
    p_values = [test.p_value if test else math.nan for test in tests]
    return [
        FitRow("delta_r_squared", ("Δ", *R2), [None, *gains(views)]),
        FitRow(
            "step_statistic", ("Δ", *symbol), [t.reported if t else None for t in tests], p_values
        ),
        FitRow("step_p_value", say("*p* of the change"), [t.p_value if t else None for t in tests]),
    ]


def fit_cells(row: FitRow, stars: Sequence[float]) -> list[Cell]:
    cells = plain_grid({row.name: row.values}, styles={"trials": "count"}).columns[0].cells
    found: list[Cell] = []
    for i, (value, cell) in enumerate(zip(row.values, cells, strict=True)):
        if value is not None and isinstance(cell, Number):
            # A gain is often small, so it gets a third decimal, as do the shares around it.
            places = 3 if cell.style == "bounded" else 1 if row.name in _CRITERIA else None
            p_value = row.p_values[i] if row.p_values else math.nan
            cell = starred(replace(cell, places=places), p_value, stars)
        found.append(None if value is None else cell)
    return found


def fit_notes(views: Sequence[View], rows: Sequence[FitRow]) -> list[Cell]:
    fits, notes = [view.scaled.fit for view in views], list[Cell]()
    for row in rows:
        if row.name == "step_statistic":
            template = "Changes are from the model before, and are tested by {kind}{symbol}."
            notes.append(say(template, kind=test_kind(fits[-1]), symbol=row.heading))
    if any(row.name in _CRITERIA for row in rows) and not comparable(fits):
        notes.append(
            "Likelihoods, AIC and BIC compare only models of one outcome in the same rows."
        )
    return notes


def test_kind(fit: Fit) -> str:
    """What stands before the symbol of a test: "Wald ", or nothing for the ordinary *F*."""
    return statistic_name(fit).rstrip("Fχ²")
