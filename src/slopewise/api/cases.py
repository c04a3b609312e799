"""The cases that `at=` asks predictions for."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from slopewise.core.errors import SlopewiseError, listed, unknown
from slopewise.core.limits import PREDICTION_GRID
from slopewise.formula.design import Design


def every_combination(
    design: Design, at: object, new: object, z_scores: Sequence[str] = ()
) -> dict[str, list[Any]]:
    """By the predictors' true names, or those of `z_scores`, and with numbers as numbers."""
    if new is not None:
        raise SlopewiseError("Give new cases or at= (--at), but not both.")
    given = at.items() if isinstance(at, Mapping) else ()
    lists = {name: list(values) if np.ndim(values) else [values] for name, values in given}
    if not (lists and all(lists.values())):
        raise SlopewiseError("at= takes values for each predictor, as in {'hours': [2, 4]}.")
    if (rows := math.prod(map(len, lists.values()))) > PREDICTION_GRID:
        raise SlopewiseError(
            f"The values of at= (--at) make {rows:,} combinations, and the limit is "
            f"{PREDICTION_GRID:,}. Give fewer values."
        )
    grouped = [name for each in design.groupings.values() for name in each.variables]
    grouped += [name for part in design.random for c in part.columns for name in c.variables]
    known = list(dict.fromkeys([*design.predictor_variables, *grouped, *z_scores]))
    needed = {name.casefold(): name for name in known}
    columns: dict[str, list[Any]] = {}
    for spelt, values in lists.items():
        name = spelt if spelt in known else needed.get(str(spelt).casefold())
        if name is None:
            raise unknown("predictor", spelt, known, "in the model")
        columns[name], variable = values, design.learned.variables.get(name)
        if variable is None or (variable.kind == "number" and not variable.spelt):
            with suppress(ValueError):
                columns[name] = [float(v) if isinstance(v, str) else v for v in values]
    if not z_scores and (lacking := [n for n in design.predictor_variables if n not in columns]):
        raise SlopewiseError(f"A prediction needs {listed(lacking)} too, in at= (--at).")
    return dict(zip(columns, map(list, zip(*product(*columns.values()), strict=True)), strict=True))
