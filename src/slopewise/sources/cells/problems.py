"""The messages for columns that could be read in more than one way."""

from __future__ import annotations

import re
from collections.abc import Collection

from slopewise.core import pasting
from slopewise.core.errors import listed, quoted
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.forms import NUMBERS, Form, read_cell
from slopewise.sources.cells.survey import Sighting, Survey

MOST_NUMBERED_GROUPS = 20
"""Whole numbers stored as text name groups, as they do in R, if there are no more than this."""

_AMOUNT = re.compile(r"[-+\u2212]?[0-9][0-9.,]* ?(?P<unit>\D+?)s?")


def mixture(
    name: str, seen: Survey, expected: Collection[Form], conventions: Conventions
) -> str | None:
    strays = set(seen.forms) - {*expected, Form.MISSING, Form.ABSENT}
    strays -= {Form.INFINITE} if expected is NUMBERS else set()
    value, stray = seen.first(*expected), seen.first(*strays)
    if not (value and stray):
        return None
    sort = "numbers" if value.form in NUMBERS else "dates"
    message = f"The column {quoted(name)} mixes {sort} and text: {stray}"
    if stray.cells > value.cells:
        message += f", and {value}"
    words = [text for text, sighting in seen.spellings.items() if sighting.form in strays]
    if words[1:]:
        message += f". Its other text is {listed(words[1:], most=5)}"
    declare = (
        f"declare it missing with {_option('na', stray.value)}"
        if conventions.from_file
        else "make it a missing value (as na= does for a file)"
    )
    return f"{message}. Correct the text, {declare}, or {_as_factor(name)}."


def numerals(name: str, seen: Survey) -> str:
    return (
        f"The column {quoted(name)} holds numbers that are stored as text: "
        f"{seen.forms[Form.WHOLE]}. Convert it to numbers, or {_as_factor(name)}."
    )


def units(name: str, seen: Survey) -> str | None:
    """A bare amount may stand among dollars, but 0.5 among percentages may be 50% or 0.5%."""
    found = [s for unit, s in seen.units.items() if unit or "%" in seen.units]
    if len(found) < 2:
        return None
    return (
        f"The column {quoted(name)} mixes units: {found[0]}, and {found[1]}. "
        "Write every value in one unit."
    )


def marks(name: str, seen: Survey, conventions: Conventions) -> str | None:
    point, comma = seen.forms.get(Form.POINT), seen.forms.get(Form.COMMA)
    if point and comma:
        return (
            f"The column {quoted(name)} mixes decimal points and decimal commas: {point}, "
            f"and {comma}. Use one decimal mark throughout, or {_as_factor(name)}."
        )
    if comma and conventions.decimal == ".":
        return (
            f"The file has decimal points, but in the column {quoted(name)}, {comma}. If "
            f"that is one number, say {_option('decimal', ',')}. Otherwise {_as_factor(name)}."
        )
    doubtful = seen.first(Form.DOUBTFUL_COMMA, *[Form.DOUBTFUL_POINT] * conventions.doubt_points)
    if point or comma or conventions.decimal or not doubtful:
        return None
    cell = read_cell(doubtful.value)
    way_out = (
        f"Name the decimal mark with {_option('decimal', '.')}, or {_option('decimal', ',')}"
        if conventions.from_file
        else "Convert the column to numbers"
    )
    return (
        f"The column {quoted(name)} is ambiguous: {doubtful}, which is {cell.usual:g} if "
        f"the decimal mark is a point and {cell.other:g} if it is a comma. {way_out}."
    )


def date_order(name: str, seen: Survey, conventions: Conventions) -> str | None:
    day, month = seen.forms.get(Form.DAY_FIRST), seen.forms.get(Form.MONTH_FIRST)
    if day and month:
        return (
            f"The dates in the column {quoted(name)} are in two orders: {day}, and "
            f"{month}. Write them all as year-month-day."
        )
    if against := {"dmy": month, "mdy": day}.get(conventions.date_order or ""):
        return (
            f"The dates in the column {quoted(name)} are not in the order "
            f"{quoted(conventions.date_order)}: {against}. Leave out date_order."
        )
    doubtful = seen.forms.get(Form.DOUBTFUL_DATE)
    if day or month or conventions.date_order or not doubtful:
        return None
    way_out = (
        f"Say which with {_option('date_order', 'dmy')}, or {_option('date_order', 'mdy')}"
        if conventions.from_file
        else "Convert the column to dates"
    )
    return (
        f"The dates in the column {quoted(name)} are ambiguous: {doubtful}, where the day "
        f"or the month could come first. {way_out}."
    )


def not_levels(name: str, seen: Survey, conventions: Conventions) -> str | None:
    """Why a column of text should not be taken for a factor as it stands, if there is a reason."""
    garbled = _garbled(name, seen) if conventions.from_file else None
    return garbled or _times(name, seen) or _amounts(name, seen) or _cases(name, seen)


def _times(name: str, seen: Survey) -> str | None:
    time, word = seen.first(Form.TIME, Form.YEARLESS), seen.forms.get(Form.WORD)
    if not time or (word and word.cells > time.cells):
        return None
    what, way_out = (
        ("times", "Convert them to a number of seconds, minutes or hours")
        if time.form is Form.TIME
        else ("dates with no year", "Save them with their year")
    )
    return f"The column {quoted(name)} holds {what}: {time}. {way_out}, or {_as_factor(name)}."


def _amounts(name: str, seen: Survey) -> str | None:
    """A few doses such as '5 mg' are groups, but many weights such as '71 kg' are measurements."""
    words = [sighting for sighting in seen.spellings.values() if sighting.form is Form.WORD]
    found = {(match := _AMOUNT.fullmatch(word.value)) and match["unit"] for word in words}
    if len(words) <= MOST_NUMBERED_GROUPS or len(found) > 1 or None in found:
        return None
    return (
        f"The column {quoted(name)} holds numbers with text after them: {words[0]}. Keep "
        f"only the numbers, or {_as_factor(name)}."
    )


def _garbled(name: str, seen: Survey) -> str | None:
    """Levels whose characters were lost may have merged."""
    lost = next((s for text, s in seen.spellings.items() if "\ufffd" in text), None)
    return lost and (
        f"The column {quoted(name)} has characters that could not be read: {lost}. Name the "
        f"file's encoding, as in {_option('encoding', 'shift-jis')}, or write "
        f"{pasting.as_factor(name)} to take the levels as they are."
    )


def _cases(name: str, seen: Survey) -> str | None:
    by_folded: dict[str, Sighting] = {}
    for text, sighting in seen.spellings.items():
        if sighting.form is not Form.MISSING:
            first = by_folded.setdefault(text.casefold().removesuffix("."), sighting)
            if first is not sighting:
                how = "case" if text.casefold() == first.value.casefold() else "a full stop"
                return (
                    f"The column {quoted(name)} has levels that differ only in {how}: "
                    f"{first}, and {sighting}. Spell them alike if they are one "
                    f"group, or write {pasting.as_factor(name)} to keep them apart."
                )
    return None


def _option(name: str, value: str) -> str:
    return pasting.read_option(name, [value] if name == "na" else value, pasting.argument(value))


def _as_factor(name: str) -> str:
    return f"write {pasting.as_factor(name)} to treat each value as a category"
