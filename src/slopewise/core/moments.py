"""Mergeable summaries of columns. Each row of a matrix here is one column of the data."""

from __future__ import annotations

import math
from contextlib import suppress
from functools import cache, lru_cache
from typing import cast

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.frozen import frozen

_WIDEST_PAIRS = 48
_THIN, _LONG = 11, 8192
_ones = lru_cache(2)(np.ones)


def weighted_sums(matrix: Floats, weights: Floats | None) -> Floats:
    # A BLAS product is several times as fast as `sum`, and `dot` always releases the GIL.
    sums: Floats = np.dot(matrix, _ones(matrix.shape[-1]) if weights is None else weights)
    return sums


def crossed_rows(block: Floats, count: int) -> Floats:
    """The cross-products of the last `count` rows. An earlier row may serve as padding."""
    if 0 < count <= _THIN and block.shape[1] >= _LONG:
        # A matrix product would spend longer on rearranging so few rows than on multiplying them.
        own, table = block[-count:], np.empty((count, count))
        for j, row in enumerate(own):
            table[j, j:] = table[j:, j] = np.dot(own[j:], row)
        return table
    # BLAS works on four rows at a time, and is slower with three left over than with none.
    own = block[-count - (count % 4 == 3) :] if count else block[:0]
    products: Floats = np.dot(own, own.T)[len(own) - count :, len(own) - count :]
    return products


def weighted_products(columns: Floats, weights: Floats) -> Floats:
    """The cross-products of some columns under each row of weights, none of them negative."""
    width, rows = len(columns), weights.reshape(-1, weights.shape[-1])
    if width > min(_WIDEST_PAIRS, len(rows)):
        block, products = np.zeros((width + 1, rows.shape[1])), np.empty((len(rows), width, width))
        for row, out in zip(rows, products, strict=True):
            np.multiply(columns, np.sqrt(row), out=block[1:])
            out[:] = crossed_rows(block, width)
    else:
        first, second, cells = _pairs(width)
        products = np.dot(rows, (columns[first] * columns[second]).T).take(cells, axis=1)
    return products.reshape(*weights.shape[:-1], width, width)


@cache
def _pairs(width: int) -> tuple[Ints, Ints, Ints]:
    """The two columns of each pair, and the pair behind each cell of a symmetric matrix."""
    first, second = np.triu_indices(width)
    cells = np.empty((width, width), np.intp)
    cells[first, second] = cells[second, first] = np.arange(len(first))
    return first, second, cells


def _pooled(first: Products | Moments, second: Products | Moments) -> tuple[float, Floats, Floats]:
    """The joint weight and means, and the row whose square the gap between the means adds."""
    weight = first.weight + second.weight
    gap = second.means - first.means
    share = second.weight / weight
    return weight, first.means + share * gap, math.sqrt(first.weight * share) * gap


@frozen
class Products:
    """Centred cross-products: quick to gather, and accurate when columns are well conditioned."""

    count: int
    weight: float
    means: Floats
    centred: Floats

    def merge(self, other: Products) -> Products:
        weight, means, between = _pooled(self, other)
        centred = np.outer(between, between)
        centred += self.centred
        centred += other.centred
        return Products(self.count + other.count, weight, means, centred)

    def leading(self, width: int) -> Products:
        return Products(self.count, self.weight, self.means[:width], self.centred[:width, :width])

    def moments(self) -> Moments:
        """The same summary as a root, whose row is zero for a column that adds nothing."""
        floor = 1e-11 * self.centred.diagonal()
        with suppress(np.linalg.LinAlgError):
            root = np.linalg.cholesky(self.centred, upper=True)
            if (root.diagonal() ** 2 > floor).all():
                return Moments(self.count, self.weight, self.means, root)
        root = np.zeros_like(self.centred)
        for j, row in enumerate(self.centred):
            left = row[j:] - root[:j, j] @ root[:j, j:]
            if left[0] > floor[j]:
                root[j, j:] = left / math.sqrt(left[0])
        return Moments(self.count, self.weight, self.means, root)


@frozen
class Moments:
    """Means, and a triangular root of the centred cross-products."""

    count: int
    weight: float
    means: Floats
    root: Floats

    @classmethod
    def of(cls, matrix: Floats, weights: Floats | None = None, cases: int = 0) -> Moments:
        """Summarise by QR, which never squares the condition number.

        `cases` is how many cases the rows stand for, if that is not one each.
        """
        width, count = matrix.shape
        weight = float(count if weights is None else weights.sum())
        shift = weighted_sums(matrix, weights) / weight
        shifted = np.ones((width + 1, count))
        np.subtract(matrix, shift[:, None], out=shifted[1:])
        if weights is not None:
            shifted *= np.sqrt(weights)
        # The column of ones takes up what rounding left of the means.
        root = triangular(shifted.T)
        return cls(cases or count, weight, shift + root[0, 1:] / root[0, 0], root[1:, 1:])

    def merge(self, other: Moments) -> Moments:
        weight, means, between = _pooled(self, other)
        root = triangular(np.vstack([self.root, other.root, between]))
        return Moments(self.count + other.count, weight, means, root)

    def compressed(self, intercept: bool) -> Floats:
        """A few rows with the same cross-products as all the data, so the same least squares.

        The first row holds the means, and the others all the variation about them.
        """
        rows = np.zeros((len(self.root) + 1, len(self.means) + intercept))
        rows[0] = math.sqrt(self.weight)
        rows[0, intercept:] *= self.means
        rows[1:, intercept:] = self.root
        return rows


def upper_root(rows: Floats) -> Floats:
    """The R of a QR decomposition."""
    if len(rows) <= rows.shape[1] and not rows.any(
        where=np.tri(len(rows), rows.shape[1], -1, bool)
    ):
        return rows.copy()
    return cast("Floats", np.linalg.qr(rows, mode="r"))


def triangular(rows: Floats) -> Floats:
    """A square upper triangle with the same cross-products as `rows`."""
    root = upper_root(rows)
    missing = root.shape[1] - len(root)
    return np.vstack([root, np.zeros((missing, root.shape[1]))]) if missing else root


@frozen
class Spread:
    """One variable over the rows fitted. The range is NaN where only summaries are known."""

    mean: float
    sd: float
    low: float = math.nan
    high: float = math.nan
    two_valued: bool = False

    def excludes(self, values: Floats | float) -> Flags:
        """Whether values are known to lie outside the data."""
        slack = 1e-12 * (self.high - self.low)
        return np.logical_or(values < self.low - slack, values > self.high + slack)
