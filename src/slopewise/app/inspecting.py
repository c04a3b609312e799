"""What the page needs to know about the data: their columns, values and rows."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

import polars as pl

import slopewise as sw
from slopewise.app.advice import advice_in
from slopewise.app.showing import shown
from slopewise.stored.running import Runner

_MOST_VALUES, _PAGE_ROWS, _ROWS_REACHED = 60, 50, 1_000_000


def data(run: Runner) -> dict[str, Any]:
    return run.recall("inspected", run.description["data"], lambda: _inspected(run))


def _inspected(run: Runner) -> dict[str, Any]:
    history, table = run.data().history().to_dicts(), run.data().describe()
    # One step of the description, such as a recode of several columns, may be several here.
    made = accumulate(run.steps(), lambda data, step: data.replay([step]), initial=run.as_read())
    columns = [
        {"name": row["column"], "type": row["type"], "label": row["label"], "mean": row["mean"]}
        for row in table
    ]
    for own, problem in zip(columns, table["problem"], strict=True):
        own["problem"] = problem and {"error": problem, "advice": advice_in(problem)}
    return shown(table) | {
        "columns": columns,
        "history": [history[len(data.steps)] for data in made],
    }


def column(run: Runner, name: str) -> dict[str, Any]:
    """Its values, if they are few, and the family to try first if it is the outcome."""
    values = _first_rows(run, [name]).to_series().drop_nulls()
    distinct = values.unique().sort()
    few = distinct.to_list() if len(distinct) <= _MOST_VALUES else []
    if values.dtype == pl.String:
        few.sort(key=str.casefold)
    plain = [v if isinstance(v, str | int | float) else str(v) for v in few if v not in _ENDLESS]
    ordinal = len(distinct) > 2 and values.dtype == pl.Enum and _ordered(run.as_read(), name)
    return {"values": plain, "family": "ordinal" if ordinal else _family(values, distinct)}


def _ordered(data: sw.Dataset, name: str) -> bool:
    """Whether the file itself says so. The order of value labels or a recode may mean nothing."""
    if name not in data.headers:
        return False
    variable = data.variable(name)
    return variable.kind == "text" and variable.levels is not None and not variable.unordered


_ENDLESS = float("inf"), -float("inf")


def _family(values: pl.Series, distinct: pl.Series) -> sw.choices.Family:
    if values.dtype.is_temporal():
        return "gaussian"
    if not values.dtype.is_numeric():
        return "binomial" if len(distinct) <= 2 else "multinomial"
    if distinct.head(3).to_list() == [0, 1]:
        return "binomial"
    piled_up = values.dtype.is_integer() and values.min() == 0 and (values.skew() or 0) > 0.5
    return "poisson" if piled_up else "gaussian"


def rows(run: Runner, columns: list[str], page: int) -> dict[str, Any]:
    frame = _first_rows(run, columns)
    start = min(page, max(frame.height - 1, 0) // _PAGE_ROWS) * _PAGE_ROWS
    cells = frame.slice(start, _PAGE_ROWS).cast(pl.String).rows()
    more = start + _PAGE_ROWS < frame.height
    return {"columns": frame.columns, "start": start, "cells": cells, "more": more}


def _first_rows(run: Runner, columns: list[str]) -> pl.DataFrame:
    """A file that is too large to hold is looked at only near its start."""
    large = data(run)["history"][-1]["rows"] > _ROWS_REACHED
    near = run.data().filter(f"row() <= {_ROWS_REACHED}") if large else run.data()
    return near.to_polars(columns)
