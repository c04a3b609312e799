"""Dates as people and spreadsheets write them."""

from __future__ import annotations

import re
from datetime import date
from functools import cache

_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?:Z|UTC|(?-i:[A-Z]{2,3}T))? ?(?:[-+]\d\d?(?::?\d\d)?)?"
)
TIME_OF_DAY = re.compile(_TIME, re.IGNORECASE)
_YEAR = r"(?P<y>\d{4}|\d\d)"
_NAME = r"(?P<m>[^\W\d]{3,10})\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
# 'Set 1' and 'Gen 2' are more often levels than days in Italian.
_ENGLISH = rf"(?=jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec){_NAME}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_EITHER_ORDER = rf"(?P<d>\d\d?)(?P<mark>[-/])(?P<m>\d\d?)(?P=mark){_YEAR}"
_FORMS = (
    r"(?P<y>\d{4})(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)",
    _EITHER_ORDER,
    rf"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?{_YEAR}",
    rf"{_WEEKDAY}{_DAY}\.?(?: de)?[- /]?{_NAME}(?:,| de)?[- /]?{_YEAR}",
    rf"{_WEEKDAY}{_ENGLISH}[- ]{_DAY},?[- ]{_YEAR}",
)
_MONTHS = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "january february march april may june july august september october november december",
)
_MONTH_NUMBERS = {
    name[:length]: number
    for language in _MONTHS
    for number, name in enumerate(language.split(), start=1)
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
} | {"mrz": 3, "mrt": 3}
_YEARLESS = (rf"{_DAY}\.?[- ]{_ENGLISH}", rf"{_ENGLISH} {_DAY}")
_EPOCH = date(1970, 1, 1).toordinal()


@cache
def _patterns() -> list[tuple[re.Pattern[str], bool]]:
    """They are slow to compile, and a file of numbers needs none."""
    return [
        (re.compile(rf"{form}(?:(?:T|,? |:){_TIME})?", re.IGNORECASE), form is _EITHER_ORDER)
        for form in _FORMS
    ]


def read_date(text: str) -> tuple[float | None, float | None]:
    """Days since 1970 by the local clock, if days come before months and if they come after."""
    for pattern, either_order in _patterns():
        if match := pattern.fullmatch(text):
            day, name = int(match["d"]), match["m"].lower()
            month = int(name) if name.isdigit() else _MONTH_NUMBERS.get(name, 0)
            first = _days(match, month, day)
            return first, _days(match, day, month) if either_order else first
    return None, None


def read_time(text: str) -> float | None:
    """A time in seconds, unless it could be hours and minutes as well as minutes and seconds."""
    match = TIME_OF_DAY.fullmatch(text)
    return _seconds(match) if match and (match["second"] or match["half"]) else None


def lacks_year(text: str) -> bool:
    matches = (re.fullmatch(form, text, re.IGNORECASE) for form in _YEARLESS)
    return any(match and match["m"].lower() in _MONTH_NUMBERS for match in matches)


def _days(match: re.Match[str], month: int, day: int) -> float | None:
    year = int(match["y"])
    if len(match["y"]) == 2:
        year += 2000 if year < 30 else 1900  # as in Excel
    try:
        days = date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return None
    return days + _seconds(match) / 86_400 if match["hour"] else days


def _seconds(match: re.Match[str]) -> float:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    return hour * 3600 + int(match["minute"]) * 60 + float(match["second"] or 0)
