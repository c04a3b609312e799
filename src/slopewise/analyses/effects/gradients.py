"""How each row's prediction responds to a variable, summed over the rows in one pass.

A vector of sums here is an effect's gradient in the coefficients, and then the effect itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import add
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.formula.design import Column, Design, Factor
from slopewise.formula.encode import encode
from slopewise.formula.evaluate import Scope
from slopewise.formula.syntax import Expression
from slopewise.inference.chances import Chances
from slopewise.inference.grid import complex_step
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Slab


def average_gradients(fit: Fit, predictors: Sequence[Factor | Expression]) -> Floats:
    """A row for each numeric variable, and for each level of a factor but the first."""
    design = fit.design
    places = _places(design)
    effects: list[_Levels | _Switch | _Slope] = []
    for found in predictors:
        if isinstance(found, Factor):
            effects.append(_Levels.of(design, found))
        elif (spread := fit.spreads[found.text]).two_valued:
            own = sorted({*places[found.text], *_decided_by(design, found)})
            effects.append(_Switch(found, own, spread.low, spread.high))
        else:
            effects.append(_Slope(found, places[found.text]))
    visit = (
        partial(_by_category, Chances.of(fit), effects)
        if fit.categories
        else partial(_sums, effects)
    )
    sums: Floats = fit.fold(visit, add, "average marginal effects")
    assert fit.moments is not None
    return sums / fit.moments.weight


def _places(design: Design) -> dict[str, list[int]]:
    """For each numeric variable, the columns that are computed from it."""
    places = defaultdict(list)
    for place, column in enumerate(design.columns):
        for text in {found.text for node in column.numbers for found in design.inputs_of(node)}:
            places[text].append(place)
    return places


def _decided_by(design: Design, node: Expression) -> list[int]:
    """The columns of factors, such as `I(x > 0)`, that are computed from a variable."""
    return [
        place
        for place, column in enumerate(design.columns)
        if any(_holds(contrast.factor.node, node) for contrast in column.contrasts)
    ]


def _holds(outer: Expression, inner: Expression) -> bool:
    return any(node.text == inner.text for node in outer.walk())


class _Rows:
    """A slab's predictions, with the sums that several effects share."""

    def __init__(self, fitted: FittedSlab) -> None:
        self.slab, self.eta, self.values = fitted.slab, fitted.typical, fitted.basis.values
        self.design, self.link = self.slab.layout.design, fitted.distribution.link
        self.weights = self.slab.weighted(np.ones(self.slab.size))
        self.slopes = self.weights * self.link.slope(self.eta)
        self.bends = self.weights * self.link.bend(self.eta)
        self.bent_columns = self.slab.column_sums(self.bends)

    def changed(self, places: list[int], columns: Floats) -> Floats:
        x = self.slab.x.astype(columns.dtype)
        x[places] = columns
        return x

    @property
    def offset(self) -> Floats:
        return np.zeros(1) if self.slab.offset is None else self.slab.offset

    def encoded(self, columns: Sequence[Column], scope: Scope | None = None) -> Floats:
        return encode(columns, scope or self.slab.scope, self.slab.size)

    def scope(self, given: Mapping[str, Any]) -> Scope:
        return Scope(self.design.learned, self.slab.rows, given)


def _sums(effects: Sequence[_Levels | _Switch | _Slope], fitted: FittedSlab) -> Floats:
    rows = _Rows(fitted)
    return np.vstack(
        [np.empty((0, len(rows.values) + 1)), *(effect.sums(rows) for effect in effects)]
    )


def _by_category(
    chances: Chances, effects: Sequence[_Levels | _Switch | _Slope], fitted: FittedSlab
) -> Floats:
    """As `_sums`, with a row for each category. Only plain columns have a shortcut."""
    rows = _Rows(fitted)
    summed = partial(chances.summed, weights=rows.weights)
    along = chances.summed_rates(rows.slab.x, rows.offset, rows.weights)
    parts: list[Floats] = [np.empty((0, len(chances.parameters.values) + 1))]
    for each in effects:
        plain = isinstance(each, _Slope) and each.is_column(rows.design)
        parts += [along(each.places[0])] if plain else each.changes(rows, summed)
    return np.vstack(parts)


_Summed = Callable[[Floats, Floats], Floats]
"""What is summed over the rows, given their columns and their offset."""


@frozen
class _Slope:
    """The derivative of the prediction with respect to a variable."""

    node: Expression
    places: list[int]

    def is_column(self, design: Design) -> bool:
        """Whether the variable enters only as a column of its own."""
        first, *others = (design.columns[place] for place in self.places)
        plain = [node.text for node in first.numbers] == [self.node.text] and not first.contrasts
        return plain and not others and not any(_holds(node, self.node) for node in design.offsets)

    def sums(self, rows: _Rows) -> Floats:
        own = rows.values[self.places]
        if self.is_column(rows.design):
            total = rows.slopes.sum()
            sums: Floats = own[0] * np.append(rows.bent_columns, total)
            sums[self.places] += total
            return sums
        derivatives, of_offsets = self._derivatives(rows)
        change = np.dot(own, derivatives) + of_offsets
        sums = np.append(rows.slab.column_sums(rows.bends * change), np.dot(rows.slopes, change))
        sums[self.places] += np.dot(derivatives, rows.slopes)
        return sums

    def changes(self, rows: _Rows, summed: _Summed) -> list[Floats]:
        (derivatives, of_offsets), own = self._derivatives(rows), rows.slab.x[self.places]

        def moved(step: Floats) -> Floats:
            x = rows.changed(self.places, own + step * derivatives)
            return summed(x, rows.offset + step * of_offsets)

        return [complex_step(moved, np.zeros(1))]

    def _derivatives(self, rows: _Rows) -> tuple[Floats, Floats | float]:
        """Those of its columns, and of the offsets."""
        columns = [rows.design.columns[place] for place in self.places]
        offsets = [node for node in rows.design.offsets if _holds(node, self.node)]
        inner = {n.text: n for c in columns for n in c.numbers if _holds(n, self.node)}
        slopes = {text: self._derivative(rows, node) for text, node in inner.items()}
        derivatives = np.array([_product_rule(rows, column, slopes) for column in columns])
        return derivatives, sum(self._derivative(rows, node) for node in offsets)

    def _derivative(self, rows: _Rows, node: Expression) -> Floats | float:
        if node.text == self.node.text:
            return 1.0
        x = rows.slab.scope.numbers(self.node)
        first, second = (
            complex_step(lambda x: rows.scope({self.node.text: x}).numbers(node), x, step)
            for step in (1e-30, 4e-30)
        )
        # Only an infinite slope, as of a square root at zero, depends on so small a step.
        return np.where(np.isclose(first, second, rtol=1e-6, atol=1e-12), first, np.nan)


