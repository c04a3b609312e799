"""Tables for other programs: CSV and JSON, with every digit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from slopewise.core.errors import visible

Columns: TypeAlias = Mapping[str, Sequence[Any] | NDArray[Any]]

_FORMULA = r"^\s*[=+\-@＝＋－＠]\s*\S"
_NUMBER = r"^\s*[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?%?\s*$"
# A terminal would obey these. Tabs and line ends are data, and CSV can hold them.
_CONTROLS = [chr(code) for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n\r"]


def as_csv(columns: Columns) -> str:
    """A header line and the rows. Text that a spreadsheet would run starts with an apostrophe."""
    return frame_as_csv(_frame(columns))


def frame_as_csv(rows: pl.DataFrame, header: bool = True) -> str:
    names = pl.DataFrame({str(i): [name] for i, name in enumerate(rows.columns)})
    text = _inert(pl.col(pl.String, pl.Enum).cast(pl.String))
    frames = [names, rows] if header else [rows]
    return "".join(frame.with_columns(text).write_csv(include_header=False) for frame in frames)


def csv_file(text: str, rest_is_ascii: bool = True) -> bytes:
    """With a byte-order mark where Excel needs one, since some other programs trip over it.

    Without it, Excel reads the local code page, and takes a file that starts "ID" for SYLK.
    """
    plain = rest_is_ascii and text.isascii() and not text.startswith("ID")
    return text.encode("utf-8" if plain else "utf-8-sig")


def as_json(columns: Columns) -> str:
    """A list with one object a row. JSON has no infinity, so that is null too."""
    return _frame(columns).write_json() + "\n"


def _frame(columns: Columns) -> pl.DataFrame:
    return pl.DataFrame({name: _series(values) for name, values in columns.items()})


def _series(values: Sequence[Any] | NDArray[Any]) -> pl.Series:
    if not isinstance(values, np.ndarray) or values.dtype == object:
        # After a NumPy integer, Polars would cut the decimals from the rest of a list.
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
    series = pl.Series(values=values, strict=False)
    return series.fill_nan(None) if series.dtype.is_float() else series


def _inert(text: pl.Expr) -> pl.Expr:
    text = text.str.replace_many(_CONTROLS, [visible(control) for control in _CONTROLS])
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then("'" + text).otherwise(text).name.keep()
