"""Marginal means, and the differences and contrasts among them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.estimates import Estimates, JointTest
from slopewise.core.frozen import frozen
from slopewise.formula.coding import level_weights
from slopewise.formula.design import Factor
from slopewise.formula.levels import Levels, level_label
from slopewise.inference.combinations import (
    Estimated,
    combined,
    equality_test,
    estimated,
    joint_test,
    on_response_scale,
    responses,
)
from slopewise.inference.corrections import correction_named
from slopewise.inference.places import (
    Names,
    Places,
    Settings,
    axes_for,
    names_in,
    require_small,
    rows_at,
)
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit


@frozen
class Margins:
    """The cells of the variables in focus, within each group that `by` and `at` define."""

    cells: Places
    groups: Places

    @classmethod
    def of(cls, fit: Fit, variable: Names, by: Names, at: Settings) -> Margins:
        if not (focus := names_in(variable)):
            raise SlopewiseError("Name the variable whose means you want, as in means('group').")
        axes = axes_for(fit, [*focus, *names_in(by)], at)
        return cls(Places(axes[: len(focus)]), Places(axes[len(focus) :]))

    @cached_property
    def places(self) -> Places:
        return Places([*self.cells.axes, *self.groups.axes])

    @property
    def names(self) -> str:
        return listed(axis.name for axis in self.cells.axes)


@frozen
class Means:
    margins: Margins
    found: Estimated

    @property
    def estimates(self) -> Estimates:
        """In the model's units or, under a curved link, as mean outcomes."""
        fit, eta = self.found.scaled.fit, self.found.original
        if fit.link.straight:
            return self.found.estimates
        return eta.through(fit.link.mean, fit.link.slope(eta.estimate))


@frozen
class Contrasts:
    """Weighted sums of the cells' means. The table has them all for one group, then the next."""

    margins: Margins
    weights: Floats
    """A row for each contrast, and a column for each cell."""
    names: Sequence[str] | None
    """None for pairwise differences."""
    cell_rows: Floats
    found: Estimated

    @property
    def balanced(self) -> Flags:
        """Which rows of the table have weights that add to zero."""
        return np.tile(_totals(self.weights) == 0, len(self.margins.groups))

    @cached_property
    def omnibus(self) -> list[JointTest]:
        """For each group, the test that all its contrasts are zero."""
        fit, tests = self.found.scaled.fit, []
        for rows in np.split(self.found.rows, len(self.margins.groups)):
            if self.names is None:
                # One estimable pair for each later cell implies all the others.
                usable = fit.basis.estimable(rows[:, :-1])
                seconds = self.weights.argmin(axis=1)[usable]
                rows = rows[usable][np.unique(seconds, return_index=True)[1]]
            tests.append(joint_test(fit, rows))
        return tests

    @cached_property
    def interaction(self) -> JointTest | None:
        """The test that every group has the same contrasts, or None if the model makes it so."""
        size = len(self.weights) if self.names else len(self.margins.cells) - 1
        rows = self.found.rows.reshape(len(self.margins.groups), len(self.weights), -1)[:, :size]
        return equality_test(self.found.scaled.fit, np.concatenate(rows), size)

    @cached_property
    def responses(self) -> Floats:
        """The mean outcome in each group and cell."""
        return responses(self.found.scaled.fit, self.cell_rows)[0].reshape(self._shape[:2])

    @cached_property
    def changes(self) -> Estimates:
        """The same sums of the mean outcomes."""
        gradient = responses(self.found.scaled.fit, self.cell_rows)[1].reshape(self._shape)
        change = np.nan_to_num(self.responses) @ self.weights.T
        change[np.isnan(self.responses) @ (self.weights.T != 0)] = np.nan
        sums = (self.weights @ gradient).reshape(change.size, -1)
        return on_response_scale(self.found, change.ravel(), sums)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return len(self.margins.groups), len(self.margins.cells), -1


