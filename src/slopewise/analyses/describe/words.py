"""How a file was read, and what each of its columns holds, and what steps did to its rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from slopewise.analyses.describe.by_group import Breakdown
from slopewise.core import pasting
from slopewise.document.inline import Cell, Number, Text, UserName
from slopewise.document.nodes import Bullets, Grid, GridColumn, Node, Paragraph
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.levels import english_order
from slopewise.sources.inventory import MOST_LEVELS, Contents, Inventory
from slopewise.wording.apa import table
from slopewise.wording.phrases import plural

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
        "n": [v and inventory.rows - c.missing for v, c in zip(variables, contents, strict=True)],
        "missing": [v and c.missing for v, c in zip(variables, contents, strict=True)],
        "mean": [each.mean for each in contents],
        "sd": [each.sd for each in contents],
        "min": [each.low for each in contents],
        "max": [each.high for each in contents],
        "levels": [_levels(inventory, name) or None for name in names],
        "problem": [_problem(inventory, name) for name in names],
    }


def group_records(found: Breakdown, names: Sequence[str]) -> dict[str, list[Any]]:
    """A row for each column and group."""
    tables = [column_records(own, names) for own in found.groups.values()]
    records = {key: _by_column([table[key] for table in tables]) for key in tables[0]}
    keys: dict[str, list[Any]] = {
        UserName(f"{name} (given)" if name in records else name): [*labels] * len(names)
        for name, labels in zip(found.by, zip(*found.groups, strict=True), strict=True)
    }
    return {"column": records["column"], **keys, **records}


def _by_column(groups: Sequence[Sequence[Any]]) -> list[Any]:
    return [value for column in zip(*groups, strict=True) for value in column]


def group_description(found: Breakdown, names: Sequence[str], notes: Sequence[str]) -> list[Node]:
    grids = [_grid_columns(own, names) for own in found.groups.values()]
    first, _, _, *figures = (
        replace(column, cells=_by_column([grid[i].cells for grid in grids]))
        for i, column in enumerate(grids[0])
    )
    count, whole = len(grids), reduce(Inventory.merge, found.groups.values())
    labels = column_records(whole, names)["label"]
    called = [label or name for label, name in zip(labels, names, strict=True)]
    columns = [
        replace(first, cells=[cell for name in called for cell in (name, *[""] * (count - 1))]),
        *(
            GridColumn((name,), [*own] * len(names), "left")
            for name, own in zip(found.by, zip(*found.groups, strict=True), strict=True)
        ),
        GridColumn(say("*n*"), _counts(group_records(found, names)["n"])),
        *(column for column in figures if any(column.cells)),
    ]
    ungrouped = found.ungrouped and say(
        "The table leaves out {rows} with no value of {by}.",
        rows=plural(found.ungrouped, "row"),
        by=series(found.by, "or"),
    )
    title = f"Descriptive statistics by {plain(series(found.by))}"
    return [table(title, columns, joined([*notes, ungrouped or None])), *_asides(whole, names)]


def description(
    inventory: Inventory,
    names: Sequence[str],
    origin: str | None,
    width: int,
    notes: Sequence[str],
    prepared: bool,
) -> list[Node]:
    called = {"-": "standard input", None: "the table"}
    size = say(
        "{opening} has {rows} and {columns}.",
        opening=f"Once prepared, {called.get(origin, origin)}"
        if prepared
        else called.get(origin, "").capitalize() or origin,
        rows=plural(inventory.rows, "row"),
        columns=plural(width, "column"),
    )
    grid = Grid([column for column in _grid_columns(inventory, names) if any(column.cells)])
    return [Paragraph(joined([size, *notes])), grid, *_asides(inventory, names)]


def history_nodes(
    sizes: Sequence[int],
    excluded: Sequence[int],
    missing: Sequence[int],
    texts: Sequence[Text],
    notes: Sequence[str],
) -> list[Node]:
    """Whole sentences do not fit in the cells of a printed table."""
    items = []
    for i, text in enumerate(texts[1:], 1):
        more = say(", and {n:count} more", n=missing[i]) if excluded[i] else ()
        effect = say(
            "That made {rows}."
            if sizes[i] > sizes[i - 1]
            else "That dropped {lost}{unknown}, leaving {n:count}.",
            rows=plural(sizes[i], "row"),
            lost=plural(excluded[i] or missing[i], "row"),
            unknown=(*more, " for a missing value") if missing[i] else (),
            n=sizes[i],
        )
        items.append(joined([text, effect if sizes[i] != sizes[i - 1] else None]))
    start = say("The data started with {rows}.", rows=plural(sizes[0], "row"))
    return [
        Paragraph(joined([start, *notes])),
        Bullets(items) if items else Paragraph(("No step changed them.",)),
    ]


def _asides(inventory: Inventory, names: Sequence[str]) -> list[Node]:
    nodes: list[Node] = []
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


def _grid_columns(inventory: Inventory, names: Sequence[str]) -> list[GridColumn]:
    records = column_records(inventory, names)
    records["mean"] = list(map(shown_mean, records["mean"], records["sd"]))

    def numbers(key: str) -> list[Cell]:
        pairs = zip(records[key], records["type"], strict=True)
        return [Number(value) if kind == "number" else "" for value, kind in pairs]

    return [
        GridColumn(("Column",), names, "left"),
        GridColumn(("Type",), records["type"], "left"),
        GridColumn(("Label",), [label or "" for label in records["label"]], "left"),
        GridColumn(("Missing",), _counts(records["missing"])),
        GridColumn(("Mean",), numbers("mean")),
        GridColumn(say("*SD*"), numbers("sd")),
        GridColumn(("Range or levels",), [_extent(inventory, name) for name in names], "left"),
    ]


def shown_mean(mean: float, sd: float) -> float:
    """The mean of z-scores is zero but for rounding."""
    return 0.0 if abs(mean) < 1e-12 * sd < math.inf else mean


def _counts(counts: Sequence[int | None]) -> list[Cell]:
    return ["" if n is None else Number(n, "count") for n in counts]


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
