"""What is recorded of each resample: its coefficients, in its own standard units, or its R²."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from slopewise.analyses.bootstrap import refitting
from slopewise.analyses.bootstrap.cases import Resamples
from slopewise.analyses.bootstrap.refitting import Refits
from slopewise.core.arrays import Floats
from slopewise.core.threads import each_of
from slopewise.inference.quantiles import MAD_TO_SD, median
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit

_HALVES = np.array([[1 - 1e-12], [1 + 1e-12]]) / 2
"""A median is the mean of the values at just under and just over half of the weight."""
_BISECTIONS = 48


def refitted(fit: Fit, batch: Resamples) -> Refits:
    if fit.squares:
        return refitting.least_squares(batch)
    if own := fit.categories:
        return refitting.of_categories(own, batch, fit.parameters.values, fit.parameters.whitening)
    return refitting.reweighted(
        fit.distribution, batch, batch.cases.whitened, batch.cases.eta, fit.specification.firth
    )


def estimates(scaled: Scaled, batch: Resamples) -> Floats:
    """One column for each resample, with NaN for what it cannot estimate."""
    refits = refitted(scaled.fit, batch)
    return np.vstack([_of_equation(each, batch, refits) for each in scaled.equations])


def of_groups(
    scaled: Scaled,
    resampled: Callable[[Floats], tuple[Floats, float]],
    share: bool,
    batch: Resamples,
) -> Floats:
    """For a mixed model, whose variances are estimated anew in each resample."""
    # A linear model's refits work on its groups, and the others' on the rows.
    rows = batch.cases.units if scaled.fit.link.straight else scaled.fit.size
    refits = each_of(resampled, batch.counts.astype(float), rows)
    values, shares = map(np.array, zip(*refits, strict=True))
    if share:
        return shares[None]
    basis = scaled.fit.basis
    steps = np.linalg.solve(basis.whitening[basis.kept], (values - basis.values).T[basis.kept]).T
    return _of_equation(scaled, batch, Refits(steps, shares, {}))


def _of_equation(scaled: Scaled, batch: Resamples, refits: Refits) -> Floats:
    basis = scaled.fit.basis
    values: Floats = basis.values[:, None] + basis.whitening @ refits.steps.T
    if scaled.standardized:
        values = restandardised(scaled, batch, values, refits.steps)
    elif scaled.rescaling is not None:
        values = scaled.matrix @ values + scaled.shift[:, None]
    if refits.blind:
        values[refits.undetermined(scaled.basis.whitening)] = np.nan
        if scaled.method == "latent":
            values[:, list(refits.blind)] = np.nan
    return values


def shares(fit: Fit, batch: Resamples) -> Floats:
    cases, loss = batch.cases, refitted(fit, batch).loss
    offset = np.zeros(len(cases.y)) if cases.offset is None else cases.offset
    assert fit.moments is not None
    mean = float(fit.moments.means[-1]) * fit.design.intercept
    if fit.squares:
        weight, first, second = _sums(batch, lambda rows: batch.y(rows) - offset[rows] - mean)
        total = second - fit.design.intercept * first**2 / weight
        return (1 - np.maximum(loss, 0) / np.where(total > 1e-12 * second, total, np.nan))[None]
    if fit.categories:
        start, free = fit.null_start()
        null = refitting.of_categories(
            fit.categories, batch, start, free / fit.moments.weight**0.5
        ).loss
        return (1 - loss / np.where(null > 1e-6, null, np.nan))[None]
    own = fit.distribution
    if fit.design.intercept:
        level = fit.link.of(np.average(cases.y, weights=cases.weights)) - offset.mean()
        ones = np.full((1, len(offset)), fit.moments.weight**-0.5)
        null = refitting.reweighted(own, batch, ones, offset + level).loss
    else:
        null = batch.total(lambda rows, w: w @ own.loss(cases.y[rows], offset[rows]))
    floor: Floats = batch.total(lambda rows, w: (w * own.unexplainable(cases.y[rows])).sum(axis=1))
    return (1 - (loss - floor) / np.where(null - floor > 1e-6, null - floor, np.nan))[None]


def restandardised(scaled: Scaled, batch: Resamples, values: Floats, steps: Floats) -> Floats:
    """Coefficients in original units, each column turned into its own resample's units."""
    fit, rescaling, cases = scaled.fit, scaled.rescaling, batch.cases
    assert rescaling is not None
    units = [*scaled.units, scaled.outcome]
    centres, scales = (
        np.array([(u.centre, u.scale) for u in units]).T[..., None].repeat(len(batch), 2)
    )
    for j, (centre, spread) in enumerate(zip(*_spreads(scaled, batch, steps), strict=True)):
        if (own := units[j].spread) is None:
            continue
        if scaled.method == "latent" and j == len(scaled.units):
            scales[j] = np.sqrt(spread**2 + fit.latent_variance)
        else:
            centres[j] = centre * scaled.centred
            scales[j] = np.where(spread > 1e-7 * own.sd, spread, np.nan) * units[j].scale / own.sd
    result = rescaling.apply(values, centres, scales)
    if rescaling.constant is not None and fit.link.straight and scaled.outcome.spread:
        level = centres[-1]
        if (offset := cases.offset) is not None:
            weight, total, _ = _sums(batch, lambda rows: offset[rows])
            level = level - total / weight
        result -= np.outer(rescaling.constant, level)
    dropped = ~fit.basis.kept
    if np.nan_to_num(result[dropped]).any():
        # As in `Scaled`, weight that has moved onto a dependent column goes back to the others.
        directions = fit.basis.null_space.T[..., None].repeat(len(batch), 2)
        null = np.stack([rescaling.apply(each, centres, scales).T for each in directions], axis=2)
        excess = np.linalg.pinv(np.nan_to_num(null[:, dropped])) @ np.nan_to_num(
            result[dropped].T[..., None]
        )
        result -= (null @ excess)[..., 0].T
    scaled_result: Floats = result / scales[-1]
    return scaled_result


