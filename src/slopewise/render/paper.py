"""Fit tables to the width of a page: wrap their text, then shrink it, then split the columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby

from slopewise.core.frozen import frozen
from slopewise.document.nodes import Grid, GridColumn
from slopewise.render import apa, layout

TEXT_WIDTH = 451.0
"""Points between the one-inch margins of an A4 page."""
TEXT_HEIGHT = 698.0

FONT_SIZES = (11, 10, 9, 8)
_WRAPPED_TEXT = 10.0
_LONGEST_WORD = 17.0
_CAPITALS = "ABCDEFGHKLNOPQRSTUVXYZw"


@frozen
class Font:
    """Widths in ems. Those of digits and signs are exact, and no letter's is too small."""

    usual: float
    others: Mapping[str, float]
    gap: float = 0.8
    """Between the contents of neighbouring columns."""
    stretch: float = 1.0

    def ems(self, text: str) -> float:
        widths = (self.others.get(c) or self.usual * layout.display_width(c) for c in text)
        return self.stretch * sum(widths)


def _each(groups: Mapping[str, float]) -> dict[str, float]:
    return {character: width for group, width in groups.items() for character in group}


TIMES = Font(
    0.5,
    _each({"., \u00a0'|": 0.25, ":;ijlt/": 0.278, "[]()-frI²": 0.333, "−<>=×+": 0.564})
    | _each({_CAPITALS: 0.722, "%m": 0.833, "MW": 0.944, "—": 1.0}),
)
LATIN_MODERN = replace(TIMES, stretch=1.14)
"""It runs wider than Times, most of all in its small sizes."""
ANY_FONT = Font(
    0.645,
    _each({"., \u00a0'": 0.32, "|:;ijl/-": 0.34, "[]()": 0.39, "tfrI²": 0.48, "−<>=×+": 0.84})
    | _each({_CAPITALS: 0.88, "%m": 0.98, "MW—": 1.03}),
    gap=0.5,
)
"""For formats whose reader's machine picks the font: DejaVu, the widest of the usual stand-ins."""


@frozen
class Part:
    """As many columns of a table as fit side by side, with their sizes in points."""

    grid: Grid
    font_size: int
    widths: list[float]
    continued: bool


def least_ems(grid: Grid, font: Font) -> float:
    return sum(_extent(grid, column, font)[0] + font.gap for column in grid.columns)


def parts(grid: Grid, font: Font) -> list[Part]:
    """The table in one part, or in several that each repeat its first column."""
    extents = [[size + font.gap for size in _extent(grid, column, font)] for column in grid.columns]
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


def _extent(grid: Grid, column: GridColumn, font: Font) -> tuple[float, float]:
    """The narrowest and the widest that a column need be."""
    header = layout.flat(layout.runs(column.header))
    cells = {
        before + layout.flat(layout.runs(cell)) + after
        for cell, (before, after) in zip(column.cells, apa.padding(grid, column), strict=True)
    }
    body = max(map(font.ems, cells), default=0)
    word = max(font.ems(word) for text in (header, *cells) for word in text.split(" "))
    unbroken = min(body, _WRAPPED_TEXT if column.align == "left" else _LONGEST_WORD)
    least = max(unbroken, min(word, _LONGEST_WORD), 1)
    return least, max(least, body, font.ems(header))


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
