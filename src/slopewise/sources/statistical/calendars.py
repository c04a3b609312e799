"""Dates and times in Stata, SAS and SPSS, which are numbers that only a display format marks.

A format's family says what the number counts. Its width and punctuation say nothing.
"""

from __future__ import annotations

import re

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Variable
from slopewise.sources.cells.fields import Field, seconds_variable

_DAY = 86_400
_DAYS_SINCE_1960 = 3653
_DAYS_SINCE_GREGORY = 141_428
"""From 14 October 1582 to 1970."""

_SPSS_DATE = re.compile(r"[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS")
_SPSS_TIME = re.compile(r"[DM]?TIME")
# National formats start with NL, or with three letters for the language and then DF.
_SAS_DATE = re.compile(
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(H|HEB)?DATE|DAY|DOWNAME|YEAR|QTRR?|YYMON"
    r"|MON(TH|NAME|YY)|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JUL(DAY|IAN)|PDJUL[GI]|YYQZ"
    r"|NENGO|MINGUO|NLDATE[A-Z]*|[A-Z]{3}DF(D[DEN]|DWN|M[NY]|W[DK]X)|(B|E|IS)8601DA"
)
_SAS_DATETIME = re.compile(
    r"DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT|(B|E|IS)8601(D[NTXZ]|LX)"
)
_SAS_TIME = re.compile(r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]*|(B|E|IS)8601(T[MXZ]|LZ)")
_STATA = re.compile(r"%-?(?:t(?P<unit>[cCdwmqh])|d)(?P<details>.*)")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def family(display: str) -> str:
    """The name of a SAS or SPSS format, without its width and decimals."""
    return display.upper().rstrip("0123456789.")


def spss_moments(name: str, values: Floats, display: str) -> Field | None:
    if _SPSS_DATE.fullmatch(family(display)):
        return _dates(name, (values - _DAYS_SINCE_GREGORY * _DAY) / _DAY)
    return _times(name, values) if _SPSS_TIME.fullmatch(family(display)) else None


def sas_moments(name: str, values: Floats, display: str) -> Field | None:
    if _SAS_DATE.fullmatch(family(display)):
        return _dates(name, values - _DAYS_SINCE_1960)
    if _SAS_DATETIME.fullmatch(family(display)):
        return _dates(name, (values - _DAYS_SINCE_1960 * _DAY) / _DAY)
    return _times(name, values) if _SAS_TIME.fullmatch(family(display)) else None


def stata_moments(name: str, values: Floats, display: str) -> Field | None:
    """A week, month, quarter or half-year is its first day. A year is a number as it stands."""
    if not (match := _STATA.fullmatch(display)):
        return None
    unit = match["unit"] or "d"
    if unit == "d":
        return _dates(name, values - _DAYS_SINCE_1960)
    if unit == "w":
        # Every year has 52 weeks, and the first starts on 1 January.
        return _dates(name, _first_day(values // 52 * 12) + values % 52 * 7)
    if unit in _STATA_MONTHS:
        return _dates(name, _first_day(values * _STATA_MONTHS[unit]))
    seconds = values / 1000
    # Stata has no type for a time of day: it is a moment on 1 January 1960, shown from the hour on.
    if match["details"].startswith(("H", "h", "MM", "mm")) and not (abs(seconds) > _DAY).any():
        return _times(name, seconds)
    return _dates(name, (seconds - _DAYS_SINCE_1960 * _DAY) / _DAY)


def _first_day(months_since_1960: Floats) -> Floats:
    months = np.datetime64("1960-01") + months_since_1960.astype("timedelta64[M]")
    return np.asarray((months - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


def _dates(name: str, days: Floats) -> Field:
    return Field.holding(Variable(name, "date"), days)


def _times(name: str, seconds: Floats) -> Field:
    return Field.holding(seconds_variable(name), seconds)
