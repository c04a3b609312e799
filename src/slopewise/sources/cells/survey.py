"""A mergeable account of what the cells of a column look like, from which its type is judged."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import field
from itertools import islice
from typing import NamedTuple

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Chunk, Coded, Key
from slopewise.core.errors import quoted
from slopewise.core.frozen import frozen
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import ALL, Raw, spelling
from slopewise.sources.cells.forms import NUMBERS, Form, tidy

MOST_SPELLINGS = 5000
"""How many distinct values a survey remembers, which bounds its size."""

_PLAIN_TEXT = {Form.WORD, Form.MISSING, Form.ABSENT}
PLAIN_WHOLE = "0|-?[1-9][0-9]{0,14}"
_SHORTEST = re.compile(rf"(?:{PLAIN_WHOLE}|-0(?=\.))(?:\.[0-9]*[1-9])?")
"""No two spellings of this sort are one number."""


class Sighting(NamedTuple):
    """The first cell of some sort, and how many cells there are of that sort."""

    value: str
    form: Form
    row: int
    part: str | None
    cells: int

    def __str__(self) -> str:
        """As a clause of a message, such as: row 7 holds 'refused'."""
        return f"{Chunk({}, 0, part=self.part).place(self.row)} holds {quoted(self.value)}"


@frozen
class Survey:
    """Each mapping is in order of first sighting."""

    forms: Mapping[Form, Sighting] = field(default_factory=dict)
    units: Mapping[str, Sighting] = field(default_factory=dict)
    spellings: Mapping[str, Sighting] = field(default_factory=dict)
    parsed: bool = False
    """Whether some cells came as numbers, so that `spellings` lacks them."""
    padded: bool = False
    """Whether some number is not spelt in the shortest way, as 01 and 1.10 are not."""

    def merge(self, later: Survey) -> Survey:
        spellings = self.spellings
        if later.spellings and len(spellings) < MOST_SPELLINGS:
            spellings = _merged(spellings, later.spellings)
        forms, units = _merged(self.forms, later.forms), _merged(self.units, later.units)
        parsed, padded = self.parsed or later.parsed, self.padded or later.padded
        return Survey(forms, units, spellings, parsed, padded)

    def first(self, *forms: Form) -> Sighting | None:
        """The first cell in any of these forms, with the count of them all."""
        seen = [sighting for form, sighting in self.forms.items() if form in forms]
        return seen[0]._replace(cells=sum(s.cells for s in seen)) if seen else None


def _merged(earlier: Mapping[Key, Sighting], later: Mapping[Key, Sighting]) -> dict[Key, Sighting]:
    merged = dict(earlier)
    for key, sighting in later.items():
        _add(merged, key, sighting)
    return merged


def _add(seen: dict[Key, Sighting], key: Key, sighting: Sighting) -> None:
    first = seen.get(key)
    seen[key] = Sighting(*first[:-1], first.cells + sighting.cells) if first else sighting


def survey(raw: Raw, conventions: Conventions, start: int = 0, part: str | None = None) -> Survey:
    """Survey consecutive rows, of which the first is row `start` of `part`."""
    values = raw if isinstance(raw, Coded) else raw.rows(ALL)
    if isinstance(values, Coded):
        return _survey_text(values, conventions, start, part)
    dates = not isinstance(raw, Coded) and raw.variable.kind == "date"
    row, fraction = _telling_row(values)
    if row is None:
        return Survey()
    marked = Form.COMMA if conventions.decimal == "," else Form.POINT
    form = Form.DATE if dates else marked if fraction else Form.WHOLE
    value = np.datetime64(int(values[row]), "D") if dates else float(values[row])
    sighting = Sighting(spelling(value), form, start + row, part, len(values))
    units = {"": sighting} if np.isfinite(value) and value else {}
    return Survey({form: sighting}, units, parsed=True)


def _telling_row(values: Floats) -> tuple[int | None, bool]:
    """The first row with a fraction or, failing that, with any number."""
    if len(values) and float(values[0]) % 1 > 0:
        return 0, True
    if (fractions := np.floor(values) < values).any():
        return int(fractions.argmax()), True
    present = ~np.isnan(values)
    return (int(present.argmax()) if present.any() else None), False


def _survey_text(cells: Coded, conventions: Conventions, start: int, part: str | None) -> Survey:
    forms: dict[Form, Sighting] = {}
    units: dict[str, Sighting] = {}
    spellings: dict[str, Sighting] = {}
    padded = False
    for level, row, count in _in_order_of_appearance(cells):
        if text := tidy(level):
            cell = conventions.read(text)
            sighting = Sighting(text, cell.form, start + row, part, count)
            _add(forms, cell.form, sighting)
            if (cell.form in NUMBERS and cell.usual) or cell.form is Form.TIME:
                _add(units, cell.unit, sighting)
            padded = padded or (cell.form in NUMBERS and not _SHORTEST.fullmatch(text))
            if len(spellings) < MOST_SPELLINGS:
                _add(spellings, text, sighting)
            elif forms.keys() <= _PLAIN_TEXT:
                break  # So many words make an ID column, whatever follows.
    return Survey(forms, units, spellings, padded=padded)


def _in_order_of_appearance(cells: Coded) -> Iterable[tuple[str, int, int]]:
    """Each level that occurs, with its first row and its count."""
    places = np.add(cells.codes, 1, dtype=np.intp)
    size, slots = len(places), len(cells.levels) + 1
    counts = np.bincount(places, minlength=slots)[1:]
    occurring = int(np.count_nonzero(counts))
    # Levels nearly always show early, which saves a slow scatter over all the rows.
    for length in (min(size, 10_000), size):
        rows = np.full(slots, size)
        np.minimum.at(rows, places[:length], np.arange(length))
        if np.count_nonzero(rows[1:] < size) == occurring:
            break
    first, tally = rows[1:].tolist(), counts.tolist()
    order = sorted(range(slots - 1), key=first.__getitem__)
    return ((cells.levels[i], first[i], tally[i]) for i in islice(order, occurring))
