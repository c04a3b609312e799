"""Line up several models' coefficients, and choose among them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.core.estimates import Estimates
from slopewise.core.frozen import frozen
from slopewise.formula.design import INTERCEPT, Column, Design, squeezed


@frozen(eq=False)
class TermRow:
    """One coefficient, in whichever models have it."""

    panel: Mapping[str, object]
    """The keys that its estimates have beside the term, such as a level of the outcome."""
    places: dict[int, int] = field(default_factory=dict)
    """By model: where it stands among the estimates."""
    names: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """With the two above, what a user may call it. Only a term of one variable has that name."""


def lined_up(
    designs: Sequence[Design], found: Sequence[Estimates], labels: Mapping[str, str]
) -> list[TermRow]:
    """The intercept, then in order of first appearance. What shares a label shares a row."""
    rows: dict[object, TermRow] = {}
    for model, (design, estimates) in enumerate(zip(designs, found, strict=True)):
        columns = dict(zip(design.names, design.columns, strict=True))
        terms = {design.names[j]: term for term in design.terms for j in term.columns}
        for place, name in enumerate(estimates.keys["term"]):
            panel = {key: own[place] for key, own in estimates.keys.items() if key != "term"}
            key = *panel.items(), _identity(columns.get(name) or Column(name), labels)
            row = rows.setdefault(key, TermRow(panel))
            if row.places.setdefault(model, place) != place:
                raise SlopewiseError(
                    f"{quoted(estimates.keys['term'][row.places[model]])} and {quoted(name)} are "
                    "in one model, so they cannot have the same label."
                )
            row.names.append(name)
            if term := terms.get(name):
                row.terms.append(term.name)
                variables = {each for node in term.predictors for each in node.variables}
                row.variables.extend(variables if len(variables) == 1 else ())
    return _in_panels(sorted(rows.values(), key=lambda row: INTERCEPT not in row.names))


def _identity(column: Column, labels: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    """A product is the same in any order."""
    parts = [(node.text, "") for node in column.numbers]
    parts += [(each.factor.name, each.label) for each in column.contrasts]
    if column.name in labels or not parts:
        parts = [(column.name, "")]
    return frozenset((labels.get(name, name), level) for name, level in parts)


def _in_panels(rows: Sequence[TermRow]) -> list[TermRow]:
    panels = [(), *dict.fromkeys(tuple(row.panel.items()) for row in rows)]
    return sorted(rows, key=lambda row: panels.index(tuple(row.panel.items())))


def named(rows: Sequence[TermRow], names: Sequence[str]) -> list[TermRow]:
    """The rows of some coefficients, terms or variables, in the order of their names."""
    return _in_panels(list(dict.fromkeys(row for name in names for row in _called(rows, name))))


def _called(rows: Sequence[TermRow], name: str) -> list[TermRow]:
    def loosely(text: str) -> list[str]:
        return sorted(squeezed(text).replace("`", "").strip("()").split(":"))

    wanted = loosely(name)
    found = (
        [row for row in rows if name in (*row.names, *row.terms)]
        or [row for row in rows if wanted in map(loosely, {*row.names, *row.terms})]
        or [row for row in rows if wanted in map(loosely, row.variables)]
    )
    if not found:
        known = (each for row in rows for each in (*row.terms, *row.names))
        raise unknown("term", name, known, "in these models")
    return found


def along(rows: Sequence[TermRow], model: int, values: Floats) -> Floats:
    """One model's values in the order of the rows, with NaN where it has none."""
    return np.append(values, np.nan)[[row.places.get(model, -1) for row in rows]]
