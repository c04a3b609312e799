"""Each row's fit, residual, leverage and influence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.inference.units import Scaled
from slopewise.models.influence import Deletion, Size
from slopewise.models.passes.fitted import FittedSlab


@dataclass(frozen=True)
class _Measure:
    size: Size
    centre: float = 0.0
    scale: float = 1.0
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
        if self.directions is not None:
            pull = deletion.shift * np.sqrt(fitted.case_weights)
            columns["dfbetas"] = np.dot(self.directions, fitted.whitened) * pull
        return columns


def measured_rows(scaled: Scaled, dfbetas: bool = False) -> dict[str, Any]:
    """A column for each measure, and an entry in it for each row used."""
    fit, measure = (
        scaled.fit,
        _Measure(Size.of(scaled.fit), scaled.response.centre, scaled.response.scale),
    )
    selection = fit.rows("a table of observations").selection
    if dfbetas:
        rows = scaled.basis.whitening
        sizes = np.where(fit.basis.kept, row_norms(rows), np.nan)
        measure = replace(measure, directions=rows / sizes[:, None])
    columns = fit.collect(measure)
    by_term = zip(fit.design.names, columns.pop("dfbetas", ()), strict=False)
    places = np.arange(fit.size) if selection.whole else selection.positions()
    return {"row": places + 1, **columns, **{f"dfbetas_{name}": row for name, row in by_term}}
