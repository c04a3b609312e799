"""Mixed models of other distributions, by Laplace's approximation. The link must be canonical."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import upper_root, weighted_sums
from slopewise.models.basis import Basis
from slopewise.models.distribution import Distribution
from slopewise.models.mixed.solver.descent import Cause, Descent, require_estimable
from slopewise.models.mixed.solver.elimination import EffectMatrix, Elimination
from slopewise.models.mixed.solver.estimates import MixedEstimates, estimates_at, inverse_root
from slopewise.models.mixed.solver.height import Height, counted
from slopewise.models.mixed.solver.linear import MixedSummary, as_sides
from slopewise.models.mixed.solver.pattern import Incidence
from slopewise.models.mixed.solver.placed import Placed
from slopewise.models.mixed.solver.rows import MixedRows, Slabs

_MOST_STEPS = 100
_SETTLED, _SAFE, _LONGEST = 1e-9, 0.2, 3.0
"""Moves of the modes, in eta."""


def fit_laplace(
    rows: MixedRows,
    distribution: Distribution,
    values: Floats,
    constant: float = 0.0,
    *,
    start: MixedEstimates | None = None,
    copies: Floats | None = None,
    quick: bool = False,
) -> MixedEstimates:
    """Fit from the coefficients `values`, such as those of the model without random terms.

    `constant` is `Totals.constant`. The keywords are those of `fit_linear`, except that a `quick`
    fit has errors, which are approximate.
    """
    design, solution = rows.design, rows.design.fixed.solution
    single_trials = distribution.ceiling == 1 and design.weight == design.cases
    design.require_enough_rows(spare=single_trials)
    values = design.fixed.coordinates @ values
    criterion = _Laplace(rows, distribution, values, copies)
    axes = criterion.axes
    root = axes.root(start.relative_roots) if start else None
    usual = np.sqrt(design.weight / axes.sizes) / axes.unit
    bottom = Descent(criterion).run(values, root, usual, quick)
    errors = math.sqrt(2) * inverse_root(bottom)[: solution.rank]
    whitening = solution.inverse @ bottom.chart.strides @ upper_root(errors.T).T
    values = solution.inverse @ bottom.height.values
    basis = Basis(values, solution.kept, solution.null_space, whitening)
    found = estimates_at(design, axes, bottom, basis)
    return replace(found, log_likelihood=found.log_likelihood + constant)


def linearised(rows: MixedRows, distribution: Distribution, fit: MixedEstimates) -> MixedSummary:
    """The working linear model, by group. At the fit's variances it has the same coefficients."""
    values = rows.design.fixed.coordinates @ fit.basis.values
    criterion = _Laplace(rows, distribution, values, None)
    scales, _ = criterion.axes.scales(criterion.axes.root(fit.relative_roots))
    peak = criterion.peak(values, scales, None)
    shift = rows.design.fixed.least_squares
    step = partial(_linear, distribution, rows.design.pattern, peak.system.covariances(), shift)
    return MixedSummary.of(replace(rows, slabs=peak.working.mapped(step)), by_group=True)


class _Working(NamedTuple):
    """A slab at some coefficients and modes. The loss, score and information are weighted."""

    slab: Placed
    shifts: Floats
    mean: Floats
    loss: Floats
    score: Floats
    information: Floats


class _Peak(NamedTuple):
    """Next to the modes, which are `step` away."""

    working: Slabs
    products: EffectMatrix
    system: Elimination
    modes: Floats
    step: Floats
    rise: Floats
    """The slope of the penalised log-likelihood."""
    moved: float


@frozen(eq=False, kw_only=True)
class _Linearised(Height):
    """With what it takes to foretell the modes at a point nearby."""

    products: EffectMatrix
    sides: Floats


