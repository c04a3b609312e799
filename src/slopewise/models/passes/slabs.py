"""A few thousand encoded rows, and the products with them that every pass is built from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from itertools import combinations

import numpy as np

from slopewise.core.arrays import Floats, Ints, banded_dot
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Products, crossed_rows, weighted_sums
from slopewise.core.rows import Rows, as_floats
from slopewise.formula.design import Column, Design, Term
from slopewise.formula.encode import (
    Indicators,
    encode,
    encode_indicators,
    encode_offset,
    encode_outcome,
    is_indicator_term,
)
from slopewise.formula.evaluate import Scope

_FEWEST_INDICATORS = 8


@frozen
class Layout:
    """Which columns are written out. Wide factors are not, since group sums stand in for them."""

    design: Design
    weights: str | None
    dense: tuple[Column, ...]
    positions: Ints
    """Where the dense columns stand in the design."""
    sparse: tuple[Term, ...]
    mean_weight: float | None = None
    """What sampling weights are divided by."""
    absorb: Callable[[Scope, Floats], Floats] | None = None
    """Takes the groups' effects out of the columns, and gives those on the response."""

    @classmethod
    def of(cls, design: Design, weights: str | None, mean_weight: float | None = None) -> Layout:
        # Group sums cost one sweep for each dense column, so they pay only for wider terms.
        fewest = max(_FEWEST_INDICATORS, len(design.numbers))
        wide = (term for term in design.terms if len(term.columns) >= fewest)
        sparse = tuple(
            term for term in wide if is_indicator_term(design, term) and not design.groupings
        )
        skipped = {position for term in sparse for position in term.columns}
        positions = [p for p in range(len(design.columns)) if p not in skipped]
        dense = tuple(design.columns[position] for position in positions)
        return cls(design, weights, dense, np.array(positions, np.intp), sparse, mean_weight)

    def slab(self, rows: Rows) -> Slab:
        design, scope = self.design, Scope(self.design.learned, rows)
        y, trials = encode_outcome(design.outcome, scope)
        weights = as_floats(rows.column(self.weights)) if self.weights else None
        if weights is not None and self.mean_weight:
            weights = weights / self.mean_weight
        copies, offset = rows.copies, encode_offset(design.offsets, scope)
        buffer = encode(self.dense, scope, rows.size, spare=1)
        if self.absorb:
            offset = self.absorb(scope, buffer[1:-1]) + (0 if offset is None else offset)
        return Slab(
            self,
            rows,
            scope,
            buffer,
            [encode_indicators(design, term, scope) for term in self.sparse],
            y,
            _times(_times(weights, trials), copies),
            trials,
            copies,
            offset,
        )


