"""Tables of the variables themselves."""

from __future__ import annotations

import math
from collections.abc import Sequence

from slopewise.analyses.describe.cells import cell_statistics
from slopewise.analyses.describe.variables import Descriptives
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import plain, say
from slopewise.formula.syntax import Expression
from slopewise.inference.places import Places, axes_for
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.apa import STARS, key_columns, numbers, starred, table
from slopewise.wording.model import case_noun
from slopewise.wording.outcome import outcome_words
from slopewise.wording.places import names_of
from slopewise.wording.vocabulary import Vocabulary

_MOST_LEVELS, _MOST_WITH_RANGES = 12, 5


def sample_size(fit: Fit) -> Text:
    if fit.trials:
        return say("*N* = {trials:count} trials in {n:count} rows.", trials=fit.trials, n=fit.size)
    return () if math.isnan(fit.n) else say("*N* = {n:count}.", n=fit.n)


def variables_table(words: Vocabulary, fit: Fit, found: Descriptives) -> list[Grid]:
    if not found.nodes:
        return []
    event = fit.design.outcome.levels is not None and not fit.categories
    names = [words.axis(node) for node in found.nodes]
    names[0] = outcome_words(words, Scaled(fit)).modelled if event else names[0]
    if found.r is not None:
        names = [f"{i}. {name}" for i, name in enumerate(names, 1)]
    pairs = list(zip(found.nodes, found.spreads, strict=True))
    columns = [
        GridColumn(("Variable",), names, "left"),
        GridColumn(say("*M*"), [_value(words, node, s.mean, Number(s.mean)) for node, s in pairs]),
        GridColumn(say("*SD*"), [Number(s.sd) for _, s in pairs]),
    ]
    if fit.sample and (found.r is None or len(names) <= _MOST_WITH_RANGES):
        for header, end in (("Min", "low"), ("Max", "high")):
            ends = [(node, getattr(spread, end)) for node, spread in pairs]
            columns.append(
                GridColumn((header,), [_value(words, n, v, words.number(n, v)) for n, v in ends])
            )
    if found.r is not None:
        columns += [
            GridColumn((str(j + 1),), _correlations(found, j)) for j in range(len(names) - 1)
        ]
    weights = fit.specification.weights
    title = (
        "Means and standard deviations"
        if found.r is None
        else "Means, standard deviations and correlations"
    )
    return [
        table(
            title,
            columns,
            sample_size(fit),
            "The first row is coded 1 for the event and 0 otherwise." if event else None,
            weights and say("Statistics are weighted by {name}.", name=weights),
            "The SD of a date is in days." if any(map(words.dated, found.nodes)) else None,
            None if found.p_values is None else STARS,
        )
    ]


def _value(words: Vocabulary, node: Expression, value: float, number: Number) -> Cell:
    return plain(words.value(node, value)) if words.dated(node) else number


def _correlations(found: Descriptives, j: int) -> list[Cell]:
    assert found.r is not None
    cells: list[Cell] = [None] * (j + 1)
    for i in range(j + 1, len(found.r)):
        p_value = math.nan if found.p_values is None else float(found.p_values[i, j])
        cells.append(starred(Number(float(found.r[i, j]), "bounded"), p_value))
    return cells


def levels_table(words: Vocabulary, fit: Fit) -> list[Grid]:
    rows: list[tuple[Cell, Cell, Cell, Cell]] = []
    outcome = fit.design.outcome
    own = [(outcome.node, outcome.levels)] if fit.categories and outcome.levels else []
    for node, levels in [*own, *((f.node, f.levels) for f in fit.design.factors.values())]:
        name = words.label(node)
        shown = list(zip(levels.labels, levels.counts, strict=True))
        if len(shown) > _MOST_LEVELS:
            shown = [(f"({len(shown):,} levels)", sum(levels.counts))]
        rows += [
            (None if i else name, label, Number(n, "count"), Number(n / fit.n, "percent", places=1))
            for i, (label, n) in enumerate(shown)
        ]
    if not rows:
        return []
    factors, labels, counts, shares = zip(*rows, strict=True)
    columns = [
        GridColumn(("Factor",), factors, "left"),
        GridColumn(("Level",), labels, "left"),
        GridColumn(say("*n*"), counts),
        GridColumn(("Share",), shares),
    ]
    weighted = fit.weighted or fit.trials
    return [
        table(
            "Levels of the factors",
            columns,
            f"Counts are of {case_noun(fit)}s, unweighted." if weighted else None,
        )
    ]


def cells_table(words: Vocabulary, fit: Fit, texts: Sequence[str]) -> Grid:
    """`texts` name factors."""
    places = Places(axes_for(fit, texts, None))
    means, sds, counts = cell_statistics(fit, [fit.design.factors[text] for text in texts])
    columns = [
        *key_columns(words, places),
        *numbers(say("*M*"), means, "estimate"),
        *numbers(say("*SD*"), sds, "estimate"),
        *numbers(say("*n*"), counts, "count"),
    ]
    weights, by = fit.specification.weights, plain(names_of(words, places.axes))
    return table(
        f"Observed means of {words.name(fit.design.outcome.node)} by {by}",
        columns,
        weights and say("Statistics are weighted by {name}.", name=weights),
    )
