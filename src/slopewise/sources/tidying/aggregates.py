"""Tell aggregates, such as totals and means, from data, by their arithmetic and their look."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.sources.tidying.arithmetic import totals
from slopewise.sources.tidying.suspects import APART, GAP, NO_LABELS, Sieve, Suspect

# How small the chance must be that data would match as well as a row does.
_POSSIBLE = 0.1
_DOUBTFUL = 0.03
_SURE_AT_FOOT = 1e-2
_DOUBTFUL_WITH_NO_SIGN = 1e-4
_SURE = 1e-5
_FAINTNESS = 1e-2
"""All of these shrink by this much for a row whose only sign is faint."""
_MOST_STATISTICS = 8
"""How many rows can summarise one group."""
_MOST_GROUPS = 60
"""How many groups a subtotal of subtotals can cover."""


def find_aggregates(
    table: Sieve, skipped: Collection[int], kept: Collection[int]
) -> tuple[set[int], set[int]]:
    """The ranks of the aggregates, and of the rows in doubt.

    The rows with a rank in `skipped` are no part of the table, and those in `kept` are data.
    """
    search = _Search(table, skipped, kept)
    chances = search.sweep(set())
    # A group of one row, or of zeros, has a subtotal that only its likeness to others gives away.
    if trusted := search.proven(chances) & search.mostly():
        chances = search.sweep(trusted)
    return search.verdicts(chances)


class _Search:
    def __init__(self, table: Sieve, skipped: Collection[int], kept: Collection[int]) -> None:
        self._table, self._skipped = table, skipped
        self._rows = [row for row in table.found if row.rank not in skipped]
        self._open = [r for r in self._rows if r.signs and r.figures.filled and r.rank not in kept]
        self._by_rank = {row.rank: row for row in self._open}
        self._kinds = Counter(row.kind for row in self._open)
        self._borne = table.borne - Counter(
            sign for row in table.found if row.rank in skipped for sign in row.signs
        )
        self._matching: set[int] = set()
        """The rows that match at all, however likely that is."""

    def sweep(self, trusted: set[frozenset[str]]) -> dict[int, float]:
        """The chance of each row that matches the rows above it or, failing that, those below."""
        below = self._one_way(self._rows[::-1], -1, trusted)
        above = self._one_way(self._rows, 1, trusted)
        # Aggregates stand on one side of their rows, and the wrong side matches only by chance.
        odds = sum(map(_log, below.values())) - sum(map(_log, above.values()))
        return below if odds < math.log(_POSSIBLE) else above

    def _one_way(
        self, rows: Sequence[Suspect], way: int, trusted: set[frozenset[str]]
    ) -> dict[int, float]:
        """A place in the table is known by the totals of the data up to it."""
        data: Floats = np.zeros_like(self._table.others)
        first: Floats = data if way > 0 else -self._table.others
        starts: deque[Floats] = deque([first], _MOST_GROUPS)
        # The rows just before an aggregate may be statistics that were not recognised.
        ends: deque[Floats] = deque(maxlen=_MOST_STATISTICS // 2)
        chances: dict[int, float] = {}
        failures: Counter[frozenset[str]] = Counter()
        previous = gap = first
        alike: dict[frozenset[str], Floats] = {}
        for before, row in zip([None, *rows], rows, strict=False):
            if way > 0 and row.gap[0].sum() > gap[0].sum() and GAP not in row.signs:
                starts.append((gap := row.gap) + data)
            here = way * row.above + data
            if not before or before.rank + way != row.rank or before.kind != row.kind:
                ends.clear()
            chance = math.inf
            if row.rank in self._by_rank and (way > 0 or NO_LABELS not in row.kind):
                recent = [*starts][: -2 if row.faint else None : -1]
                spans = [here - start for start in (first, alike.get(row.kind, previous), *recent)]
                spans += [end - start for end in ends for start in (first, recent[0])]
                each = row.figures.chances(np.array(spans), 3 if row.faint else 2)
                each[4:] *= len(each)
                chance = float(each.min()) / (_FAINTNESS if row.faint else 1)
            if chance < math.inf:
                self._matching.add(row.rank)
            if chance * (1 + failures[row.kind]) < _POSSIBLE or (
                row.kind in trusted and chance < math.inf
            ):
                chances[row.rank] = chance
                if not np.array_equal(starts[-1], here):
                    starts.append(here)
                continue
            ends.append(here)
            if way > 0 and GAP in row.signs:
                starts.append(here)
                gap = row.gap
            data = data + totals(row.figures.values)
            if not row.faint:
                failures[row.kind] += chance == math.inf
                previous = alike[row.kind] = way * row.above + data
        return chances

    def _rivals(self, row: Suspect, matches: int) -> int:
        """One more than the rows that look like this one, and are data."""
        return 1 + max(0, min(self._borne[sign] for sign in row.kind) - matches)

    def proven(self, chances: dict[int, float]) -> set[frozenset[str]]:
        """The kinds of row that match too often, or too well, for chance."""
        found = defaultdict(list)
        for row in self._open:
            if row.rank in chances:
                found[row.kind].append(row)
        unanimous = self._unanimous()

        def is_proven(rows: list[Suspect]) -> bool:
            row, matches, needed = rows[0], len(rows), _SURE
            # The subtotal of one row proves nothing alone, but does if its like all match too.
            if row.kind in unanimous:
                matches = self._kinds[row.kind]
                needed = _POSSIBLE ** max(5 - matches, 1)
            rivals = self._rivals(row, matches)
            return sum(_log(chances[each.rank] * rivals) for each in rows) < math.log(needed)

        return {kind for kind, rows in found.items() if is_proven(rows)}

    def _unanimous(self) -> set[frozenset[str]]:
        """The kinds of row, with a clear sign, of which there are several and all match."""
        rows = [row for row in self._open if row.rank in self._matching and not row.faint]
        hits = Counter(row.kind for row in rows)
        # A grand total may bear the same sign, among others.
        alone = (row.kind for row in rows if self._rivals(row, hits[row.kind]) <= 2)
        return {kind for kind in alone if 1 < hits[kind] == self._kinds[kind]}

    def mostly(self) -> set[frozenset[str]]:
        """The kinds of row, with a clear sign, of which most match."""
        hits = Counter(r.kind for r in self._open if r.rank in self._matching and not r.faint)
        return {kind for kind, n in hits.items() if n > 1 and 2 * n > self._kinds[kind]}

    def verdicts(self, chances: dict[int, float]) -> tuple[set[int], set[int]]:
        proven = self.proven(chances)
        sure = {
            row.rank
            for row in self._open
            if row.kind in proven
            and chances.get(row.rank, math.inf) < (_SURE_AT_FOOT if row.faint else math.inf)
        }
        usual = proven & self.mostly()
        # Rows that only repeat the one above may be subtotals of one row, or duplicates.
        if not proven:
            usual = self._unanimous() - {r.kind for r in self._open if not r.figures.are_fine}
        doubts = {row.rank for row in self._open if row.kind in usual}
        foot = self._foot(chances)
        for row in foot:
            alike = [other for other in foot if other.kind == row.kind]
            rivals = 1 if row.faint else self._rivals(row, len(alike))
            chance = chances.get(row.rank, math.inf) * rivals
            # Among several rows at the foot, one that matches is less of a surprise.
            unmatched = sum(other.rank not in chances for other in alike)
            if chance * (1 + unmatched) ** 3 < _SURE_AT_FOOT:
                sure.add(row.rank)
            elif chance < (_SURE_AT_FOOT if unmatched else _DOUBTFUL) or (
                rivals == 1
                and not row.faint
                and _could_be_other_aggregate(row, self._whole(foot, chances))
            ):
                doubts.add(row.rank)
        if sure:
            self._spread(sure, doubts, foot, self._whole(foot, chances))
        # With no sign at all, even the best arithmetic does not settle it.
        bare = {row.rank for row in self._open if NO_LABELS in row.kind}
        if any(chances.get(rank, 1) < _DOUBTFUL_WITH_NO_SIGN for rank in sure & bare):
            return sure - bare, (doubts - sure) | (sure & bare)
        return sure - bare, doubts - sure - bare

    def _whole(self, foot: Sequence[Suspect], chances: dict[int, float]) -> Floats:
        """The totals of the rows that seem to be data."""
        others = {*chances, *(row.rank for row in foot)}
        data = (totals(row.figures.values) for row in self._rows if row.rank not in others)
        return sum(data, self._table.others)

    def _spread(
        self, sure: set[int], doubts: set[int], foot: Sequence[Suspect], whole: Floats
    ) -> None:
        """Whatever looks like an aggregate and touches one is either another, or in doubt."""
        at_foot = {row.rank for row in foot}
        hits = Counter(self._by_rank[rank].kind for rank in sure)
        for way in (1, -1):
            for row in self._open[::way]:
                other = self._by_rank.get(row.rank - way)
                if not other or other.kind != row.kind or GAP in (row if way > 0 else other).signs:
                    continue
                if other.rank not in sure and other.rank not in doubts:
                    continue
                own = totals(row.figures.values)
                few = self._kinds[row.kind] <= _MOST_STATISTICS * hits[row.kind]
                lesser = row.rank in at_foot and row.figures.are_lesser_statistics(whole)
                if lesser or (other.rank in at_foot and row.figures.are_counts(whole - own)):
                    sure.add(row.rank)
                elif row.rank in at_foot if row.faint else few:
                    doubts.add(row.rank)

    def _foot(self, chances: dict[int, float]) -> list[Suspect]:
        """The suspects below the last row that is plainly data."""
        foot: list[Suspect] = []
        for rank in reversed(range(self._table.rows)):
            if rank in self._skipped:
                continue
            if rank not in self._by_rank or len(foot) == _MOST_GROUPS:
                break
            foot.append(self._by_rank[rank])
        # A faint sign counts only from a row that matches, downwards.
        while foot and foot[-1].faint and foot[-1].rank not in chances:
            foot.pop()
        plain = (k for k, row in enumerate(foot) if row.faint and row.rank not in chances)
        return foot if not foot or foot[-1].faint else foot[: next(plain, None)]


def _could_be_other_aggregate(row: Suspect, whole: Floats) -> bool:
    """Medians prove little, a total may be out of date, and some statistics are not tried."""
    relabelled = not row.kind <= {GAP, APART}
    stale = relabelled and row.figures.filled > 1 and row.figures.come_near_sums(whole)
    return row.figures.are_medians or stale or row.captioned


def _log(chance: float) -> float:
    return math.log(min(max(chance, 1e-300), 1))
