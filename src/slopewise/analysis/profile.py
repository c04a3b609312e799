"""Profile-likelihood intervals: the values that a likelihood-ratio test would not reject."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from slopewise.analysis.standardize import Scaled
from slopewise.core.arrays import Floats
from slopewise.core.distributions import critical_t, t_p_values
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimates, row_norms
from slopewise.core.families import BINOMIAL
from slopewise.core.moments import weighted_sums
from slopewise.fit.blocks import Block
from slopewise.fit.firth import penalised_maximum
from slopewise.fit.fit import Fit
from slopewise.fit.irls import maximise
from slopewise.fit.likelihood import Maximum, NoMaximumError, log_odds
from slopewise.fit.sample import Sample

MOST_ROWS, MOST_COEFFICIENTS = 50_000, 100
MOST_FIRTH_CELLS, MOST_FIRTH_COEFFICIENTS = 100_000, 50
_HELD_CELLS = 20_000_000
_SHARED_PASSES, _MOST_TRIES = 25, 100


def with_likelihood_intervals(scaled: Scaled, wald: Estimates, interval: str | None) -> Estimates:
    """The interval asked for or, by default, the profile likelihood where that is quick."""
    fit = scaled.fit
    if interval == "profile" and fit.robust:
        raise SlopewiseError(
            "interval='profile' rests on the likelihood, so it cannot allow for se= or cluster=. "
            "Use interval='wald', or fit the model without them."
        )
    if interval == "profile" and fit.quasi:
        raise SlopewiseError(
            "interval='profile' rests on the likelihood, and these counts vary more than it "
            "allows. Use interval='wald', or force the plain errors with se='classical'."
        )
    if interval == "wald" or (interval is None and not profiled_by_default(fit)):
        return wald
    key = ("profile", wald.level)
    if key not in scaled.cache:
        scaled.cache[key] = _profiled(scaled, wald)
    found: Estimates = scaled.cache[key]
    return found


def profiled_by_default(fit: Fit) -> bool:
    rank = fit.solution.rank
    if fit.specification.firth and (
        rank > MOST_FIRTH_COEFFICIENTS or fit.n * rank > MOST_FIRTH_CELLS
    ):
        return False
    return not (fit.robust or fit.quasi) and fit.n <= MOST_ROWS and rank <= MOST_COEFFICIENTS


def _profiled(scaled: Scaled, wald: Estimates) -> Estimates:
    fit, known = scaled.fit, np.flatnonzero(wald.std_error > 0)
    axes = scaled.matrix[known] @ fit.solution.inverse
    axes /= row_norms(axes)[:, None]
    profile, height = _Profile.of(fit), critical_t(wald.level, math.inf)
    ends = np.full((2, len(wald)), np.nan)
    ends[:, known] = profile.reaches(np.vstack([-axes, axes]), height).reshape(2, -1)
    low, high = wald.estimate + np.array([[-1], [1]]) * ends * wald.std_error
    found = replace(wald, conf_low=low, conf_high=high, interval="profile")
    if not fit.specification.firth:
        return found
    # Wald tests are poor just where Firth's method is needed, so these match the intervals.
    statistic = wald.statistic.copy()
    for row, axis in zip(known, axes, strict=True):
        statistic[row] = profile.signed_root(axis, wald.statistic[row])
    return replace(found, statistic=statistic, p_value=t_p_values(statistic, math.inf))


@dataclass(frozen=True)
class _Profile:
    """The likelihood, with the maximum as origin and coordinates in which the information is I.

    A coefficient is then a unit axis, and a distance along it is a number of standard errors.
    """

    fit: Fit
    sample: Sample
    least: float

    @classmethod
    def of(cls, fit: Fit) -> _Profile:
        purpose = "a profile-likelihood interval"
        sample, solution = fit.rows(purpose), fit.solution
        hold = fit.size * (len(sample.layout.dense) + 1) <= _HELD_CELLS
        blocks = fit.fold(lambda fitted: [fitted.block] if hold else [], list.__add__, purpose)
        sample = replace(sample, blocks=tuple(blocks))
        least = sample.fold(partial(_heights, solution.values[None]), add)[0, 0]
        if fit.specification.firth:
            least += np.linalg.slogdet(solution.inverse[solution.kept])[1]
        return cls(fit, sample, float(least))

    def reaches(self, axes: Floats, height: float) -> Floats:
        """How far along each axis the root of the likelihood ratio reaches `height`."""
        found = np.full(len(axes), np.nan)
        if not self.fit.specification.firth:
            with np.errstate(all="ignore"):
                found = self._reaches_together(axes, height)
        for row in np.flatnonzero(np.isnan(found)):
            found[row] = self._reach(axes[row], height)
        return found

    def _reaches_together(self, axes: Floats, height: float) -> Floats:
        """Move all the ends in each pass, with the curvature of the maximum. NaN if that fails."""
        solution = self.fit.solution
        found, rows = np.full(len(axes), np.nan), np.arange(len(axes))
        places, last = height * axes, np.full(len(axes), np.inf)
        for _ in range(_SHARED_PASSES):
            if not len(rows):
                break
            values = solution.values + places @ solution.inverse.T
            sums = self.sample.fold(partial(_heights, values), add)
            slopes = -sums[:, 1:] @ solution.inverse
            along = np.vecdot(slopes, axes[rows])
            across = slopes - along[:, None] * axes[rows]
            root = np.sqrt(2 * (sums[:, 0] - self.least) - np.vecdot(across, across))
            move = (height - root) * root / along
            places += move[:, None] * axes[rows] - across
            # What is left after a step is of the order of its square.
            size = np.hypot(move, row_norms(across))
            done = (size < 1e-4) & (along > 0)
            found[rows[done]] = np.vecdot(places[done], axes[rows[done]])
            going = ~done & (size < last) & (along > 0)
            rows, places, last = rows[going], places[going], size[going]
        return found

    def _reach(self, axis: Floats, height: float) -> float:
        """One end, by Newton's method inside a bracket, with a full refit at each try."""
        origin = self.fit.solution.values
        direction = self.fit.solution.inverse @ axis
        inside, outside, distance, path = 0.0, math.inf, height, direction
        for _ in range(_MOST_TRIES):
            try:
                best = self._refit(axis, origin + distance * path)
            except NoMaximumError:
                distance = (inside + distance) / 2 if inside else distance / 1000
                continue
            root, slope = self._root(best), -float(best.score @ direction)
            move = (height - root) * root / slope if slope > 0 and root > 0 else math.nan
            if abs(move) < 1e-5 * distance and abs(height - root) < 1e-4:
                return distance + move
            if root < height:
                inside, path = distance, (best.values - origin) / distance
            else:
                outside = distance
            distance += move
            if not inside < distance < min(outside, 4 * inside or outside):
                distance = min((inside + outside) / 2, 4 * inside or outside / 10)
        return math.nan

    def signed_root(self, axis: Floats, wald: float) -> float:
        """The root of the likelihood ratio against zero, for an estimate `wald` errors from it."""
        origin = self.fit.solution.values
        path, best = -wald * self.fit.solution.inverse @ axis, None
        # Stages keep each start near enough to the ridge for its probabilities not to saturate.
        for share in (0.25, 0.5, 1.0) if abs(wald) > 1 else (1.0,):
            try:
                best = self._refit(axis, origin + share * path)
            except NoMaximumError:
                return math.nan
            path = (best.values - origin) / share
        assert best is not None
        return math.copysign(self._root(best), wald)

    def _root(self, best: Maximum) -> float:
        return math.sqrt(max(2 * (best.loss - self.least), 0))

    def _refit(self, axis: Floats, start: Floats) -> Maximum:
        fit = self.fit
        free = fit.solution.inverse @ np.linalg.qr(axis[:, None], mode="complete").Q[:, 1:]
        if fit.specification.firth:
            return penalised_maximum(self.sample, start, free, fit.careful, fit.solution.kept)
        return maximise(self.sample, start, free, fit.careful, exists=True)


def _heights(values: Floats, block: Block) -> Floats:
    """For each row of `values`, the loss and then the score."""
    loss, residual, _ = BINOMIAL.parts(block.y, log_odds(block, values))
    if block.weights is not None:
        residual *= block.weights
    return np.column_stack([weighted_sums(loss, block.weights), np.dot(residual, block.x.T)])
