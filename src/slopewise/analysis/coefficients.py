"""The table of coefficients, and the table of betas with their correlations."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.analysis.beta_intervals import beta_errors, with_beta_intervals
from slopewise.analysis.standardize import Scaled, mean_centred, standardize
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.core.estimates import Estimates, row_norms, t_estimates
from slopewise.fit.solve import solve


def wald_coefficients(scaled: Scaled, level: float = 0.95) -> Estimates:
    """As an ordinary fit in these units would print them."""
    fit, coefficients = scaled.fit, scaled.coefficients
    values = np.where(fit.solution.kept, coefficients.values, np.nan)
    estimates = t_estimates(values, coefficients.errors(), coefficients.df, level)
    return estimates.keyed({"term": fit.design.names})


def coefficients(scaled: Scaled, level: float = 0.95, interval: str | None = None) -> Estimates:
    """With the interval that suits the model, unless a logistic one is asked for another."""
    estimates = wald_coefficients(scaled, level)
    if interval is not None:
        if scaled.fit.linear:
            raise SlopewiseError(
                "interval= chooses between 'profile' and 'wald' for logistic models. For the "
                "intervals of betas, use standardize(interval=...)."
            )
        one_of("interval", interval, ("profile", "wald"))
    elif scaled.interval != "classical":
        return with_beta_intervals(scaled, estimates)
    if scaled.fit.linear:
        return estimates
    from slopewise.analysis.profile import with_likelihood_intervals

    return with_likelihood_intervals(scaled, estimates, interval)


def exponentiated(estimates: Estimates) -> Estimates:
    """Odds ratios from log-odds, with standard errors by the delta method."""
    with np.errstate(over="ignore"):
        return estimates.through(np.exp, np.exp(estimates.estimate))


def in_standard_units(scaled: Scaled) -> Scaled:
    """The model itself if it is standardised, and otherwise its default standardising."""
    if scaled.standardized:
        return scaled
    if "standard" not in scaled.cache:
        scaled.cache["standard"] = standardize(scaled.fit)
    standard: Scaled = scaled.cache["standard"]
    return standard


@dataclass(frozen=True)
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
    b = np.where(fit.solution.kept, base.coefficients.values, np.nan)
    r = partial = part = vif = np.full(len(b), np.nan)
    if fit.moments is not None:
        vif = variance_inflation(base)
        with np.errstate(divide="ignore", invalid="ignore"):
            varying = base.compressed[1:]
            sizes = row_norms(varying.T)
            r = varying[:, -1] @ varying[:, :-1] / (sizes[:-1] * sizes[-1]) + 0 * b
            if fit.linear:
                # This is the root of what each column adds to the explained sum of squares.
                unique = b / row_norms(base.change @ fit.solution.inverse)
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
    inverse = fit.solution.inverse if fit.linear else solve(fit.compressed).inverse
    vif = (row_norms(scaled.compressed[1:, :-1].T) * row_norms(scaled.matrix @ inverse)) ** 2
    return np.where(fit.solution.kept, vif * scaled.outcome.scale**2, np.nan)
