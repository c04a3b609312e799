"""The search for the least deviance: Newton's method, from several starts where one may mislead."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Literal, Protocol, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.threads import ONE_BLAS_THREAD
from slopewise.models.likelihood.point import NoMaximumError
from slopewise.models.mixed.solver.axes import RandomAxes
from slopewise.models.mixed.solver.chart import ZERO, Chart, principal
from slopewise.models.mixed.solver.height import Height
from slopewise.models.mixed.solver.pattern import diagonal

Cause: TypeAlias = Literal["no residual", "inestimable", "separation", "not converged"]

_Ending: TypeAlias = Literal["bottom", "known", "far", "slow", "stuck"]

_MOST_ROUNDS, _PATIENCE, _TRUSTED_STEPS = 300, 12, 3
_LONGEST, _NEAR, _ALIKE, _STILL = 0.8, 0.25, 0.03, 1e-4
"""In a chart: the longest step, the reach of a round, and how near two points must be to share a
minimum, or a Hessian."""
_LEAST_GAIN = 1e-5
_THREADED = 200
"""With fewer crossed effects, every matrix is too thin or small to gain from BLAS's threads."""
_FEW_GROUPS, _MOST_RANDOM_STARTS = 8, 10

_MESSAGES: dict[Cause, str] = {
    "no residual": (
        "The predictors and groups fit the outcome exactly, so there is no residual variance. "
        "Check that the outcome varies within groups, and that no rows are duplicated."
    ),
    "inestimable": "The groups that are left cannot determine every coefficient.",
    "separation": (
        "A coefficient grows without limit, since the predictors tell some outcomes for certain. "
        "Merge rare levels, or leave out a term that gives the outcome away."
    ),
    "not converged": (
        "The fit did not converge: the likelihood was still rising when the search ended. Look "
        "for wild values, or simplify the random terms."
    ),
}


class MixedFailure(NoMaximumError):
    """The search found no maximum, for a `cause` that callers can tell apart."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return _MESSAGES[self.cause]


def require_estimable(squares: Floats) -> None:
    """Given X'WX over some of the groups, in the axes where it is I over them all."""
    if (np.linalg.eigvalsh(squares) < 1e-10).any():
        raise MixedFailure("inestimable")


class Criterion(Protocol):
    @property
    def axes(self) -> RandomAxes: ...

    @property
    def cases(self) -> float: ...

    def height(self, values: Floats, root: Floats, near: Height | None, curved: bool) -> Height:
        """May raise `LinAlgError`, or give NaN, at a point that is too wild to compute.

        Unless it must be `curved`, what only the curvature needs may be left empty.
        """

    def objection(self, height: Height, move: Floats) -> Cause | None:
        """Why this is no place to stop, given the step that the coefficients would take next."""


@frozen(eq=False)
class Bottom:
    height: Height
    chart: Chart
    hessian: Floats
    evaluations: int = 0


