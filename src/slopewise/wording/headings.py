"""Headings for people, which a saved table has in place of the names of its columns."""

from __future__ import annotations

import re

from slopewise.document.inline import Text, UserName
from slopewise.document.text import say

_ACRONYMS = ("aic", "bic", "auc", "vif", "rmse", "mae", "press", "sd", "dffits", "covratio")
_PARTS = {
    "r_squared": "*R*²",
    "eta_sq": "η²",
    "omega_sq": "ω²",
    "f_sq": "*f*²",
    "sum_sq": "sum of squares",
    "p_value": "*p*",
    "std_error": "*SE*",
    "se": "*SE*",
    "conf_low": "lower limit",
    "conf_high": "upper limit",
    "low": "lower limit",
    "high": "upper limit",
    "adj": "adjusted",
    "delta": "change in",
    "loo": "leave-one-out",
    "student": "studentised",
    "sds": "SDs",
    "beta": "β",
    "cohens": "Cohen's",
    "cooks": "Cook's",
    "mcfadden": "McFadden's",
    "nagelkerke": "Nagelkerke's",
    **{symbol: f"*{symbol}*" for symbol in ("df", "r", "d", "n")},
    **{name: name.upper() for name in _ACRONYMS},
}
_PART = re.compile(rf"(?<![a-z])(?:{'|'.join(_PARTS)})(?![a-z])")


def heading(name: str) -> Text:
    if name.startswith("dfbetas_"):
        return ("DFBETAS of ", name.removeprefix("dfbetas_"))
    if isinstance(name, UserName) or not re.fullmatch(r"[a-z]+(_[a-z0-9]+)*", name):
        return (name,)
    text = _PART.sub(lambda part: _PARTS[part[0]], name).replace("_", " ")
    return say(text[0].upper() + text[1:] if text[0].isascii() else text)
