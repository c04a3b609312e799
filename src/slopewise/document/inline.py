"""The parts of running text. Every string in them is plain text, never markup."""

from __future__ import annotations

from typing import Literal, TypeAlias

from slopewise.core.frozen import frozen

Style: TypeAlias = Literal[
    "estimate", "fixed", "bounded", "p", "count", "percent", "ratio", "value", "year", "exact"
]


@frozen
class Number:
    """An unrounded number, and the style in which `document.numbers` will round it."""

    value: float
    style: Style = "estimate"
    relation: bool = False
    """Whether `=` or `<` goes in front, as in "p < .001"."""
    places: int | None = None
    """The decimals, where they must match those of a neighbour."""


@frozen
class Italic:
    text: str


@frozen
class Code:
    """Something to type."""

    text: str


Inline: TypeAlias = str | Number | Italic | Code


Text: TypeAlias = tuple[Inline, ...]


Cell: TypeAlias = Inline | Text | None


class UserName(str):
    """A column's name that is the user's word, and so is never reworded."""
