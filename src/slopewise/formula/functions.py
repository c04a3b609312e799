"""The fixed table of functions that a formula may call, and the options that each takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from slopewise.core.limits import POLYNOMIAL_DEGREE
from slopewise.formula.coding import CODINGS, coding_named

Option = tuple[str, Callable[[Any], bool]]
"""What an option must be, in words and as a test."""

_FLAG: Option = ("TRUE or FALSE", lambda value: isinstance(value, bool))
_FLAG_OR_NUMBER: Option = ("TRUE, FALSE or a number", lambda value: isinstance(value, bool | float))
_LEVEL: Option = ("one level", lambda value: not isinstance(value, tuple))
_LIST: Option = ('a list such as c("a", "b")', lambda value: isinstance(value, tuple))
_BASE: Option = (
    "a positive number other than 1",
    lambda value: isinstance(value, float) and value > 0 and value != 1,
)
_DEGREE: Option = (
    f"a whole number from 1 to {POLYNOMIAL_DEGREE}",
    lambda value: isinstance(value, float) and value in range(1, POLYNOMIAL_DEGREE + 1),
)
_DIGITS: Option = (
    "a whole number from -15 to 15",
    lambda value: isinstance(value, float) and value in range(-15, 16),
)
_NUMBERS: Option = (
    "a list of numbers, such as c(20, 40)",
    lambda value: all(
        isinstance(each, float) for each in (value if isinstance(value, tuple) else [value])
    ),
)
_ENDS: Option = (
    "two numbers, such as c(0, 100)",
    lambda value: isinstance(value, tuple) and len(value) == 2 and _NUMBERS[1](value),
)
_CODING: Option = (
    "one of " + ", ".join(CODINGS),
    lambda value: isinstance(value, str) and coding_named(value) in CODINGS,
)

OPTIONS: Mapping[str, Mapping[str, Option]] = {
    "I": {},
    "log": {"base": _BASE},
    "log2": {},
    "log10": {},
    "log1p": {},
    "exp": {},
    "sqrt": {},
    "abs": {},
    "scale": {"center": _FLAG_OR_NUMBER, "scale": _FLAG_OR_NUMBER},
    "center": {},
    "mean": {"na.rm": _FLAG},
    "sd": {"na.rm": _FLAG},
    "poly": {"degree": _DEGREE, "raw": _FLAG},
    "ns": {"df": _DEGREE, "knots": _NUMBERS, "Boundary.knots": _ENDS},
    "within": {},
    "between": {},
    "factor": {"levels": _LIST, "labels": _LIST},
    "as.factor": {},
    "C": {"contr": _CODING},
    "relevel": {"ref": _LEVEL},
    "as.numeric": {},
    "offset": {},
    "cbind": {},
}
SEVERAL_COLUMNS, BY_GROUP = ("poly", "ns"), ("within", "between")
_FOR_MODELS = (*SEVERAL_COLUMNS, *BY_GROUP, "C", "relevel", "offset", "cbind")

STEP_OPTIONS: Mapping[str, Mapping[str, Option]] = {
    **{n: o for n, o in OPTIONS.items() if n not in _FOR_MODELS},
    **{name: {} for name in ("is.na", "ifelse", "row", "floor", "ceiling", "pmin", "pmax")},
    "round": {"digits": _DIGITS},
}
"""Those of a step that prepares data, which sees missing values and needs no slopes."""
ARGUMENTS: Mapping[str, tuple[int, str]] = {
    "cbind": (2, "the successes and the failures"),
    "ifelse": (3, "a condition, the value where it is true, and the value where it is false"),
    **dict.fromkeys(BY_GROUP, (2, "a variable and the column of its groups")),
    "row": (0, "nothing between its brackets"),
    "pmin": (2, "two values"),
    "pmax": (2, "two values"),
}
"""The functions that do not take one variable: how many they take, and what those are."""
CATEGORICAL = ("factor", "as.factor", "C", "relevel")
LOGARITHMS = ("log", "log2", "log10", "log1p")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
