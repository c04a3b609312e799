"""Standardising: a change of units, applied to the fit as one small matrix."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import Any, get_args

import numpy as np

from slopewise.core.arrays import Floats, banded_dot
from slopewise.core.choices import BetaInterval, Method
from slopewise.core.errors import SlopewiseError, one_of, quoted
from slopewise.core.estimates import COLUMNS, Estimates, row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.design import Column
from slopewise.formula.powers import Affine
from slopewise.formula.syntax import Expression
from slopewise.inference.levels import by_level
from slopewise.inference.quantiles import median_and_mad
from slopewise.inference.rescaling import Rescaling, by_columns, by_variables
from slopewise.models.basis import Basis
from slopewise.models.fit import Fit
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.solve import ROUNDING

METHODS, INTERVALS = get_args(Method), get_args(BetaInterval)


@frozen
class Unit:
    """A variable is seen as (value - centre) / scale."""

    centre: float = 0.0
    scale: float = 1.0
    spread: Spread | None = None
    """The mean and SD that the scale was estimated from, or None if it is not a scale of SDs."""


@frozen(eq=False)
class Scaled:
    """A fit seen in some units: its own, standard units by some method, or mean-centred."""

    fit: Fit
    method: str = "original"
    interval: str = "classical"
    rescaling: Rescaling | None = None
    units: Sequence[Unit] = ()
    """For each of the design's bases or, by the method "columns", each column but the intercept."""
    outcome: Unit = Unit()
    relevelled: Floats | None = None
    """For each column, `outcome.scale` over the outcome's SD at that column's own level."""
    cache: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """Results that cost a pass over the rows, kept by the analyses that make them."""

    @property
    def standardized(self) -> bool:
        return self.method in METHODS

    @property
    def centred(self) -> bool:
        return self.rescaling is not None and self.rescaling.constant is not None

    @property
    def response(self) -> Unit:
        """The unit of fitted values and residuals, which a curved link leaves as they are."""
        return self.outcome if self.fit.link.straight else Unit()

    @cached_property
    def equations(self) -> Sequence[Scaled]:
        """The same units, for each set of slopes."""
        fits = self.fit.equations
        if fits[0] is self.fit:
            return [self]
        parts = [replace(self, fit=fit) for fit in fits]
        for part in parts:
            part.cache["all equations"] = self
        return parts

    @cached_property
    def change(self) -> Floats:
        """The design's columns are the rescaled columns times this matrix."""
        identity = np.eye(len(self.fit.design.columns))
        if self.rescaling is None:
            return identity
        centres = np.array([unit.centre for unit in self.units])
        return self.rescaling.apply(identity, centres, np.array([u.scale for u in self.units]))

    @cached_property
    def _affine(self) -> Floats:
        fit = self.fit
        level = self.outcome.centre - self.offset_centre
        constant = self.rescaling.constant if self.rescaling else None
        shift = np.zeros(len(self.change)) if constant is None else -level * constant
        affine = np.column_stack([self.change, shift])
        if fit.basis.null_space.size:
            # Rescaling can move weight onto a dependent column. Hand it back to the others.
            null_space, dropped = self.change @ fit.basis.null_space, ~fit.basis.kept
            affine -= null_space @ np.linalg.lstsq(null_space[dropped], affine[dropped])[0]
        return affine if self.relevelled is None else affine * self.relevelled[:, None]

    @cached_property
    def matrix(self) -> Floats:
        """The coefficients in these units are `matrix · b + shift`."""
        return self._affine[:, :-1] / self.outcome.scale

    @property
    def shift(self) -> Floats:
        return self._affine[:, -1] / self.outcome.scale

    @property
    def offset_centre(self) -> float:
        """A centred outcome takes its offsets along."""
        fit = self.fit
        centred = self.outcome.spread is not None and self.centred and fit.link.straight
        return sum(fit.spreads[node.text].mean for node in fit.design.offsets) if centred else 0.0

    @cached_property
    def basis(self) -> Basis:
        """As a fit to the rescaled variables would give them."""
        own = self.fit.basis
        if self.rescaling is None:
            return own
        values = self._affine @ np.append(own.values, 1) / self.outcome.scale
        # An intercept that is zero by algebra should not show what rounding left of it.
        sizes = np.abs(self.matrix) @ np.abs(own.values) + np.abs(self.shift)
        values[np.abs(values) <= ROUNDING * sizes] = 0
        return replace(
            own,
            values=values,
            whitening=banded_dot(self.matrix, own.whitening),
            null_space=self.change @ own.null_space,
        )

    @cached_property
    def compressed(self) -> Floats:
        """`Fit.compressed`, for the rescaled columns. The response keeps its own units."""
        rows = self.fit.compressed
        if self.rescaling is None:
            return rows
        return np.column_stack([np.linalg.solve(self.change.T, rows[:, :-1].T).T, rows[:, -1]])

    @cached_property
    def base_units(self) -> dict[str, Unit]:
        bases = self.fit.design.powers.bases
        if self.rescaling is None or self.method == "columns":
            return dict.fromkeys(bases, Unit())
        return dict(zip(bases, self.units, strict=True))

    def lines(self, column: Column) -> list[Affine]:
        """A column's numeric part in these units, as a product of lines in the bases."""
        lines = self.fit.design.powers.of(column.numbers)
        if self.rescaling is None or self.method == "columns":
            return lines
        rescaled = []
        for line in lines:
            unit = self.base_units[line.node.text]
            if self.centred:
                rescaled.append(Affine(line.node, 1 / unit.scale, -unit.centre / unit.scale))
            else:
                size = abs(line.slope) * unit.scale
                rescaled.append(Affine(line.node, line.slope / size, line.shift / size))
        return rescaled


