"""What the formats share: reading order, spanners, unbreakable spaces and decimal points."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from slopewise.core.pasting import ADVICE
from slopewise.document.inline import Cell, Code, Inline, Italic, Number
from slopewise.document.nodes import Grid, GridColumn, Node, UnitSwitch
from slopewise.document.text import as_parts, spelt

NO_BREAK = "\u00a0"
CAUTION = "Caution: "

# A sign that follows a symbol or leads up to a number. One inside a label is left alone.
_RELATION = re.compile(r"(?:^|(?<=\bp)) [=<>≤≥≈] | [=<>≤≥≈] $")
_TWO_DFS = re.compile(r"\d+, \d+")
_WHOLE_PART = re.compile(r"[^.%e]*")


class Run(NamedTuple):
    """A stretch of text in one style, with numbers rounded and control characters spelt out."""

    text: str
    style: Literal["plain", "number", "italic", "code"] = "plain"


def runs(cell: Cell, glue: str = NO_BREAK, minus: str = "−") -> list[Run]:
    """Text ready to set, with `glue` for the spaces at which "p < .001" must not break."""
    result: list[Run] = []
    for part in _with_advice_as_code(cell):
        text = spelt(part)
        if isinstance(part, Number):
            if result and text[0] in "=<>" and result[-1].text.endswith(" "):
                result[-1] = result[-1]._replace(text=result[-1].text[:-1] + glue)
            result.append(Run(text.replace(" ", glue).replace("-", minus), "number"))
        elif isinstance(part, Code):
            result.append(Run(text, "code"))
        elif result[-1:] == [Run("(")] and _TWO_DFS.fullmatch(text):
            result.append(Run(text.replace(" ", glue)))
        elif text:
            style: Literal["italic", "plain"] = "italic" if isinstance(part, Italic) else "plain"
            result.append(Run(_RELATION.sub(lambda sign: sign[0].replace(" ", glue), text), style))
    return result


def _with_advice_as_code(cell: Cell) -> Iterator[Inline]:
    """Messages reach a document as plain strings, and what they offer to paste must stay whole."""
    for part in as_parts(cell):
        if isinstance(part, str):
            pieces = enumerate(ADVICE.split(part))
            yield from (Code(piece) if i % 2 else piece for i, piece in pieces)
        else:
            yield part


def flat(parts: Iterable[Run]) -> str:
    return "".join(run.text for run in parts)


def at_point(parts: Sequence[Run]) -> tuple[list[Run], list[Run]] | None:
    """Split a cell at the decimal point of its first number, if it holds a number."""
    for i, run in enumerate(parts):
        if run.style == "number":
            point = len(_WHOLE_PART.findall(run.text)[0])
            whole, rest = Run(run.text[:point], "number"), Run(run.text[point:], "number")
            return [*parts[:i], whole], [rest, *parts[i + 1 :]]
    return None


def at_points(
    grid: Grid, column: GridColumn, cells: Sequence[list[Run]]
) -> list[tuple[list[Run], list[Run]] | None]:
    """Where to align each cell, or None for one that is centred.

    Those are the figures under a table's last rule, and intervals and phrases among lone numbers.
    """
    body = column.cells[: foot(grid)]
    lone = [*map(_is_lone, body)]
    mixed = any(own and not _is_blank(cell) for own, cell in zip(lone, body, strict=True))
    found = [at_point(c) if own or not mixed else None for c, own in zip(cells, lone, strict=False)]
    return [*found, *[None] * (len(cells) - len(found))]


def foot(grid: Grid) -> int:
    """The first row under the last rule, if there is one."""
    return max(grid.rules, default=len(grid.columns[0].cells))


def _is_lone(cell: Cell) -> bool:
    parts = as_parts(cell)
    return sum(isinstance(part, Number | Italic) for part in parts) == 1


def _is_blank(cell: Cell) -> bool:
    return all(math.isnan(part.value) for part in as_parts(cell) if isinstance(part, Number))


def continuations(grid: Grid) -> set[int]:
    """The rows with no name of their own, which belong to the row above and stay with it."""
    return {i for i, cell in enumerate(grid.columns[0].cells) if cell is None and i}


def in_order(nodes: Iterable[Node]) -> Iterator[Node]:
    """The nodes as paper shows them: both sides of each unit switch, one after the other."""
    for node in nodes:
        if isinstance(node, UnitSwitch):
            yield from in_order([*node.original, *node.standard])
        else:
            yield node


class Spanner(NamedTuple):
    text: str
    start: int
    stop: int


def spanners(grid: Grid) -> list[Spanner]:
    """The headings above groups of columns."""
    found, start = [], 0
    for group, columns in groupby(grid.columns, key=lambda column: column.group):
        stop = start + len(list(columns))
        if group:
            found.append(Spanner(spelt(group), start, stop))
        start = stop
    return found


def display_width(text: str) -> int:
    """How many cells of a terminal the text fills."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def padded(text: str, width: int, align: str) -> str:
    space = " " * (width - display_width(text))
    before = {"left": 0, "center": len(space) // 2}.get(align, len(space))
    return space[:before] + text + space[before:]


def wrapped(text: str, width: int, *, split_words: bool = False) -> list[str]:
    """Lines of at most `width` cells, broken at spaces. `textwrap` would count characters."""
    if display_width(text) <= width:
        return [text]
    lines: list[list[str]] = []
    room = -1
    for word in filter(None, text.split(" ")):
        for piece in _pieces(word, width) if split_words else [word]:
            size = display_width(piece)
            if size > room:
                lines.append([])
                room = width
            lines[-1].append(piece)
            room -= size + 1
    return [" ".join(line) for line in lines] or [""]


def _pieces(word: str, width: int) -> Iterator[str]:
    start = used = 0
    for i, character in enumerate(word):
        size = _cells(character)
        if used + size > width and i > start:
            yield word[start:i]
            start, used = i, 0
        used += size
    yield word[start:]
