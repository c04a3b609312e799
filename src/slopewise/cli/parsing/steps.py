"""The options that prepare a command's data, which apply in the order given."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

import click

import slopewise as sw

ORDER = "slopewise.order"
"""Under this key, a context's `meta` has the name of each option as it was given."""
_QUOTED = r""""[^"]*"|'[^']*'|`[^`]*`"""
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class _FormError(Exception):
    """An option's value is not of its form."""


def _split(text: str, mark: str, most: int = -1) -> list[str]:
    """A part that is in quotes may hold the mark, and keeps its quotes."""
    parts: list[str] = []
    part = re.compile(rf"(?:(?<![^\s,=:])(?:{_QUOTED})|[^{mark}])*")
    while len(parts) != most and (found := part.findall(text)[0]) != text:
        parts.append(found)
        text = text[len(found) + 1 :]
    parts = [each.strip() for each in (*parts, text)]
    if not all(parts):
        raise _FormError
    return parts


def _bare(part: str) -> str:
    return part[1:-1] if re.fullmatch(_QUOTED, part) else part


def _halves(text: str, mark: str) -> tuple[str, str]:
    if len(parts := _split(text, mark, 1)) != 2:
        raise _FormError
    return parts[0], parts[1]


def _list(text: str) -> list[str]:
    return [_bare(part) for part in _split(text, ",")]


def _value(part: str) -> str | float | None:
    if _NUMBER.fullmatch(part):
        return int(part) if part.lstrip("+-").isdecimal() else float(part)
    return None if part == "NA" else _bare(part)


def _old_value(part: str) -> str | float | None:
    """A number such as 01 stays as it was typed, since the column may hold it as text."""
    value = _value(part)
    return value if value is None or str(value) == part else _bare(part)


def _derive(text: str) -> dict[str, Any]:
    name, expression = _halves(text, "=")
    if expression[0] == "=" or name[-1] in "<>!":
        raise _FormError
    return {"step": "derive", "name": _bare(name), "expression": expression}


def _recode(text: str) -> dict[str, Any]:
    # The last colon before the first pair, since 'a1:a5' names a run of columns.
    *heads, _ = _split(_split(text, "=", 1)[0], ":")
    if not heads:
        raise _FormError
    mapping, waiting = list[Any](), list[Any]()
    for part in _split(_split(text, ":", len(heads))[-1], ","):
        # In '1,2=low', the 1 waits for the new value.
        old, *new = _split(part, "=", 1)
        waiting.append(_old_value(old))
        if new:
            mapping, waiting = [*mapping, *([each, _value(new[0])] for each in waiting)], []
    if waiting:
        raise _FormError
    return {"step": "recode", "column": _list(":".join(heads)), "mapping": mapping}


def _score(text: str) -> dict[str, Any]:
    name, items = _halves(text, "=")
    return {"step": "score", "name": _bare(name), "items": _list(items)}


def _limits(text: str) -> list[float]:
    if len(ends := re.split(r"\s*(?:[,:]|(?<=\d)-|\s)\s*", text.strip())) != 2:
        raise _FormError
    return [float(end) for end in ends]


_Reader = Callable[[str], Any]
_STEPS: dict[str, tuple[_Reader, str, str]] = {
    "where": (
        lambda text: {"step": "filter", "condition": text},
        "CONDITION",
        'Keep the rows where this is true, as in "age >= 18". Steps apply in the order given.',
    ),
    "derive": (_derive, "NAME=EXPRESSION", 'Add a column, as in "bmi = kg / m^2".'),
    "recode": (
        _recode,
        "COLUMN:OLD=NEW,...",
        'Replace values, as in "sex: 1=male, 2=female, 8,9=NA".',
    ),
    "score": (_score, "NAME=ITEM,ITEM", "Score a scale, as in calm=c1,c2,c3 or calm=c1:c3."),
    "longer": (
        lambda text: {"step": "longer", "columns": _list(text)},
        "COLUMN,COLUMN",
        "Turn each row into one for each of these columns.",
    ),
}
"""By option: what reads its value, that value's form, and its help."""
_DETAILS: dict[str, tuple[str, _Reader, str, str]] = {
    "reason": ("where", str, "TEXT", "why the other rows are excluded."),
    "reverse": ("score", _list, "ITEM,ITEM", "the items to reverse."),
    "limits": ("score", _limits, "LOW,HIGH", "the lowest and highest possible answers."),
    "levels": ("score", _list, "ANSWER,ANSWER", "answers in words, from lowest to highest."),
    "min_items": ("score", int, "N", "the fewest answers needed (default 80% of the items)."),
    "score_method": ("score", str, "|".join(get_args(sw.choices.ScoreMethod)), "mean by default."),
    "names_to": ("longer", str, "NAME", "the column that tells the rows apart."),
    "values_to": ("longer", str, "NAME", "the column of values."),
}
"""The same, after the step that each one belongs to."""


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _options() -> Iterator[Callable[[Any], Any]]:
    for step, (_, form, text) in _STEPS.items():
        yield click.option(_flag(step), multiple=True, metavar=form, help=text)
        for name, (owner, _, form, text) in _DETAILS.items():
            if owner == step:
                text = f"After {_flag(step)}: {text}"
                yield click.option(_flag(name), multiple=True, metavar=form, help=text)


STEP_OPTIONS = tuple(_options())


def steps_from(options: dict[str, Any], order: Sequence[str | None]) -> list[dict[str, Any]]:
    """The steps, as `Dataset.replay` takes them. Their options are taken out of `options`."""
    values = {name: iter(options.pop(name)) for name in (*_STEPS, *_DETAILS)}
    steps, latest = [], {}
    for name in (name for name in order if name and name in values):
        read, form, _ = _STEPS.get(name) or _DETAILS[name][1:]
        try:
            value = read(text := next(values[name]))
        except (_FormError, ValueError):
            raise click.UsageError(f"{_flag(name)} takes {form}, and not {text!r}.") from None
        if name in _STEPS:
            latest[name] = value
            steps.append(value)
            continue
        owner, keyword = _DETAILS[name][0], name.removeprefix("score_")
        if owner not in latest:
            hint = " For the confidence level, use --level." * (name == "levels")
            raise click.UsageError(
                f"{_flag(name)} goes after the {_flag(owner)} that it is for.{hint}"
            )
        if keyword in latest[owner] and name != "reverse":
            raise click.UsageError(f"Give {_flag(name)} only once after each {_flag(owner)}.")
        latest[owner][keyword] = (
            [*latest[owner].get(name, ()), *value] if name == "reverse" else value
        )
    return steps
