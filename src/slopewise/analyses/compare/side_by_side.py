"""Several models' coefficients, lined up by name."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.formula.design import INTERCEPT
from slopewise.inference.units import Scaled, in_standard_units, wald_coefficients


@dataclass(frozen=True)
class SideBySide:
    models: Sequence[Scaled]
    terms: Sequence[str]
    """In order of first appearance."""
    figures: Sequence[dict[str, Floats]]
    """For each model, by column: a value for each term, or NaN where it has none."""

    def columns(self) -> dict[str, Sequence[str] | Floats]:
        numbered = enumerate(self.figures, 1)
        named = {f"{name}_{i}": values for i, own in numbered for name, values in own.items()}
        return {"term": self.terms, **named}


def side_by_side(models: Sequence[Scaled]) -> SideBySide:
    terms = list(dict.fromkeys(name for scaled in models for name in scaled.fit.design.names))
    terms.sort(key=lambda name: name != INTERCEPT)
    places = {name: place for place, name in enumerate(terms)}
    figures = []
    for scaled in models:
        own, found = wald_coefficients(scaled), {}
        wanted = {"estimate": own.estimate, "std_error": own.std_error, **_betas(scaled)}
        for name, values in (wanted | {"p_value": own.p_value}).items():
            found[name] = np.full(len(terms), np.nan)
            found[name][[places[term] for term in scaled.fit.design.names]] = values
        figures.append(found)
    return SideBySide(models, terms, figures)


def _betas(scaled: Scaled) -> dict[str, Floats]:
    """The betas, where they can share a row with the slopes."""
    design = scaled.fit.design
    if (
        scaled.fit.link.straight
        and design.terms
        and not (scaled.standardized or design.has_products)
    ):
        with suppress(SlopewiseError):
            betas = wald_coefficients(in_standard_units(scaled)).estimate
            return {"beta": np.where(np.arange(len(betas)) < design.intercept, np.nan, betas)}
    return {}