def standardize(
    fit: Fit, method: str | None = None, interval: str | None = None, lenient: bool = False
) -> Scaled:
    """A `lenient` call leaves a constant predictor as it is, and does not refuse it."""
    method = one_of("standardising method", method or "variables", METHODS)
    if method in ("latent", "y"):
        fit.require("latent" if method == "latent" else "outcome units")
    if method == "level":
        return _by_level(fit, interval)
    design = fit.design
    rescaling = by_columns(design) if method == "columns" else by_variables(design)
    if method == "median_mad":
        *units, outcome = _robust_units(fit)
    else:
        outcome = _outcome_unit(fit, method)
        spreads = _spreads(fit, method).items()
        units = [Unit() if lenient and not s.sd else _unit(name, s, method) for name, s in spreads]
    if rescaling.constant is None:
        units, outcome = [replace(unit, centre=0.0) for unit in units], replace(outcome, centre=0.0)
    return Scaled(fit, method, _interval(fit, method, interval), rescaling, units, outcome)


def _by_level(fit: Fit, interval: str | None) -> Scaled:
    if one_of("interval", interval or "classical", INTERVALS) != "classical":
        raise SlopewiseError("The method 'level' treats its SDs as known: leave out interval=.")
    rescaling, (spreads, between) = by_variables(fit.design), by_level(fit)
    assert fit.mixed is not None
    within_sd, between_sd = fit.mixed.outcome_sds()
    if between.any() and not between_sd > 0:
        raise SlopewiseError("The groups do not differ in the outcome, so that level has no SD.")
    centred, mean = rescaling.constant is not None, fit.spreads[fit.design.outcome.name].mean
    units = [Unit(s.mean * centred, s.sd, s) for s in (*spreads, Spread(mean, within_sd))]
    relevelled = np.where(between, within_sd / (between_sd or 1), 1)
    return Scaled(fit, "level", "classical", rescaling, units[:-1], units[-1], relevelled)


def mean_centred(fit: Fit) -> Scaled:
    """Numeric predictors as distances from their means. `centred` says if that was possible."""
    rescaling = by_variables(fit.design)
    means = (fit.spreads[text].mean for text in fit.design.powers.bases)
    units = [Unit(0.0 if rescaling.constant is None else mean) for mean in means]
    return Scaled(fit, "centered", "classical", rescaling, units)


def base_values(bases: Sequence[Expression] | None, slab: Slab, out: Floats) -> None:
    """Write the values that `Scaled.units` apply to. None stands for the method "columns"."""
    if bases is None:
        out[:] = slab.x[slab.layout.design.intercept :]
    for base, row in zip(bases or (), out, strict=False):
        slab.scope.fill(base, row)


def _spreads(fit: Fit, method: str) -> dict[str, Spread]:
    design = fit.design
    if method != "columns" or (moments := fit.total_moments) is None:
        return {text: fit.spreads[text] for text in design.powers.bases}
    means, sds = moments.means[:-1], row_norms(moments.root.T)[:-1] * _to_sd(fit)
    sds[sds <= ROUNDING * np.abs(means)] = 0
    # A column of zeros, for an empty cell, has no coefficient to scale.
    sds[(sds == 0) & ~fit.basis.kept[design.intercept :] & (means == 0)] = 1
    names = design.names[design.intercept :]
    return {
        name: Spread(m, s) for name, m, s in zip(names, means.tolist(), sds.tolist(), strict=True)
    }


def _to_sd(fit: Fit) -> float:
    """The factor from the root of a weighted sum of squares to an SD."""
    assert fit.moments is not None
    n = fit.trials or fit.moments.count
    return math.sqrt(n / max(n - 1, 1) / fit.moments.weight)


def _unit(name: str, spread: Spread, method: str) -> Unit:
    if method == "y" or (method == "two_sd" and spread.two_valued):
        return Unit()
    if not spread.sd > 0:
        raise SlopewiseError(
            f"{quoted(name)} has an SD of zero in the rows fitted, so it has no standard units."
        )
    return Unit(spread.mean, spread.sd * (2 if method == "two_sd" else 1), spread)


