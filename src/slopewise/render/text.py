"""Plain text, for a terminal and for `str()`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import is_dataclass, replace
from itertools import zip_longest
from typing import Any

from slopewise.document.inline import Cell
from slopewise.document.nodes import (
    Bullets,
    Document,
    Figure,
    Grid,
    GridColumn,
    Heading,
    Node,
    Paragraph,
    Verbatim,
)
from slopewise.document.text import plain
from slopewise.render import layout
from slopewise.render.console import console_encoding, encodable
from slopewise.render.layout import Run, display_width

# Control characters in users' text are spelt out, so this one is free to mark unbreakable spaces.
_GLUE = "\0"
_GAP = 2
_NARROWEST_WRAPPED = 14


def as_text(document: Document, width: int = 88, encoding: str | None = None) -> str:
    """The document in lines of at most `width` cells where it can be, without its figures.

    It holds only what `encoding` can write, which by default is that of standard output.
    """
    encoding = encoding or console_encoding()
    if not encoding.lower().startswith("utf"):
        document = _respelt(document, encoding)
    blocks = [_heading(document.title, "=", width)] if document.title else []
    blocks += [_lines(node, width) for node in layout.in_order(document.nodes)]
    text = "\n\n".join("\n".join(line.rstrip() for line in block) for block in blocks if block)
    return encodable(text.replace(_GLUE, " "), encoding)


def _respelt(part: Any, encoding: str) -> Any:
    """Stand-ins are longer than their characters, so they go in before columns are measured."""
    if isinstance(part, str):
        return encodable(part, encoding)
    if isinstance(part, list | tuple):
        return tuple(_respelt(each, encoding) for each in part)
    if is_dataclass(part) and not isinstance(part, type | Figure):
        return replace(part, **{name: _respelt(v, encoding) for name, v in vars(part).items()})
    return part


def _lines(node: Node, width: int) -> list[str]:
    match node:
        case Heading(text, level):
            return _heading(text, "-" if level == 1 else "", width)
        case Paragraph(text, "caution"):
            return _wrapped((layout.CAUTION, *text), width)
        case Paragraph(text):
            return _wrapped(text, width) if text else []
        case Bullets(items):
            return [
                ("  " if i else "- ") + line
                for item in items
                for i, line in enumerate(_wrapped(item, width - 2))
            ]
        case Verbatim(lines):
            return ["  " + plain(line) for line in lines]
        case Grid():
            return _table(node, width)
    return []


def _heading(text: str, underline: str, width: int) -> list[str]:
    lines = _wrapped(text, width)
    return [*lines, underline * _widest(lines)] if underline else lines


def _runs(cell: Cell) -> list[Run]:
    return [
        Run(run.text.replace(" ", _GLUE), "code") if run.style == "code" else run
        for run in layout.runs(cell, glue=_GLUE, minus="-")
    ]


def _wrapped(cell: Cell, width: int) -> list[str]:
    return layout.wrapped(layout.flat(_runs(cell)), width)


def _table(grid: Grid, width: int) -> list[str]:
    headers = [layout.flat(_runs(column.header)) for column in grid.columns]
    laid = [_cells(grid, column) for column in grid.columns]
    bodies, aligns = [cells for cells, _ in laid], [align for _, align in laid]
    widths = _widths(grid, headers, bodies, width)

    def row(cells: Iterable[str], header: bool = False) -> list[str]:
        stacks = [layout.wrapped(cell, size) for cell, size in zip(cells, widths, strict=True)]
        if header:
            depth = max(map(len, stacks), default=0)
            stacks = [[""] * (depth - len(stack)) + stack for stack in stacks]
        return [
            (" " * _GAP).join(map(layout.padded, line, widths, aligns))
            for line in zip_longest(*stacks, fillvalue="")
        ]

    rule, ruled = "─" * _extent(widths), set(grid.rules)
    lines = _wrapped(grid.title, width) if grid.title else []
    lines += _spanner_lines(grid, widths)
    if any(headers):
        lines += [*row(headers, header=True), rule]
    for i, cells in enumerate(zip(*bodies, strict=True)):
        if i in ruled:
            lines.append(rule)
        lines += row(cells)
    return lines + [line for note in grid.notes for line in _wrapped(note, width)]


def _cells(grid: Grid, column: GridColumn) -> tuple[list[str], str]:
    """A column's cells and their alignment, with numbers padded so that their points line up."""
    cells = [_runs(cell) for cell in column.cells]
    texts = [layout.flat(cell) for cell in cells]
    if column.align == "left":
        return texts, "left"
    halves = layout.at_points(grid, column, cells)
    sizes = {i: [display_width(layout.flat(h)) for h in own] for i, own in enumerate(halves) if own}
    before, after = (max((size[side] for size in sizes.values()), default=0) for side in (0, 1))
    for i, (head, tail) in sizes.items():
        texts[i] = " " * (before - head) + texts[i] + " " * (after - tail)
    # Numbers that have no point to stand on are centred, and the others with them.
    loose = any(i not in sizes and layout.at_point(cell) for i, cell in enumerate(cells))
    return texts, "center" if loose or grid.rules else "right"


def _widths(grid: Grid, headers: list[str], bodies: list[list[str]], width: int) -> list[int]:
    """Natural widths, with the widest text columns and headers wrapped until the table fits."""
    widths, least = _bounds(grid, headers, bodies, _NARROWEST_WRAPPED)
    if _extent(least) > width:  # It will not fit anyway, so short names may as well stay whole.
        least = _bounds(grid, headers, bodies, 2 * _NARROWEST_WRAPPED)[1]
    for _ in range(min(_extent(widths) - width, sum(widths) - sum(least))):
        narrowable = (i for i, size in enumerate(widths) if size > least[i])
        widths[max(narrowable, key=widths.__getitem__)] -= 1
    for text, start, stop in layout.spanners(grid):
        widths[start] += max(0, _widest(text.split(" ")) - _extent(widths[start:stop]))
    return widths


def _bounds(
    grid: Grid, headers: list[str], bodies: list[list[str]], narrowest: int
) -> tuple[list[int], list[int]]:
    """Each column's natural width, and its least if text wraps down to `narrowest`."""
    widths, least = [], []
    for column, header, cells in zip(grid.columns, headers, bodies, strict=True):
        widest, header_words = _widest(cells), _widest(header.split(" "))
        widths.append(max(widest, display_width(header)))
        if column.align == "left":
            words = _widest(word for cell in cells for word in cell.split(" "))
            widest = max(words, min(widest, narrowest))
        least.append(max(widest, header_words))
    return widths, least


def _spanner_lines(grid: Grid, widths: list[int]) -> list[str]:
    stacks = []
    for text, start, stop in layout.spanners(grid):
        size = _extent(widths[start:stop])
        centred = [
            " " * ((size - display_width(line)) // 2) + line for line in layout.wrapped(text, size)
        ]
        stacks.append((sum(widths[:start]) + _GAP * start, [*centred, "─" * size]))
    lines = [""] * max((len(stack) for _, stack in stacks), default=0)
    for offset, stack in stacks:
        for i, line in enumerate(stack, len(lines) - len(stack)):
            lines[i] = layout.padded(lines[i], offset, "left") + line
    return lines


def _widest(texts: Iterable[str]) -> int:
    return max(map(display_width, texts), default=0)


def _extent(widths: list[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
