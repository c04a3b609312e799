"""The columns and phrases that APA tables and paragraphs share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates, JointTest, significant
from slopewise.document.inline import Cell, Italic, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.numbers import decimals, with_limits
from slopewise.document.text import joined, say
from slopewise.formula.design import Column, Term
from slopewise.inference.combinations import Estimated
from slopewise.inference.places import Places
from slopewise.inference.units import exponentiated
from slopewise.models.fit import Fit
from slopewise.wording.grids import estimate_cells, p_column
from slopewise.wording.outcome import lexicon
from slopewise.wording.phrases import confidence, spelt_df
from slopewise.wording.places import point_name
from slopewise.wording.vocabulary import Vocabulary

B, BETA, SE = say("*b*"), say("β"), say("*SE*")
STAR_LIMITS = (0.05, 0.01, 0.001)


def star_key(limits: Sequence[float]) -> Text:
    texts = (np.format_float_positional(limit, min_digits=2).lstrip("0") for limit in limits)
    return joined(("*" * i, *say("*p* < {x}.", x=text)) for i, text in enumerate(texts, 1))


STARS = star_key(STAR_LIMITS)


def starred(number: Number, p_value: float, limits: Sequence[float] = STAR_LIMITS) -> Cell:
    stars = "*" * sum(significant(p_value, 1 - limit) for limit in limits)
    return (number, stars) if stars else number


def ratio_symbol(fit: Fit) -> Text:
    return (Italic(lexicon(fit).ratio_symbol),)


def row_name(words: Vocabulary, column: Column, units: bool = True) -> str:
    """A coefficient's name, with its unit if it is the slope of one variable."""
    if not column.numbers and not column.contrasts:
        return "Intercept"
    alone = len(column.numbers) == 1 and not column.contrasts
    return words.axis(column.numbers[0]) if alone and units else words.term(column)


def term_name(words: Vocabulary, term: Term) -> str:
    return " × ".join(words.label(node) for node in term.predictors)


def numbers(header: Text, values: Floats | Sequence[float], style: Style) -> list[GridColumn]:
    """A column, unless nothing in it is known. Shares get one number of decimals."""
    cells = [Number(float(value), style) for value in values]
    if all(math.isnan(cell.value) for cell in cells):
        return []
    if style == "bounded":
        places = max(map(decimals, cells))
        cells = [replace(cell, places=places) for cell in cells]
    return [GridColumn(header, cells)]


def sized(symbol: Text, found: Estimates, style: Style, errors: bool = True) -> list[GridColumn]:
    """Estimates with their standard errors and intervals, as far as those are known."""
    values, intervals = estimate_cells(found, style)
    spread = numbers(SE, found.std_error, style)
    known = not np.isnan(found.conf_low).all()
    whose = (" of ", *symbol) if style == "ratio" else ()
    bounds = [GridColumn((confidence(found.level), *whose), intervals)] if known else []
    return [GridColumn(symbol, values), *(spread if errors else []), *bounds]


def tested(found: Estimates) -> list[GridColumn]:
    symbol = say("*z*") if found.normal else say("*t*")
    statistic = numbers(symbol, found.statistic, "fixed")
    if statistic and found.lists_df and (found.df % 1 > 1e-6).any() | (np.ptp(found.df) > 0):
        cells = (Number(df, places=1) for df in found.columns()["df"].tolist())
        # Each row's df stand beside its t, as a paper gives them.
        statistic = [
            GridColumn(
                (*symbol, *say(" (*df*)")),
                [
                    (t, " (", df, ")") if isinstance(t, Number) and t.value == t.value else t
                    for t, df in zip(statistic[0].cells, cells, strict=True)
                ],
            )
        ]
    return [*statistic, *p_column(found)]


def statistic_symbol(test: JointTest) -> Text:
    return say("χ²") if math.isinf(test.df_residual) else say("*F*")


def table(title: str, columns: Sequence[GridColumn], *notes: Cell) -> Grid:
    """A titled table, with the notes that are not empty."""
    return Grid(columns, title, [text for note in notes if (text := joined([note]))])


def equals(symbol: Text, number: Number) -> Text:
    """As in "b = 1.38", or nothing if the number is unknown."""
    return () if math.isnan(number.value) else (*symbol, " ", replace(number, relation=True))


def estimate_phrase(
    symbol: Text, found: Estimates, row: int, style: Style, errors: bool = False
) -> Text:
    """As in "b = 1.38, SE = 0.20, 95% CI [0.98, 1.78]"."""
    one = found[row]
    value, low, high = with_limits(one.value, one.low, one.high, style)
    interval = say("{ci} [{low}, {high}]", ci=confidence(found.level), low=low, high=high)
    error = equals(SE, Number(float(found.std_error[row]))) if errors else None
    return joined([equals(symbol, value), error, None if math.isnan(one.low) else interval], ", ")


def row_test_phrase(found: Estimates, row: int) -> Text:
    """As in "t(147) = 6.90, p < .001"."""
    symbol = say("*z*") if found.normal else say("*t*({df})", df=spelt_df(found.df[row]))
    statistic = equals(symbol, Number(float(found.statistic[row]), "fixed"))
    return joined([statistic, equals(say("*p*"), Number(float(found.p_value[row]), "p"))], ", ")


def key_columns(words: Vocabulary, places: Places, repeats: int = 1) -> list[GridColumn]:
    return [
        GridColumn(
            (words.label(axis.node),),
            [point_name(words, place[i]) for place in places.conditions for _ in range(repeats)],
            "left",
        )
        for i, axis in enumerate(places.axes)
    ]


def effect_columns(symbol: Text, found: Estimated) -> list[GridColumn]:
    """Differences or slopes with their tests, and under a curved link as ratios too."""
    if found.scaled.fit.link.straight:
        return [*sized(symbol, found.estimates, "estimate"), *tested(found.estimates)]
    ratios = sized(
        ratio_symbol(found.scaled.fit), exponentiated(found.original), "ratio", errors=False
    )
    return [*sized(symbol, found.estimates, "estimate")[:2], *ratios, *tested(found.estimates)]
