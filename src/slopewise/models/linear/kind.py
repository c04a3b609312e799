"""The linear model as a kind: all of its fit, tests and sub-models come from the moments."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.moments import Moments, triangular
from slopewise.formula.design import Design
from slopewise.models.basis import Basis
from slopewise.models.criteria import normal_log_likelihood
from slopewise.models.distribution import Distribution, Totals
from slopewise.models.fit import Fit, Gatherers, Restricted
from slopewise.models.goodness import (
    adjusted_r_squared,
    information_criteria,
    overall_test,
    r_squared,
)
from slopewise.models.linear import checks
from slopewise.models.links import Identity
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import least_squares
from slopewise.models.solving.solve import Solution, solve
from slopewise.models.specification import Specification
from slopewise.models.verdicts import Check


class Gaussian(Distribution):
    link = Identity()

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def skew(self, mean: Floats) -> Floats:
        return np.zeros_like(mean)

    def loss(self, y: Floats, eta: Floats) -> Floats:
        return (y - eta) ** 2 / 2

    def least_loss(self, y: Any) -> Any:
        return 0.0

    def totals(self, slab: Slab) -> Totals:
        if slab.weights is None or slab.copies is not None:
            return Totals()
        return Totals(float(np.log(slab.weights).sum()) / 2)


class LinearFit(Fit):
    title, family, squares = "linear", Gaussian(), True
    offers = frozenset(
        [
            "precision",
            "outcome units",
            "single cases",
            "added variables",
            "wild",
            "resampled rows",
            "independent rows",
            "random terms",
            "one response",
            "one equation",
        ]
    )

    @classmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self:
        found, design = least_squares(sample, first.products, polish=True), sample.layout.design
        fit = cls.solved(specification, design, found.moments, found.solution)
        return replace(
            fit,
            log_likelihood=fit.log_likelihood + first.totals.constant,
            spreads=first.spreads,
            sample=sample,
            tally=first.tally,
            careful=found.careful,
        )

    @classmethod
    def solved(
        cls,
        specification: Specification,
        design: Design,
        moments: Moments,
        solution: Solution,
        n: float | None = None,
    ) -> Self:
        """Classical inference from a least-squares solution. `n` is NaN where it is unknown."""
        n = moments.count if n is None else n
        df = n - solution.rank
        rss = 0.0 if df == 0 else solution.rss
        sigma = math.sqrt(rss / df) if df > 0 else math.nan
        basis = Basis(
            solution.values, solution.kept, solution.null_space, solution.inverse, sigma, df
        )
        explained = solution.effects[design.intercept :]
        total, log_likelihood = rss + float(explained @ explained), normal_log_likelihood(rss, n)
        return cls(specification, design, basis, {}, n, rss, total, float(log_likelihood), moments)

    @property
    def scale(self) -> float:
        return self.sigma**2

    def restricted(self) -> Restricted:
        unit_variance = replace(self.basis, meat=1.0, pinned=None, unmended=None)
        return lambda rows, plus: unit_variance.joint(rows, plus).statistic * len(rows)

    def part(self, specification: Specification, design: Design) -> Self | None:
        needed = design.powers.bases.keys() | design.inputs.keys()
        if self.careful or self.perfect or not needed <= self.spreads.keys():
            return None
        assert self.moments is not None
        places = {column: j - design.intercept for j, column in enumerate(self.design.columns)}
        chosen = [*(places[column] for column in design.columns[design.intercept :]), -1]
        root = triangular(self.moments.root[:, chosen])
        moments = replace(self.moments, means=self.moments.means[chosen], root=root)
        fit = self.solved(
            specification, design, moments, solve(moments.compressed(design.intercept))
        )
        sample, outcome = self.rows("a block"), design.outcome.node
        needed |= {
            *design.numbers,
            *(n.text for n in (outcome, *design.inputs_of(outcome), *design.offsets)),
        }
        return replace(
            fit,
            log_likelihood=self.log_likelihood - fit.n / 2 * math.log(fit.deviance / self.deviance),
            spreads={text: spread for text, spread in self.spreads.items() if text in needed},
            sample=sample.with_design(design),
            tally=self.tally,
        )

    def statistics(self, unit: float) -> dict[str, float]:
        test = overall_test(self)
        return {
            "r_squared": r_squared(self),
            "adj_r_squared": adjusted_r_squared(self),
            "sigma": self.sigma / unit,
            "statistic": test.statistic,
            "p_value": test.p_value,
            **information_criteria(self, self.log_likelihood + self.n * math.log(unit)),
        }

    def prediction_errors(self, unit: float, errors: Floats) -> dict[str, float]:
        assert self.moments is not None
        squared, absolute, _ = errors * (not self.perfect) / unit
        press = squared * self.moments.weight / unit
        return {"rmse": math.sqrt(squared / unit), "mae": absolute, "press": press}

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        every: dict[str, Any] = {"neighbours": partial(checks.Neighbours.of, self.sigma)}
        if self.n <= checks.MOST_FOR_SHAPIRO:
            every["kept"] = checks.kept
        return every, {"squares": partial(checks.squares, self.sigma, self.careful)}

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        rows = np.hstack(found["kept"]) if "kept" in found else None
        # Shapiro-Wilk is slow to import, and never finds a serious fault.
        residuals = None if rows is None or quick else rows[0] / self.sigma
        return [
            checks.equal_variance(self, found["squares"]),
            *checks.normality(self, found["neighbours"], residuals),
            checks.independence(self, found["neighbours"], None if rows is None else rows[1:]),
        ]
