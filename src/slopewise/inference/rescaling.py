"""What shifting and scaling a design's bases does to its coefficients.

Write the columns as monomials in the bases. If each derivative ∂X/∂x_k is X·D_k for some matrix
D_k, then moving the origin to m turns b into exp(Σ m_k D_k)·b, and the fit does not change.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, Design

_Monomial = tuple[int, ...]
_Combination = list[tuple[int, float]]


@frozen
class Rescaling:
    monomials: Sequence[_Monomial]
    """For each column, the bases that it multiplies. A square lists its base twice."""
    expansion: Sequence[tuple[int, int, float]]
    """(to, from, weight): from the design's columns to pure monomials, which most are already."""
    lowering: Sequence[tuple[int, int, int, float]]
    """(base, to, from, weight): the entries of each D_k."""
    constant: Floats | None
    """The combination of columns that makes 1, or None if centring would change the fit."""

    def apply(self, coefficients: Floats, centres: Floats, scales: Floats) -> Floats:
        """New coefficients, one set to a column. Centres and scales have a row for each base."""
        result = np.zeros(coefficients.shape, coefficients.dtype)
        for to, origin, weight in self.expansion:
            result[to] += weight * coefficients[origin]
        term = result
        for order in range(1, max(map(len, self.monomials)) + 1):
            term, before = np.zeros(result.shape, result.dtype), term
            for base, to, origin, weight in self.lowering:
                term[to] += weight / order * centres[base] * before[origin]
            result += term
        for column, monomial in enumerate(self.monomials):
            for base in monomial:
                result[column] *= scales[base]
        return result


def by_columns(design: Design) -> Rescaling:
    """Each column is a base of its own, as in the Beta of SPSS and Stata."""
    first, width = int(design.intercept), len(design.columns)
    monomials = [(j - first,) if j >= first else () for j in range(width)]
    lowering = [(j - 1, 0, j, 1.0) for j in range(1, width)] if first else []
    constant = np.eye(1, width)[0] if first else None
    return Rescaling(monomials, [(j, j, 1.0) for j in range(width)], lowering, constant)


def by_variables(design: Design) -> Rescaling:
    index = {text: position for position, text in enumerate(design.powers.bases)}
    lines = [design.powers.of(column.numbers) for column in design.columns]
    monomials = [tuple(sorted(index[line.node.text] for line in found)) for found in lines]
    span = _Span(design.columns, monomials)
    leading = [prod(line.slope for line in found) for found in lines]
    expansion = [(j, j, weight) for j, weight in enumerate(leading)]
    lowering = []
    try:
        for j, column in enumerate(design.columns):
            for base, power in Counter(monomials[j]).items():
                lower = list(monomials[j])
                lower.remove(base)
                lowering += [(base, to, j, power * w) for to, w in span.of(tuple(lower), column)]
            parts = [(index[line.node.text], line.slope, line.shift) for line in lines[j]]
            for lower_terms, weight in _multiplied_out(parts):
                if len(lower_terms) < len(parts):
                    expansion += [(to, j, weight * w) for to, w in span.of(lower_terms, column)]
        constant = np.zeros(len(design.columns))
        for to, weight in span.of((), Column("")):
            constant[to] = weight
    except _OutsideSpanError:
        return Rescaling(monomials, [(j, j, abs(w)) for j, w in enumerate(leading)], [], None)
    return Rescaling(monomials, expansion, lowering, constant)


def _multiplied_out(lines: Sequence[tuple[int, float, float]]) -> Iterator[tuple[_Monomial, float]]:
    terms: dict[_Monomial, float] = {(): 1.0}
    for base, slope, shift in lines:
        terms, before = {}, terms
        for monomial, weight in before.items():
            for key, factor in ((tuple(sorted((*monomial, base))), slope), (monomial, shift)):
                if factor:
                    terms[key] = terms.get(key, 0.0) + weight * factor
    yield from terms.items()


class _OutsideSpanError(Exception):
    pass


class _Span:
    """Writes a monomial, times some column's contrasts, in terms of the design's columns."""

    def __init__(self, columns: Sequence[Column], monomials: Sequence[_Monomial]) -> None:
        self.columns = columns
        self.exact: dict[tuple[_Monomial, object], int] = {}
        self.members: dict[_Monomial, list[int]] = {}
        self.solvers: dict[_Monomial, tuple[dict[object, int], Floats, Floats]] = {}
        for j, (column, monomial) in enumerate(zip(columns, monomials, strict=True)):
            self.exact.setdefault((monomial, _key(column)), j)
            self.members.setdefault(monomial, []).append(j)

    def of(self, monomial: _Monomial, column: Column) -> _Combination:
        if (found := self.exact.get((monomial, _key(column)))) is not None:
            return [(found, 1.0)]
        if monomial not in self.members:
            raise _OutsideSpanError
        places, basis, inverse = self._solver(monomial)
        wanted = np.zeros(len(places))
        for cell, value in _coordinates(column).items():
            if cell not in places:
                raise _OutsideSpanError
            wanted[places[cell]] = value
        weights = inverse @ wanted
        if np.abs(basis @ weights - wanted).max() > 1e-8:
            raise _OutsideSpanError
        pairs = zip(self.members[monomial], weights.tolist(), strict=True)
        return [(j, weight) for j, weight in pairs if abs(weight) > 1e-12]

    def _solver(self, monomial: _Monomial) -> tuple[dict[object, int], Floats, Floats]:
        if monomial not in self.solvers:
            members = [_coordinates(self.columns[j]) for j in self.members[monomial]]
            places = {c: i for i, c in enumerate({cell: None for m in members for cell in m})}
            basis = np.zeros((len(places), len(members)))
            for j, member in enumerate(members):
                basis[[places[cell] for cell in member], j] = list(member.values())
            self.solvers[monomial] = places, basis, np.linalg.pinv(basis)
        return self.solvers[monomial]


def _key(column: Column) -> object:
    """The same for two columns whose contrasts are the same."""
    return frozenset(
        (c.factor.name, c.index + 1, True)
        if not c.dummy and c.factor.coding.kind == "treatment"
        else (c.factor.name, c.index, c.dummy)
        for c in column.contrasts
    )


def _coordinates(column: Column) -> dict[object, float]:
    """A column's contrasts in terms of 1 and products of treatment dummies."""
    choices = []
    for contrast in column.contrasts:
        weights = contrast.weights
        steps = np.append(weights[0], weights[1:] - weights[0])
        choices.append([(contrast.factor.name, i, steps[i]) for i in np.flatnonzero(steps)])
    return {
        frozenset((name, level) for name, level, _ in parts if level): prod(p[2] for p in parts)
        for parts in product(*choices)
    }
