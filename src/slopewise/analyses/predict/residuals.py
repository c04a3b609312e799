"""Fitted values and residuals, in the units of the model's outcome."""

from __future__ import annotations

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.inference.units import Scaled


def fitted_values(scaled: Scaled) -> Floats:
    fit, unit = scaled.fit, scaled.response
    values: Floats = fit.collect(lambda slab: {"y": slab.responses[1]}, "fitted values")["y"].T
    return (values - unit.centre) / unit.scale


def residuals(scaled: Scaled) -> Floats:
    fit = scaled.fit
    values: Floats = fit.collect(lambda slab: {"e": np.subtract(*slab.responses)}, "residuals")[
        "e"
    ].T
    return values / scaled.response.scale
