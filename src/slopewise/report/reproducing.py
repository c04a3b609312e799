"""The Python that makes a model and its report again."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from keyword import iskeyword
from numbers import Integral, Real
from typing import Any

import numpy as np

from slopewise.core.data import Coded
from slopewise.formula.levels import date_label, level_label
from slopewise.formula.syntax import Name
from slopewise.inference.units import Scaled, standardize
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.specification import Specification
from slopewise.models.summaries.fits import SummaryFit
from slopewise.results.subject import Subject
from slopewise.sources.base import BaseSource
from slopewise.sources.steps.prepared import records_of

_WIDTH = 72


class _Code(str):
    """Python source, which is written as it is."""


def script(
    subjects: Sequence[Subject],
    group: tuple[str, str] | None,
    path: str,
    several: tuple[str, Mapping[str, object]] = ("blocks", {}),
    **options: object,
) -> list[str]:
    """`group` is the column and value of a model that `lm_by` made.

    `several` is the call that fits more than one formula, with its own keywords.
    """
    last, lines = subjects[-1], ["import slopewise as sw", ""]
    words = {"labels": last.words.labels, "units": last.words.units}
    if isinstance(last.fit, SummaryFit) and (sheet := last.fit.sheet):
        lines += _call("model = sw.from_summary", [sheet.model.outcome], sheet.keywords() | words)
    else:
        lines += _reading(last.fit)
        lines += _fitting([subject.fit for subject in subjects], group, words, several)
    return [*lines, *_units(last.scaled), *_call("model.report", [path], options)]


def group_of(fit: Fit) -> tuple[str, str] | None:
    """The column and value to which a model of one group is confined."""
    only = fit.sample.selection.screen.only if fit.sample else None
    if only is None or fit.sample is None:
        return None
    name = only[0].name
    dated = fit.sample.selection.source.variable(name).kind == "date"

    def label(fitted: FittedSlab) -> str:
        values = fitted.slab.rows.column(name)
        if isinstance(values, Coded):
            return values.levels[int(values.codes[0])]
        return date_label(values[0]) if dated else level_label(values[0])

    return name, fit.fold(label, min)


DATA = _Code("data")
"""Stands for the dataset among the arguments of a call."""


def call_lines(
    start: str, arguments: Sequence[object], keywords: Mapping[str, object]
) -> list[str]:
    return _call(start, arguments, keywords)


def reading_lines(
    path: object, options: Mapping[str, object], steps: Iterable[dict[str, Any]]
) -> list[str]:
    prepared = [line for record in steps for line in _step(record)]
    return [*_call("data = sw.read", [path], options), *prepared]


def _reading(fit: Fit) -> list[str]:
    source = fit.rows("its call").selection.source
    paths = source.provenance.paths if isinstance(source, BaseSource) else ()
    if paths:
        given = paths[0] if len(paths) == 1 else paths
        return reading_lines(given, source.read_options, records_of(source))
    if steps := [line for record in records_of(source) for line in _step(record)]:
        return ["# Let `data` be the table before it was prepared.", "data = sw.read(data)", *steps]
    return ["# Let `data` be the table that was analysed."]


def _step(record: dict[str, Any]) -> list[str]:
    kind = record.pop("step")
    start = f"data = data.{kind}"
    if kind == "derive":
        name, expression = record.values()
        if name.isascii() and name.isidentifier() and not iskeyword(name):
            return _call(start, [], {name: expression})
        return _bracketed(f"{start}(", [("**", {name: expression})], ")", "")
    if kind == "recode":
        return _call(start, [record["column"], dict(record["mapping"])], {})
    arguments = [record.pop(name) for name in list(record)[: 2 if kind == "score" else 1]]
    return _call(start, arguments, {name: value for name, value in record.items() if value})


def _fitting(
    fits: Sequence[Fit],
    group: tuple[str, str] | None,
    words: Mapping[str, object],
    several: tuple[str, Mapping[str, object]],
) -> list[str]:
    spec, data = fits[-1].specification, _Code("data")
    source = fits[-1].rows("its call").selection.source
    choices = [fit.specification.choices for fit in fits]
    keywords = {
        "family": None if spec.family == Specification.family else spec.family,
        "event": spec.choices.event,
        "firth": spec.firth or None,
        "reml": None if spec.reml else False,
        "weights": spec.weights or (False if source.weight else None),
        "weight_type": None if spec.weight_type == "precision" else spec.weight_type,
        "coding": {name: kind for own in choices for name, kind in own.coding.items()},
        "reference": {name: level for own in choices for name, level in own.reference.items()},
        "se": None if spec.cluster or (spec.may_be_quasi and not fits[-1].robust) else spec.se,
        "cluster": spec.cluster[0] if len(spec.cluster) == 1 else spec.cluster or None,
        **words,
    }
    formulas = [fit.specification.formula for fit in fits]
    if group:
        lines = _call("groups = sw.lm_by", [formulas[0], data], {"by": group[0], **keywords})
        return [*lines, f"model = groups[{_literal(group[1])}]"]
    own = {*fits[-1].design.learned.variables, *spec.reserved}
    others = " + ".join(Name.of(name).text for name in spec.also_complete if name not in own)
    if len(fits) == 1 and not others:
        return _call(
            f"model = sw.{'glm' if keywords['family'] else 'lm'}", [*formulas, data], keywords
        )
    if len(fits) > 1:
        return _call(f"model = sw.{several[0]}", [formulas, data], {**several[1], **keywords})
    return [
        "# The second block only limits the rows to those that were analysed.",
        *_call("steps = sw.blocks", [[*formulas, others], data], keywords),
        "model = steps.models[0]",
    ]


def _units(scaled: Scaled) -> list[str]:
    if not scaled.standardized:
        return ["model = model.center()"] if scaled.method == "centered" else []
    usual = standardize(scaled.fit, "x").interval == scaled.interval
    interval = {"interval": None if usual else scaled.interval}
    return _call("model = model.standardize", [scaled.method], interval)


def _call(start: str, arguments: Sequence[object], keywords: Mapping[str, object]) -> list[str]:
    """A call on one line if it fits. Keywords that are None or empty are left out."""
    named = [(f"{n}=", v) for n, v in keywords.items() if v is not None and _literal(v) != "{}"]
    return _bracketed(f"{start}(", [*(("", value) for value in arguments), *named], ")", "")


def _bracketed(start: str, items: Sequence[tuple[str, Any]], end: str, indent: str) -> list[str]:
    line = indent + start + ", ".join(key + _literal(value) for key, value in items) + end
    if len(line) <= _WIDTH:
        return [line]
    lines, inner = [indent + start], indent + "    "
    for key, value in items:
        if isinstance(value, Mapping):
            entries = [(f"{_key(name)}: ", each) for name, each in value.items()]
            lines += _bracketed(key + "{", entries, "},", inner)
        elif isinstance(value, list | tuple):
            lines += _bracketed(key + "[", [("", each) for each in value], "],", inner)
        else:
            lines.append(f"{inner}{key}{_literal(value)},")
    return [*lines, indent + end]


def _key(key: object) -> str:
    """A list cannot be a key, so a pair of names stays a tuple."""
    return f"({_literal(key)[1:-1]})" if isinstance(key, tuple) else _literal(key)


def _literal(value: Any) -> str:
    """Source for plain data. Anything else, such as a date, is written as its label."""
    if isinstance(value, _Code):
        return value
    if value is None:
        return "None"
    if isinstance(value, bool | np.bool_):
        return repr(bool(value))
    if isinstance(value, Real) and math.isinf(value):
        return f'float("{value}")'
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_key(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, Iterable) and not isinstance(value, str):
        return "[" + ", ".join(map(_literal, value)) + "]"
    text = repr(str(value))
    return text if '"' in text else f'"{text[1:-1]}"'
