"""The parts of running text. Every string in them is plain text, never markup."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

Style: TypeAlias = Literal[
    "estimate", "fixed", "bounded", "p", "count", "percent", "ratio", "value", "year", "exact"
]


@dataclass(frozen=True)
class Number:
    """An unrounded number, and the style in which `document.numbers` will round it."""

    value: float
    style: Style = "estimate"
    relation: bool = False
    """Whether `=` or `<` goes in front, as in "p < .001"."""
    places: int | None = None
    """The decimals, where they must match those of a neighbour."""


@dataclass(frozen=True)
class Italic:
    text: str


@dataclass(frozen=True)
class Code:
    """Something to type."""

    text: str


Inline: TypeAlias = str | Number | Italic | Code


Text: TypeAlias = tuple[Inline, ...]


Cell: TypeAlias = Inline | Text | None


class UserName(str):
    """A column's name that is the user's word, and so is never reworded."""
