"""Profile-likelihood intervals: the values that a likelihood-ratio test would not reject."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimates, row_norms
from slopewise.core.frozen import frozen
from slopewise.core.tails import critical_t, t_p_values
from slopewise.models.fit import Fit
from slopewise.models.likelihood.firth import penalised_maximum
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.nearing import heights
from slopewise.models.likelihood.point import Maximum, NoMaximumError
from slopewise.models.passes.sample import Sample

MOST_ROWS, MOST_COEFFICIENTS = 50_000, 100
MOST_FIRTH_CELLS, MOST_FIRTH_COEFFICIENTS = 100_000, 50
_MOST_LOSS = 1e10
"""Beyond this, which takes a total count near a billion, rounding hides the likelihood's shape."""
_HELD_CELLS = 20_000_000
_SHARED_PASSES, _MOST_TRIES = 25, 100


def profiled_by_default(fit: Fit) -> bool:
    rank = fit.basis.rank
    if fit.specification.firth and (
        rank > MOST_FIRTH_COEFFICIENTS or fit.n * rank > MOST_FIRTH_CELLS
    ):
        return False
    mean = fit.spreads[fit.design.outcome.name].mean
    if not fit.categories and abs(fit.distribution.least_loss(mean)) * fit.units > _MOST_LOSS:
        return False
    return not (fit.robust or fit.quasi) and fit.n <= MOST_ROWS and rank <= MOST_COEFFICIENTS


def profiled(fit: Fit, whitening: Floats, wald: Estimates) -> Estimates:
    if fit.robust or fit.quasi:
        why = (
            "these counts vary more than it allows"
            if fit.quasi
            else "cannot allow for se= or cluster="
        )
        plain = (
            "force the plain errors with se='classical'"
            if fit.quasi
            else "fit the model without them"
        )
        raise SlopewiseError(
            f"interval='profile' rests on the likelihood, and {why}. "
            f"Use interval='wald', or {plain}."
        )
    known = np.flatnonzero(wald.std_error > 0)
    axes = whitening[known]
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


@frozen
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
        sample, basis = fit.rows(purpose), fit.parameters
        hold = fit.size * (len(sample.layout.dense) + 1) <= _HELD_CELLS
        slabs = fit.fold(lambda fitted: [fitted.slab] if hold else [], list.__add__, purpose)
        sample = replace(sample, slabs=tuple(slabs))
        least = heights(sample, basis.values)[0]
        if fit.specification.firth:
            least += np.linalg.slogdet(basis.whitening[basis.kept])[1]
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
        basis = self.fit.parameters
        found, rows = np.full(len(axes), np.nan), np.arange(len(axes))
        places, last = height * axes, np.full(len(axes), np.inf)
        for _ in range(_SHARED_PASSES):
            if not len(rows):
                break
            values = basis.values + places @ basis.whitening.T
            sums = heights(self.sample, values)
            slopes = -sums[:, 1:] @ basis.whitening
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
        origin = self.fit.parameters.values
        direction = self.fit.parameters.whitening @ axis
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
        origin = self.fit.parameters.values
        path, best = -wald * self.fit.parameters.whitening @ axis, None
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
        free = fit.parameters.whitening @ np.linalg.qr(axis[:, None], mode="complete").Q[:, 1:]
        if fit.specification.firth:
            return penalised_maximum(self.sample, start, free, fit.careful, fit.basis.kept)
        return maximise(self.sample, start, free, fit.careful, exists=True)
