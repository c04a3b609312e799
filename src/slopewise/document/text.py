"""Build running text from templates, keeping users' words and unrounded numbers apart from it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from string import Formatter
from typing import cast

from slopewise.core.errors import visible
from slopewise.document.inline import Cell, Code, Inline, Italic, Number, Style, Text
from slopewise.document.numbers import rounded


def say(template: str, **fields: Cell | float) -> Text:
    """Fill a template such as "*R*² {r2:=bounded} for {name}".

    Stars in the template mark italics. A field's format is a number style, with `=` in front for
    a relation, or `code`. Users' text goes in as a field, never into the template.
    """
    parts: list[Inline] = []
    for literal, name, style in _parsed(template):
        parts += literal
        if name is None:
            continue
        value = fields[name]
        if style == "code":
            parts.append(Code(str(value)))
        elif value is None or isinstance(value, str | tuple | Number | Italic | Code):
            parts += as_parts(value)
        else:
            named = cast("Style", style.lstrip("=") or "estimate")
            parts.append(Number(float(value), named, relation=style.startswith("=")))
    return tuple(parts)


@cache
def _parsed(template: str) -> list[tuple[Text, str | None, str]]:
    def styled(literal: str) -> Text:
        pieces = enumerate(literal.split("*"))
        return tuple(Italic(piece) if i % 2 else piece for i, piece in pieces if piece)

    return [
        (styled(text), name, style or "") for text, name, style, _ in Formatter().parse(template)
    ]


def as_parts(cell: Cell) -> Text:
    if cell is None:
        return ()
    return cell if isinstance(cell, tuple) else (cell,)


def joined(items: Iterable[Cell], separator: str = " ") -> Text:
    """The items that are not empty, with a separator between them."""
    texts = [as_parts(item) for item in items if item]
    return tuple(part for text in texts for part in (separator, *text))[1:]


def series(items: Iterable[Cell], last: str = "and") -> Text:
    """A list in running text: "a, b and c"."""
    texts = [as_parts(item) for item in items]
    return joined([joined(texts[:-1], ", "), *texts[-1:]], f" {last} ")


def plain(cell: Cell) -> str:
    """Text without its styling, with numbers rounded and control characters spelt out."""
    return "".join(spelt(part) for part in as_parts(cell))


def spelt(part: Inline) -> str:
    if isinstance(part, Number):
        return rounded(part)
    return visible(part if isinstance(part, str) else part.text)
