"""The tables of a mediation as a paper has them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from slopewise.analyses.mediation.caution_words import interval_note
from slopewise.analyses.mediation.changes import EffectDifference, ModerationIndex
from slopewise.analyses.mediation.effects import PathEffects, Pathway, Resampled
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.analyses.mediation.words import unit_note
from slopewise.document.inline import Cell, Style, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say
from slopewise.inference.places import Places
from slopewise.wording import apa
from slopewise.wording.phrases import confidence
from slopewise.wording.places import chosen_values, point_name


def _sized(symbol: Text, rows: Sequence[Resampled], style: Style, errors: bool) -> list[GridColumn]:
    cells = [with_limits(e.value, e.low, e.high, style) for e in (row.estimate for row in rows)]
    intervals: list[Cell] = [
        low if math.isnan(low.value) else say("[{low}, {high}]", low=low, high=high)
        for _, low, high in cells
    ]
    return [
        GridColumn(symbol, [value for value, _, _ in cells]),
        *(apa.numbers(apa.SE, [row.std_error for row in rows], style) if errors else []),
        GridColumn((confidence(rows[0].estimate.level),), intervals),
    ]


def _stub(header: str, cells: Sequence[str | None]) -> list[GridColumn]:
    return [GridColumn((header,), cells, "left")] if any(cells) else []


def _grouped(header: str, names: Sequence[str]) -> list[GridColumn]:
    """A name stands only on the first of its rows."""
    pairs = zip([None, *names], names, strict=False)
    return _stub(header, [None if name == before else name for before, name in pairs])


def _keys(
    told: Telling, places: Places, rows: Sequence[tuple[int, int, Collection[str]]]
) -> list[GridColumn]:
    """For rows that each have a move, a place, and the moderators that matter to it."""
    moves = told.system.first.moves
    columns = _stub(
        told.label(0), [told.contrast(moves[m]) if moves[1:] else None for m, *_ in rows]
    )
    for i, (text, axis) in enumerate(zip(places.texts, places.axes, strict=True)):
        cells = [
            point_name(told.words, places[p][i]) if text in own else None for _, p, own in rows
        ]
        columns += _stub(told.words.label(axis.node), cells)
    return columns


def effects_grid(told: Telling, found: PathEffects, title: str | None) -> Grid:
    rows = found.distinct
    columns = [
        *_grouped("Effect", [told.row_name(row.pathway) for row in rows]),
        *_keys(told, found.places, [(r.move, r.place, r.pathway.moderators) for r in rows]),
        *_sized(("Estimate",), [row.raw for row in rows], "estimate", errors=True),
        *_sized(apa.BETA, [row.beta for row in rows], "fixed", errors=False),
    ]
    return Grid(columns, title, [effect_note(told, found)])


def effect_note(told: Telling, found: PathEffects) -> Text:
    return joined(
        [
            unit_note(told),
            chosen_values(told.words, found.places),
            interval_note(told, found.level),
            "Each resample was standardised anew.",
        ]
    )


def index_grid(told: Telling, found: PathEffects, rows: Sequence[ModerationIndex]) -> Grid:
    moderators = [
        ": ".join(filter(None, [told.words.label(row.shift.unit), told.contrast(row.shift.move)]))
        for row in rows
    ]
    columns = [
        *_grouped("Effect", [told.row_name(Pathway("", [row.route])) for row in rows]),
        *_stub("Moderator", moderators),
        *_keys(told, found.places, [(row.move, row.place, row.depends_on) for row in rows]),
        *_sized(("Index",), [row.found for row in rows], "estimate", errors=True),
    ]
    note = joined([INDEX_NOTE, interval_note(told, found.level)])
    return Grid(columns, "Indices of moderated mediation", [note])


INDEX_NOTE = (
    "An index is the change in an indirect effect for one unit more of the moderator, or between "
    "two of its levels."
)
DIFFERENCE_NOTE = (
    "Each estimate is first minus second, with their signs, so it does not say which is larger in "
    "size. The intervals are not corrected for their number."
)


def differences_grid(told: Telling, found: PathEffects, rows: Sequence[EffectDifference]) -> Grid:
    """Of routes."""
    keys = [(r.move, r.first[1], r.first[0].moderators | r.second[0].moderators) for r in rows]
    columns = [
        *_stub("First", [told.row_name(row.first[0]) for row in rows]),
        *_stub("Second", [told.row_name(row.second[0]) for row in rows]),
        *_keys(told, found.places, keys),
        *_sized(("Difference",), [row.found for row in rows], "estimate", errors=True),
    ]
    note = joined([DIFFERENCE_NOTE, interval_note(told, found.level)])
    return Grid(columns, "Differences between the indirect effects", [note])
