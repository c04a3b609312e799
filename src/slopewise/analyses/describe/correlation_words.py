"""A table of correlations in APA's layout, and a sentence for each pair."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from slopewise.analyses.describe.correlations import Correlated
from slopewise.analyses.describe.words import shown_mean
from slopewise.core.data import Variable
from slopewise.core.estimates import significant
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Bullets, Grid, GridColumn, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.wording.apa import STARS, starred
from slopewise.wording.phrases import confidence, few

_MOST_TOLD = 15
_MOST_ACROSS = 5
"""The columns of intervals that fit on a page. More continue in another table."""
_AS_NUMBERS = {
    "labelled": "The codes of {names} are used as numbers.",
    "logical": "In {names}, true counts as 1 and false as 0.",
    "date": "The dates in {names} count in days since 1970.",
}


def matrix(found: Correlated, remarks: Sequence[str]) -> list[Grid]:
    """Each variable has a line of correlations, and under it a line of their intervals."""
    size, estimates = len(found.variables), found.estimates

    def lines(top: int, firsts: Sequence[Cell], seconds: Sequence[Cell] = ()) -> list[Cell]:
        pairs = zip(firsts, seconds or [None] * size, strict=True)
        cells = [cell for pair in pairs for cell in pair][2 * top :]
        return cells if top else [cells[0], *cells[2:]]

    values: list[list[Cell]] = [[None] * size for _ in range(size - 1)]
    limits: list[list[Cell]] = [[None] * size for _ in range(size - 1)]
    for row, (i, j) in enumerate(found.pairs):
        values[i][j] = starred(Number(estimates[row].value, "bounded"), estimates[row].p_value)
        limits[i][j] = _interval(found, row)
    means = map(shown_mean, found.means.tolist(), found.sds.tolist())
    names = [f"{i}. {_name(variable)}" for i, variable in enumerate(found.variables, 1)]
    spreads = [
        GridColumn(say("*M*"), lines(0, [Number(mean) for mean in means])),
        GridColumn(say("*SD*"), lines(0, [Number(sd) for sd in found.sds.tolist()])),
    ]
    title, grids = "Means, standard deviations and correlations", []
    for first in range(0, size - 1, _MOST_ACROSS):
        top, across = first and first + 1, range(size - 1)[first : first + _MOST_ACROSS]
        columns = [
            GridColumn(("Variable",), lines(top, names), "left"),
            *([] if first else spreads),
            *(GridColumn((str(i + 1),), lines(top, values[i], limits[i])) for i in across),
        ]
        grids.append(Grid(columns, title + " (continued)" * bool(first)))
    brackets = f"Brackets hold {confidence(estimates.level)}s, by Fisher's "
    notes = joined(
        [_sizes(found), (brackets, *say("*z*.")), *_codes(found), _gaps(found), *remarks]
    )
    return [*grids[:-1], replace(grids[-1], notes=[notes, STARS])]


def _name(variable: Variable) -> str:
    return variable.label or variable.name


def _interval(found: Correlated, row: int) -> Text:
    one = found.estimates[row]
    return () if math.isnan(one.low) else say("[{a:bounded}, {b:bounded}]", a=one.low, b=one.high)


def _sizes(found: Correlated) -> Text:
    fewest, most = min(found.counts), max(found.counts)
    if fewest == most:
        return say("*N* = {n:count} for each correlation.", n=most)
    template = (
        "Each correlation uses the rows that have both values, so *N* is {a:count} to {b:count}."
    )
    return say(template, a=fewest, b=most)


def _codes(found: Correlated) -> list[Text]:
    return [
        say(template, names=few(names))
        for kind, template in _AS_NUMBERS.items()
        if (names := [_name(each) for each in found.variables if each.kind == kind])
    ]


def _gaps(found: Correlated) -> str | None:
    if any(map(math.isnan, found.estimates.estimate)):
        return "A correlation needs three rows, in which both variables vary."
    return None


def pair_nodes(found: Correlated) -> list[Node]:
    """A sentence for each pair or, among many, for the strongest."""
    sizes = {row: abs(r) for row, r in enumerate(found.estimates.estimate.tolist()) if r == r}
    rows = sorted(sizes, key=lambda row: -sizes[row])
    nodes: list[Node] = [Bullets([_pair(found, row) for row in rows[:_MOST_TOLD]])] if rows else []
    if len(rows) > _MOST_TOLD:
        template = "These are the {told:count} strongest of {n:count} correlations."
        nodes.append(Paragraph(say(template, told=_MOST_TOLD, n=len(rows)), "note"))
    note = "A correlation holds nothing else constant, and no test is corrected for the others."
    return [*nodes, Paragraph((note,), "note")]


def _pair(found: Correlated, row: int) -> Text:
    one, (i, j) = found.estimates[row], found.pairs[row]
    template = (
        "Higher {a} goes with {direction} {b}, {figures}."
        if significant(one.p_value, one.level)
        else "Whether higher {a} goes with higher or lower {b} is uncertain, {figures}."
    )
    interval = _interval(found, row)
    figures = [
        say("*r*({df}) {r:=bounded}", df=str(found.counts[row] - 2), r=one.value),
        interval and (confidence(one.level), " ", *interval),
        say("*p* {p:=p}", p=one.p_value),
    ]
    return say(
        template,
        a=_name(found.variables[i]),
        b=_name(found.variables[j]),
        direction="higher" if one.value > 0 else "lower",
        figures=joined(figures, ", "),
    )
