"""The sentences that send a reader of the results to each table and figure, as APA style asks."""

from __future__ import annotations

from collections.abc import Mapping

from slopewise.document.nodes import Paragraph
from slopewise.document.text import joined, say, series


def callouts(tables: Mapping[str, int], figures: int) -> Paragraph:
    """`tables` says how many there are on each topic, in the order of their numbers."""
    places, before = [], 0
    for topic, count in tables.items():
        if count:
            places.append(f"{_numbered('Table', before, count)} for the {topic}")
        before += count
    shown = say("The model is illustrated in {x}.", x=_numbered("Figure", 0, figures))
    return Paragraph(joined([say("See {x}.", x=series(places)), shown if figures else None]))


def _numbered(kind: str, before: int, count: int) -> str:
    if count == 1:
        return f"{kind} {before + 1}"
    return f"{kind}s {before + 1}{' and ' if count == 2 else ' to '}{before + count}"
