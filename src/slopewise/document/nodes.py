"""The parts of a document. Every string in them is plain text, never markup."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Literal, TypeAlias

from slopewise.core.frozen import frozen
from slopewise.document.inline import Cell, Text

if TYPE_CHECKING:
    from slopewise.document.figures import Diagram, Panel, Surface


@frozen
class Heading:
    text: str
    level: int = 1


@frozen
class Paragraph:
    text: Text
    role: Literal["body", "note", "caution"] = "body"


@frozen
class Bullets:
    items: Sequence[Text]


@frozen
class Verbatim:
    """Lines whose spacing matters: code, or worked arithmetic."""

    lines: Sequence[Text]


@frozen
class GridColumn:
    header: Text
    cells: Sequence[Cell]
    align: Literal["left", "right"] = "right"
    group: str | None = None
    """A heading that spans the neighbouring columns which share it."""


@frozen
class Whole:
    """All of a table that a screen may show only part of. It is built only to be saved."""

    rows: int
    grid: Callable[[], Grid]
    headed: Callable[[], Grid] | None = None
    """The same for a document, with headings for people in place of column names."""


@frozen
class Grid:
    """A table as it is shown."""

    columns: Sequence[GridColumn]
    title: str | None = None
    notes: Sequence[Text] = ()
    rules: Sequence[int] = ()
    """The rows above which a line is drawn, such as the first row of fit statistics."""
    whole: Whole | None = None


@frozen
class UnitSwitch:
    """The same content in two units. A page lets the reader choose, and paper shows both."""

    original: Sequence[Node]
    standard: Sequence[Node]


@frozen
class Figure:
    panels: Sequence[Panel | Surface | Diagram]
    caption: str
    """The title, which a report sets above the figure with its number."""
    alt: str
    """What the figure shows, for those who cannot see it."""
    _: KW_ONLY
    note: Text = ()
    legend: str = ""
    """The title of the legend that all panels share."""
    columns: int = 2
    """The most panels in a row."""


Node: TypeAlias = Heading | Paragraph | Bullets | Verbatim | Grid | UnitSwitch | Figure


@frozen
class Document:
    nodes: Sequence[Node]
    title: str | None = None
