"""Conversions between a probability, its odds and its log-odds."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from slopewise.api.conversions import as_numbers, like_input
from slopewise.core.errors import SlopewiseError


def odds(*, probability: Any = None, log_odds: Any = None) -> Any:
    """The odds, p / (1 - p), for one number or many. Missing values stay missing, as NaN.

    >>> sw.odds(probability=0.75)
    3.0
    """
    name, values = _given(probability=probability, log_odds=log_odds)
    with np.errstate(divide="ignore", over="ignore"):
        return like_input(values / (1 - values) if name == "probability" else np.exp(values))


def probability(*, odds: Any = None, log_odds: Any = None) -> Any:
    """The probability, odds / (1 + odds), for one number or many.

    >>> sw.probability(odds=3)
    0.75
    """
    name, values = _given(odds=odds, log_odds=log_odds)
    if name == "log_odds":
        return like_input(special.expit(values))
    finite = np.minimum(values, np.finfo(float).max)
    return like_input(finite / (1 + finite))


def log_odds(*, probability: Any = None, odds: Any = None) -> Any:
    """The natural logarithm of the odds, or logit, for one number or many.

    >>> sw.log_odds(probability=0.5)
    0.0
    """
    name, values = _given(probability=probability, odds=odds)
    with np.errstate(divide="ignore"):
        return like_input(special.logit(values) if name == "probability" else np.log(values))


def _given(**choices: Any) -> tuple[str, Any]:
    names = [name for name, values in choices.items() if values is not None]
    if len(names) != 1:
        raise SlopewiseError("Give either {}= or {}=, and not both.".format(*choices))
    name, values = names[0], as_numbers(choices[names[0]], infinite=True)
    if name == "probability" and (wrong := values[(values < 0) | (values > 1)]).size:
        hint = f" For {wrong[0]:g}%, give {wrong[0] / 100:g}." if 1 < wrong[0] <= 100 else ""
        raise SlopewiseError(f"A probability lies between 0 and 1, so not at {wrong[0]:g}.{hint}")
    if name == "odds" and (wrong := values[values < 0]).size:
        raise SlopewiseError(f"Odds cannot be negative. If {wrong[0]:g} is a logit, use log_odds=.")
    return name, values
