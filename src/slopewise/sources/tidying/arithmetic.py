"""Whether a row's numbers sum up other rows, and how easily a row of data could do so by chance."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen

_COMMON = 0.05
"""A value that this share of the rows hold is no evidence, whatever it equals."""
_LEAST_FROM_USUAL_CELLS = 5e-3
"""Columns go together, so many unremarkable matches prove little more than a few."""
_COARSE = 0.1
_MOST_DECIMALS = 9


def totals(numbers: Floats) -> Floats:
    """Each cell's part in the count, the count of non-zeros, the sum and the sum of squares."""
    values = np.nan_to_num(numbers)
    return np.stack([~np.isnan(numbers), values != 0, values, values**2], axis=-2)


def last_place(values: Floats) -> Floats:
    """The unit of each value's last decimal: 0.01 for 2.25, and 1 for a whole number."""
    places = 10.0**-_MOST_DECIMALS * np.abs(values)
    for decimals in reversed(range(_MOST_DECIMALS + 1)):
        places[np.round(values, decimals) == values] = 10.0**-decimals
    return places


@frozen
class Usual:
    """What the rows with no sign of being an aggregate hold, column by column."""

    ordered: list[Floats]
    low: Floats
    median: Floats
    high: Floats
    sd: Floats
    place: Floats

    @classmethod
    def of(cls, numbers: Floats) -> Usual:
        def facts(column: Floats) -> tuple[float, ...]:
            if not len(column):
                return (math.nan,) * 5
            median = (column[len(column) // 2] + column[(len(column) - 1) // 2]) / 2
            place = last_place(column[:: len(column) // 200 + 1]).min()
            return column[0], median, column[-1], column.std(), place

        ordered = [np.sort(column[~np.isnan(column)]) for column in numbers.T]
        return cls(ordered, *np.array([facts(column) for column in ordered]).reshape(-1, 5).T)

    def after(self, earlier: Usual | None) -> Usual:
        """With the range widened to that of the rows before."""
        if earlier is None:
            return self
        low, high = np.fmin(self.low, earlier.low), np.fmax(self.high, earlier.high)
        return replace(self, low=low, high=high)

    def shares(self, rows: Floats, among: Floats) -> Floats:
        """The share of the other usual rows that hold each cell's value."""
        found = [
            (column.searchsorted(cells, "right") - column.searchsorted(cells) - among)
            / np.maximum(len(column) - among, 1)
            for column, cells in zip(self.ordered, rows.T, strict=True)
        ]
        return np.array(found).reshape(rows.T.shape).T.clip(0)


@frozen
class Figures:
    """The numbers of one row, and how much they stand out."""

    values: Floats
    place: Floats
    share: Floats
    usual: Usual

    @classmethod
    def of_each(cls, rows: Floats, usual: Usual, among: Floats) -> list[Figures]:
        """`among` is 1 for a row that had to count as usual, for lack of others."""
        light = replace(usual, ordered=[])  # so that a large file is not held in memory
        own = zip(rows, last_place(rows), usual.shares(rows, among), strict=True)
        return [cls(*each, light) for each in own]

    @property
    def filled(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def _largest(self) -> Floats:
        return np.fmax(np.abs(self.usual.low), np.abs(self.usual.high))

    @property
    def rounding(self) -> Floats:
        return self.place * 0.5001 + 1e-9 * np.abs(self.values)

    @np.errstate(all="ignore")
    def chances(self, spans: Floats, least_rows: int) -> Floats:
        """For the `totals` of each span of rows, the chance that data would match them so well.

        It is infinite where the row does not hold their sums, means or SDs.
        """
        count, nonzero, total, squares = spans.transpose(1, 0, 2)
        mean = total / count
        spread = np.maximum(squares - total * mean, 0)
        statistics = [total, mean, np.sqrt(spread / (count - 1)), np.sqrt(spread / count)]
        miss = np.abs(np.array(statistics) - self.values)
        # A statistic may have been taken before the rows were rounded.
        drift = np.fmin(0.6 * self.usual.place * np.sqrt(count), 0.005 * np.abs(total))
        equal = miss <= self.rounding + np.array([drift, *[drift / count] * 3])
        matched, summed = equal.any(axis=0), equal[0] & (nonzero > 1)
        telling = summed | (equal[1:].any(axis=0) & (spread > 1e-12 * squares))
        telling &= (self.share < _COMMON) & (count >= least_rows)

        width = np.fmax(self.place, 2 * np.where(equal, miss, np.inf).min(axis=0))
        reach = np.fmax(self.usual.sd, np.abs(self.values - self.usual.median))
        # Neighbouring rows may be much more alike than the table as a whole.
        reach = np.fmin(reach, np.fmax(statistics[2], np.abs(self.values - mean)))
        strange = (np.abs(self.values) > 2 * self._largest) | (self.place < self.usual.place)
        # On a coarse scale, anyone who answers all items alike matches in every column.
        telling &= strange | (width < _COARSE * reach)
        each = np.fmax(1.5 * width / reach * np.where(strange, 0.1, 1), self.share)
        each = np.where(telling, np.fmin(each, 1), 1)
        striking = telling & (strange | (each < _LEAST_FROM_USUAL_CELLS))
        chance = np.where(striking, each, 1).prod(axis=1)
        chance *= np.maximum(np.where(striking, 1, each).prod(axis=1), _LEAST_FROM_USUAL_CELLS)

        # A total may stand beside a rate or a code, which is no statistic of its column.
        hits, filled = matched.sum(axis=1), self.filled
        most = (2 * (summed & striking).sum(axis=1) >= filled) | (2 * striking.sum(axis=1) > filled)
        ways = np.array([math.comb(filled, hit) for hit in hits.tolist()], float)
        return np.where((hits > 0) & ((hits == filled) | most), chance * ways, np.inf)

    @np.errstate(all="ignore")
    def are_lesser_statistics(self, span: Floats) -> bool:
        """Whether these are figures that go with a mean, but prove nothing by themselves."""
        count, _, total, squares = span
        variance = (squares - total**2 / count) / (count - 1)
        order = self.usual.low, self.usual.median, self.usual.high
        return any(map(self._equal, (count, *order, variance, np.sqrt(variance / count))))

    def are_counts(self, span: Floats) -> bool:
        return self.filled > 1 and self._equal(span[0])

    @property
    def are_fine(self) -> bool:
        """Whether several are on scales so fine that rows seldom share a value."""
        return int((self.place < _COARSE * self.usual.sd).sum()) > 1

    @property
    def are_medians(self) -> bool:
        return self.are_fine and self._equal(self.usual.median)

    def come_near_sums(self, span: Floats) -> bool:
        """As those of a total do after some of its rows were corrected."""
        near = np.abs(self.values - span[2]) < 0.25 * np.abs(span[2])
        large = np.abs(self.values) > 3 * self._largest
        return 2 * int((near & large).sum()) > self.filled

    def _equal(self, statistic: Floats) -> bool:
        return 0 < int((np.abs(self.values - statistic) <= self.rounding).sum()) == self.filled