def _product_rule(rows: _Rows, column: Column, slopes: Mapping[str, Floats | float]) -> Floats:
    total = np.zeros(rows.slab.size)
    for i, node in enumerate(column.numbers):
        if node.text in slopes:
            rest = Column("", column.numbers[:i] + column.numbers[i + 1 :], column.contrasts)
            total += slopes[node.text] * rows.encoded([rest])[0]
    return total


@frozen
class _Switch:
    """The change in the prediction from one value of a variable to the other."""

    node: Expression
    places: list[int]
    low: float
    high: float

    def sums(self, rows: _Rows) -> Floats:
        return self._at(rows, self.high) - self._at(rows, self.low)

    def changes(self, rows: _Rows, summed: _Summed) -> list[Floats]:
        ends = (self._columns(rows, value) for value in (self.low, self.high))
        low, high = (summed(rows.changed(self.places, own), offset) for own, offset in ends)
        return [high - low]

    def _columns(self, rows: _Rows, value: float) -> tuple[Floats, Floats]:
        """Its columns, and the offset, with the variable at one value."""
        scope = rows.scope({self.node.text: np.full(rows.slab.size, value)})
        columns = [rows.design.columns[place] for place in self.places]
        return rows.encoded(columns, scope), sum(
            map(scope.numbers, rows.design.offsets), np.zeros(1)
        )

    def _at(self, rows: _Rows, value: float) -> Floats:
        slab, (changed, offset) = rows.slab, self._columns(rows, value)
        moves = changed - _written(slab, np.array(self.places))
        eta = rows.eta + np.dot(rows.values[self.places], moves) + (offset - rows.offset)
        slopes = rows.weights * rows.link.slope(eta)
        sums = np.append(slab.column_sums(slopes), np.dot(rows.link.mean(eta), rows.weights))
        sums[self.places] = np.dot(changed, slopes)
        return sums


@frozen
class _Levels:
    """The change in the prediction from a factor's first level to each other.

    Each of the factor's columns is a contrast times a partner, which is 1 for a main effect.
    """

    node: Expression
    places: list[int]
    contrasts: Floats
    """With a row for each level, and a column for each place."""
    partners: list[Column]
    partner_of: list[int]

    @classmethod
    def of(cls, design: Design, factor: Factor) -> _Levels:
        places, contrasts, partner_of = [], [], []
        partners: dict[object, tuple[int, Column]] = {}
        for place, column in enumerate(design.columns):
            for own in (c for c in column.contrasts if c.factor is factor):
                rest = tuple(c for c in column.contrasts if c is not own)
                key = (*(node.text for node in column.numbers), *rest)
                found = partners.setdefault(key, (len(partners), Column("", column.numbers, rest)))
                places.append(place)
                contrasts.append(own.weights)
                partner_of.append(found[0])
        columns = [column for _, column in partners.values()]
        return cls(factor.node, places, np.column_stack(contrasts), columns, partner_of)

    def sums(self, rows: _Rows) -> Floats:
        slab, partners = rows.slab, rows.encoded(self.partners)
        sums: Floats = np.zeros((len(self.contrasts), len(rows.values) + 1))
        if rows.link.straight:
            sums[:, self.places] = self.contrasts * np.dot(partners, rows.weights)[self.partner_of]
            sums[:, -1] = np.dot(sums[:, :-1], rows.values)
            return sums[1:] - sums[:1]
        membership = np.eye(len(partners))[self.partner_of]
        by_level = np.dot(self.contrasts * rows.values[self.places], membership)
        eta = np.dot(by_level, partners)
        eta += rows.eta - eta[slab.scope.codes(self.node), np.arange(slab.size)]
        slopes = rows.weights * rows.link.slope(eta)
        others = np.setdiff1d(np.arange(len(rows.values)), self.places)
        sums[:, others] = np.dot(slopes, _written(slab, others).T)
        sums[:, self.places] = self.contrasts * np.dot(slopes, partners.T)[:, self.partner_of]
        sums[:, -1] = np.dot(rows.link.mean(eta), rows.weights)
        return sums[1:] - sums[:1]

    def changes(self, rows: _Rows, summed: _Summed) -> list[Floats]:
        partners = rows.encoded(self.partners)[self.partner_of]
        each = (rows.changed(self.places, own[:, None] * partners) for own in self.contrasts)
        first, *others = (summed(x, rows.offset) for x in each)
        return [other - first for other in others]


def _written(slab: Slab, places: Ints) -> Floats:
    if not slab.sparse:
        return slab.dense[places]
    return encode([slab.layout.design.columns[place] for place in places], slab.scope, slab.size)
