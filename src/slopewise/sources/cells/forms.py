"""What the text of one cell could mean."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum, auto
from math import nan
from typing import NamedTuple

from slopewise.sources.cells.dates import TIME_OF_DAY, lacks_year, read_date, read_time


class Form(Enum):
    MISSING = auto()
    ABSENT = auto()  # null: missing among numbers, and a level among words
    INFINITE = auto()  # Inf: a number among numbers, and a level among words
    WHOLE = auto()
    POINT = auto()  # 1.5 or 1,234,567
    COMMA = auto()  # 1,5 or 1.234.567
    DOUBTFUL_POINT = auto()  # 1.234
    DOUBTFUL_COMMA = auto()  # 1,234
    DATE = auto()
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    DOUBTFUL_DATE = auto()  # 01/02/2024
    YEARLESS = auto()  # 3-Jan
    TIME = auto()
    LOGICAL = auto()
    WORD = auto()


NUMBERS = (Form.WHOLE, Form.POINT, Form.COMMA, Form.DOUBTFUL_POINT, Form.DOUBTFUL_COMMA)
DATES = (Form.DATE, Form.DAY_FIRST, Form.MONTH_FIRST, Form.DOUBTFUL_DATE)
SECONDS = "s"
"""The unit of a time that can be read in only one way."""


class Cell(NamedTuple):
    form: Form
    usual: float = nan
    other: float | None = None
    """A doubtful cell's value if commas are decimal marks, or if months come first."""
    unit: str = ""

    def value(self, other: bool) -> float:
        return self.other if other and self.other is not None else self.usual


_SHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?")
MISSING = frozenset({"", "NA", "N/A", "n/a", ".", "NaN", "<NA>", *_SHEET_ERRORS})
_WORDS = {
    **dict.fromkeys(("na", "n/a", "n.a.", "nan", "nat", "null", "\\n", "#nv"), Cell(Form.ABSENT)),
    **{word: Cell(Form.INFINITE, float(word)) for word in ("inf", "+inf", "-inf", "infinity")},
    "false": Cell(Form.LOGICAL, 0),
    "true": Cell(Form.LOGICAL, 1),
}
_UNIT = r"%|[A-Z]{0,2}\$|[£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_SIGN = r"[-+\u2212\u2013\u2010\u2011]"
_NUMBER = re.compile(
    rf"(?P<sign>{_SIGN})? ?(?:(?P<before>{_UNIT}) ?(?P<inner>{_SIGN})?)?(?P<open>\()?"
    rf"(?:(?P<inside>{_UNIT}) ?)?(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?)"
    rf"(?:[eE](?P<power>{_SIGN}?[0-9]+))? ?(?P<after>{_UNIT})?(?(open)\)|(?P<trailing>-)?)"
)


def _digits(decimal: str, group: str) -> re.Pattern[str]:
    """Digits that are grouped in threes, or as in India, or not at all."""
    grouped = rf"[1-9]\d{{0,2}}([{group}'’ ])(?:\d{{3}}\1)*\d{{3}}"
    indian = rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}" if group == "," else ""
    return re.compile(rf"(?:\d*|{grouped}{indian})(?:[{decimal}]\d*)?")


_WITH_POINT, _WITH_COMMA = _digits(".", ","), _digits(",", ".")
_FROM_POINT, _FROM_COMMA = str.maketrans("", "", ",'’ "), str.maketrans(",", ".", ".'’ ")
# Zero-width characters go, and the full-width forms of East Asian keyboards become ASCII.
_PLAIN = {0x200B: None, 0xFEFF: None} | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
CODE = re.compile(r"0[0-9]{2,}|[0-9]{16,}")
"""Digits that no number would keep, as in a postcode or a very long ID. A month's 01 is not so."""
_COMMONEST = re.compile(r"-?[0-9]+(\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_TAGGED = re.compile(r"[A-Za-z](?:[A-Za-z]*_)?[0-9]+")
"""An ID such as P017 or sub_17, of which there may be thousands to read."""
_DIGIT = re.compile("[0-9]")


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN)
    return " ".join(text.split())


def read_cell(text: str) -> Cell:
    """Read a tidy cell."""
    if text in MISSING:
        return Cell(Form.MISSING)
    if plain := _COMMONEST.fullmatch(text):
        return Cell(Form.POINT if plain[1] else Form.WHOLE, float(text))
    if not _DIGIT.search(text) or _TAGGED.fullmatch(text):
        return _WORDS.get(text.lower(), Cell(Form.WORD))
    if cell := _read_number(text) or _read_date(text):
        return cell
    if lacks_year(text):
        return Cell(Form.YEARLESS)
    if (seconds := read_time(text)) is not None:
        return Cell(Form.TIME, seconds, unit=SECONDS)
    return Cell(Form.TIME if TIME_OF_DAY.fullmatch(text) else Form.WORD)


def _read_number(text: str) -> Cell | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    sign, before, inner, bracket, inside, digits, power, after, trailing = match.groups("")
    # Accountants put a negative amount in brackets, or its sign last. But "65-" is an age band.
    signs = sign + inner + bracket + trailing
    if len(signs) > 1 or (trailing and digits.isdigit()):
        return None
    minus = "" if signs in ("", "+") else "-"
    exponent = power and "e" + (power if power.isascii() else "-" + power[1:])
    point = comma = None
    if _WITH_POINT.fullmatch(digits):
        point = float(minus + digits.translate(_FROM_POINT) + exponent)
    if _WITH_COMMA.fullmatch(digits):
        comma = float(minus + digits.translate(_FROM_COMMA) + exponent)
    unit = before + inside + after
    if point is None:
        return None if comma is None else Cell(Form.COMMA, comma, None, unit)
    if comma is None or (power and "." in digits):
        return Cell(Form.POINT, point, None, unit)
    if point == comma:
        return Cell(Form.WHOLE, point, None, unit)
    if power:
        return Cell(Form.COMMA, comma, None, unit)
    return Cell(Form.DOUBTFUL_POINT if "." in digits else Form.DOUBTFUL_COMMA, point, comma, unit)


def _read_date(text: str) -> Cell | None:
    day_first, month_first = read_date(text)
    if day_first is None:
        return None if month_first is None else Cell(Form.MONTH_FIRST, month_first)
    if month_first is None:
        return Cell(Form.DAY_FIRST, day_first)
    if day_first == month_first:
        return Cell(Form.DATE, day_first)
    return Cell(Form.DOUBTFUL_DATE, day_first, month_first)


def is_value(text: str) -> bool:
    """Whether a tidy cell is a number or a date, as no header or note is likely to be."""
    return bool(PLAIN_NUMBER.fullmatch(text)) or read_cell(text).form in (*NUMBERS, *DATES)
