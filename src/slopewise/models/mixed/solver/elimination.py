"""The Cholesky factor of M = I + Λ'Z'WZΛ, with its solutions and part of its inverse."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.mixed.solver.pattern import Incidence, Tier, diagonal, joined
from slopewise.models.solving.solve import inverted


class EffectMatrix(NamedTuple):
    """A symmetric matrix over the random effects, wherever two of them meet in a row."""

    chain: Floats
    """For each innermost group, among its own columns and those of the groups around it."""
    across: Floats
    """Between those columns and the crossed effect of each entry of the first tier."""
    crossed: Floats
    """Among the crossed effects."""


@frozen(eq=False)
class _Rows:
    """A tier's rows of the factor."""

    tier: Tier
    inverse: Floats
    """Of each group's lower triangle."""
    up: Floats
    """In the columns of the groups around it."""
    out: Floats
    """In the columns of the crossed effects, without their Λ."""
    table: Any
    """The same, as a matrix."""


class Elimination:
    """Arrays have the groups on their last axis, so that every operation is a few long loops."""

    def __init__(self, pattern: Incidence, products: EffectMatrix, scales: Floats) -> None:
        """`scales` is Λ. Raises `LinAlgError`, or gives NaN, if rounding has swamped the I."""
        self.pattern, self.scales = pattern, scales
        self._rows: list[_Rows] = []
        self._pivots: list[Floats] = []
        own = scales[pattern.chain, pattern.chain].T
        chain, across, crossed = EffectMatrix(
            _sandwich(own, products.chain), own @ products.across, products.crossed
        )
        for tier, q in zip(pattern.tiers, pattern.widths, strict=False):
            inverse, pivots = _inverse_roots(chain[:q, :q])
            up, out, table = _times(inverse, chain[:q, q:]), across[:0], None
            if crossing := tier.crossing:
                out = _applied(crossing.groups.spread(inverse), across[:q])
                table = crossing.table(out)
                crossed = crossed - crossing.square(table)
                if tier.onward:
                    lost = _applied(crossing.groups.spread(_turned(up)), out)
                    across = tier.onward.sums(across[q:] - lost)
            if tier.parents:
                chain = tier.parents.sums(chain[q:, q:] - _times(_turned(up), up))
            self._rows.append(_Rows(tier, inverse, up, out, table))
            self._pivots.append(pivots)
        self._crossed_inverse = crossed
        if not pattern.nested:
            self._crossed_scales = scales[pattern.rest, pattern.rest]
            square = self._both_sides(self._crossed_scales.T, crossed)
            square.flat[:: len(square) + 1] += 1
            root = np.linalg.cholesky(square, upper=True)
            self._crossed_inverse = inverted(root)
            self._pivots.append(root.diagonal() ** 2)

    def log_determinant(self, copies: Floats | float) -> float:
        """Here and below, `copies` says how many times each effect counts."""
        return float((np.log(np.concatenate(self._pivots, axis=None)) * copies).sum())

    def solve(self, sides: Floats) -> Floats:
        """M⁻¹ times each row."""
        pattern, count = self.pattern, len(sides)
        crossed = pattern.crossed
        halfway, taken, taken_across = [], None, 0.0
        for rows, side in zip(self._rows, pattern.split(sides), strict=False):
            q = side.shape[1]
            half = _applied(rows.inverse, side if taken is None else side - taken[:, :q])
            halfway.append(half)
            if rows.table is not None:
                taken_across = taken_across + joined([half]) @ rows.table
            if rows.tier.parents:
                passed = _applied(_turned(rows.up), half)
                taken = rows.tier.parents.sums(passed if taken is None else passed + taken[:, q:])
        found: list[Floats] = []
        if not pattern.nested:
            left = sides[:, pattern.places[pattern.depth].start :]
            left = left - crossed.times(self._crossed_scales.T, np.asarray(taken_across))
            # By two triangles, since the whole inverse would square the loss of digits.
            solved = np.dot(np.dot(left, self._crossed_inverse), self._crossed_inverse.T)
            found, outside = crossed.split(solved), crossed.times(self._crossed_scales, solved)
        around: Floats = np.empty((count, 0, 0))
        for rows, half in zip(self._rows[::-1], halfway[::-1], strict=True):
            if rows.table is not None:
                half -= (outside @ rows.table.T).reshape(half.shape)
            if rows.tier.parents:
                around = rows.tier.parents.spread(around)
                half -= _applied(rows.up, around)
            found.insert(0, _applied(_turned(rows.inverse), half))
            around = np.concatenate([found[0], around], axis=1) if around.size else found[0]
        return joined(found)

    def resolved(self, copies: Floats | float) -> Floats:
        """For each factor, the sum over its groups of I - M⁻¹: how much the data have settled."""
        counts = self.pattern.split(np.broadcast_to(copies, self.pattern.effects))
        pairs = zip(self.variances, counts, strict=True)
        return diagonal([np.einsum("ijg,ig->ij", _identity(len(v)) - v, c) for v, c in pairs])

    @property
    def variances(self) -> list[Floats]:
        """For each factor, each group's own block of M⁻¹."""
        return self._inverse[0]

    def covariances(self) -> EffectMatrix:
        """ΛM⁻¹Λ', which is the covariance of the effects given the data."""
        chain, across, crossed = self._inverse[1]
        own = self.scales[self.pattern.chain, self.pattern.chain]
        return EffectMatrix(_sandwich(own, chain), own @ across, crossed)

    @cached_property
    def _inverse(self) -> tuple[list[Floats], EffectMatrix]:
        """Takahashi's recursion, from the crossed factors inwards, which needs no other entries."""
        pattern, crossed = self.pattern, np.dot(self._crossed_inverse, self._crossed_inverse.T)
        variances: list[Floats] = []
        if not pattern.nested:
            rest = pattern.crossed
            for at, q, size in zip(rest.places, rest.widths, rest.sizes, strict=True):
                variances.append(crossed[at, at].reshape(q, size, q, size).diagonal(0, 1, 3))
            crossed = self._both_sides(self._crossed_scales, crossed)
        chain: Floats = np.empty((0, 0, 0))
        across: Floats = np.empty((pattern.chain.stop, 0))
        for rows in self._rows[::-1]:
            tier, back = rows.tier, _turned(rows.inverse)
            # `up` and `out` are the tier's rows of the factor times the inverse found so far.
            through = np.zeros_like(rows.inverse) + _identity(len(back))
            if tier.parents:
                chain = tier.parents.spread(chain)
                up = _times(rows.up, chain)
            if crossing := tier.crossing:
                groups, out = crossing.groups, crossing.product(rows.table, crossed)
                if tier.onward:
                    across = tier.onward.spread(across)
                    up += groups.products(rows.out, across)
                    out += _applied(groups.spread(rows.up), across)
                through += groups.products(out, rows.out)
                out = -_applied(groups.spread(back), out)
                across = np.vstack([out, across]) if tier.onward else out
            if tier.parents:
                through += _times(up, _turned(rows.up))
            own = _times(back, _times(through, rows.inverse))
            chain = _bordered(own, -_times(back, up), chain) if tier.parents else own
            variances.insert(0, own)
        return variances, EffectMatrix(chain, across, crossed)

    def _both_sides(self, scales: Floats, square: Floats) -> Floats:
        crossed = self.pattern.crossed
        return crossed.times(scales, np.ascontiguousarray(crossed.times(scales, square).T))


