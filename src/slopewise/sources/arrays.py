"""Columns from NumPy arrays and Python sequences."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.memory import Column
from slopewise.sources.words import IN_MEMORY, LOGICAL, Conventions, text_column

DAY = np.timedelta64(1, "D")


def unusable(name: str, holds: object) -> SlopewiseError:
    return SlopewiseError(
        f"The column {quoted(name)} holds values of type {quoted(holds)}, which a model cannot "
        "use. Convert it to numbers or text."
    )


def array_column(name: str, array: NDArray[Any], conventions: Conventions = IN_MEMORY) -> Column:
    kind = array.dtype.kind
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        if kind not in "fiu":
            return objects_column(name, array.tolist(), conventions)
        return Column(Variable(name, "number"), lambda run: array[run].astype(float).filled(np.nan))
    if kind in "fiu":
        return Column(Variable(name, "number"), lambda run: np.asarray(array[run], np.float64))
    if kind == "b":
        return logical_column(name, array)
    if kind == "M":
        return Column(Variable(name, "date"), lambda run: _days(array[run]))
    if kind in "OUST":
        return objects_column(name, array.tolist(), conventions)
    raise unusable(name, array.dtype)


def _days(moments: NDArray[np.datetime64]) -> Floats:
    return (moments.astype("datetime64[us]") - np.datetime64(0, "us")) / DAY


def logical_column(name: str, codes: NDArray[Any]) -> Column:
    """A column of 0 for false, 1 for true and -1 for missing."""
    variable = Variable(name, "logical", levels=LOGICAL)
    return Column.holding(variable, Coded(codes, LOGICAL, np.array([0.0, 1.0])))


def categorical_column(name: str, codes: Ints, categories: Sequence[object]) -> Column:
    """A factor that the user declared, so that its levels are taken as they stand."""
    levels = tuple(map(spelling, categories))
    if len(set(levels)) < len(levels):
        raise SlopewiseError(f"Two categories of {quoted(name)} are spelt alike. Rename one.")
    numeric = all(isinstance(category, Real) for category in categories)
    numbers = np.array(categories, float) if numeric else None
    return Column.holding(Variable(name, "text", levels=levels), Coded(codes, levels, numbers))


def objects_column(name: str, cells: Sequence[Any], conventions: Conventions = IN_MEMORY) -> Column:
    """A column of Python objects, typed by what they all are."""
    types = set(map(type, cells))
    if types <= {float, int, np.float64, type(None)}:
        return array_column(name, np.array(cells, np.float64))
    if types == {str}:
        return text_column(name, _encode(cells), conventions)
    cells = _with_none_for_missing(cells)
    types = set(map(type, cells)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if types and all_are(bool, np.bool_):
        return logical_column(name, np.array([-1 if c is None else int(c) for c in cells]))
    if all_are(np.timedelta64, timedelta) and types:
        raise unusable(name, "duration")
    if all_are(Real, Decimal):
        return array_column(name, np.array(cells, np.float64))
    if all_are(date, np.datetime64):
        naive = [c.replace(tzinfo=None) if isinstance(c, datetime) else c for c in cells]
        return array_column(name, np.array(naive, "datetime64[us]"))
    for found in types:
        if issubclass(found, Iterable | complex) and not issubclass(found, str | bytes):
            raise unusable(name, found.__name__)
    spelt = [None if cell is None else spelling(cell) for cell in cells]
    return text_column(name, _encode(spelt), conventions)


def _with_none_for_missing(cells: Sequence[Any]) -> list[Any]:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    return [
        None if c is pandas_missing or (not isinstance(c, np.ndarray) and c != c) else c
        for c in cells
    ]


def spelling(value: object) -> str:
    """A value as the name of a level, in R's way."""
    if isinstance(value, bool | np.bool_):
        return LOGICAL[bool(value)]
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _encode(cells: Sequence[str | None]) -> Coded:
    levels = tuple(cell for cell in dict.fromkeys(cells) if cell is not None)
    positions = {None: -1} | {level: code for code, level in enumerate(levels)}
    return Coded(np.fromiter(map(positions.__getitem__, cells), np.int32, len(cells)), levels)