class _Laplace:
    def __init__(
        self, rows: MixedRows, distribution: Distribution, values: Floats, copies: Floats | None
    ) -> None:
        design = rows.design
        self.slabs, self.distribution, self.pattern = rows.slabs, distribution, design.pattern
        self.cases, self.mean_weight = design.cases, design.weight / design.cases
        self.by_group, self.copies = copies, design.copied(copies)
        if copies is not None:
            require_estimable(rows.slabs.total(partial(_squares, copies)))
        with np.errstate(all="ignore"):
            information = rows.slabs.total(partial(_information, distribution, values))
        self.axes = design.random.in_units(math.sqrt(design.weight / information))
        self.reach = np.repeat(
            np.sqrt(np.array(self.pattern.sizes) / design.weight),
            np.multiply(self.pattern.widths, self.pattern.sizes),
        )
        """How far each effect moves eta, as a root mean square."""

    def peak(self, values: Floats, scales: Floats, near: Height | None) -> _Peak:
        """Newton's method for the modes, until what is left is small beside its first step."""
        pattern = self.pattern
        modes = step = np.zeros(len(self.reach))
        if isinstance(near, _Linearised):
            side = np.dot(np.append(near.values - values, [1, 0]), near.sides)[None]
            system = Elimination(pattern, near.products, scales)
            modes = system.solve(pattern.times(scales.T, side))[0]
        best, moved, enough = math.inf, math.inf, 0.0
        for _ in range(_MOST_STEPS):
            effects = pattern.split(pattern.times(scales, modes))
            working = self.slabs.mapped(partial(_working, self.distribution, values, effects))
            loss, parts, scores = working.total(partial(_for_modes, pattern))
            penalised = 2 * loss + modes @ modes
            if not (penalised < best or moved < _SAFE):
                step, moved = step / 2, moved / 2
                modes = modes - step
                continue
            products = EffectMatrix(*map(np.asarray, parts))
            system = Elimination(pattern, products, scales)
            rise = pattern.times(scales.T, as_sides(scores)) - modes
            step, last = system.solve(rise)[0], moved
            moved = float(np.abs(pattern.times(scales, step) * self.reach).max())
            if not math.isfinite(moved):
                break
            enough = enough or min(max(1e-3 * moved, _SETTLED), 1e-4)
            # Where rounding is all that is left, the steps stop shrinking.
            if moved <= enough or last / 2 < moved < 1e-6:
                return _Peak(working, products, system, modes, step, rise[0], moved)
            step = step * min(1, _LONGEST / moved)
            modes, best, moved = modes + step, penalised, min(moved, _LONGEST)
        raise np.linalg.LinAlgError

    def height(self, values: Floats, root: Floats, near: Height | None, curved: bool) -> Height:
        pattern, copies = self.pattern, self.copies
        # Products with all of X cost its width squared. One more pass gives the score without them.
        count = len(values) if curved or not self.slabs.held else 0
        scales, pull = self.axes.scales(root)
        peak = self.peak(values, scales, near)
        system = peak.system
        gather = partial(
            _for_slopes, self.distribution, pattern, system.covariances(), self.by_group, count
        )
        loss, size, parts, squares = peak.working.total(gather)
        unscaled = as_sides(parts)
        sides = pattern.times(scales.T, unscaled)
        solved = system.solve(sides)
        # What is left of Newton's step for the modes is allowed for, in the height and its slopes.
        modes, drift = (peak.modes + peak.step)[None], solved[-1:]
        left = peak.modes**2 + (sides[-1] - peak.rise) * peak.step
        if count:
            reduced = squares - np.dot(counted(sides[:count], copies), solved.T)
            information, taken = np.linalg.cholesky(reduced[:, :count]), 0.0
        else:
            effects = pattern.split(pattern.times(scales, solved[-1] - 2 * solved[-2]))
            reduced, information = squares, np.empty((0, 0))
            taken = peak.working.total(partial(_with_shifts, effects, self.by_group))
        expected = system.resolved(copies)
        moments = pattern.moments(counted(drift - modes, copies), modes)
        return _Linearised(
            values=values,
            root=root,
            deviance=2 * loss + float(counted(left, copies).sum()) + system.log_determinant(copies),
            rounding=1e-14 * size + len(left) * peak.moved**2,
            noise=peak.moved + 1e-17 * size,
            system=system,
            pull=pull,
            copies=copies,
            modes=modes[0],
            information=information,
            fixed_modes=np.dot(np.linalg.inv(information), solved[:count]),
            expected=expected,
            slopes=expected + (moments + moments.T) / 2,
            score=reduced[:, -1] - 2 * reduced[:, -2] - taken,
            products=peak.products,
            sides=unscaled,
        )

    def objection(self, height: Height, move: Floats) -> Cause | None:
        """Under separation the deviance settles while each step still moves some eta by 1."""
        return "separation" if move @ move > 0.01 * self.mean_weight else None


def _eta(values: Floats, slab: Placed) -> Floats:
    eta: Floats = np.dot(values, slab.x)
    return eta if slab.offset is None else eta + slab.offset


def _squares(copies: Floats, slab: Placed) -> Any:
    return np.dot(slab.x * slab.weighted(slab.pools[-1].spread(copies)), slab.x.T)


def _information(distribution: Distribution, values: Floats, slab: Placed) -> float:
    return float(weighted_sums(distribution.parts(slab.y, _eta(values, slab))[2], slab.weights))


def _working(
    distribution: Distribution, values: Floats, effects: Sequence[Floats], slab: Placed
) -> _Working:
    shifts = slab.shifts(effects)
    loss, score, information = distribution.parts(slab.y, _eta(values, slab) + shifts)
    return _Working(slab, shifts, slab.y - score, *map(slab.weighted, (loss, score, information)))


def _for_modes(pattern: Incidence, at: _Working) -> tuple[Any, ...]:
    return at.loss.sum(), at.slab.products(pattern, at.information), at.slab.sides(at.score[None])


def _drift(
    distribution: Distribution, pattern: Incidence, covariances: EffectMatrix, at: _Working
) -> Floats:
    """The slope of log |M| in each row's eta, which reaches it through the row's weight."""
    return at.slab.variances(pattern, covariances) * at.information * distribution.skew(at.mean)


def _for_slopes(
    distribution: Distribution,
    pattern: Incidence,
    covariances: EffectMatrix,
    copies: Floats | None,
    count: int,
    at: _Working,
) -> tuple[Any, ...]:
    """Products with `count` columns of X, the working response less X · b, and the drift."""
    slab = at.slab
    weighted = np.empty((count + 2, len(slab.y)))
    np.multiply(slab.x[:count], at.information, out=weighted[:-2])
    np.add(at.information * at.shifts, at.score, out=weighted[-2])
    weighted[-1] = _drift(distribution, pattern, covariances, at)
    each = 1.0 if copies is None else slab.pools[-1].spread(copies)
    loss, squares = counted(at.loss, each), np.dot(counted(slab.x, each), weighted.T)
    return loss.sum(), np.abs(loss).sum(), slab.sides(weighted), squares


def _with_shifts(effects: Sequence[Floats], copies: Floats | None, at: _Working) -> Any:
    """X'WZ times the effects."""
    each = 1.0 if copies is None else at.slab.pools[-1].spread(copies)
    return np.dot(at.slab.x, counted(at.information * at.slab.shifts(effects), each))


def _linear(
    distribution: Distribution,
    pattern: Incidence,
    covariances: EffectMatrix,
    shift: Floats,
    at: _Working,
) -> Placed:
    residual = (at.score - _drift(distribution, pattern, covariances, at) / 2) / at.information
    # The summary takes X · shift away again.
    y = np.dot(shift, at.slab.x) + at.shifts + residual
    return replace(at.slab, y=y, weights=at.information, offset=None)
