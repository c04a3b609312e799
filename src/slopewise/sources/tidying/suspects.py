"""Find the rows whose look sets them apart, and reduce all the others to their totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.frozen import frozen
from slopewise.sources.cells.forms import MISSING, Form, tidy
from slopewise.sources.tidying.arithmetic import Figures, Usual, totals
from slopewise.sources.tidying.head import Row
from slopewise.sources.tidying.stretches import Roles, Stretch

GAP, NAME, NO_LABELS = "a blank row above", "a name like any other", "no labels to go by"
APART = "among a few rows below the last blank one"
FAINT = frozenset({NAME, NO_LABELS})
"""Signs that rows of data show all the time."""

_ODD, _EMPTY = "is odd", "is empty"
_LAST_ROWS = 8
_MANY = 40


@frozen
class Suspect:
    lines: range
    cells: Row
    signs: frozenset[str]
    captioned: bool
    """Whether it starts with a label like no other, and lacks all the others."""
    figures: Figures
    rank: int
    """How many rows of the table come before it."""
    above: Floats
    """The totals of the rows above it that are not suspects."""
    gap: Floats
    """The same, of those above the last blank row."""

    @property
    def kind(self) -> frozenset[str]:
        """Aggregates of one table are labelled alike, whether or not a blank row precedes each."""
        clear = self.signs - FAINT
        return clear - {GAP, APART} or clear - {GAP} or clear or self.signs

    @property
    def faint(self) -> bool:
        return self.signs <= FAINT


class Sieve:
    """Takes the stretches of a table in order, and keeps little of each."""

    def __init__(self, roles: Roles, first_line: int) -> None:
        self._roles, self._next_line = roles, first_line
        self.found: list[Suspect] = []
        self.rows = 0
        self._earlier: Usual | None = None
        self.others = self._gap = np.zeros((4, len(roles.measures)))
        self.borne: Counter[str] = Counter()
        """How many rows bear each sign."""

    @property
    def _caption(self) -> set[str] | None:
        lacking = [f"label {i} {_EMPTY}" for i in range(len(self._roles.labels))]
        if self._roles.starts_with_numbers:
            return {f"first number {_ODD}", *lacking} if lacking else None
        return {f"label 0 {_ODD}", *lacking[1:]} if lacking[1:] else None

    def add(self, stretch: Stretch, wanted: Flags) -> None:
        """The `wanted` rows are kept whatever they look like."""
        size, numbers = len(stretch.lines), stretch.numbers
        gaps = stretch.lines > np.append(self._next_line, stretch.ends[:-1])
        signs = {GAP: gaps, **self._label_signs(stretch)}
        last = np.arange(size) >= size - min(_LAST_ROWS, max(2, (self.rows + size) // 3))
        faint = self._faint_signs(stretch, last)
        signs[APART] = np.logical_or.accumulate(gaps & last) & np.any(list(faint.values()), axis=0)
        marked = np.sum(list(signs.values()), axis=0)
        # In a small table every row may bear some sign, and those with the fewest have to serve.
        unmarked = marked <= np.sort(marked)[:2].max()
        usual = self._earlier = Usual.of(numbers[unmarked]).after(self._earlier)
        bare = (marked == 0) & ~np.any(list(faint.values()), axis=0)
        if bare.sum() < 3:
            bare = unmarked & ~last if (unmarked & ~last).sum() > 1 else unmarked
        plain = Usual.of(numbers[bare]) if (bare != unmarked).any() else usual
        signs |= faint
        self.borne.update({sign: int(marks.sum()) for sign, marks in signs.items()})

        chosen = wanted.copy()
        for marks in signs.values():
            chosen |= marks if _worth_a_look(marks, numbers) else marks & last
        places = np.flatnonzero(chosen)
        cuts = np.union1d(np.flatnonzero(chosen | gaps), [0])
        others = np.where(chosen[:, None], np.nan, numbers)
        parts = np.zeros((len(cuts), *self.others.shape))
        for i in range(numbers.shape[1]):
            parts[..., i] = np.add.reduceat(totals(others[:, i : i + 1])[..., 0], cuts)
        running = np.cumsum([self.others, *parts], axis=0)
        at_gaps = np.array([self._gap, *running[:-1][gaps[cuts]]])
        above, gap = running[cuts.searchsorted(places)], at_gaps[gaps.cumsum()[places]]
        figures = [
            Figures.of_each(numbers[places], basis, rows[places].astype(float))
            for basis, rows in ((usual, unmarked), (plain, bare))
        ]
        for k, i in enumerate(places.tolist()):
            lines = range(stretch.lines[i], stretch.ends[i])
            own = frozenset(sign for sign, marks in signs.items() if marks[i])
            # A row must not be compared with itself.
            seen = figures[not marked[i]][k]
            captioned = self._caption is not None and self._caption <= own
            cells, rank = stretch.row(i), self.rows + i
            self.found.append(Suspect(lines, cells, own, captioned, seen, rank, above[k], gap[k]))
        self.rows += size
        self.others, self._gap, self._next_line = running[-1], at_gaps[-1], stretch.ends[-1]

    def _label_signs(self, stretch: Stretch) -> dict[str, Flags]:
        signs: dict[str, Flags] = {}
        if self._roles.starts_with_numbers:
            first, read = self._roles.measures[0], self._roles.conventions.read
            lacking = np.isnan(stretch.numbers[:, 0])
            words = np.zeros_like(lacking)
            for i in np.flatnonzero(lacking)[-_MANY:].tolist():
                cells = stretch.row(i)[first : first + 1]
                words[i] = any(read(tidy(cell)).form is Form.WORD for cell in cells)
            signs |= {"no number first": lacking, f"first number {_ODD}": words}
        for i, labels in enumerate(stretch.labels):
            empty = _where(labels, MISSING.__contains__)
            signs[f"label {i} {_EMPTY}"] = empty
            signs[f"label {i} {_ODD}"] = _odd(labels) & ~empty
            signs[f"label {i} adds to the one above"] = _extending(labels)
        return signs

    def _faint_signs(self, stretch: Stretch, last: Flags) -> dict[str, Flags]:
        """Among names that all differ, only its place or its size can give a total away."""
        if not stretch.labels:
            return {NO_LABELS: last}
        sizes = np.nan_to_num(np.abs(stretch.numbers))
        peaks = last.copy()
        peaks[0] |= not self.rows
        peaks[2:] |= 2 * (sizes[2:] > sizes[1:-1] + sizes[:-2]).sum(axis=1) > sizes.shape[1]
        labels = stretch.labels[0]
        ordinary = {label for label, peak in zip(labels, peaks.tolist(), strict=True) if not peak}
        return {NAME: _where(labels, lambda text: text not in ordinary and not any(shape(text)))}


def shape(label: str) -> tuple[bool, bool, bool]:
    """Enough to tell `p24` or `2024-03-01` from `Total` and `Total 2024`."""
    ends_in_digit = label[-1:].isdigit()
    return label[:1].isdigit(), ends_in_digit, ends_in_digit and " " in label


def _where(labels: Sequence[str], test: Callable[[str], bool]) -> Flags:
    return np.fromiter(map(test, labels), bool, len(labels))


def _extending(labels: Sequence[str]) -> Flags:
    """The labels that are the one above with words added, as `Bern total` is below `Bern`."""
    found = (len(a) < len(b) and f" {a} " in f" {b} " for a, b in pairwise(labels))
    return np.array([False, *found])[: len(labels)]


def _odd(labels: Sequence[str]) -> Flags:
    """The labels that are unlike the rest in spelling, in how often they recur, or in runs."""
    counts = Counter(labels)
    sample = [label for label in labels[:: len(labels) // 200 + 1] if label not in MISSING]
    usual = max(shapes := Counter(map(shape, sample)), key=shapes.__getitem__, default=None)
    once = sum(counts[label] == 1 for label in sample) / max(len(sample), 1)
    odd = {
        text
        for text, n in counts.items()
        if (once < 0.5 if n == 1 else once > 0.7) or shape(text) != usual
    }
    cells = np.array(labels, object)
    continues = cells[1:] == cells[:-1]
    marks = _where(labels, odd.__contains__)
    if 2 * continues.sum() >= len(continues):
        in_runs = set(cells[1:][continues])
        marks |= _where(labels, lambda text: text not in in_runs)
    return marks


@np.errstate(all="ignore")
def _worth_a_look(marks: Flags, numbers: Floats) -> bool:
    """A sign that many rows bear is followed up only if some seem to sum up their neighbours."""
    places = np.flatnonzero(marks)
    if len(places) <= _MANY:
        return True
    places = places[: _MANY + 1]
    head = numbers[: places[-1] + 1].copy()
    own = head[places]
    head[places] = np.nan
    count, _, total, _ = np.add.reduceat(totals(head), places)[:-1].transpose(1, 0, 2)
    near = [
        2 * ((np.abs(statistic - rows) < 0.02 * np.abs(rows)) & (count > 1)).sum(axis=1)
        >= np.maximum((~np.isnan(rows)).sum(axis=1), 1)
        for statistic in (total, total / count)
        for rows in (own[1:], own[:-1])
    ]
    return bool(np.mean(near, axis=1).max() > 0.15)
