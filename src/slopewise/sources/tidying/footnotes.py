"""Tell the notes under a table from its last rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

from slopewise.sources.cells.forms import MISSING, Form, is_value, read_cell, tidy
from slopewise.sources.tidying.head import Row
from slopewise.sources.tidying.stretches import Roles
from slopewise.sources.tidying.suspects import shape

_CAPTION = re.compile(r"[*†‡©]|```|#(?![A-Z0-9])|[^:=]+[:=]( |$)")
"""Punctuation that starts a note, or a remark such as `n = 24`."""


def find_notes(rows: Sequence[Row], gaps: Sequence[bool], roles: Roles) -> list[int]:
    """Which of a table's last rows are notes. `gaps` marks those with a blank row above."""
    numeric, used = roles.numeric, {*roles.numeric, *roles.labels}

    def cell(row: Row, i: int) -> str:
        return tidy(row[i]) if i < len(row) else ""

    def is_full(row: Row) -> bool:
        values = sum(is_value(cell(row, i)) for i in numeric)
        filled = sum(bool(cell(row, i)) for i in used)
        return 2 * filled > len(used) and (2 * values > len(numeric) or not numeric)

    end = next((i + 1 for i in reversed(range(len(rows))) if is_full(rows[i])), 0)
    if end == len(rows):
        return []
    body = rows[:end] or rows[:1]
    seen = {i: {cell(row, i) for row in body} - MISSING for i in roles.labels}
    codes = {i: {shape(text) for text in seen[i]} - {shape("")} for i in seen}

    def belongs(text: str, i: int) -> bool:
        """Whether a cell is like those above it."""
        if i in numeric:
            return text in MISSING or read_cell(text).form is not Form.WORD
        return text in seen.get(i, ()) or (shape(text) in codes.get(i, ()) and " " not in text)

    notes: list[int] = []
    for index in range(max(end, 1), len(rows)):
        cells = {i: text for i, raw in enumerate(rows[index]) if (text := tidy(raw))}
        strangers = [i for i, text in cells.items() if not belongs(text, i)]
        if not strangers:
            continue
        first, lead = next(iter(cells.items()))
        apart = bool(notes) or any(gaps[end : index + 1])
        misplaced = first in numeric and first in strangers
        caption = bool(_CAPTION.match(lead)) and not any(map(_CAPTION.match, seen.get(first, ())))
        if not caption and any(i not in numeric and i not in strangers for i in cells):
            continue
        if any(is_value(text) and i in numeric for i, text in cells.items()):
            is_note = caption or bool(notes) or (apart and misplaced)
        else:
            prose = lead.count(" ") > max((t.count(" ") for t in seen.get(first, ())), default=0)
            is_note = apart or caption or (len(cells) == 1 < len(used) and (prose or misplaced))
        if is_note:
            notes.append(index)
    return notes
