"""New cases for a model from summary figures, whose values may be given as z-scores."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.rows import as_floats
from slopewise.models.summaries.quantities import Quantity, Regression


def z_name(name: str) -> str:
    """The column that holds a predictor's z-scores."""
    return f"z({name})"


def case_values(model: Regression, source: Source) -> dict[Quantity, Floats]:
    """For each predictor, its values or else its z-scores."""
    columns = {}
    for name in model.predictors:
        in_z = z_name(name) in source.names
        if in_z and name in source.names:
            raise SlopewiseError(f"Give {quoted(name)} or its z-score, but not both.")
        try:
            variable = source.variable(z_name(name) if in_z else name)
        except SlopewiseError as error:
            raise SlopewiseError(
                f"A prediction needs {quoted(name)}, or its z-score as {quoted(z_name(name))} "
                f"(--z). {error}"
            ) from None
        if variable.kind not in ("number", "logical", "labelled") or variable.problem:
            raise SlopewiseError(f"The values of {quoted(variable.name)} must be numbers.")
        columns[Quantity("z" if in_z else "raw", name)] = variable.name
    chunks = source.fold(list(columns.values()), lambda chunk: [chunk], list.__add__)
    return {
        each: np.concatenate([as_floats(chunk.columns[column]) for chunk in chunks])
        for each, column in columns.items()
    }