class Descent:
    def __init__(self, criterion: Criterion) -> None:
        self.criterion, self.axes, self.evaluations = criterion, criterion.axes, 0
        self.tolerance = min(1e-11 * criterion.cases, 1e-6)
        self.objection: Cause | None = None
        self.trust = 0
        """How many more steps may be taken that the deviance is too coarse to confirm."""

    def run(self, values: Floats, start: Floats | None, usual: Floats, quick: bool) -> Bottom:
        """From the root `start`, or else from `usual`, which gives effects as large as residuals.

        If `quick`, no other start is tried, and the Hessian is only the average information's.
        """
        pattern = self.axes.pattern
        small = pattern.nested or pattern.crossed.effects < _THREADED
        with np.errstate(all="ignore"), ONE_BLAS_THREAD if small else nullcontext():
            first = self._height(values, np.diag(usual) if start is None else start, None)
            if first is None:
                raise MixedFailure("not converged")
            best = self._down(self._scored(first) if start is None else first, not quick)
            if not quick:
                best = self._lowest(best, values, usual)
        return replace(best, evaluations=self.evaluations)

    def _height(
        self, values: Floats, root: Floats, near: Height | None, curved: bool = True
    ) -> Height | None:
        self.evaluations += 1
        with suppress(np.linalg.LinAlgError):
            height = self.criterion.height(values, root, near, curved)
            if math.isfinite(height.deviance + height.slopes.sum()):
                return height
        return None

    def _scored(self, height: Height) -> Height:
        """Fisher's scoring as if the groups were alike, whose step can go any distance."""
        expected, slopes = (
            height.pull.T @ m @ height.pull for m in (height.expected, height.slopes)
        )
        roots = []
        for block in self.axes.blocks:
            root, own = height.root[block, block], np.s_[block, block]
            inverse = np.linalg.pinv(expected[own], 1e-9, hermitian=True)
            change = self.axes.sizes[block.start] * inverse @ slopes[own] @ inverse
            variances, directions = np.linalg.eigh(root @ root.T - change)
            roots.append(directions * np.sqrt(np.maximum(variances, 0.1)))
        values = height.values
        if height.score.size:
            curvature = 2 * height.information @ height.information.T
            values = values - np.linalg.solve(curvature, height.score)
        new = self._height(values, diagonal(roots), height)
        if not new or new.deviance > height.deviance - new.rounding:
            return height
        # While the variances are far too small, sigma is too large, and holds them back.
        growing = np.linalg.norm(new.root) > 2 * np.linalg.norm(height.root)
        return self._scored(new) if growing else new

    def _down(self, height: Height, exact: bool, known: Sequence[Floats] = ()) -> Bottom:
        """Descend to a minimum, or until it is plain that the way leads to a known root.

        Each round has a chart of its own. Its curvature is measured only where the cheap one has
        not been enough, and at the end, if the Hessian must be `exact`.
        """
        measure, since, self.trust = False, self.evaluations, _TRUSTED_STEPS
        for _ in range(_MOST_ROUNDS):
            if measure and height.noise > 1e-8:
                # Modes that were good enough for a step may not be for a difference.
                height = self._height(height.values, height.root, height) or height
            chart = Chart(self.axes, height)
            ending, moved, found = self._round(chart, height, measure, known)
            height, certain = found.height, measure and moved < _STILL
            if ending == "known" or (ending == "bottom" and (certain or not exact)):
                return found
            if ending == "stuck" and certain:
                break
            measure = ending != "far" or self.evaluations - since > _PATIENCE + 2 * chart.size
            since = self.evaluations if measure else since
        raise MixedFailure(self.objection or "not converged")

    def _round(
        self, chart: Chart, height: Height, measure: bool, known: Sequence[Floats]
    ) -> tuple[_Ending, float, Bottom]:
        """Newton's steps, with the average information corrected by what each step shows."""
        place = np.zeros(chart.size)
        gradient, rough = chart.gradient(height, place), chart.curvature(height, place)
        hessian = self._hessian(chart, height, rough) if measure else rough
        ending: _Ending = "slow"
        for _ in range(_PATIENCE + chart.size):
            step, gain = _newton(gradient, hessian)
            self.objection = self.criterion.objection(height, chart.strides @ step[: chart.count])
            if self.objection == "no residual":
                raise MixedFailure(self.objection)
            aim = chart.at(place + step)[1]
            if any(self._alike(aim, root) for root in known):
                ending = "known"
                break
            little = gain < self.tolerance + 1e-3 * height.rounding
            if little and not self.objection and not self._vanishing(height.root, aim):
                ending = "bottom"
                break
            slope = float(-gradient @ step)
            lower, step = self._lower(chart, height, place, step, slope, gain - slope)
            if lower is height:
                # Rounding, in a curvature or in the deviance, can promise what no step gives.
                flat = slope < _LEAST_GAIN + 10 * height.rounding and not self.objection
                ending = "bottom" if flat else "stuck"
                break
            height, place = lower, place + step
            if np.abs(place).max() > _NEAR:
                ending = "far"
                break
            before, old = gradient, rough
            gradient, rough = chart.gradient(height, place), chart.curvature(height, place)
            surprise = gradient - before - (hessian + (rough - old) / 2) @ step
            hessian = hessian + rough - old + _secant(step, surprise)
        return ending, float(np.abs(place).max()), Bottom(height, chart, hessian)

    def _lower(
        self, chart: Chart, height: Height, place: Floats, step: Floats, slope: float, bend: float
    ) -> tuple[Height, Floats]:
        """The lowest point found along a step, which should gain `slope + bend`."""

        def below(old: float, share: float) -> Height | None:
            new = self._height(*chart.at(place + share * step), height)
            return new if new and new.deviance < old else None

        # The gradient has more digits than the deviance, so a few steps are taken on trust.
        clearly = height.deviance - height.rounding
        share, new = 1.0, below(clearly + 2 * height.rounding * (self.trust > 0), 1.0)
        self.trust -= bool(new and new.deviance >= clearly)
        while not new:
            share /= 3
            if share * slope + share**2 * bend < self.tolerance + height.rounding:
                return height, step
            new = below(clearly, share)
        # Where the deviance falls as if along a straight line, there is much further to go.
        while (
            1 <= share < 1e3 and height.deviance - new.deviance > 0.8 * share * slope > _LEAST_GAIN
        ):
            if not (further := below(new.deviance, 3 * share)):
                break
            new, share = further, 3 * share
        return new, share * step

    def _hessian(self, chart: Chart, height: Height, rough: Floats) -> Floats:
        """By differences of the exact gradient, over a step that balances its two errors."""
        size = math.sqrt(min(max(height.noise, 1e-12), 1e-4))
        steps, hessian = size * np.eye(chart.size), rough.copy()
        gradient = chart.gradient(height, 0 * steps[0])
        busy = np.delete(np.arange(chart.size), chart.idle)
        for j in busy:
            if new := self._height(*chart.at(steps[j]), height, curved=False):
                hessian[j, busy] = (chart.gradient(new, steps[j]) - gradient)[busy] / size
        return (hessian + hessian.T) / 2

    def _starts(self, bottom: Bottom, usual: Floats) -> Iterator[Floats]:
        """Other minima arise where a variance rests on few groups, or terms stand in for others."""
        chart, height, blocks = bottom.chart, bottom.height, self.axes.blocks
        information, _ = height.average_information(chart.changes(height, chart.basis))
        few = np.linalg.eigvalsh(information)[0] < 2 * _FEW_GROUPS
        # Terms with columns nearly alike, as when one is far from 0, can have effects that cancel.
        cancelling = row_norms(np.linalg.pinv(self.axes.loading / self.axes.unit))
        if few or cancelling.max() > 1.5:
            yield np.diag(np.full(len(usual), 0.1))
            yield np.diag(5 * usual * cancelling)
        if few:
            random = np.random.default_rng(0)
            terms = diagonal([np.ones((block.stop - block.start,) * 2) for block in blocks])
            for _ in range(min(int(3 * terms.sum()) - 2 * len(usual) - 1, _MOST_RANDOM_STARTS)):
                sizes = usual * 10 ** random.uniform(-2, 1, len(usual))
                yield terms * random.normal(size=terms.shape) * sizes

    def _lowest(self, best: Bottom, values: Floats, usual: Floats) -> Bottom:
        known = [best.height.root]
        for root in self._starts(best, usual):
            with suppress(MixedFailure):
                if first := self._height(values, root, None):
                    found = self._down(first, False, known).height
                    known.append(found.root)
                    if found.deviance < best.height.deviance - _LEAST_GAIN - found.rounding:
                        best = self._down(found, True)
        return best

    def _vanishing(self, root: Floats, aim: Floats) -> bool:
        """Whether a variance is on its way to zero, where it must arrive to be recognised."""
        now, then = principal(self.axes, root)[1], principal(self.axes, aim)[1]
        return bool(((now >= ZERO) & (then < 0.9 * now)).any())

    def _alike(self, root: Floats, other: Floats) -> bool:
        directions, lengths = principal(self.axes, other)
        scale = (directions / np.hypot(lengths, 1)).T
        here, there = scale @ root, scale @ other
        return bool(np.abs(here @ here.T - there @ there.T).max() < _ALIKE)


def _newton(gradient: Floats, hessian: Floats) -> tuple[Floats, float]:
    """A step of bounded length, which leaves a saddle, and what it should gain."""
    curvatures, directions = np.linalg.eigh(hessian)
    slopes = gradient @ directions
    lengths = np.abs(slopes) / np.maximum(np.abs(curvatures), 1e-7)
    lengths = np.clip(lengths, np.where(curvatures < -1e-4, _LONGEST / 2, 0), _LONGEST)
    gain = np.abs(slopes) @ lengths - curvatures @ lengths**2 / 2
    return directions @ np.copysign(lengths, -slopes), float(gain)


def _secant(step: Floats, surprise: Floats) -> Floats | float:
    """The symmetric change of rank one that makes a Hessian foretell the last step's gradient."""
    along = float(surprise @ step)
    safe = along**2 > 1e-3 * (surprise @ surprise) * (step @ step)
    return np.outer(surprise, surprise / along) if safe else 0.0
