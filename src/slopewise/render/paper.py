"""Fit tables to the width of a page: wrap their text, then shrink it, then split the columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from slopewise.document.nodes import Column, Grid
from slopewise.render import apa, layout

TEXT_WIDTH = 451.0
"""Points between the one-inch margins of an A4 page."""
TEXT_HEIGHT = 698.0
GAP = 0.8
"""Ems between the contents of neighbouring columns."""

FONT_SIZES = (11, 10, 9, 8)
_WRAPPED_TEXT = 9.0
_LONGEST_WORD = 14.0
# The widths of Times, in ems. Those of digits and signs are exact, and no letter's is too small.
_EMS = {
    **dict.fromkeys("., \u00a0'|", 0.25),
    **dict.fromkeys(":;ijlt/", 0.278),
    **dict.fromkeys("[]()-frI²", 0.333),
    **dict.fromkeys("−<>=×+", 0.564),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZw", 0.722),
    **dict.fromkeys("%m", 0.833),
    **dict.fromkeys("MW", 0.944),
    "—": 1.0,
}


@dataclass(frozen=True)
class Part:
    """As many columns of a table as fit side by side, with their sizes in points."""

    grid: Grid
    font_size: int
    widths: list[float]
    continued: bool


def ems(text: str) -> float:
    return sum(_EMS.get(c) or 0.5 * layout.display_width(c) for c in text)


def least_ems(grid: Grid) -> float:
    return sum(_extent(column)[0] + GAP for column in grid.columns)


def parts(grid: Grid, stretch: float = 1.0) -> list[Part]:
    """The table in one part, or in several that each repeat its first column.

    `stretch` is how much wider than Times the font runs.
    """
    extents = [[size * stretch + GAP for size in _extent(column)] for column in grid.columns]
    least, natural = [pair[0] for pair in extents], [pair[1] for pair in extents]
    runs = list(_split(grid, least, TEXT_WIDTH / FONT_SIZES[-1]))
    if len(runs) > 1:
        runs = list(_split(grid, least, TEXT_WIDTH / FONT_SIZES[-2]))
    needed = max(sum(least[i] for i in run) for run in runs)
    size = next((size for size in FONT_SIZES if needed * size <= TEXT_WIDTH), FONT_SIZES[-1])
    return [
        Part(
            replace(
                grid,
                columns=[grid.columns[i] for i in run],
                notes=grid.notes if run is runs[-1] else (),
            ),
            size,
            _shared_out([least[i] * size for i in run], [natural[i] * size for i in run]),
            continued=run is not runs[0],
        )
        for run in runs
    ]


def _extent(column: Column) -> tuple[float, float]:
    """The narrowest and the widest that a column need be."""
    header = layout.flat(layout.runs(column.header))
    cells = {
        before + layout.flat(layout.runs(cell)) + after
        for cell, (before, after) in zip(column.cells, apa.padding(column), strict=True)
    }
    body = max(map(ems, cells), default=0)
    word = max(ems(word) for text in (header, *cells) for word in text.split(" "))
    unbroken = min(body, _WRAPPED_TEXT if column.align == "left" else _LONGEST_WORD)
    least = max(unbroken, min(word, _LONGEST_WORD), 1)
    return least, max(least, body, ems(header))


def _split(grid: Grid, least: list[float], room: float) -> Iterator[list[int]]:
    """Runs of columns that fit, which keep a spanner's columns together where they can."""
    run = [0]
    for group, members in groupby(range(1, len(least)), lambda i: grid.columns[i].group):
        block = list(members)
        whole = group and least[0] + sum(least[i] for i in block) <= room
        for piece in [block] if whole else [[i] for i in block]:
            if len(run) > 1 and sum(least[i] for i in run + piece) > room:
                yield run
                run = [0]
            run += piece
    yield run


def _shared_out(least: list[float], natural: list[float]) -> list[float]:
    """Widths that fill the line, with the spare room going first to columns that would wrap."""
    if sum(natural) <= TEXT_WIDTH:
        return [size + (TEXT_WIDTH - sum(natural)) / len(natural) for size in natural]
    if sum(least) >= TEXT_WIDTH:
        return [size * TEXT_WIDTH / sum(least) for size in least]
    share = (TEXT_WIDTH - sum(least)) / (sum(natural) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, natural, strict=True)]
