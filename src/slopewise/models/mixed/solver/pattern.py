"""Which random effects meet in some row, and so in what order they are eliminated.

The factors fall into a chain, each nested in the next, and the rest, which are crossed. The chain
is eliminated a tier at a time, on arrays over its groups. The crossed factors share a dense matrix.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.core.groups import distinct_keys
from slopewise.models.mixed.solver.pools import Pool

_SPARSE, _LARGE = 40, 20_000_000
"""BLAS does about this many products in the time of one sparse one, on up to so many cells."""


def spans(sizes: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


@frozen(eq=False)
class Crossing:
    """The entries of a sparse table: which of a tier's groups meet which crossed effects."""

    groups: Pool
    columns: Ints
    width: int

    @classmethod
    def of(cls, groups: Ints, columns: Ints, size: int, width: int) -> tuple[Crossing, Pool]:
        """The distinct pairs in order, and which of them each given pair is."""
        keys, entries = distinct_keys((groups * width + columns).ravel())
        crossing = cls(Pool.of(keys // width, size), keys % width, width)
        return crossing, Pool(entries, len(keys))

    def table(self, values: Floats) -> Any:
        """A matrix, sparse or not, with a row for each row of `values` and each group."""
        rows = len(values) * self.groups.size
        if self._dense:
            table = np.zeros((len(values), self.groups.size * self.width))
            for out, row in zip(table, values, strict=True):
                out[self._cells] = row
            return table.reshape(rows, self.width)
        from scipy.sparse import csr_array

        ends = np.tile(np.diff(self._ends), len(values)).cumsum()
        parts = values.ravel(), np.tile(self.columns, len(values)), np.append(0, ends)
        return csr_array(parts, shape=(rows, self.width))

    def square(self, table: Any) -> Floats:
        square: Floats = np.dot(table.T, table) if self._dense else (table.T @ table).toarray()
        return square

    def product(self, table: Any, symmetric: Floats) -> Floats:
        """`table · symmetric`, at the entries only."""
        if self._dense:
            whole: Floats = np.dot(table, symmetric).reshape(-1, self.groups.size * self.width)
            return whole.take(self._cells, axis=-1)
        values, columns = table.data.reshape(-1, len(self.columns)), self.columns
        product: Floats = values * symmetric.diagonal()[columns]
        # Each round pairs every entry with the one that is `gap` further on in its group.
        first, ends = np.arange(len(columns)), self._ends[self.groups.codes + 1]
        for gap in range(1, np.diff(self._ends).max()):
            first = first[first + gap < ends[first]]
            second = first + gap
            between = symmetric[columns[first], columns[second]]
            product[:, first] += between * values[:, second]
            product[:, second] += between * values[:, first]
        return product

    @cached_property
    def _dense(self) -> bool:
        entries = len(self.columns)
        return self.groups.size * self.width <= min(_SPARSE * entries, max(_LARGE, 4 * entries))

    @cached_property
    def _cells(self) -> Ints:
        return self.groups.codes * self.width + self.columns

    @cached_property
    def _ends(self) -> Ints:
        return np.searchsorted(self.groups.codes, np.arange(self.groups.size + 1))


@frozen(eq=False)
class Tier:
    """One factor of the chain. The last has neither `parents` nor `onward`."""

    parents: Pool | None = None
    """Each group's group in the next tier."""
    crossing: Crossing | None = None
    onward: Pool | None = None
    """Each entry's entry in the next tier."""


@frozen(eq=False)
class Incidence:
    """The factors in the order of elimination.

    A vector of all the effects holds, for each factor, a (columns, groups) array, flattened. Small
    square matrices have a block on the diagonal for each factor's columns.
    """

    widths: tuple[int, ...]
    sizes: tuple[int, ...]
    tiers: tuple[Tier, ...]

    @cached_property
    def blocks(self) -> list[slice]:
        return spans(self.widths)

    @cached_property
    def places(self) -> list[slice]:
        return spans([q * size for q, size in zip(self.widths, self.sizes, strict=True)])

    @cached_property
    def _shapes(self) -> list[tuple[slice, tuple[int, int]]]:
        return list(zip(self.places, zip(self.widths, self.sizes, strict=True), strict=True))

    @property
    def effects(self) -> int:
        return int(self.places[-1].stop)

    @property
    def depth(self) -> int:
        return len(self.tiers)

    @property
    def nested(self) -> bool:
        return self.depth == len(self.sizes)

    @cached_property
    def crossed(self) -> Incidence:
        return Incidence(self.widths[self.depth :], self.sizes[self.depth :], ())

    @cached_property
    def chain(self) -> slice:
        """The columns of the nested factors."""
        return slice(self.blocks[self.depth - 1].stop)

    @cached_property
    def rest(self) -> slice:
        return slice(self.chain.stop, None)

    def split(self, effects: Floats) -> list[Floats]:
        stack = effects.shape[:-1]
        return [effects[..., at].reshape(stack + shape) for at, shape in self._shapes]

    def times(self, matrix: Floats, effects: Floats) -> Floats:
        """Multiply every group's effects by its factor's block. Either may be a stack."""
        pairs = zip(self.blocks, self.split(effects), strict=True)
        # With one column the product is a scaling, at which `@` is slow.
        parts = ((matrix[..., b, b], e) for b, e in pairs)
        return joined([m @ e if m.shape[-1] > 1 else m * e for m, e in parts])

    def moments(self, left: Floats, right: Floats) -> Floats:
        """For each factor, `left · right'` summed over its groups and over the stack."""
        pairs = zip(self.split(left), self.split(right), strict=True)
        return diagonal([np.einsum("mig,mjg->ij", a, b) for a, b in pairs])

    def inherited(self, values: Any) -> Any:
        """For each effect of a nested design, the value of its outermost group."""
        found: list[Any] = []
        for tier, width in zip(self.tiers[::-1], self.widths[::-1], strict=True):
            values = tier.parents.spread(values) if tier.parents else values
            found = [values] * width + found
        return np.concatenate(found)


def joined(parts: Sequence[Floats]) -> Floats:
    """The reverse of `Incidence.split`."""
    flat = [part.reshape(*part.shape[:-2], part.shape[-2] * part.shape[-1]) for part in parts]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=-1)


def diagonal(blocks: Sequence[Floats]) -> Floats:
    whole = np.zeros((sum(len(b) for b in blocks), sum(b.shape[1] for b in blocks)))
    row = column = 0
    for block in blocks:
        whole[row : row + len(block), column : column + block.shape[1]] = block
        row, column = row + len(block), column + block.shape[1]
    return whole


def longest_chain(
    codes: Sequence[Ints], widths: Sequence[int], sizes: Sequence[int]
) -> tuple[list[int], list[Pool]]:
    """The nested factors that have the most effects, innermost first, and their `parents`."""
    chains: dict[int, tuple[int, list[int], list[Pool]]] = {}
    for inner in sorted(range(len(sizes)), key=sizes.__getitem__):
        own = widths[inner] * sizes[inner]
        best: tuple[int, list[int], list[Pool]] = own, [inner], []
        for outer, (effects, factors, links) in chains.items():
            parents = np.zeros(sizes[inner], np.intp)
            parents[codes[inner]] = codes[outer]
            if own + effects > best[0] and (parents[codes[inner]] == codes[outer]).all():
                best = own + effects, [inner, *factors], [Pool.of(parents, sizes[outer]), *links]
        chains[inner] = best
    return max(chains.values(), key=lambda chain: chain[0])[1:]


def tiers_of(links: Sequence[Pool], crossing: Crossing | None) -> tuple[Tier, ...]:
    """A group meets every crossed effect that one of the groups inside it does."""
    tiers = []
    for parents in links:
        above = onward = None
        if crossing:
            groups = parents.codes[crossing.groups.codes]
            above, onward = Crossing.of(groups, crossing.columns, parents.size, crossing.width)
        tiers.append(Tier(parents, crossing, onward))
        crossing = above
    return (*tiers, Tier(None, crossing))