def marginal_means(scaled: Scaled, variable: Names, by: Names, at: Settings, level: float) -> Means:
    margins = Margins.of(scaled.fit, variable, by, at)
    rows, what = rows_at(scaled.fit, margins.places), f"the means for {margins.names}"
    return Means(margins, estimated(scaled, rows, what, level, totals=1))


def differences(
    scaled: Scaled, variable: Names, by: Names, at: Settings, adjust: str | None, level: float
) -> Contrasts:
    margins = Margins.of(scaled.fit, variable, by, at)
    size, groups = len(margins.cells), len(margins.groups)
    if size < 2:
        raise SlopewiseError(f"A difference needs two or more levels or values of {margins.names}.")
    require_small(math.comb(size, 2) * groups, margins.places.axes)
    first, second = np.triu_indices(size, 1)
    weights = np.eye(size)[first] - np.eye(size)[second]
    default = "holm" if groups > 1 or names_in(by) else "tukey"
    return _contrasts(scaled, margins, weights, None, adjust or default, level)


def contrasts(
    scaled: Scaled,
    variable: Names,
    given: Any,
    by: Names,
    at: Settings,
    adjust: str | None,
    level: float,
) -> Contrasts:
    margins = Margins.of(scaled.fit, variable, by, at)
    named, levels = _named(given), _levels(margins.cells)
    require_small(len(named) * len(margins.groups), margins.places.axes)
    weights = np.array([level_weights(each, levels) for each in named.values()])
    for name, row in zip(named, weights, strict=True):
        if not row.any():
            raise SlopewiseError(f"The contrast {quoted(name)} has no weight other than zero.")
    return _contrasts(scaled, margins, weights, list(named), adjust or "holm", level)


def residual_sd(fit: Fit) -> float:
    """The residual SD of a case of average weight, so that the weights' scale does not matter."""
    moments = fit.moments
    if fit.mixed:
        # Cases of different groups differ by the groups' effects too.
        return math.sqrt(fit.mixed.residual_variance / (1 - fit.statistics(1.0)["icc"]))
    return fit.sigma * math.sqrt(moments.count / moments.weight) if moments else math.nan


def _contrasts(
    scaled: Scaled,
    margins: Margins,
    weights: Floats,
    names: Sequence[str] | None,
    adjust: str,
    level: float,
) -> Contrasts:
    fit, groups, method = scaled.fit, len(margins.groups), correction_named(adjust)
    cell_rows = rows_at(fit, margins.places)
    rows = combined(weights, cell_rows.reshape(groups, len(margins.cells), -1))
    rows = rows.reshape(groups * len(weights), -1)
    means: list[int] = []
    if names is None:
        usable = fit.basis.estimable(rows[:, :-1]).reshape(groups, -1)
        means = (usable @ (weights != 0)).sum(axis=1).tolist()
    what = f"the {'contrasts' if names else 'differences'} for {margins.names}"
    totals = np.tile(_totals(weights), groups)
    found = estimated(scaled, rows, what, level, method, totals=totals, means=means)
    return Contrasts(margins, weights, names, cell_rows, found)


def _totals(weights: Floats) -> Floats:
    return combined(weights, np.ones(weights.shape[1]))


def _named(given: Any) -> dict[str, Any]:
    """One contrast or several, each of which is a list or a mapping by level."""
    parts = given.values() if isinstance(given, Mapping) else given
    parts = list(parts) if isinstance(parts, Iterable) else []
    if not parts or not all(isinstance(p, Iterable) and not isinstance(p, str) for p in parts):
        return {"1": given}
    names = given if isinstance(given, Mapping) else range(1, len(parts) + 1)
    return dict(zip(map(str, names), parts, strict=True))


def _levels(cells: Places) -> Levels:
    factor = cells.axes[0].predictor
    labels = tuple(map(level_label, cells.labels()))
    if isinstance(factor, Factor) and labels == factor.levels.labels:
        return factor.levels
    name = " × ".join(axis.name for axis in cells.axes)
    return Levels(name, dict.fromkeys(labels, (0, None)))
