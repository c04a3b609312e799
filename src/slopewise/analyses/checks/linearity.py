"""Linearity: would powers of the prediction (RESET), or of one predictor, improve the fit?

The working residual is regressed on the added columns. That gives F tests under least squares,
and score tests otherwise.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from slopewise.analyses.checks import formulas
from slopewise.core.arrays import Floats
from slopewise.core.estimates import row_norms
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Products, upper_root
from slopewise.core.tails import chi_squared_p_value, f_p_value
from slopewise.formula.syntax import Call, Component, Expression
from slopewise.inference.rescaling import by_variables
from slopewise.models.fit import Fit
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.slabs import Slab
from slopewise.models.robust.sandwich import sandwich
from slopewise.models.solving.solve import solve
from slopewise.models.verdicts import LINK_SIZES, Check, weighed, worst_of

_SHARES = (0.02, 0.1)
"""Of the residual variance, for a warning and a serious one."""
_NOTHING_NEW = 1e-5


@frozen
class Power:
    """The next power of a predictor."""

    node: Expression
    degree: int
    centre: float
    scale: float
    polynomial: Call | None


@frozen
class Bends:
    """Makes the columns to add: the prediction's square and cube, and then the powers."""

    centre: float
    scale: float
    powers: Sequence[Power]
    careful: bool

    @classmethod
    def of(cls, fit: Fit, most_powers: float = math.inf) -> Bends:
        design, rows = fit.design, fit.compressed[:, :-1] @ fit.basis.values
        assert fit.moments is not None
        # Centring a power keeps the digits, and changes nothing if the model spans a constant.
        centred = design.intercept or by_variables(design).constant is not None
        mean, sd = np.array([rows[0], math.hypot(*rows[1:])]) / math.sqrt(fit.moments.weight)
        powers = list(_next_powers(fit, centred))
        scale = sd if sd > 1e-12 * abs(mean) else math.inf
        powers = powers if len(powers) <= most_powers else []
        return cls(mean * centred, scale, powers, fit.careful)

    def columns(self, fitted: FittedSlab) -> list[Floats]:
        z = (fitted.explained - self.centre) / self.scale
        numbers = fitted.slab.scope.numbers
        powers = (((numbers(p.node) - p.centre) / p.scale) ** p.degree for p in self.powers)
        return [z * z, z * z * z, *powers]

    def __call__(self, fitted: FittedSlab) -> Moments | Products:
        slab = fitted.slab
        if fitted.distribution.link.straight:
            weights, residual = slab.weights, fitted.residual
        else:
            weights = fitted.working_weights
            residual = fitted.score / weights
        summarise = slab.moments if self.careful else slab.products
        return summarise([*self.columns(fitted), residual], weights)


def _next_powers(fit: Fit, centred: bool) -> Iterator[Power]:
    design = fit.design
    degrees: dict[str, dict[int, tuple[Expression, Call | None]]] = {}
    for column, kept in zip(design.columns, fit.basis.kept, strict=True):
        lines = design.powers.of(column.numbers)
        if kept and len({line.node.text for line in lines}) == 1:
            node, degree, polynomial = lines[0].node, len(lines), None
            if isinstance(node, Component):
                degree, polynomial = node.degree, node.polynomial
                node = polynomial.argument
            degrees.setdefault(node.text, {})[degree] = node, polynomial
    for text, found in degrees.items():
        spread, highest = fit.spreads.get(text) or design.learned.spreads.get(text), max(found)
        if spread and spread.sd > 0 and not spread.two_valued and len(found) == highest:
            node, polynomial = found[highest]
            yield Power(node, highest + 1, spread.mean * centred, spread.sd, polynomial)


_Summaries = tuple[Moments | Products, ...]


def on_each(fit: Fit, bends: Sequence[Bends]) -> Callable[[FittedSlab], _Summaries]:
    """What gathers the `bends` of each equation."""
    viewers = [each.viewer for each in fit.equations] if len(bends) > 1 else []
    return partial(_on_each, viewers, bends)


def _on_each(
    viewers: Sequence[Callable[[Slab], FittedSlab]], bends: Sequence[Bends], fitted: FittedSlab
) -> _Summaries:
    views = [view(fitted.slab) for view in viewers] or [fitted]
    return tuple(own(view) for own, view in zip(bends, views, strict=True))


