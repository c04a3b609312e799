"""The table of coefficients, and the table of betas with their correlations."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from slopewise.analyses.coefficients.beta_intervals import beta_errors, with_beta_intervals
from slopewise.core.arrays import Floats
from slopewise.core.errors import one_of
from slopewise.core.estimates import Estimates, row_norms
from slopewise.core.frozen import frozen
from slopewise.inference.units import (
    Scaled,
    coefficient_names,
    in_standard_units,
    mean_centred,
    wald_coefficients,
)
from slopewise.models.basis import Basis
from slopewise.models.solving.solve import solve


def coefficients(scaled: Scaled, level: float = 0.95, interval: str | None = None) -> Estimates:
    """With the interval that suits the model, unless another is asked for."""
    [scaled] = scaled.equations
    fit, estimates = scaled.fit, wald_coefficients(scaled, level)
    if interval is not None:
        fit.require("profile")
        one_of("interval", interval, ("profile", "wald"))
    elif scaled.interval != "classical":
        return with_beta_intervals(scaled, estimates)
    if (interval or fit.default_interval) == "wald":
        return estimates
    if ("profile", level) not in scaled.cache:
        scaled.cache["profile", level] = fit.profiled(scaled.basis.whitening, estimates)
    profiled: Estimates = scaled.cache["profile", level]
    return profiled


def _threshold_basis(scaled: Scaled) -> Basis:
    bases = [replace(scaled, fit=cut).basis for cut in scaled.fit.cuts()]
    values, whitening = (
        -np.array([getattr(b, n)[0] for b in bases]) for n in ("values", "whitening")
    )
    kept, none = np.ones(len(bases), bool), np.empty((len(bases), 0))
    return replace(bases[0], values=values, whitening=whitening, kept=kept, null_space=none)


def thresholds(scaled: Scaled, level: float) -> Estimates:
    basis = _threshold_basis(scaled)
    assert scaled.fit.categories is not None
    labels = list(scaled.fit.categories.labels)
    return basis.estimate(basis.values, None, level).keyed(
        {"first": labels[:-1], "second": labels[1:]}
    )


def covariance(scaled: Scaled) -> tuple[list[str], Floats]:
    """Of all the coefficients and any thresholds, with their names."""
    fit, names = scaled.fit, coefficient_names(scaled.fit)
    bases = (each.basis for each in scaled.equations)
    roots = [np.where(b.kept[:, None], b.spread(), np.nan)[fit.first_listed :] for b in bases]
    if fit.has_thresholds and fit.categories:
        names += map("|".join, pairwise(fit.categories.labels))
        roots.append(_threshold_basis(scaled).spread())
    root = np.vstack(roots)
    return names, root @ root.T


@frozen
class Betas:
    """One entry for each column, the intercept included."""

    standard: Scaled
    centred: bool
    """Whether `estimate`, the correlations and VIF come from the mean-centred fit."""
    estimate: Floats
    beta: Estimates
    r: Floats
    partial_r: Floats
    part_r: Floats
    vif: Floats

    def columns(self) -> dict[str, Any]:
        beta, first = self.beta, int(self.standard.fit.design.intercept)
        columns: dict[str, Any] = {
            "term": beta.keys["term"],
            "estimate": self.estimate,
            "beta": beta.estimate,
            "beta_se": beta.std_error,
            "conf_low": beta.conf_low,
            "conf_high": beta.conf_high,
            "p_value": beta.p_value,
            "r": self.r,
            "partial_r": self.partial_r,
            "part_r": self.part_r,
            "vif": self.vif,
        }
        return {name: values[first:] for name, values in columns.items()}


def betas(scaled: Scaled, level: float = 0.95) -> Betas:
    standard, fit = in_standard_units(scaled), scaled.fit
    beta = replace(coefficients(standard, level), std_error=beta_errors(standard))
    base = comparable(standard)
    b = np.where(fit.basis.kept, base.basis.values, np.nan)
    r = partial = part = vif = np.full(len(b), np.nan)
    if fit.moments is not None:
        vif = variance_inflation(base)
        with np.errstate(divide="ignore", invalid="ignore"):
            varying = base.compressed[1:]
            sizes = row_norms(varying.T)
            if not fit.categories:
                r = varying[:, -1] @ varying[:, :-1] / (sizes[:-1] * sizes[-1]) + 0 * b
            if fit.squares:
                # This is the root of what each column adds to the explained sum of squares.
                unique = b / row_norms(base.change @ fit.basis.whitening)
                partial = unique / np.sqrt(unique**2 + fit.deviance)
                part = unique / np.sqrt(fit.null_deviance)
    return Betas(standard, base.centred, b, beta, r, partial, part, vif)


def comparable(standard: Scaled) -> Scaled:
    """The fit in original units whose coefficients apply where the betas do."""
    fit = standard.fit
    moved = fit.design.has_products and standard.centred and standard.method not in ("columns", "y")
    if not moved:
        return Scaled(fit)
    centred = mean_centred(fit)
    pairs = zip(centred.units, standard.units, strict=True)
    return replace(centred, units=[replace(unit, centre=own.centre) for unit, own in pairs])


def variance_inflation(scaled: Scaled) -> Floats:
    """Each column's VIF under the user's weights. It is undefined without an intercept."""
    fit = scaled.fit
    if not fit.design.intercept:
        return np.full(len(fit.design.columns), np.nan)
    inverse = fit.basis.whitening if fit.squares else solve(fit.compressed).inverse
    vif = (row_norms(scaled.compressed[1:, :-1].T) * row_norms(scaled.matrix @ inverse)) ** 2
    return np.where(fit.basis.kept, vif * scaled.outcome.scale**2, np.nan)