@frozen
class Slab:
    layout: Layout
    rows: Rows
    scope: Scope
    buffer: Floats
    """The dense columns, and a spare row."""
    sparse: Sequence[Indicators]
    y: Floats
    weights: Floats | None
    """Of whole rows: the user's weights of any kind, times the number of trials."""
    trials: Floats | None
    copies: Floats | None
    """Under frequency weights, how many identical cases each row stands for."""
    offset: Floats | None
    _crossed: list[Floats] = field(default_factory=list, init=False)
    """The dense columns' products under `weights`, once found, since several checks need them."""

    @property
    def dense(self) -> Floats:
        return self.buffer[:-1]

    @property
    def size(self) -> int:
        return self.rows.size

    @property
    def units(self) -> Floats | None:
        """The cases or trials in each row, or None if there is one."""
        return _times(self.trials, self.copies)

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def as_drawn(self, residuals: Floats) -> Floats:
        """Residuals without their sampling weights, which say nothing of how a case varies."""
        if self.weights is None or not self.layout.mean_weight:
            return residuals
        return residuals / np.sqrt(
            self.weights if self.trials is None else self.weights / self.trials
        )

    def for_one_case(self, values: Floats) -> Floats:
        """One case's part of something that is in proportion to its row's weight."""
        return values if self.copies is None else values / self.copies

    @property
    def response(self) -> Floats:
        """What least squares fits: the outcome less any offset."""
        return self.y if self.offset is None else self.y - self.offset

    @property
    def x(self) -> Floats:
        """All the design's columns written out, one to a row."""
        if not self.sparse:
            return self.dense
        return encode(self.layout.design.columns, self.scope, self.size)

    def times(self, coefficients: Floats) -> Floats:
        """`coefficients · x`, for a vector or for a matrix with one vector to a row."""
        dense = coefficients[..., self.layout.positions] if self.sparse else coefficients
        product = banded_dot(dense, self.dense)
        for term in self.sparse:
            own = coefficients[..., term.columns.start : term.columns.stop]
            picked = np.insert(own, 0, 0, axis=-1).take(term.cells, axis=-1)
            product += picked if term.values is None else picked * term.values
        return product

    def column_sums(self, weights: Floats) -> Floats:
        """Each of the design's columns, summed under `weights`."""
        sums = np.empty(len(self.layout.design.columns))
        sums[self.layout.positions] = np.dot(self.dense, weights)
        for term in self.sparse:
            sums[term.columns] = _sums(term, _times(term.values, weights))
        return sums

    def eta(self, coefficients: Floats) -> Floats:
        """As `times`, with the offset."""
        eta = self.times(coefficients)
        if self.offset is not None:
            eta += self.offset
        return eta

    def moments(self, tail: Sequence[Floats], weights: Floats | None) -> Moments:
        """As `products`, by QR."""
        matrix = np.vstack([self.x[self.layout.design.intercept :], *tail])
        return Moments.of(matrix, weights, self.rows.cases)

    def products(
        self, tail: Sequence[Floats], weights: Floats | None, last_use: bool = False
    ) -> Products:
        """The cross-products of the design's columns but the intercept, and then of `tail`.

        On its `last_use` the slab is centred in place, which halves what the cache must hold.
        """
        dense = self.dense[self.layout.design.intercept :]
        weight = float(self.size if weights is None else weights.sum())
        means = np.append(weighted_sums(dense, weights), [weighted_sums(t, weights) for t in tail])
        means /= weight
        in_place = last_use and len(tail) == 1
        centred = self.buffer[-len(means) :] if in_place else np.empty((len(means), self.size))
        np.subtract(dense, means[: len(dense), None], out=centred[: len(dense)])
        for position, values in enumerate(tail, len(dense)):
            np.subtract(values, means[position], out=centred[position])
        roots = None if weights is None else np.sqrt(weights)
        if roots is not None:
            centred *= roots
        if self._crossed and weights is self.weights:
            border = np.dot(centred[len(dense) :], centred.T)
            crossed = np.block([[self._crossed[0], border[:, : len(dense)].T], [border]])
        else:
            crossed = crossed_rows(self.buffer if in_place else centred, len(means))
            if weights is self.weights:
                self._crossed.append(crossed[: len(dense), : len(dense)])
        products = Products(self.rows.cases, weight, means, crossed)
        return self._with_indicators(products, centred, roots) if self.sparse else products

    def _with_indicators(self, dense: Products, centred: Floats, roots: Floats | None) -> Products:
        design = self.layout.design
        first, width = int(design.intercept), len(design.columns)
        tail = np.arange(len(centred) - len(self.dense) + first) + width
        places = np.append(self.layout.positions[first:], tail)
        means, table = np.zeros(width + len(tail)), np.zeros((width + len(tail),) * 2)
        scaled = [(term, _times(term.values, roots)) for term in self.sparse]
        for term, values in scaled:
            means[term.columns] = _sums(term, _times(values, roots)) / dense.weight
            table[term.columns, term.columns] = _sums(term, _times(values, values))
        for (a, a_values), (b, b_values) in combinations(scaled, 2):
            shape = len(a.columns) + 1, len(b.columns) + 1
            cells, values = a.cells * shape[1] + b.cells, _times(a_values, b_values)
            crossed = np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)[1:, 1:]
            table[_span(a), _span(b)], table[_span(b), _span(a)] = crossed, crossed.T
        table -= np.outer(dense.weight * means, means)
        # Rounding leaves the centred columns' sums not quite zero.
        leftovers = weighted_sums(centred, roots)
        for term, values in scaled:
            for place, column, leftover in zip(places, centred, leftovers, strict=True):
                sums = _sums(term, _times(values, column)) - means[_span(term)] * leftover
                table[place, _span(term)] = table[_span(term), place] = sums
        means[places], table[np.ix_(places, places)] = dense.means, dense.centred
        return Products(dense.count, dense.weight, means[first:], table[first:, first:])


def _times(first: Floats | None, second: Floats | None) -> Floats | None:
    """A product in which None stands for ones."""
    return second if first is None else first if second is None else first * second


def _sums(term: Indicators, values: Floats | None) -> Floats:
    return np.bincount(term.cells, values, len(term.columns) + 1)[1:].astype(float)


def _span(term: Indicators) -> slice:
    return slice(term.columns.start, term.columns.stop)
