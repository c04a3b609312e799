"""Columns from NumPy arrays and Python sequences."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slopewise.core.arrays import Floats, Ints
from slopewise.core.data import LOGICAL, Coded, Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.sources.cells.fields import Field, Raw, encode, seconds_variable, spelling

DAY, SECOND = np.timedelta64(1, "D"), np.timedelta64(1, "s")


def unusable(name: str, holds: object) -> SlopewiseError:
    return SlopewiseError(
        f"The column {quoted(name)} holds values of type {quoted(holds)}, which a model cannot "
        "use. Convert it to numbers or text."
    )


def array_column(name: str, array: NDArray[Any]) -> Raw:
    kind = array.dtype.kind
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        if kind not in "fiu":
            return objects_column(name, array.tolist())
        return Field(Variable(name, "number"), lambda run: unmasked(array[run]))
    if kind in "fiu":
        return Field(Variable(name, "number"), lambda run: np.asarray(array[run], np.float64))
    if kind == "b":
        return logical_column(name, array)
    if kind == "M":
        return Field(Variable(name, "date"), lambda run: _days(array[run]))
    if kind == "m" and np.datetime_data(array.dtype)[0] not in ("Y", "M"):
        return Field(seconds_variable(name), lambda run: array[run] / SECOND)
    if kind == "U" and len(array) > 10_000 and (cells := _encode_by_hash(array)):
        return cells
    if kind in "OUST":
        return objects_column(name, array.tolist())
    raise unusable(name, array.dtype)


def _days(moments: NDArray[np.datetime64]) -> Floats:
    return np.asarray((moments.astype("datetime64[us]") - np.datetime64(0, "us")) / DAY)


def unmasked(numbers: NDArray[Any]) -> Floats:
    return np.ma.filled(numbers.astype(np.float64), np.nan)


def _encode_by_hash(strings: NDArray[np.str_]) -> Coded | None:
    """Encode fixed-width strings without making Python objects. None if two hashes collide."""
    characters = np.ascontiguousarray(strings).view(np.uint32).reshape(len(strings), -1)
    weights = np.cumprod(np.full(characters.shape[1], 2_654_435_761), dtype=np.uint32)
    slots = (characters @ weights >> 12).astype(np.intp)
    table = np.zeros(2**20, np.int32)
    table[slots] = np.arange(1, len(strings) + 1, dtype=np.int32)
    used = np.flatnonzero(table)
    examples = table[used] - 1
    table[used] = np.arange(len(used))
    codes = table[slots]
    if not np.array_equal(characters[examples].take(codes, axis=0), characters):
        return None
    return Coded(codes, tuple(strings[examples].tolist()))


def logical_column(name: str, codes: NDArray[Any]) -> Field:
    """A column of 0 for false, 1 for true and -1 for missing."""
    return Field.holding(Variable(name, "logical", levels=LOGICAL), Coded.logical(codes))


def categorical_column(
    name: str, codes: Ints, categories: Sequence[object], ordered: bool
) -> Field:
    """A factor that the user declared, so that its levels are taken as they stand."""
    types = set(map(type, categories))
    # There may be a category for each person, and the usual kinds need no care.
    levels = tuple(map(str if types <= {str, int} else spelling, categories))
    if len(set(levels)) < len(levels):
        raise SlopewiseError(f"Two categories of {quoted(name)} are spelt alike. Rename one.")
    numeric = all(issubclass(found, Real) for found in types)
    numbers = np.array(categories, float) if numeric else None
    variable = Variable(name, "text", levels=levels, unordered=not ordered)
    return Field.holding(variable, Coded(codes, levels, numbers))


def objects_column(name: str, cells: Sequence[Any]) -> Raw:
    """A column of Python objects, typed by what they all are."""
    types = set(map(type, cells))
    if types <= {float, int, np.float64, type(None)}:
        return array_column(name, np.array(cells, np.float64))
    if types == {str}:
        return encode(cells)
    cells = _with_none_for_missing(cells)
    types = set(map(type, cells)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return all(issubclass(found, wanted) for found in types)

    if types and all_are(bool, np.bool_):
        return logical_column(name, np.array([-1 if c is None else int(c) for c in cells]))
    if types and all_are(np.timedelta64, timedelta, time):
        spans = [_since_midnight(c) if isinstance(c, time) else c for c in cells]
        return array_column(name, np.array(spans, "timedelta64[us]"))
    if all_are(Real, Decimal):
        return array_column(name, np.array(cells, np.float64))
    if all_are(date, np.datetime64):
        naive = [c.replace(tzinfo=None) if isinstance(c, datetime) else c for c in cells]
        return array_column(name, np.array(naive, "datetime64[us]"))
    for found in types:
        if issubclass(found, Iterable | complex) and not issubclass(found, str | bytes):
            raise unusable(name, found.__name__)
    return encode([None if cell is None else spelling(cell) for cell in cells])


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(date.min, clock, tzinfo=None) - datetime.min


def _with_none_for_missing(cells: Sequence[Any]) -> list[Any]:
    pandas_missing = getattr(sys.modules.get("pandas"), "NA", None)
    return [
        None if c is pandas_missing or (not isinstance(c, np.ndarray) and c != c) else c
        for c in cells
    ]
