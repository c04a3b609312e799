"""A linear model's errors: equal variance, normality and independence."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy import special

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Products
from slopewise.core.tails import chi_squared_p_value
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.thinning import drawn_cases, one_by_one
from slopewise.models.solving.solve import solve
from slopewise.models.verdicts import Check, weighed

MOST_FOR_SHAPIRO = 5000
_FEWEST_FOR_NORMAL_TAIL = 100
_UNEVENNESS, _AUTOCORRELATION = (0.3, 0.6), (0.2, 0.5)
_SKEW, _KURTOSIS = 1.0, 2.0


def squares(sigma: float, careful: bool, fitted: FittedSlab) -> Moments | Products:
    """What it takes to regress the squared residuals on the model's columns."""
    summarise = fitted.slab.moments if careful else fitted.slab.products
    return summarise([(fitted.slab.as_drawn(fitted.pearson) / sigma) ** 2], fitted.slab.copies)


def equal_variance(fit: Fit, summary: Moments | Products) -> Check:
    """Koenker's Breusch-Pagan test. Its size is the SD of the variances, over their mean."""
    if isinstance(summary, Products):
        # This root has a row of zeros for each column that adds nothing, so it needs no solving.
        # A constant column must not count by the rounding of its mean.
        if not (used := np.append(fit.basis.kept[fit.design.intercept :], True)).all():
            summary = replace(summary, centred=summary.centred * np.outer(used, used))
        root = summary.moments().root
        effects, left = root[:-1, -1][root.diagonal()[:-1] != 0], float(root[-1, -1] ** 2)
    else:
        solution = solve(summary.compressed(intercept=True))
        effects, left = solution.effects[solution.kept][1:], solution.rss
    n, df, explained = summary.count, len(effects), float(effects @ effects)
    if not df or n <= df + 1 or explained + left < 1e-18 * n:
        return Check("breusch_pagan", "skipped")
    statistic = n * explained / (explained + left)
    beyond_chance = explained - df * left / (n - df - 1)
    size = math.sqrt(max(beyond_chance, 0) / n) / float(summary.means[-1])
    p_value = chi_squared_p_value(statistic, df)
    verdict = weighed(p_value, size, _UNEVENNESS, fit.df_residual)
    if fit.robust and verdict != "fine":
        verdict = "handled"
    return Check("breusch_pagan", verdict, statistic, p_value, size)


@frozen
class Neighbours:
    """Consecutive residuals, over their SD."""

    powers: Floats
    """Their sums, from the power 0 to the power 4."""
    steps: float
    """The sum of squared differences between neighbours."""
    turns: Floats
    """How often the outcome rises from one row to the next, and how often it falls."""
    first: Floats
    """The first residual and the first outcome."""
    last: Floats

    @classmethod
    def of(cls, sigma: float, fitted: FittedSlab) -> Neighbours:
        slab = fitted.slab
        e, y, copies = slab.as_drawn(fitted.pearson) / sigma, slab.y, slab.copies
        squared, steps = e * e, np.diff(e)
        firsts, seconds = (e, squared) if copies is None else (e * copies, squared * copies)
        powers = [slab.rows.cases, firsts.sum(), seconds.sum()]
        powers += [np.dot(seconds, e), np.dot(seconds, squared)]
        turns = [np.count_nonzero(y[1:] > y[:-1]), np.count_nonzero(y[1:] < y[:-1])]
        first, last = np.array([e[0], y[0]]), np.array([e[-1], y[-1]])
        return cls(
            np.array(powers), float(np.dot(steps, steps)), np.array(turns, float), first, last
        )

    def merge(self, other: Neighbours) -> Neighbours:
        step, rise = other.first - self.last
        steps, turns = self.steps + other.steps + step**2, self.turns + other.turns
        turns += np.array([rise > 0, rise < 0])
        return Neighbours(self.powers + other.powers, steps, turns, self.first, other.last)

    @property
    def shape(self) -> tuple[float, float]:
        """The skewness and the excess kurtosis."""
        _, a, b, c, d = (self.powers / self.powers[0]).tolist()
        variance = b - a * a
        if variance < 1e-12:
            return math.nan, math.nan
        fourth = d - 4 * a * c + 6 * a * a * b - 3 * a**4
        return (c - 3 * a * b + 2 * a**3) / variance**1.5, fourth / variance**2 - 3


