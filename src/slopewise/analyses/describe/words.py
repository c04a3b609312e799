"""How a file was read, and what each of its columns holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.core import pasting
from slopewise.document.inline import Cell, Number
from slopewise.document.nodes import Grid, GridColumn, Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.formula.levels import english_order
from slopewise.sources.inventory import MOST_LEVELS, Contents, Inventory

_TYPES = {"text": "factor", "labelled": "labelled factor"}
_LEVELS_SHOWN = 6


def column_records(inventory: Inventory, names: Sequence[str]) -> dict[str, list[Any]]:
    """A row for each column, for programs. Dates are summarised in days since 1970."""
    variables = [inventory.variables.get(name) for name in names]
    contents = [inventory.contents.get(name, Contents()) for name in names]
    return {
        "column": list(names),
        "type": [_type(inventory, name) for name in names],
        "label": [variable and variable.label for variable in variables],
        "missing": [v and c.missing for v, c in zip(variables, contents, strict=True)],
        "mean": [each.mean for each in contents],
        "sd": [each.sd for each in contents],
        "min": [each.low for each in contents],
        "max": [each.high for each in contents],
        "levels": [_levels(inventory, name) or None for name in names],
        "problem": [_problem(inventory, name) for name in names],
    }


def description(
    inventory: Inventory, names: Sequence[str], origin: str, notes: Sequence[str]
) -> list[Node]:
    size = say(
        "{origin} has {rows:count} {row} and {columns:count} {column}.",
        origin="Standard input" if origin == "-" else origin,
        rows=inventory.rows,
        row="row" if inventory.rows == 1 else "rows",
        columns=len(names),
        column="column" if len(names) == 1 else "columns",
    )
    nodes: list[Node] = [Paragraph(joined([size, *notes])), _grid(inventory, names)]
    if labelled := [name for name, v in inventory.variables.items() if v.kind == "labelled"]:
        advice = say(
            "A labelled factor has a label on every value, and its levels are in code order. To "
            "use its codes as numbers, write {call:code}{quotes}.",
            call=f"as.numeric({pasting.column(labelled[0])})",
            quotes=pasting.backticks_need_quotes(pasting.column(labelled[0])),
        )
        nodes.append(Paragraph(advice, "note"))
    if infinite := [name for name, each in inventory.contents.items() if each.infinite]:
        warning = say("Infinite values in {names} are not summarised.", names=series(infinite))
        nodes.append(Paragraph(warning, "caution"))
    problems = filter(None, (_problem(inventory, name) for name in dict.fromkeys(names)))
    return [*nodes, *(Paragraph((problem,), "caution") for problem in problems)]


def _grid(inventory: Inventory, names: Sequence[str]) -> Grid:
    records = column_records(inventory, names)
    # The mean of z-scores is zero but for rounding.
    moments = zip(records["mean"], records["sd"], strict=True)
    records["mean"] = [0.0 if abs(mean) < 1e-12 * sd < math.inf else mean for mean, sd in moments]

    def numbers(key: str) -> list[Cell]:
        pairs = zip(records[key], records["type"], strict=True)
        return [Number(value) if kind == "number" else "" for value, kind in pairs]

    columns = [
        GridColumn(("Column",), names, "left"),
        GridColumn(("Type",), records["type"], "left"),
        GridColumn(("Label",), [label or "" for label in records["label"]], "left"),
        GridColumn(
            ("Missing",), ["" if n is None else Number(n, "count") for n in records["missing"]]
        ),
        GridColumn(("Mean",), numbers("mean")),
        GridColumn(say("*SD*"), numbers("sd")),
        GridColumn(("Range or levels",), [_extent(inventory, name) for name in names], "left"),
    ]
    return Grid([column for column in columns if any(column.cells)])


def _problem(inventory: Inventory, name: str) -> str | None:
    return inventory.unreadable.get(name) or inventory.variables[name].problem


def _type(inventory: Inventory, name: str) -> str:
    if name in inventory.unreadable:
        return "unusable"
    variable = inventory.variables[name]
    if variable.problem:
        return "ambiguous"
    if inventory.contents[name].missing == inventory.rows:
        return "empty"
    return _TYPES.get(variable.kind, variable.kind)


def _levels(inventory: Inventory, name: str) -> str:
    """The first levels in the order that a model gives them, each with its count."""
    counts = inventory.contents.get(name, Contents()).counts
    if len(counts) > MOST_LEVELS:
        return f"over {MOST_LEVELS:,} different values"
    if not counts:
        return ""
    order = inventory.variables[name].levels or sorted(counts, key=english_order)
    shown = [f"{_short(level)} ({counts[level]:,})" for level in order if level in counts]
    if len(shown) <= _LEVELS_SHOWN:
        return ", ".join(shown)
    return f"{', '.join(shown[:3])} and {len(shown) - 3:,} more"


def _short(level: str) -> str:
    return level if len(level) <= 40 else level[:37] + "..."


def _extent(inventory: Inventory, name: str) -> Cell:
    contents = inventory.contents.get(name, Contents())
    if not contents.finite:
        return _levels(inventory, name)
    if inventory.variables[name].kind == "date":
        return f"{_date(contents.low)} to {_date(contents.high)}"
    return say("{low:value} to {high:value}", low=contents.low, high=contents.high)


def _date(days: float) -> str:
    return str(np.datetime64(math.floor(days), "D"))
