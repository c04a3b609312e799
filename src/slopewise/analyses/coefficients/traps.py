"""Predictors that were probably not meant the way in which they were fitted."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from slopewise.analyses.coefficients.topics import Caution
from slopewise.core.rows import Rows
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.levels import english_order
from slopewise.formula.syntax import Name
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab

_IDENTIFIER = re.compile(
    r"(?:.* )?id|(?:sub|subj|subject|participant|patient|person|respondent|case|row|obs)"
    r"(?: ?(?:id|no|nr|num|number|names?|code))?|[ps]id"
)
_MOST_CODES, _MOST_LABELLED_CODES, _WIDEST_CODES = 4, 12, 100
_MOST_RATINGS, _FEWEST_ROWS = 7, 20


def names_a_case(name: str) -> bool:
    """Whether a column is named as identifiers are: "id", "SubjectNo", "school_ID"."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return bool(_IDENTIFIER.fullmatch(" ".join(parts).lower()))


def traps(fit: Fit) -> Iterator[Caution]:
    design, variables = fit.design, fit.design.learned.variables
    for factor in design.factors.values():
        labels, node = factor.levels.labels, factor.node
        declared = any(variables[name].levels for name in node.variables)
        worded = factor.levels.number(0) is None and not all(x[:1].isdigit() for x in labels)
        by_alphabet = worded and not declared and list(labels) == sorted(labels, key=english_order)
        if factor.coding.kind == "polynomial" and len(labels) > 2 and by_alphabet:
            yield Caution("alphabetical", [factor.name], others=labels)
    yield from _squares(fit)
    yield from _other_family(fit)
    whole = [
        node
        for node in design.numbers.values()
        if isinstance(node, Name)
        and variables[node.name].kind == "number"
        and (spread := fit.spreads[node.text]).sd > 0
        and not (spread.two_valued or spread.low % 1 or spread.high % 1)
    ]
    yield from (Caution("identifier", [node.text]) for node in whole if names_a_case(node.name))
    narrow = [
        node
        for node in whole
        if fit.spreads[node.text].high - fit.spreads[node.text].low <= _WIDEST_CODES
        and not names_a_case(node.name)
    ]
    look = partial(_few_values, design.learned, narrow)
    seen = fit.rows("looking at its values").selection.fold(look, _united)[0] if narrow else []
    codes = [
        node.text
        for node, values in zip(narrow, seen, strict=True)
        if len(values)
        <= (_MOST_LABELLED_CODES if variables[node.name].value_labels else _MOST_CODES)
        and not any(value % 1 for value in values)
        and fit.n >= 3 * len(values)
    ]
    if codes:
        yield Caution("codes", codes)


def _other_family(fit: Fit) -> Iterator[Caution]:
    """An outcome of a straight model that looks like a rating, or like a count."""
    node, variables = fit.design.outcome.node, fit.design.learned.variables
    if not (fit.link.straight and isinstance(node, Name)) or fit.n < _FEWEST_ROWS:
        return
    spread, variable = fit.spreads[node.text], variables[node.name]
    if spread.two_valued or not spread.sd or spread.low % 1 or spread.high % 1 or spread.low < 0:
        return
    # Counts pile up near zero. A scale with two ends has its mean further along.
    piled = spread.low == 0 and spread.mean < min(spread.high / 4, 1.5 * spread.sd)
    if not (piled or spread.high - spread.low < _MOST_RATINGS) or not fit.fold(
        _whole, min, lean=True
    ):
        return
    yield Caution(
        "count_outcome" if piled and not variable.value_labels else "rating_outcome", [node.text]
    )


def _whole(fitted: FittedSlab) -> bool:
    return bool((fitted.slab.y == np.rint(fitted.slab.y)).all())


def _squares(fit: Fit) -> Iterator[Caution]:
    """A column with the very mean and maximum that another's square would have is that square."""
    nodes = (node for node in fit.design.numbers.values() if isinstance(node, Name))
    spreads = {node.text: fit.spreads[node.text] for node in nodes}
    marks = {(f"{s.mean:.5g}", f"{s.high:.5g}"): text for text, s in spreads.items()}
    for text, s in spreads.items():
        mean = s.mean**2 + s.sd**2 * (fit.units - 1) / fit.units
        square = marks.get((f"{mean:.5g}", f"{max(s.low**2, s.high**2):.5g}"), text)
        if square != text and not s.two_valued:
            yield Caution("square", [square], others=[text])


def _few_values(learned: Learned, nodes: Sequence[Name], rows: Rows) -> list[set[float]]:
    """Each variable's values, but no more of them than show that they are many."""
    found = []
    for node in nodes:
        values = Scope(learned, rows).numbers(node)
        distinct = np.unique(values[:200])
        if len(distinct) <= _MOST_LABELLED_CODES:
            distinct = np.unique(values)
        found.append(set(distinct[: _MOST_LABELLED_CODES + 1].tolist()))
    return found


def _united(first: list[set[float]], second: list[set[float]]) -> list[set[float]]:
    return [
        a if len(a) > _MOST_LABELLED_CODES else a | b for a, b in zip(first, second, strict=True)
    ]
