"""The tables of a model from summary figures, with null for what they do not determine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from slopewise.analyses.exercise.settling import Columns, noise_of, settled_columns
from slopewise.analyses.exercise.words import open_note, z_note
from slopewise.analyses.predict.tables import new_source, prediction_table
from slopewise.document.nodes import Paragraph
from slopewise.models.summaries.cases import case_values, z_name
from slopewise.models.summaries.completions import Completions, same, undetermined
from slopewise.models.summaries.quantities import INTERCEPT, R_SQUARED, Quantity
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.sources.memory import index_of

_PREDICTED_ZERO = 1e-10
"""In SDs of the outcome."""


def settled_table(tables: Completions[Table], subject: Subject, noise: float = 0) -> Table:
    """The base table, less each cell, note and paragraph that depends on a missing figure."""
    table, noise = tables.base, noise or noise_of(subject.fit)
    cells: Completions[Columns] = tables.map(lambda own: {name: own[name] for name in own.columns})
    needs = cells.map(lambda own: list(own.values())).needs(noise)
    # No figure says whether a case is an extrapolation.
    if any(None in own for name, own in cells.base.items() if name != "extrapolated"):
        needs += tables.sheet.for_tests
    note = open_note(subject.words, needs)
    if not tables.varied:
        shown = table._nodes
        return table._showing(lambda: [*shown(), Paragraph(note, "note")]) if note else table
    title, _, _, styles, inputs = table._rest
    settled = Table.__new__(type(table))
    Table.__init__(
        settled,
        settled_columns(cells, noise),
        title,
        lambda: [*agreed(tables.map(lambda own: own._rest[1]())), note],
        lambda: agreed(tables.map(lambda own: own._sentences())),
        styles,
        inputs,
    )
    for name in [name for name, part in vars(table).items() if isinstance(part, Table)]:
        setattr(settled, name, settled_table(tables.map(attrgetter(name)), subject, noise))
    return settled._indexed(table._index)


def agreed(lists: Completions[Sequence[Any]]) -> list[Any]:
    """The items that every completion has."""
    others = lists.varied.values()
    return [a for a in lists.base if all(any(same(a, b) for b in own) for own in others)]


def with_known_correlations(betas: Table, subjects: Completions[Subject]) -> Table:
    """A fit has all the correlations or none, so those known by themselves go in here."""
    sheet, model = subjects.sheet, subjects.sheet.model
    if not sheet.partly_correlated:
        return betas
    known = [
        sheet.known.get(model.correlation(model.outcome, x), math.nan) for x in model.predictors
    ]
    return Table({**betas._columns, "r": known}, *betas._rest)


def figures_table(subjects: Completions[Subject]) -> Table:
    sheet, model = subjects.sheet, subjects.sheet.model
    every = [*model.each("mean"), *model.each("sd"), INTERCEPT, *model.each("slope")]
    every += [*model.each("beta"), *model.each("correlation"), R_SQUARED]
    given = sheet.given.keys() - sheet.rounded

    def source(each: Quantity) -> str:
        return "given" if each in given else "derived" if each in sheet.known else "undetermined"

    columns = {
        "figure": [each.kind for each in every],
        "variable": [each.name for each in every],
        "other": [each.other for each in every],
        "value": np.array([sheet.known.get(each, math.nan) for each in every]),
        "source": list(map(source, every)),
    }
    return subjects.base.table(columns, styles={"value": "exact"})


def predictions_table(
    subjects: Completions[Subject], new: object, interval: str, scale: str, level: float
) -> Table:
    """The column `standardized` is added for z-scores, or where nothing else is determined."""
    base, model = subjects.base, subjects.sheet.model
    if new is None:
        base.fit.rows("predicting with no new values")
    source = new_source(new)
    values = case_values(model, source)

    def in_units(subject: Subject, scale: str) -> Table:
        spreads = dict(zip(model.predictors, subject.fit.spreads.values(), strict=False))
        cases = {
            q.name: own if q.kind == "raw" else spreads[q.name].mean + own * spreads[q.name].sd
            for q, own in values.items()
        }
        table = prediction_table(subject, cases, interval, scale, level)
        title, notes, sentences, styles, inputs = table._rest
        return Table(table._columns, title, notes, sentences, styles, (*inputs, *source.files))

    def settled(scale: str) -> tuple[Table, list[Quantity]]:
        tables = subjects.map(lambda subject: in_units(subject, scale))
        unit = 1 if scale == "standardized" else base.fit.spreads[base.fit.design.outcome.name].sd
        noise = _PREDICTED_ZERO * unit
        needs = tables.map(lambda own: own["estimate"]).needs(noise)
        return settled_table(tables, base, noise), needs

    table, needs = settled(scale)
    in_z = any(each.kind == "z" for each in values)
    answers = table["estimate"]
    if scale != "standardized" and (needs or in_z):
        z_scores = settled("standardized")[0]["estimate"]
        if any(z is not None for z in z_scores):
            answers = z_scores
            title, notes, sentences, styles, inputs = table._rest
            columns = {**table._columns, "standardized": np.array(z_scores, float)}
            table = Table(
                columns, title, lambda: [*notes(), z_note(base.words)], sentences, styles, inputs
            )
    if needs and all(answer is None for answer in answers):
        name = z_name(model.predictors[0])
        advice = f" Or give the case as z-scores, under names such as {name!r} (--z)."
        betas = all(beta in subjects.sheet.known for beta in model.each("beta"))
        raise undetermined("this prediction", needs, advice * betas)
    return table._indexed(index_of(source))
