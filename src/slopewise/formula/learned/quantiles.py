"""Exact quantiles in two passes, with no need to hold the values.

The first pass counts the values in narrow bins, and the second keeps those in the bins that matter.
"""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupSums

_BINS = 4_096


@frozen
class Binned:
    low: float
    high: float
    counts: Floats

    @classmethod
    def of(cls, values: Floats, copies: Floats | None, low: float, high: float) -> Binned:
        empty, inside = cls(low, high, np.zeros(_BINS)), (low <= values) & (values <= high)
        weights = inside if copies is None else inside * copies
        return cls(low, high, np.bincount(empty._bins(values), weights, _BINS).astype(float))

    def merge(self, other: Binned) -> Binned:
        return Binned(self.low, self.high, self.counts + other.counts)

    def _bins(self, values: Floats) -> Ints:
        shares = (values - self.low) / (self.high - self.low or 1)
        bins: Ints = np.clip(shares * _BINS, 0, _BINS - 1).astype(np.intp)
        return bins

    def _ranks(self, shares: Floats) -> Floats:
        """Those on either side of each of R's default quantiles, from 0."""
        exact = shares * (self.counts.sum() - 1)
        return np.array([np.floor(exact), np.ceil(exact)])

    def _needed(self, shares: Floats) -> Ints:
        return np.searchsorted(np.cumsum(self.counts), self._ranks(shares), "right")

    def near(self, shares: Floats, values: Floats, copies: Floats | None) -> GroupSums:
        """The values in the bins where some quantiles lie, with their counts."""
        kept = np.isin(self._bins(values), self._needed(shares))
        kept &= (self.low <= values) & (values <= self.high)
        weights = np.ones(int(kept.sum())) if copies is None else copies[kept]
        return GroupSums.of((values[kept] + 0.0).view(np.int64), [weights])

    def quantiles(self, shares: Floats, near: GroupSums) -> Floats:
        keys, (counts,) = near.totals()
        order = np.argsort(values := keys.view(np.float64))
        bins = self._needed(shares)
        skipped = np.cumsum(np.where(np.isin(np.arange(_BINS), bins), 0, self.counts))
        ranks = self._ranks(shares) - skipped[bins]
        low, high = values[order][np.searchsorted(np.cumsum(counts[order]), ranks, "right")]
        between: Floats = low + (high - low) * (shares * (self.counts.sum() - 1) % 1)
        return between
