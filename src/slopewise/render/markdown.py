"""Markdown with pipe tables, as GitHub, Pandoc and Quarto read it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from slopewise.document.inline import Cell, Text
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
from slopewise.render import apa, layout
from slopewise.render.attachments import Attachments

# Brackets stay bare, because some readers take \[ for mathematics. What would make them a link,
# and what would make an address one, is escaped instead.
_MARKUP = re.compile(r"[\\`*_|&$~^#@{}]|<(?!\s)|(?<=\])[(:\[]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+>=:]))")
_WORD_EDGES = re.compile(r"[^\W_](?:.*[^\W_])?")


def as_markdown(document: Document, attachments: Attachments) -> str:
    numbering = apa.Numbering()
    blocks = [f"# {_inline(document.title)}"] if document.title else []
    for node in layout.in_order(document.nodes):
        blocks += _blocks(node, numbering, attachments)
    return "\n\n".join(blocks) + "\n"


def _blocks(node: Node, numbering: apa.Numbering, attachments: Attachments) -> list[str]:
    match node:
        case Heading(text, level):
            return [f"{'#' * min(6, level + 1)} {_inline(text)}"]
        case Paragraph(text, "caution"):
            return [f"> **{layout.CAUTION.strip()}** {_inline(text)}"]
        case Paragraph(text):
            return [_paragraph(text)]
        case Bullets(items):
            return ["\n".join(f"- {_paragraph(item)}" for item in items)]
        case Verbatim(lines):
            code = "\n".join(map(plain, lines))
            fence = _fence(code, least=3)
            return [f"{fence}\n{code}\n{fence}"]
        case Grid(columns, title, notes):
            caption = _caption(numbering.next("Table"), title) if title else []
            return [*caption, _table(columns), *_notes(notes)]
        case Figure():
            alt = re.sub(r"[\[\]]", lambda bracket: f"&#{ord(bracket[0])};", _inline(node.alt))
            image = f"![{alt}]({attachments.add(node, 'png')})"
            return [*_caption(numbering.next("Figure"), node.caption), image, *_notes([node.note])]
    return []


def _caption(number: str, title: str) -> list[str]:
    return [f"**{number}**", f"*{_inline(title).strip()}*"]


def _notes(notes: Sequence[Text]) -> list[str]:
    return [_paragraph(note) for note in apa.notes(notes)]


def _paragraph(text: Text) -> str:
    return _BLOCK_START.sub(r"\1\\", _inline(text).strip(), count=1)


def _inline(cell: Cell, in_table: bool = False) -> str:
    pieces = []
    for style, runs in groupby(layout.runs(cell, glue=" "), _marked_style):
        text = layout.flat(runs)
        if style == "code":
            fence, space = _fence(text, least=1), " " * ("`" in text)
            code = text.replace("|", r"\|") if in_table else text
            pieces.append(f"{fence}{space}{code}{space}{fence}" if code else "")
        elif style == "italic" and (core := _WORD_EDGES.search(text)):
            # A star beside punctuation does not always start or end italics.
            before, after = text[: core.start()], text[core.end() :]
            pieces.append(f"{_escaped(before)}*{_escaped(core[0])}*{_escaped(after)}")
        else:
            pieces.append(_escaped(text))
    return "".join(pieces)


def _marked_style(run: layout.Run) -> str:
    return "plain" if run.style == "number" else run.style


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", code))])


def _table(columns: Sequence[GridColumn]) -> str:
    rows = zip(*map(_column, columns), strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _column(column: GridColumn) -> list[str]:
    """Markdown has no spanners, so each header carries the name of its group."""
    header = (f"{column.group}: ", *column.header) if column.group else column.header
    cells = [_inline(cell, in_table=True) for cell in (header, *column.cells)]
    width, left = max(3, *map(layout.display_width, cells)), column.align == "left"
    cells.insert(1, ":".ljust(width, "-") if left else ":".rjust(width, "-"))
    return [layout.padded(cell, width, column.align) for cell in cells]
