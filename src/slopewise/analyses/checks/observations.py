"""Each row's fit, residual, leverage and influence."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.inference.units import Scaled, coefficient_names
from slopewise.models.influence import Deletion, Size
from slopewise.models.passes.fitted import FittedSlab
from slopewise.sources.steps.prepared import moves_rows


@frozen
class _Measure:
    size: Size
    centre: float
    scale: float
    whole_rows: bool
    """Whether a row has no one residual, so that only its scores say how it pulls."""
    directions: Floats | None = None
    """For DFBETAS: each coefficient as a unit vector in the whitened columns."""

    def __call__(self, fitted: FittedSlab) -> dict[str, Floats]:
        deletion = Deletion(self.size, fitted)
        exact = self.size.squares and not self.size.deviance
        columns = {
            "fitted": (fitted.fitted - self.centre) / self.scale,
            "residual": fitted.residual * ((not exact) / self.scale),
            "leverage": deletion.leverage,
            "student_residual": deletion.student,
            "cooks_d": deletion.cooks_d,
            "dffits": deletion.shift * np.sqrt(deletion.leverage),
            "covratio": deletion.covratio,
        }
        if self.directions is not None and self.whole_rows:
            scores = fitted.slab.for_one_case(fitted.whitened_scores)
            columns["dfbetas"] = np.dot(self.directions, scores) / deletion.rest
        elif self.directions is not None:
            pull = deletion.shift * np.sqrt(fitted.case_weights)
            columns["dfbetas"] = np.dot(self.directions, fitted.whitened) * pull
        return columns


def measured_rows(scaled: Scaled, dfbetas: bool = False) -> dict[str, Any]:
    """A column for each measure, and an entry in it for each row used."""
    fit, unit = scaled.fit, scaled.response
    measure = _Measure(Size.of(fit), unit.centre, unit.scale, fit.categories is not None)
    selection, first = fit.rows("a table of observations").selection, fit.first_listed
    if dfbetas:
        rows = [
            np.where(fit.basis.kept[:, None], e.basis.whitening, np.nan) for e in scaled.equations
        ]
        directions = np.vstack([each[first:] for each in rows])
        measure = replace(measure, directions=directions / row_norms(directions)[:, None])
    columns = fit.collect(measure)
    if fit.categories or fit.design.groupings:
        del columns["dffits"], columns["covratio"]
    by_term = zip(coefficient_names(fit), columns.pop("dfbetas", ()), strict=False)
    every = selection.whole and not moves_rows(selection.source)
    places = np.arange(fit.size) if every else selection.positions()
    return {"row": places + 1, **columns, **{f"dfbetas_{name}": row for name, row in by_term}}
