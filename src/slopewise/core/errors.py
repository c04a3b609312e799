"""The one error that users can cause, and the wording that its messages share."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

Choice = TypeVar("Choice")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


class SlopewiseError(ValueError):
    """A problem with the input. The message names the cause and the way out."""


class DataChangedError(SlopewiseError):
    """The rows are no longer those that were fitted, so nothing more may be learned from them."""


def visible(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cs", "Zl", "Zp")
    reordering = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff"
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in hidden or c in reordering else c for c in text
    )


def quoted(value: object) -> str:
    """A user's name or value as it stands in a message."""
    text = str(value)
    return f"'{visible(text if len(text) <= 80 else text[:77] + '...')}'"


def listed(values: Iterable[object], most: int = 12) -> str:
    values = list(values)
    # Two more are as quickly named as counted.
    most = len(values) if len(values) <= most + 2 else most
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """What a misspelt name was probably meant to be."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, known, 1, cutoff)), None)


def unknown(what: str, name: object, known: Iterable[str], where: str = "") -> SlopewiseError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    message = f"There is no {what} {quoted(name)}{' ' if where else ''}{where}."
    if (near := nearest(str(name).casefold(), by_folded)) is not None:
        message += f" Did you mean {by_folded[near]!r}?"
    if by_folded:
        message += f" The choices are {listed(by_folded.values())}."
    return SlopewiseError(message)


def known_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer a keyword that a method lacks with the choices, as `lm` does."""

    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        from inspect import signature

        parameters = list(signature(function).parameters.values())[1:]
        known = [each.name for each in parameters if each.kind != each.VAR_POSITIONAL]
        for name in keywords:
            if name not in known:
                raise unknown("keyword", name, known, f"for {function.__name__}()")
        return function(*arguments, **keywords)

    return checked


def one_of(what: str, value: Choice, choices: Sequence[Choice]) -> Choice:
    """Return an option's value if it is allowed."""
    if value not in choices:
        raise unknown(what, value, [str(choice) for choice in choices])
    return value
