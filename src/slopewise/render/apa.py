"""APA conventions that the typeset formats share: numbering, notes and aligned numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from slopewise.document.inline import Italic, Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import joined, plain
from slopewise.render import layout

# A star is as wide as a digit in the fonts used.
_AS_ZERO = str.maketrans("123456789*", "0" * 10)
_LONGEST_ALIGNED = 32
_MARKS, _ENDS = ("*", "†"), (".", "?", "!", ":")


class Numbering:
    """Hands out "Table 1", "Table 2", "Figure 1", ... A table without a title gets no number."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def next(self, kind: Literal["Table", "Figure"]) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind]}"

    @property
    def tables(self) -> int:
        return self._counts["Table"]


def notes(texts: Sequence[Text]) -> list[Text]:
    """One paragraph of general notes after "Note.", then one of the notes on stars."""
    # Notes that a terminal keeps on lines of their own would otherwise run into one another.
    ended = [text if plain(text).endswith(_ENDS) else (*text, ".") for text in texts if text]
    general = joined(text for text in ended if not plain(text).startswith(_MARKS))
    stars = joined(text for text in ended if plain(text).startswith(_MARKS))
    return [text for text in (general and (Italic("Note."), " ", *general), stars) if text]


def padding(grid: Grid, column: GridColumn) -> list[tuple[str, str]]:
    """What to leave room for before and after each cell, so that centred numbers line up.

    Each number is padded with the characters that it lacks and others in the column have. That
    aligns the decimal points in any font whose digits have one width.
    """
    if column.align == "left":
        return [("", "")] * len(column.cells)
    halves = [*map(_shapes, layout.at_points(grid, column, [*map(layout.runs, column.cells)]))]
    distinct = {pair: (Counter(pair[0]), Counter(pair[1])) for pair in halves if pair}
    before, after = Counter[str](), Counter[str]()
    for head, tail in distinct.values():
        before |= head
        after |= tail
    lacking = {
        pair: ("".join((before - head).elements()), "".join((after - tail).elements()))
        for pair, (head, tail) in distinct.items()
    }
    return [lacking[pair] if pair else ("", "") for pair in halves]


def _shapes(halves: tuple[list[layout.Run], list[layout.Run]] | None) -> tuple[str, str] | None:
    if halves is None or len(layout.flat([*halves[0], *halves[1]])) > _LONGEST_ALIGNED:
        return None
    head, tail = (layout.flat(half).translate(_AS_ZERO) for half in halves)
    return head.replace(" ", layout.NO_BREAK), tail.replace(" ", layout.NO_BREAK)
