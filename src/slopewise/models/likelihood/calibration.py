"""Whether a model's predictions come true, and whether its counts vary as they should."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

from slopewise.core.frozen import frozen
from slopewise.core.groups import GroupSums
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.verdicts import LINK_SIZES, Bins, Check, weighed

_MOST_UNGROUPED, _MOST_CELLS = 20_000, 2**14
_GROUPS, _MOST_BINS, _FEWEST_EXPECTED = 10, 100, 2
_DISPERSION = (1.5, 3.0)


@frozen
class Cells:
    """Sums the rows in narrow cells of eta, which later join into bins of equal size."""

    width: float

    @classmethod
    def of(cls, fit: Fit) -> Cells:
        if fit.n <= _MOST_UNGROUPED:
            return cls(1e-10)
        assert fit.moments is not None
        varying = fit.compressed[1:, :-1] @ fit.basis.values
        sd = math.hypot(*varying) / math.sqrt(fit.moments.weight)
        sd += sum(fit.spreads[node.text].sd for node in fit.design.offsets)
        return cls(max(min(sd, 10) * 8 / _MOST_CELLS, 1e-10))

    def __call__(self, fitted: FittedSlab) -> GroupSums:
        slab, ones = fitted.slab, np.ones(fitted.slab.size)
        weights = ones if slab.weights is None else slab.weights
        trials = ones if (units := slab.units) is None else units
        own, mean = fitted.distribution, fitted.fitted
        sums = [
            trials,
            weights,
            weights * slab.y,
            weights * mean,
            weights * np.maximum(own.link.slope(fitted.eta), 1e-100),
            weights**2 * np.maximum(own.variance(mean), 1e-100) / trials,
        ]
        keys = (np.clip(fitted.typical, -40, 40) / self.width).round().astype(np.int64)
        return GroupSums.of(keys, sums)


def _binned(cells: GroupSums, count: int, dispersion: float) -> Bins:
    """At most `count` bins, cut at quantiles. One that expects few cases joins the next."""
    sums = cells.totals()[1]
    before = np.cumsum(sums[0]) - sums[0]
    place = np.maximum(np.ceil(before * count / max(sums[0].sum() - 1, 1) - 1e-9), 1)
    sums = np.add.reduceat(sums, np.flatnonzero(np.diff(place, prepend=0)), axis=1)
    starts, gathered = [0], 0.0
    for j, expected in enumerate(sums[4] * sums[0] / sums[1], 1):
        if (gathered := gathered + expected) >= _FEWEST_EXPECTED / 2:
            starts, gathered = [*starts, j], 0.0
    trials, weight, events, expected, information, variance = np.add.reduceat(
        sums, starts[:-1] or [0], axis=1
    )
    return Bins(
        trials,
        weight,
        events / weight,
        expected / weight,
        np.sqrt(variance * dispersion) / weight,
        information,
    )


def residual_bins(fit: Fit, cells: GroupSums) -> Bins:
    """The bins of a binned residual plot: about the root of n of them."""
    count = min(_MOST_BINS, max(_GROUPS, math.isqrt(int(fit.units))))
    return _binned(cells, count, fit.excess)


def calibration(fit: Fit, cells: GroupSums) -> list[Check]:
    """Hosmer and Lemeshow's test, and the count of binned residuals beyond two standard errors."""
    tenths, bins = _binned(cells, _GROUPS, fit.excess), residual_bins(fit, cells)
    distinct, df = len(cells.totals()[0]), fit.units - fit.basis.rank
    if len(tenths.trials) < 3 or distinct <= fit.basis.rank:
        return [Check("calibration", "skipped"), Check("binned_residuals", "skipped")]
    variance = tenths.std_error**2 * tenths.weight / tenths.information
    link = fit.distribution.link
    variance *= link.slope(link.of(tenths.predicted))
    statistic = float(np.sum((tenths.observed - tenths.predicted) ** 2 / variance))
    p_value = chi_squared_p_value(statistic, len(variance) - 2)
    worst = np.abs(tenths.z).argmax()
    gap = {"predicted": float(tenths.predicted[worst]), "observed": float(tenths.observed[worst])}
    count, outside = len(bins.z), int(np.sum(np.abs(bins.z) > 2))
    tail = float(special.bdtrc(outside - 1, count, 2 * special.ndtr(-2)))
    tests: list[tuple[str, float, float, float, dict[str, float]]] = [
        ("calibration", statistic, p_value, tenths.misfit, gap),
        (
            "binned_residuals",
            outside / count,
            tail,
            bins.misfit,
            {"outside": outside, "bins": count},
        ),
    ]
    return [
        Check(
            name,
            weighed(p, size, LINK_SIZES, df),
            value,
            p,
            size,
            numbers=numbers,
        )
        for name, value, p, size, numbers in tests
    ]


def overdispersion(fit: Fit) -> list[Check]:
    """For rows of counts: Pearson's χ², whose size is its ratio to the df."""
    if (found := fit.dispersion) is None:
        return []
    # Nothing widens a mixed model's errors, so what is worth a warning must reach its overview.
    limits = (_DISPERSION[0],) * 2 if fit.mixed else _DISPERSION
    verdict = weighed(found.p_value, found.ratio, limits, math.inf)
    if fit.quasi or (fit.robust and verdict != "fine"):
        verdict = "handled"
    return [Check("overdispersion", verdict, found.statistic, found.p_value, found.ratio)]
