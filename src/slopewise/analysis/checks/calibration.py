"""Whether a logistic model's probabilities come true, and whether it has events enough."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from slopewise.analysis.checks.verdicts import LOG_ODDS, Check, Verdict, cases, weighed
from slopewise.core.arrays import Floats
from slopewise.core.distributions import chi_squared_p_value
from slopewise.core.groups import GroupSums
from slopewise.fit.fit import Fit, FittedBlock

_MOST_UNGROUPED, _MOST_CELLS = 20_000, 2**14
_GROUPS, _MOST_BINS, _FEWEST_EXPECTED = 10, 100, 2
_EVENTS: tuple[tuple[float, Verdict], ...] = ((2, "serious"), (5, "warning"), (10, "minor"))
_DISPERSION = (1.5, 3.0)


@dataclass(frozen=True)
class Cells:
    """Sums the rows in narrow cells of the log-odds, which later join into bins of equal size."""

    width: float

    @classmethod
    def of(cls, fit: Fit) -> Cells:
        if fit.n <= _MOST_UNGROUPED:
            return cls(1e-10)
        assert fit.moments is not None
        varying = fit.compressed[1:, :-1] @ fit.solution.values
        sd = math.hypot(*varying) / math.sqrt(fit.moments.weight)
        sd += sum(fit.spreads[node.text].sd for node in fit.design.offsets)
        return cls(max(min(sd, 10) * 8 / _MOST_CELLS, 1e-10))

    def __call__(self, fitted: FittedBlock) -> GroupSums:
        block, ones = fitted.block, np.ones(fitted.block.size)
        weights = ones if block.weights is None else block.weights
        trials = ones if (units := block.units) is None else units
        variance = fitted.working_weights
        sums = [
            trials,
            weights,
            weights * block.y,
            weights * fitted.fitted,
            variance,
            variance * weights / trials,
        ]
        keys = (np.clip(fitted.eta, -40, 40) / self.width).round().astype(np.int64)
        return GroupSums.of(keys, sums)


@dataclass(frozen=True)
class Bins:
    """Rows grouped by their predicted probability, from lowest to highest."""

    trials: Floats
    weight: Floats
    observed: Floats
    """The share of events."""
    predicted: Floats
    std_error: Floats
    """Of the observed share, if the model is right."""
    information: Floats

    @classmethod
    def of(cls, cells: GroupSums, count: int, dispersion: float) -> Bins:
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
        return cls(
            trials,
            weight,
            events / weight,
            expected / weight,
            np.sqrt(variance * dispersion) / weight,
            information,
        )

    @property
    def z(self) -> Floats:
        return (self.observed - self.predicted) / self.std_error

    @property
    def misfit(self) -> float:
        """The root-mean-square gap in log-odds, less what chance would make."""
        squares = (self.z**2 - 1) * (self.std_error * self.weight) ** 2 / self.information
        return math.sqrt(max(float(squares.sum()), 0) / float(self.information.sum()))


def residual_bins(fit: Fit, cells: GroupSums) -> Bins:
    """The bins of a binned residual plot: about the root of n of them."""
    count = min(_MOST_BINS, max(_GROUPS, math.isqrt(int(fit.trials or fit.n))))
    return Bins.of(cells, count, dispersion(fit))


def calibration(fit: Fit, cells: GroupSums, formula: str | None) -> list[Check]:
    """Hosmer and Lemeshow's test, and the count of binned residuals beyond two standard errors."""
    tenths, bins = Bins.of(cells, _GROUPS, dispersion(fit)), residual_bins(fit, cells)
    distinct, df = len(cells.totals()[0]), cases(fit) - fit.solution.rank
    if len(tenths.trials) < 3 or distinct <= fit.solution.rank:
        return [Check("calibration", "skipped"), Check("binned_residuals", "skipped")]
    variance = tenths.std_error**2 * tenths.weight / tenths.information
    variance *= tenths.predicted * (1 - tenths.predicted)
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
            weighed(p, size, LOG_ODDS, df),
            value,
            p,
            size,
            numbers=numbers,
            formula=formula,
        )
        for name, value, p, size, numbers in tests
    ]


def events(fit: Fit) -> Check:
    """Cases of the rarer outcome, for each slope."""
    assert fit.moments is not None
    share = float(fit.moments.means[-1]) + sum(fit.spreads[o.text].mean for o in fit.design.offsets)
    rarer = round(min(share, 1 - share) * cases(fit), 6)
    if not fit.df_model:
        return Check("events", "skipped")
    each = rarer / fit.df_model
    verdict: Verdict = next((verdict for limit, verdict in _EVENTS if each < limit), "fine")
    if fit.specification.firth and verdict != "fine":
        verdict = "handled"
    numbers = {"rarer": rarer, "slopes": fit.df_model}
    return Check("events", verdict, each, size=each, numbers=numbers)


def dispersion(fit: Fit) -> float:
    """What the other checks multiply variances by: 1, unless the counts are overdispersed."""
    return fit.dispersion.ratio if fit.dispersion and fit.dispersion.excessive else 1.0


def overdispersion(fit: Fit) -> list[Check]:
    """For rows of counts: Pearson's χ², whose size is its ratio to the df."""
    if (found := fit.dispersion) is None:
        return []
    verdict = weighed(found.p_value, found.ratio, _DISPERSION, math.inf)
    if fit.quasi or (fit.robust and verdict != "fine"):
        verdict = "handled"
    return [Check("overdispersion", verdict, found.statistic, found.p_value, found.ratio)]