def _outcome_unit(fit: Fit, method: str) -> Unit:
    if method == "latent":
        rows = fit.compressed[:, :-1] @ fit.basis.values
        assert fit.moments is not None
        mean, sd = rows[0] / math.sqrt(fit.moments.weight), math.hypot(*rows[1:]) * _to_sd(fit)
        return Unit(0.0, math.sqrt(sd**2 + fit.latent_variance), Spread(mean, sd))
    if method == "x" or not fit.link.straight:
        return Unit()
    name = fit.design.outcome.name
    return _unit(name, fit.spreads[name], "variables")


def _robust_units(fit: Fit) -> list[Unit]:
    design = fit.design
    nodes = [*design.powers.bases.values(), *([design.outcome.node] if fit.link.straight else [])]
    units = []
    for node in nodes:
        _unit(node.text, fit.spreads[node.text], "variables")
        median, mad = median_and_mad(fit, node)
        if not mad > 0:
            raise SlopewiseError(
                f"{quoted(node.text)} has a MAD of zero, because over half of its values are "
                f"{median:g}. Use the method 'variables', or make it a factor."
            )
        units.append(Unit(median, mad, Spread(median, mad)))
    return units if fit.link.straight else [*units, Unit()]


def _interval(fit: Fit, method: str, interval: str | None) -> str:
    """The interval asked for, or the soundest that the model allows."""
    if interval is not None:
        one_of("interval", interval, INTERVALS)
    if fit.specification.firth and interval in (None, "robust"):
        if interval:
            raise SlopewiseError(
                "Robust intervals come from the residuals, and separated rows have almost none. "
                "With firth=True, betas take penalised profile intervals: leave out interval=."
            )
        return "classical"
    if method == "median_mad" and fit.design.groupings and interval in (None, "robust"):
        if interval:
            raise SlopewiseError(
                "With groups, 'median_mad' treats its MADs as known: leave out interval=."
            )
        return "classical"
    if interval in (None, "robust"):
        if fit.sample is None:
            return "normal"
        # A few rows of counts are too few units for a sandwich.
        return "classical" if interval is None and fit.trials and not fit.mixed else "robust"
    design = fit.design
    additive = design.intercept and not design.factors and not design.has_products
    if interval == "normal" and not (additive and fit.squares and method != "median_mad"):
        raise SlopewiseError(
            "interval='normal' assumes that all the variables are jointly normal, so it needs a "
            "linear model with an intercept, SDs, and no factors or products. Use 'robust'."
        )
    if interval == "normal" and (fit.robust or fit.weighted or design.offsets or design.groupings):
        raise SlopewiseError(
            "interval='normal' cannot allow for weights, offsets, robust errors or groups. "
            "Use 'robust'."
        )
    return str(interval)


def in_standard_units(scaled: Scaled) -> Scaled:
    """The model itself if it is standardised, and otherwise its default standardising."""
    if scaled.standardized:
        return scaled
    if "standard" not in scaled.cache:
        scaled.cache["standard"] = standardize(scaled.fit)
    standard: Scaled = scaled.cache["standard"]
    return standard


def wald_coefficients(scaled: Scaled, level: float = 0.95) -> Estimates:
    """As an ordinary fit in these units would print them."""
    basis = scaled.basis
    values = np.where(basis.kept, basis.values, np.nan)
    values[: scaled.fit.first_listed] = np.nan
    found = basis.estimate(values, None, level)
    return found.keyed({"term": scaled.fit.design.names})


def exponentiated(estimates: Estimates) -> Estimates:
    """Ratios from differences in a logarithm, with standard errors by the delta method."""
    with np.errstate(over="ignore"):
        return estimates.through(np.exp, np.exp(estimates.estimate))


def by_equation(
    scaled: Scaled, columns_of: Callable[[Scaled], Mapping[str, Any]]
) -> dict[str, Any]:
    """The columns of each equation, end to end. Where there are several, `level` names them."""
    parts = [dict(columns_of(each)) for each in scaled.equations]
    if scaled.equations[0] is scaled:
        return parts[0]
    sizes = [len(next(iter(part.values()))) for part in parts]
    levels = [e.fit.level for e, n in zip(scaled.equations, sizes, strict=True) for _ in range(n)]
    return {
        "level": levels,
        **{name: [v for part in parts for v in part[name]] for name in parts[0]},
    }


def as_listed(scaled: Scaled, estimates_of: Callable[[Scaled], Estimates]) -> Estimates:
    """The coefficients that a table lists, for each equation in turn."""
    if scaled.equations[0] is scaled and not scaled.fit.first_listed:
        return estimates_of(scaled)
    parts = {
        id(e): estimates_of(e).among(slice(e.fit.first_listed, None)) for e in scaled.equations
    }
    columns = by_equation(scaled, lambda e: {**parts[id(e)].columns(), "df": parts[id(e)].df})
    numbers: dict[str, Any] = {
        name: np.asarray(columns.pop(name), float) for name in (*COLUMNS, "df")
    }
    return replace(parts.popitem()[1], keys=columns, **numbers)


def coefficient_names(fit: Fit) -> list[str]:
    """Those that tables list, each after its category if there are several equations."""
    names = fit.design.names[fit.first_listed :]
    return [f"{e.level}:" * bool(e.level) + name for e in fit.equations for name in names]
