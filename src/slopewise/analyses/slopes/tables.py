"""The tables of simple slopes and of Johnson-Neyman boundaries."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from slopewise.analyses.slopes import regions
from slopewise.analyses.slopes.region_words import (
    VERDICTS,
    region_notes,
    region_paragraphs,
    region_summary,
)
from slopewise.analyses.slopes.simple import simple_slopes
from slopewise.analyses.slopes.slope_words import slope_nodes, slope_notes
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Node
from slopewise.inference.places import Names, Settings, name_of
from slopewise.inference.units import by_equation
from slopewise.results.probing import change_columns, probe_table, ratio_columns
from slopewise.results.subject import Subject
from slopewise.results.table import Table


def slopes_table(
    subject: Subject, variable: str, by: Names, at: Settings, adjust: str | None, level: float
) -> Table:
    found = simple_slopes(subject.scaled, variable, by, at, adjust, level)
    columns = found.found.estimates.columns() | ratio_columns(subject, found.found)
    if not subject.fit.link.straight:
        columns |= change_columns(subject, found.changes)
    return probe_table(
        subject,
        f"Simple slopes of {found.focal.name}",
        {},
        found.places.keys(),
        columns,
        lambda: slope_notes(subject.words, found),
        lambda: slope_nodes(subject.words, found),
    )


def johnson_neyman_table(
    subject: Subject, variable: str, moderator: str, at: Settings, level: float
) -> Table:
    words, search = (
        subject.words,
        partial(regions.johnson_neyman, variable=variable, moderator=moderator, at=at, level=level),
    )
    each = [search(fit) for fit in subject.fit.equations]
    columns = by_equation(subject.scaled, lambda own: _boundaries(each[own.fit.equation or 0]))
    keys = [name for name in columns if name not in _BOUNDARY]
    return probe_table(
        subject,
        f"Johnson-Neyman boundaries for {each[0].focal.name} along {name_of(each[0].moderator)}",
        {},
        {name: columns[name] for name in keys},
        {name: columns[name] for name in _BOUNDARY},
        lambda: region_notes(words, each[0], subject.fit),
        lambda: [node for found in each for node in region_paragraphs(words, found)],
    )


_BOUNDARY = ("boundary", "cases_below", "cases_above", "inside_data", "slope_below", "slope_above")


def _boundaries(found: regions.JohnsonNeyman) -> dict[str, list[Any]]:
    rows, places = [], []
    for place, each in enumerate(found.found):
        counts = list(accumulate(region.cases for region in each.regions))
        for below, above, count in zip(each.regions, each.regions[1:], counts, strict=False):
            inside = not found.spread.excludes(below.high)
            sides = VERDICTS[below.sign], VERDICTS[above.sign]
            rows.append((below.high, count, counts[-1] - count, inside, *sides))
            places.append(place)
    taken = {*_BOUNDARY, *["level"] * bool(found.focal.fit.level)}
    keys = {
        name + " (given)" * (name in taken): [own[place] for place in places]
        for name, own in found.places.keys().items()
    }
    return keys | {name: [row[i] for row in rows] for i, name in enumerate(_BOUNDARY)}


def region_nodes(subject: Subject, level: float) -> list[Node]:
    """A short account of the Johnson-Neyman regions of each clear two-way interaction."""
    nodes: list[Node] = []
    for fit in subject.fit.equations:
        for variable, moderator in regions.clear_moderations(fit, level):
            # An explanation must not fail for want of an aside.
            with suppress(SlopewiseError):
                found = regions.johnson_neyman(fit, variable, moderator, None, level)
                nodes += region_summary(subject.words, found)
    return nodes