def _sums(batch: Resamples, values: Callable[[slice], Floats]) -> Floats:
    """The weighted sums of 1, of some values that may differ by resample, and of their squares."""

    def part(rows: slice, weights: Floats) -> Floats:
        found = values(rows)
        return np.array([weights.sum(1), np.vecdot(weights, found), np.vecdot(weights, found**2)])

    return batch.total(part)


def _spreads(scaled: Scaled, batch: Resamples, steps: Floats) -> tuple[Floats, Floats]:
    """The centre and spread in each resample of each base, and then of the outcome."""
    cases = batch.cases
    if scaled.method == "median_mad":
        return _robust_spreads(batch, scaled.fit.link.straight)
    units = [*scaled.units, scaled.outcome]
    means = np.array([[unit.spread.mean if unit.spread else 0.0] for unit in units])

    def of_bases(rows: slice, weights: Floats) -> Floats:
        deviations = cases.bases[:, rows] - means[:-1]
        return np.array([deviations @ weights.T, deviations**2 @ weights.T])

    def outcome(rows: slice) -> Floats:
        mean = float(means[-1, 0])
        if scaled.method != "latent":
            return batch.y(rows) - mean
        explained = cases.eta[rows] - (0 if cases.offset is None else cases.offset[rows])
        return explained - mean + steps @ cases.whitened[:, rows]

    last, sizes = _sums(batch, outcome), batch.sizes()
    first, second = np.concatenate([batch.total(of_bases), last[1:, None]], axis=1) / last[0]
    return means + first, np.sqrt(
        np.maximum(second - first**2, 0) * sizes / np.maximum(sizes - 1, 1)
    )


def _robust_spreads(batch: Resamples, with_outcome: bool) -> tuple[Floats, Floats]:
    cases = batch.cases
    found = np.zeros((2, len(cases.bases) + 1, len(batch)))
    step = max(1, 2**21 // len(cases.y))
    for start in range(0, len(batch), step):
        draws = np.arange(start, min(start + step, len(batch)))
        some = batch.among(draws)
        weights = some.weights(slice(None))
        for j, values in enumerate([*cases.bases, *[cases.y] * (with_outcome and not batch.wild)]):
            found[:, j, draws] = _medians_and_mads(values, weights)
        for draw, y in zip(draws, some.y(slice(None)) if batch.wild else (), strict=False):
            centre = median(y, cases.weights)
            found[:, -1, draw] = centre, median(np.abs(y - centre), cases.weights)
    return found[0], MAD_TO_SD * found[1]


def _medians_and_mads(values: Floats, weights: Floats) -> Floats:
    """Under each row of weights. One sort serves all, since only the running totals differ."""
    order = np.argsort(values)
    ordered, draws = values[order], np.arange(len(weights))
    below = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights.take(order, axis=1), axis=1, out=below[:, 1:])
    halves = _HALVES * below[:, -1]
    middle = [(below[:, 1:] < half[:, None]).sum(axis=1) for half in halves]
    centres = ordered[np.array(middle)].mean(axis=0)
    # The MAD is the smallest distance from the median that takes in half of the weight.
    reach = 2.0 ** math.ceil(math.log2((ordered[-1] - ordered[0]) or 1))
    short = np.zeros_like(halves)
    for _ in range(_BISECTIONS):
        reach /= 2
        tried = short + reach
        right = below[draws, ordered.searchsorted(centres + tried, "right")]
        left = below[draws, ordered.searchsorted(centres - tried, "left")]
        short = np.where(right - left < halves, tried, short)
    return np.array([centres, short.mean(axis=0)])