def normality(fit: Fit, run: Neighbours, residuals: Floats | None) -> list[Check]:
    """Shapiro-Wilk where the residuals are few enough to be given, and otherwise Jarque-Bera."""
    skew, kurtosis = run.shape
    if math.isnan(skew) or fit.df_residual < 3:
        return [Check("shapiro_wilk", "skipped")]
    if residuals is None:
        name, statistic = "jarque_bera", fit.n / 6 * (skew**2 + kurtosis**2 / 4)
        p_value = chi_squared_p_value(statistic, 2)
    else:
        from scipy.stats import shapiro

        name, (statistic, p_value) = "shapiro_wilk", map(float, shapiro(residuals))
    sizes = abs(skew) / _SKEW, abs(kurtosis) / _KURTOSIS
    numbers = {"skew": skew, "kurtosis": kurtosis}

    def judged(name: str, statistic: float, size: float, shown: float = math.nan) -> Check:
        # Residuals from two values have a mild shape, but the model is of the wrong kind.
        limit = 0 if fit.spreads[fit.design.outcome.name].two_valued and shown >= 0 else 1
        verdict = weighed(p_value, size, (limit, math.inf), fit.df_residual)
        return Check(name, verdict, statistic, shown, size, numbers=numbers)

    return [
        *([Check("shapiro_wilk", "skipped", reason="many_rows")] if residuals is None else []),
        judged(name, statistic, max(sizes), p_value),
        judged("skewness", skew, sizes[0]),
        judged("kurtosis", kurtosis, sizes[1]),
    ]


def independence(fit: Fit, run: Neighbours, basis: Floats | None) -> Check:
    """Durbin-Watson, against neighbours that are alike. `basis` is the orthonormal design."""
    if fit.df_residual < 3:
        return Check("durbin_watson", "skipped")
    statistic = run.steps / float(run.powers[2])
    size, p_value = 1 - statistic / 2, _durbin_watson_tail(statistic, int(fit.n), basis)
    verdict = weighed(p_value, size, _AUTOCORRELATION, fit.df_residual)
    check = Check("durbin_watson", verdict, statistic, p_value, size)
    if verdict == "fine":
        return check
    if fit.n > fit.size:
        return replace(check, verdict="unclear", reason="counted")
    if fit.clusters:
        return replace(check, verdict="handled")
    return check if run.turns.all() else replace(check, verdict="unclear", reason="sorted")


def _differenced_twice(matrix: Floats) -> Floats:
    """The product with A, where e'Ae is the sum of squared differences."""
    return -np.diff(np.pad(matrix, ((0, 0), (1, 1)), mode="edge"), 2)


def _durbin_watson_tail(statistic: float, n: int, basis: Floats | None) -> float:
    """Exact for few rows, then normal with the exact mean and variance, then asymptotic."""
    if basis is None:
        return float(special.ndtr((statistic - 2) * math.sqrt(n) / 2))
    df = n - len(basis)
    if n < _FEWEST_FOR_NORMAL_TAIL:
        residual_space = np.linalg.eigh(basis.T @ basis)[1][:, :df].T
        roots = np.linalg.eigvalsh(_differenced_twice(residual_space) @ residual_space.T)
        # Imhof's integral, which is smooth on a logarithmic grid.
        logs, step = np.linspace(-40, 30, 2801, retstep=True)
        products = np.outer(np.exp(logs), roots - statistic)
        heights = np.sin(np.arctan(products).sum(1) / 2) * np.exp(-np.log1p(products**2).sum(1) / 4)
        return float(np.clip(0.5 - heights.sum() * step / math.pi, 0, 1))
    bent = _differenced_twice(basis)
    inner = bent @ basis.T
    trace = 2 * (n - 1) - np.trace(inner)
    trace_of_square = 2 * (3 * n - 4) - 2 * np.vdot(bent, bent) + np.vdot(inner, inner)
    variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
    return float(special.ndtr((statistic - trace / df) / math.sqrt(variance)))


def kept(fitted: FittedSlab) -> list[Floats]:
    """The residuals, and under them an orthonormal basis of the design."""
    fitted = one_by_one(fitted, drawn_cases(fitted, 1))
    basis = fitted.whitened * np.sqrt(fitted.working_weights)
    return [np.vstack([fitted.slab.as_drawn(fitted.pearson), basis])]
