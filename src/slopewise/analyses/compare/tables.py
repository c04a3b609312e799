"""The numbers behind a table of several models."""

from __future__ import annotations

from typing import Any

import numpy as np

from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.side_by_side import along
from slopewise.formula.design import INTERCEPT

_BESIDE = {"estimate": "", "std_error": "_se", "conf_low": "_low", "conf_high": "_high"}


def wide_columns(table: SideBySide) -> dict[str, Any]:
    """A row for each coefficient, with numbered columns for the models."""
    rows = table.rows
    panels = {name: [row.panel.get(name) for row in rows] for row in rows for name in row.panel}
    columns: dict[str, Any] = {**panels, "term": [row.names[0] for row in rows]}
    for model, (first, *betas) in enumerate(table.models):
        found = first.estimates
        slopes = np.not_equal(found.keys["term"], INTERCEPT)
        figures = {
            "estimate": found.estimate,
            "std_error": found.std_error,
            **{each.kind: np.where(slopes, each.estimates.estimate, np.nan) for each in betas},
            "p_value": found.p_value,
        }
        columns |= {f"{name}_{model + 1}": along(rows, model, v) for name, v in figures.items()}
    return columns


def long_columns(table: SideBySide) -> dict[str, Any]:
    """A row for each model and coefficient. The figures of a whole model are in all its rows."""
    records = []
    for model, (name, own) in enumerate(zip(table.headings, table.models, strict=True)):
        about = {"model": name}
        figures = own[0].estimates.columns()
        for each in own[1:]:
            parts = [part for part in _BESIDE if part == "estimate" or not each.view.wald]
            figures |= {each.kind + _BESIDE[part]: getattr(each.estimates, part) for part in parts}
        whole: dict[str, Any] = {"scale": own[0].kind, "outcome": own[0].view.outcome.topic}
        for row in table.fit_rows:
            if row.values[model] is not None:
                # The model's own test has the names of a coefficient's, and clusters come in twos.
                key = f"model_{row.name}" if row.name in {*about, *figures} else row.name
                whole[f"{key}_2" if key in whole else key] = np.asarray(row.values[model]).item()
        places = [row.places[model] for row in table.rows if model in row.places]
        listed = {name: np.asarray(values, object) for name, values in figures.items()}
        records += [(about | {n: v[place] for n, v in listed.items()}, whole) for place in places]
    names = dict.fromkeys(name for parts in zip(*records, strict=True) for p in parts for name in p)
    # The keys stay in front, though only a later model may have some of them.
    names = dict.fromkeys(["model", *(key for row in table.rows for key in row.panel), *names])
    return {name: [own.get(name, whole.get(name)) for own, whole in records] for name in names}