def _inverse_roots(blocks: Floats) -> tuple[Floats, Floats]:
    """The inverse of the lower Cholesky factor of I + each block, and the factor's pivots."""
    q, _, size = blocks.shape
    rows, pivots = np.empty((q, 2 * q, size)), np.empty((q, size))
    np.add(blocks, _identity(q), out=rows[:, :q])
    rows[:, q:] = _identity(q)
    for j in range(q):
        pivots[j] = rows[j, j]
        # Outside these columns, the row is zero or is needed no more.
        row = rows[j, j + 1 : q + j + 1]
        row /= np.sqrt(pivots[j])
        rows[j + 1 :, j + 1 : q + j + 1] -= row[: q - j - 1, None] * row
    return rows[:, q:], pivots


@cache
def _identity(width: int) -> Floats:
    return np.eye(width)[:, :, None]


def _turned(blocks: Floats) -> Floats:
    return blocks.swapaxes(0, 1)


def _times(left: Floats, right: Floats) -> Floats:
    return _turned(_applied(left, _turned(right)))


def _applied(blocks: Floats, vectors: Floats) -> Floats:
    """A loop over a block's few columns is several times as quick as `einsum`."""
    if not blocks.shape[1]:
        return np.zeros((*vectors.shape[:-2], *blocks.shape[::2]))
    product = blocks[:, 0] * vectors[..., 0, None, :]
    for j in range(1, blocks.shape[1]):
        product += blocks[:, j] * vectors[..., j, None, :]
    return product


def _sandwich(matrix: Floats, blocks: Floats) -> Floats:
    half: Floats = np.dot(matrix, blocks.reshape(len(blocks), -1)).reshape(blocks.shape)
    return matrix @ half


def _bordered(corner: Floats, edge: Floats, rest: Floats) -> Floats:
    return np.vstack([np.hstack([corner, edge]), np.hstack([_turned(edge), rest])])
