"""The tables of a model's variances, and of each group's effects."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from slopewise.document.inline import Number, Text, UserName
from slopewise.document.nodes import Grid, GridColumn, Paragraph
from slopewise.document.text import joined, say
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording.outcome import outcome_words


def variance_columns(fit: Fit) -> dict[str, Any]:
    fit.require("variances")
    assert fit.mixed is not None
    rows: list[dict[str, Any]] = []
    for own in fit.mixed.parts:
        sds, names = np.sqrt(own.covariance.diagonal()), [c.name for c in own.part.columns]
        known = np.where(sds > 0, sds, np.nan)
        correlations = np.clip(own.covariance / np.outer(known, known), -1, 1)
        for j, name in enumerate(names):
            row = {
                "group": own.part.grouping.name,
                "term": name,
                "variance": sds[j] ** 2,
                "sd": sds[j],
            }
            rows.append(
                row | {UserName(f"r with {names[k]}"): correlations[j, k] for k in range(j)}
            )
    residual = fit.sigma**2 if fit.link.straight else fit.mixed.residual_variance
    rows.append(
        {"group": "Residual", "term": None, "variance": residual, "sd": math.sqrt(residual)}
    )
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: [row.get(key, math.nan) for row in rows] for key in keys}


def _units(subject: Subject) -> Text:
    outcome = outcome_words(subject.words, Scaled(subject.fit))
    if outcome.link_scale:
        template = (
            "These are in {scale}. The residual variance is implied by the family, not fitted."
        )
        return say(template, scale=outcome.link_scale)
    return ("These are in original units.",) * subject.scaled.standardized


def variance_table(subject: Subject) -> Table:
    columns, outcome = variance_columns(subject.fit), outcome_words(subject.words, subject.scaled)
    return subject.table(
        columns,
        "Variances of the random effects",
        lambda: [_units(subject)],
        lambda: [Paragraph(text) for text in outcome.about_groups],
        dict.fromkeys(list(columns)[4:], "bounded"),
    )


def variance_grids(subject: Subject) -> list[Grid]:
    """As people read it, and none for a model without random terms."""
    if not (mixed := subject.fit.mixed):
        return []
    words, (_, _, variances, sds, *correlations) = (
        subject.words,
        variance_columns(subject.fit).values(),
    )
    names = [
        (words.group(own.part.grouping), words.term(column))
        for own in mixed.parts
        for column in own.part.columns
    ]
    groups, terms = zip(*names, ("Residual", None), strict=True)
    with_earlier = [
        joined([Number(r, "bounded") for r in row if not math.isnan(r)], ", ") or None
        for row in zip(*correlations, strict=True)
    ]
    columns = [
        GridColumn(("Group",), groups, "left"),
        GridColumn(("Effect",), terms, "left"),
        GridColumn(("Variance",), list(map(Number, variances))),
        GridColumn(say("*SD*"), list(map(Number, sds))),
        *([GridColumn(say("*r* with those above"), with_earlier)] if any(with_earlier) else []),
    ]
    return [Grid(columns, notes=[note] if (note := _units(subject)) else [])]


def effect_table(subject: Subject) -> Table:
    fit = subject.fit
    fit.require("group effects")
    assert fit.mixed or fit.effects
    if fit.mixed:
        parts = [(own.part, own.modes, own.sds) for own in fit.mixed.parts]
    else:
        parts = (
            [(own.part, own.values, own.values * np.nan) for own in fit.effects.parts]
            if fit.effects
            else []
        )
    each = [(part.grouping, column.name) for part, _, _ in parts for column in part.columns]
    columns = {
        "group": [grouping.name for grouping, _ in each for _ in range(len(grouping))],
        "level": [label for grouping, _ in each for label in grouping.labels],
        "term": [name for grouping, name in each for _ in range(len(grouping))],
        "estimate": np.concatenate([values.ravel() for _, values, _ in parts]),
        "std_error": np.concatenate([sds.ravel() for _, _, sds in parts]),
    }
    note = "Each is a group's distance from the average, in the coefficients' original units."
    if fit.mixed:
        note += (
            " Groups with few rows are drawn towards 0, and errors take the coefficients as known."
        )
    return subject.table(columns, "Effects of the groups", lambda: [(note,)])
