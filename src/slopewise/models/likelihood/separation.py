"""Refuse a likelihood that has no maximum, and name the terms and levels that are the cause."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import listed, quoted
from slopewise.core.groups import GroupSums
from slopewise.formula.design import Factor, Term
from slopewise.models.likelihood.direction_search import Search
from slopewise.models.likelihood.point import NoMaximumError
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab

_MOST_PRUNED, _MOST_CAUSES, _MOST_CELLS, _MOST_NAMES = 16, 3, 6, 8


def refuse_separation(sample: Sample, free: Floats, careful: bool) -> None:
    """Raise an error if some combination of the columns of `free` separates the outcomes."""
    search, design = Search(sample, careful), sample.layout.design
    terms, causes = list(design.terms), list[str]()
    while len(causes) < _MOST_CAUSES:
        direction = search.direction(_within(search, free, terms))
        if direction is None:
            break
        culprits = _fewest(search, free, terms, direction)
        complete = search.direction(_within(search, free, culprits), complete=True) is not None
        causes.append(_cause(sample, culprits, complete))
        terms = [term for term in terms if term not in culprits]
        if not culprits:
            break
    if causes:
        raise NoMaximumError(
            " ".join([*causes, (sample.categories or sample.distribution).runaway])
        )


def _within(search: Search, free: Floats, terms: Sequence[Term]) -> Floats:
    """The columns of `free` that belong to the intercept or to some terms."""
    intercept = range(search.sample.layout.design.intercept)
    columns = [*intercept, *(column for term in terms for column in term.columns)]
    return free[:, np.isin(search.columns[np.abs(free).argmax(axis=0)], columns)]


def _fewest(search: Search, free: Floats, terms: Sequence[Term], direction: Floats) -> list[Term]:
    """Terms that are enough to separate, with none to spare unless there are very many."""

    def enough(some: Sequence[Term]) -> bool:
        return search.direction(_within(search, free, some)) is not None

    def part(term: Term) -> float:
        own = np.isin(search.columns, term.columns)
        return float(np.std(search.typical[:, own] @ direction[own]))

    ranked = sorted(
        (t for t in terms if direction[np.isin(search.columns, t.columns)].any()),
        key=part,
        reverse=True,
    )
    count = 1
    while count < len(ranked) and not enough(ranked[:count]):
        count *= 2
    needed = ranked[:count]
    for term in needed[::-1] if len(needed) <= _MOST_PRUNED else ():
        if enough(rest := [other for other in needed if other is not term]):
            needed = rest
    return [term for term in terms if term in needed]


def _cause(sample: Sample, terms: Sequence[Term], complete: bool) -> str:
    outcome = quoted(sample.layout.design.outcome.name)
    if not terms:
        return f"Complete separation: {outcome} has the same result every time."
    *others, last = (term.name for term in terms)
    subject = f"{quoted(last)} predicts"
    if others:
        names = listed([*others, last], _MOST_NAMES)
        if len(others) < _MOST_NAMES:
            names = f"{listed(others)} and {quoted(last)}"
        subject = f"{names} together predict"
    kind, rows = ("Complete", "every row") if complete else ("Quasi-complete", "some rows")
    claim = f"{outcome} perfectly in {rows}"
    if sample.categories and not complete:
        claim = f"that some category of {outcome} cannot occur in some rows"
    return f"{kind} separation: {subject} {claim}{_cells(sample, terms)}."


def _cells(sample: Sample, terms: Sequence[Term]) -> str:
    """Name the levels, or the combinations of levels, that have only one outcome."""
    design = sample.layout.design
    texts = list(dict.fromkeys(node.text for term in terms for node in term.predictors))
    factors = [design.factors[text] for text in texts if text in design.factors]
    if len(factors) < len(texts) or math.prod(len(factor.levels) for factor in factors) > 1e15:
        return ""
    own, levels = sample.categories, design.outcome.levels
    sides = own.sides if own else partial(_sides, sample.distribution.ceiling)
    cells, counts = sample.fold(partial(_outcomes, sides, factors), GroupSums.merge).totals()
    values = map(quoted, levels.labels) if levels else sample.distribution.extremes
    claims = own.absences if own else [f"always {value}" for value in values]
    clauses = [
        f"{claim} where {_places(factors, pure)}"
        for claim, count in zip(claims, counts, strict=True)
        if (pure := cells[count == 0]).size
    ][:_MOST_CAUSES]
    return f" (it is {'; and '.join(clauses)})" if clauses else ""


def _places(factors: Sequence[Factor], cells: Ints) -> str:
    """As in "'g' is 'a' or 'b'", or "'g' is 'a' and 'h' is 'u', or 'g' is 'b' and 'h' is 'v'"."""
    codes = np.unravel_index(cells[:_MOST_CELLS], [len(factor.levels) for factor in factors])
    places = [
        " and ".join(
            f"{quoted(factor.name)} is " * (len(factors) > 1 or not row)
            + quoted(factor.levels.labels[own[row]])
            for factor, own in zip(factors, codes, strict=True)
        )
        for row in range(len(codes[0]))
    ]
    if len(cells) > _MOST_CELLS:
        places.append(f"any of {len(cells) - _MOST_CELLS:,} more")
    return (", or " if len(factors) > 1 else " or ").join(places)


def _sides(ceiling: float, y: Floats) -> Flags:
    return np.array([y > 0, y < ceiling])


def _outcomes(sides: Callable[[Floats], Flags], factors: Sequence[Factor], slab: Slab) -> GroupSums:
    codes = [slab.scope.codes(factor.node) for factor in factors]
    cells = np.ravel_multi_index(codes, [len(factor.levels) for factor in factors])
    return GroupSums.of(cells, sides(slab.y).astype(float))
