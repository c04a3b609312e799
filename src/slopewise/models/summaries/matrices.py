"""Correlations as they come: by pair, as a matrix or a triangle, or as a table with names."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.core.data import Coded, Source
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.frozen import frozen
from slopewise.models.summaries.bounds import ROUNDING
from slopewise.models.summaries.quantities import Known, Quantity, QuantityKind
from slopewise.sources.opening import as_source

_Cell = tuple[str, str, Any]
_NUMBERING = re.compile(r"^\(?\d+[.)]\s*(?=\D)")
_BLANK = re.compile(r"[-–—−.\s]*|\(.*\)")
"""Papers put a dash on the diagonal, or a reliability in brackets."""
_SPREADS: Mapping[str, QuantityKind] = {"m": "mean", "mean": "mean", "sd": "sd"}


@frozen
class CorrelationFigures:
    """Some correlations, with the means and SDs that a paper's table has beside them."""

    names: Sequence[str] = ()
    pairs: Mapping[tuple[str, str], float] = field(default_factory=dict)
    spreads: Known = field(default_factory=dict)
    files: Sequence[Path] = ()


def read_correlations(given: Any, order: Sequence[str]) -> CorrelationFigures:
    """`order` names the rows of a matrix that has no names of its own."""
    if given is None:
        return CorrelationFigures()
    if hasattr(given, "loc") and set(given.index) == set(getattr(given, "columns", ())):
        given = (
            given.to_dict() if all(isinstance(n, str) for n in given.index) else given.to_numpy()
        )
    if isinstance(given, Mapping):
        return CorrelationFigures(*_checked(_by_pair(given)))
    if isinstance(given, str | os.PathLike) or hasattr(given, "columns") or hasattr(given, "fold"):
        return _from_table(as_source(given), order)
    return CorrelationFigures(*_checked(_by_place(given, order)))


def _by_pair(given: Mapping[Any, Any]) -> Iterable[_Cell]:
    for key, value in given.items():
        if isinstance(value, Mapping):
            yield from ((str(key), str(other), r) for other, r in value.items())
        elif isinstance(key, tuple) and len(key) == 2:
            yield str(key[0]), str(key[1]), value
        else:
            raise SlopewiseError("A correlation names two variables, as in {('y', 'x'): 0.6}.")


def _by_place(given: Any, names: Sequence[str]) -> Iterable[_Cell]:
    if (size := len(names)) < 2:
        raise SlopewiseError(
            "A matrix without names needs them from predictors=, in order after the outcome. Or "
            "give the correlations by pair, as in {('y', 'x'): 0.6}."
        )
    try:
        rows = [list(row) for row in given]
    except TypeError:
        rows = []
    if (lengths := [len(row) for row in rows]) == list(range(1, size)):
        rows = [[], *rows]
    elif lengths not in ([size] * size, list(range(1, size + 1))):
        raise SlopewiseError(
            f"The correlations must be a {size} × {size} matrix of numbers, or its lower triangle, "
            f"in this order: {listed(names)}."
        )
    return ((names[i], names[j], r) for i, row in enumerate(rows) for j, r in enumerate(row))


def _from_table(source: Source, order: Sequence[str]) -> CorrelationFigures:
    """Columns go by the variables' names or numbers, and a first column may name the rows."""
    columns: dict[str, list[Any]] = {name: [] for name in source.names}
    for chunk in source.fold(source.names, lambda chunk: [chunk], list.__add__):
        for name, values in chunk.columns.items():
            typed = (
                np.array([*values.levels, ""])[values.codes]
                if isinstance(values, Coded)
                else values
            )
            columns[name] += typed.tolist()
    first = next(iter(columns.values()), [])
    labelled = any(_number(cell) is None for cell in first)
    headers = {_NUMBERING.sub("", name): cells for name, cells in columns.items()}
    if labelled:
        del headers[next(iter(headers))]
    spreads = {_SPREADS[n.casefold()]: n for n in headers if n.casefold() in _SPREADS}
    names = [_NUMBERING.sub("", str(cell)) for cell in first] if labelled else list(headers)
    spreads = {kind: header for kind, header in spreads.items() if header not in names}
    if not labelled and len(names) == len(first) == len(order) and not {*names} & {*order}:
        return CorrelationFigures(*_checked(_by_place(zip(*headers.values(), strict=True), order)))
    places = {str(i): name for i, name in enumerate(names, 1)} | {name: name for name in names}
    own = {n: places.get(n) or places.get(n.strip("(). ")) for n in headers}
    strays = [n for n, name in own.items() if not name and n not in spreads.values()]
    if strays or len(first) != len(names) or len({*names}) < len(names):
        raise SlopewiseError(
            "A table of correlations needs one row for each variable, and columns that go by their "
            f"names or numbers, perhaps after M and SD. This one has {len(first):,} rows, and the "
            f"columns {listed(columns)}. To fit rows of data, use lm() (slopewise fit)."
        )
    cells = [
        (row, name, cell)
        for header, name in own.items()
        if name
        for row, cell in zip(names, headers[header], strict=True)
    ]
    found = {
        Quantity(kind, name): value
        for kind, header in spreads.items()
        for name, cell in zip(names, headers[header], strict=True)
        if not math.isnan(value := _required(cell, f"The {header} of {quoted(name)}"))
    }
    return CorrelationFigures(names, _checked(cells)[1], found, source.files)


def _number(cell: Any) -> float | None:
    """NaN for a blank, and None for what is no number. Stars for significance are dropped."""
    if cell is None or (isinstance(cell, str) and _BLANK.fullmatch(cell)):
        return math.nan
    if isinstance(cell, str):
        cell = re.sub("[−–]", "-", cell).rstrip("*†‡ ").replace(",", ".")
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None


def _required(cell: Any, what: str) -> float:
    if (number := _number(cell)) is None or (isinstance(cell, str) and re.search(r",\d{3}", cell)):
        raise SlopewiseError(f"{what} must be a plain number, not {quoted(cell)}.")
    return number


def _checked(cells: Iterable[_Cell]) -> tuple[list[str], dict[tuple[str, str], float]]:
    names, pairs = dict[str, None](), dict[tuple[str, str], float]()
    for one, other, cell in cells:
        names |= {one: None, other: None}
        if (r := _number(cell)) is not None and math.isnan(r):
            continue
        if r is None or not abs(r) <= 1 + ROUNDING:
            fault = "is not a number from -1 to 1"
        elif one == other:
            fault = "must be 1" * (abs(r - 1) > ROUNDING)
        else:
            twice = abs(pairs.setdefault((min(one, other), max(one, other)), r) - r) > ROUNDING
            fault = "is given twice, and differs on the two sides of the diagonal" * twice
        if fault:
            raise SlopewiseError(f"The correlation of {quoted(one)} with {quoted(other)} {fault}.")
    return list(names), pairs
