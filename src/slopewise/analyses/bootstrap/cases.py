"""The rows that a bootstrap holds, and batches of resamples as counts of those rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.data import Summary
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupKeys, lots
from slopewise.core.rows import Rows
from slopewise.core.threads import fold_in_threads
from slopewise.formula.learned.groupings import Grouping, keys_of
from slopewise.formula.syntax import Expression
from slopewise.inference.units import Scaled, base_values
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.passes.thinning import drawn_cases, one_by_one
from slopewise.models.robust.sandwich import FULL_LEVERAGE

MOST_CELLS = 25_000_000
"""Past this many numbers, a random share of the rows or clusters stands in for all."""
_FEWEST_CLUSTERS = 200
_PIECE_ROWS, _BATCH_DRAWS, _BATCH_BYTES = 1024, 256, 2**25
_CACHED_COUNTS = 16_000


@frozen
class Further:
    """More values to hold for each row, such as the columns of other models of the same rows."""

    count: int
    of: Callable[[Rows], Sequence[Floats]]


@frozen
class Cases:
    """Each array has one entry for each row held, along its last axis."""

    whitened: Floats
    y: Floats
    eta: Floats
    residual: Floats
    bases: Floats
    """The values that standardising scales, and then any further ones that were asked for."""
    units: int
    """How many rows or clusters there are to draw from."""
    share: float
    """Those units, as a share of all."""
    weights: Floats | None = None
    trials: Floats | None = None
    offset: Floats | None = None
    cluster: Ints | None = None
    x: Floats | None = None
    """The design's columns, where `whitened` gives only one of several etas."""

    @classmethod
    def of(
        cls,
        scaled: Scaled,
        clustered: bool,
        most_rows: int | None = None,
        further: Further | None = None,
    ) -> Cases:
        fit = scaled.fit
        count = len(scaled.units) * scaled.standardized
        width = fit.basis.rank + count + 4 + len(fit.design.columns) * bool(fit.categories)
        width += further.count if further else 0
        share = min(1.0, (most_rows or MOST_CELLS / width) / fit.n)
        keys: GroupKeys | Grouping | None = None
        total = fit.n
        if fit.mixed:
            keys, total, share = fit.mixed.outermost[0], len(fit.mixed.outermost[0]), 1.0
        elif clustered and fit.specification.cluster and fit.clusters:
            # Of two kinds of cluster, the rarer limits what is known.
            name = fit.specification.cluster[fit.cluster_counts.index(fit.clusters)]
            keys, total = GroupKeys(name), fit.clusters
            share = min(1.0, max(share, _FEWEST_CLUSTERS / total))
        if keys and share * fit.n * width > 4 * MOST_CELLS:
            raise SlopewiseError(
                "These clusters are too large to resample: the bootstrap would hold "
                f"{share * fit.n * width:,.0f} numbers, and the limit is {4 * MOST_CELLS:,}. "
                "The model's own errors have no such limit."
            )
        bases = None if scaled.method == "columns" else list(fit.design.powers.bases.values())
        held = partial(
            _held, bases if count else [], count, further, keys, share, bool(fit.categories)
        )
        arrays = fit.collect(held, "a bootstrap")
        units = len(arrays["y"])
        if keys:
            distinct, arrays["cluster"] = np.unique(arrays["cluster"], return_inverse=True)
            units = len(distinct)
        arrays["residual"] *= not fit.perfect
        return cls(units=units, share=units / total, **arrays)

    @property
    def pieces(self) -> list[slice]:
        return [slice(at, at + _PIECE_ROWS) for at in range(0, len(self.y), _PIECE_ROWS)]

    @property
    def batch_size(self) -> int:
        largest = max(self.units, 8 * (len(self.whitened) + 1) ** 2)
        if self.x is not None:
            largest = max(largest, 8 * (int(self.y.max()) + 3) ** 2 * min(len(self.y), _PIECE_ROWS))
        return max(1, min(_BATCH_DRAWS, _BATCH_BYTES // largest))

    def leverage(self) -> Floats:
        """Under least squares."""
        squares: Floats = np.einsum("ji,ji->i", self.whitened, self.whitened)
        return squares if self.weights is None else squares * self.weights

    def for_wild(self) -> Cases:
        """With residuals restored to the size of the errors, which makes the variance HC2's."""
        if self.cluster is not None:
            return self
        leverage = self.leverage()
        leverage[leverage > FULL_LEVERAGE] = 0
        return replace(self, residual=self.residual / np.sqrt(1 - leverage))


def _held(
    bases: Sequence[Expression] | None,
    count: int,
    further: Further | None,
    keys: GroupKeys | Grouping | None,
    share: float,
    with_columns: bool,
    whole: FittedSlab,
) -> dict[str, Any]:
    if keys is None:
        chosen = drawn_cases(whole, share)
    else:
        chosen = drawn_cases(whole, 1)
        chosen = chosen[lots(keys_of(keys, whole.slab.rows))[chosen] < share]
    if not len(chosen):
        return {}
    fitted = one_by_one(whole, chosen)
    slab, values = fitted.slab, np.empty((count, fitted.slab.size))
    base_values(bases, slab, values)
    if further:
        values = np.vstack([values, *further.of(slab.rows)])
    own: dict[str, Any] = {
        "y": slab.y,
        "weights": slab.weights,
        "trials": slab.trials,
        "offset": slab.offset,
        "x": slab.x if with_columns else None,
    }
    if keys:
        own["cluster"] = keys_of(keys, slab.rows)
    # A view would keep the whole of its chunk in memory.
    copies = {name: array.copy() for name, array in own.items() if array is not None}
    # The score is the residual only under a canonical link, and the score is what moves a fit.
    score = fitted.distribution.score(slab.y, fitted.eta)
    made = {"whitened": fitted.whitened, "eta": fitted.eta, "residual": score}
    return {**copies, **made, "bases": values}


@frozen
class Resamples:
    """A batch, with one resample to a row and one column for each unit."""

    cases: Cases
    counts: NDArray[np.int8]
    wild: bool = False
    """Whether `counts` holds the signs of the residuals, and every unit appears once."""

    def __len__(self) -> int:
        return len(self.counts)

    def among(self, chosen: Flags | Ints) -> Resamples:
        return replace(self, counts=self.counts[chosen])

    def by_row(self, rows: slice) -> Floats:
        cluster = self.cases.cluster
        picked = self.counts[:, rows] if cluster is None else self.counts.take(cluster[rows], 1)
        return picked.astype(float)

    def weights(self, rows: slice) -> Floats:
        cases = self.cases
        counts = np.ones((len(self), len(cases.y[rows]))) if self.wild else self.by_row(rows)
        return counts if cases.weights is None else counts * cases.weights[rows]

    def residual(self, rows: slice) -> Floats:
        """Each resample's outcomes, less the model's own fitted values."""
        residual = self.cases.residual[rows]
        return residual * self.by_row(rows) if self.wild else residual

    def y(self, rows: slice) -> Floats:
        return self.cases.eta[rows] + self.residual(rows) if self.wild else self.cases.y[rows]

    def total(self, part: Callable[[slice, Floats], Summary]) -> Summary:
        """Add up what `part` makes of each piece of the rows and of its weights."""
        total: Summary = fold_in_threads(
            self.cases.pieces, lambda rows: part(rows, self.weights(rows)), merged
        )
        return total

    def sizes(self) -> Floats:
        """The number of rows, or of trials, in each resample."""
        cases = self.cases
        sizes = np.ones(len(cases.y)) if cases.trials is None else cases.trials
        each = sizes if cases.weights is None else sizes / cases.weights
        return self.total(lambda rows, weights: weights @ each[rows])


def original(cases: Cases) -> Resamples:
    return Resamples(cases, np.ones((1, cases.units), np.int8))


def drawn(cases: Cases, draws: int, seed: int, wild: bool = False) -> Iterator[Resamples]:
    random = np.random.default_rng(seed)
    for start in range(0, draws, cases.batch_size):
        shape = min(cases.batch_size, draws - start), cases.units
        counts = (
            2 * random.integers(2, size=shape, dtype=np.int8) - 1
            if wild
            else _counts(random, *shape)
        )
        yield Resamples(cases, counts, wild)


def _counts(random: np.random.Generator, draws: int, units: int) -> NDArray[np.int8]:
    """How often each unit is drawn, counted a few resamples at a time to stay in the cache."""
    counts, step = np.empty((draws, units), np.int8), max(1, _CACHED_COUNTS // units)
    starts = np.repeat(np.arange(step) * units, units)
    for start in range(0, draws, step):
        out = counts[start : start + step]
        # Scaling 32 raw bits is quicker than `integers`, and uneven by only units / 2³².
        bits = random.bit_generator.random_raw((out.size + 1) // 2).view(np.uint32)
        picks = bits[: out.size].astype(np.int64)
        picks *= units
        picks >>= 32
        picks += starts[: out.size]
        out[:] = np.bincount(picks, minlength=out.size).reshape(out.shape)
    return counts


def jackknifed(cases: Cases, groups: int) -> Iterator[Resamples]:
    """Each leaves out one of `groups` random groups of units."""
    group = np.random.default_rng(0).permutation(cases.units) % groups
    for start in range(0, groups, cases.batch_size):
        left_out = np.arange(start, min(groups, start + cases.batch_size))
        yield Resamples(cases, (group != left_out[:, None]).view(np.int8))