def linearity(fit: Fit, bends: Sequence[Bends], found: _Summaries, robust: bool) -> list[Check]:
    """RESET, then each predictor's curvature. `robust` tests cost a further pass."""
    by_term: dict[str | None, list[Check]] = {}
    for each, own, summary in zip(fit.equations, bends, found, strict=True):
        for check in _of_equation(each, own, summary, robust):
            by_term.setdefault(check.term, []).append(check)
    return list(map(worst_of, by_term.values()))


def _of_equation(fit: Fit, bends: Bends, summary: Moments | Products, robust: bool) -> list[Check]:
    design, width = fit.design, len(fit.design.columns)
    moments = summary.moments() if isinstance(summary, Products) else summary
    rows = moments.compressed(design.intercept)
    left, weights = rows[width:, width:], None
    # With an intercept and full rank, that corner of the triangle is what the model leaves.
    if robust or not (design.intercept and fit.basis.kept.all()):
        inverse = solve(rows[:, : width + 1]).inverse
        basis = rows[:, :width] @ inverse
        weights = basis.T @ rows[:, width:]
        left, weights = upper_root(rows[:, width:] - basis @ weights), inverse @ weights
    added, residual = left[:, :-1], left[:, -1]
    sizes = row_norms(rows[:, width:-1].T)
    meat = None
    if robust and weights is not None:
        meat = sandwich(fit, partial(_scores, bends, weights[:, :-1].T), "HC0").covariance
    tests = _Tests(fit, moments, added / np.where(sizes > 0, sizes, 1), residual, meat, sizes)
    reset, curves, df = tests.of([0, 1]), [], fit.units - fit.basis.rank
    for j, power in enumerate(bends.powers, 2):
        statistic, p_value, size = tests.of([j])
        if math.isnan(p_value):
            continue
        corrected = min(1.0, p_value * len(bends.powers))
        curves.append(
            Check(
                "curvature",
                weighed(corrected, size, tests.limits, df),
                statistic,
                p_value,
                size,
                power.node.text,
                numbers={"degree": power.degree},
                formula=formulas.with_power(design, power.node, power.degree, power.polynomial),
            )
        )
    statistic, p_value, size = reset
    return [
        Check("reset", weighed(p_value, size, tests.limits, df), statistic, p_value, size),
        *curves,
    ]


def _scores(bends: Bends, weights: Floats, fitted: FittedSlab) -> Floats:
    scores: Floats = (np.array(bends.columns(fitted)) - fitted.slab.times(weights)) * fitted.score
    return scores


@frozen
class _Tests:
    fit: Fit
    moments: Moments
    added: Floats
    """What the model's own columns leave of each added one, as a share of its size."""
    residual: Floats
    meat: Floats | None
    sizes: Floats

    @property
    def limits(self) -> tuple[float, float]:
        return _SHARES if self.fit.link.straight else LINK_SIZES

    def of(self, columns: list[int]) -> tuple[float, float, float]:
        """The statistic, p-value and size for adding some columns together."""
        fit = self.fit
        basis, lengths, turn = np.linalg.svd(self.added[:, columns], full_matrices=False)
        new = lengths > _NOTHING_NEW
        effects, df = self.residual @ basis[:, new], int(new.sum())
        gain, total = float(effects @ effects), float(self.residual @ self.residual)
        left = self.moments.count * (fit.df_residual + fit.basis.rank) / fit.n - fit.basis.rank - df
        if not df or (fit.link.straight and (left < 1 or not total)):
            return math.nan, math.nan, math.nan
        size = gain / total if fit.link.straight else math.sqrt(gain / self.moments.weight)
        if self.meat is not None:
            to_effects = turn[new] / lengths[new, None] / self.sizes[columns]
            spread = to_effects @ self.meat[np.ix_(columns, columns)] @ to_effects.T
            # The spread is of all the rows, and the effects may be of a share of them.
            effects = effects * fit.n / self.moments.count
            gain = float(effects @ np.linalg.lstsq(spread, effects)[0])
        elif fit.link.straight:
            statistic = gain / df / (max(total - gain, 1e-16 * total) / left)
            return statistic, f_p_value(statistic, df, left), size
        return gain, chi_squared_p_value(gain, df), size
