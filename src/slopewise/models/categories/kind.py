"""What the models of several categories share."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from operator import add
from typing import Any, ClassVar, Self

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.models.basis import Basis
from slopewise.models.binomial.kind import Binomial, events_check
from slopewise.models.categories.contract import Categories
from slopewise.models.categories.fitted import FittedCategories
from slopewise.models.distribution import Totals
from slopewise.models.fit import Gatherers
from slopewise.models.likelihood.calibration import Cells, calibration, residual_bins
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.kind import LikelihoodFit
from slopewise.models.likelihood.starting import starting_values
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import LeastSquares
from slopewise.models.verdicts import Bins, Check, worst_of

MOST_PARAMETERS = 1_000


@frozen(eq=False)
class CategoryFit(LikelihoodFit):
    likelihood: ClassVar[type[Categories]]
    family, share_name = Binomial(), "mcfadden_r_squared"

    maximum: tuple[Floats, Floats] | None = None
    """All the parameters, and a root of the inverse of their information."""
    counts: tuple[float, ...] = ()
    """The weight of each category."""

    @abstractmethod
    def null_values(self) -> Floats:
        """The intercept of each eta in the model with no predictors."""

    @property
    @abstractmethod
    def shown(self) -> tuple[int, Floats]:
        """The eta that `basis` gives, and how far its slopes move each eta."""

    @property
    def own(self) -> Categories:
        assert self.categories is not None
        return self.categories

    @abstractmethod
    def without(self, absent: Sequence[str], sample: Sample) -> Self:
        """The fit of some rows, such as a group's, that lack categories which the rest have."""

    def solved(self, sample: Sample, linear: LeastSquares, totals: Totals) -> Self:
        own, design, counts = self._likelihood(linear), self.design, self._counted(sample)
        if not counts.all():
            return self.without(list(compress(own.labels, counts == 0)), sample)
        sample = replace(sample, categories=own)
        fit = replace(self, sample=replace(sample, slabs=()), counts=tuple(counts.tolist()))
        free = np.eye(own.size)[:, self.basis.kept[own.columns]]
        start, constant = fit.null_start()
        if design.offsets:
            null = maximise(sample, start, constant, False).loss
        else:
            shares = counts / counts.sum() if design.intercept else 1 / len(counts) + 0 * counts
            null = -float(counts @ np.log(shares))
        near = starting_values(sample, linear, self.size, free, lambda _: start)
        best = maximise(sample, near.values, free, False, near=near.arrived)
        fit = replace(fit, maximum=(best.values, best.inverse))
        return fit.with_losses(best.loss, null, totals).at_equation(None)

    def _counted(self, sample: Sample) -> Floats:
        levels = self.design.outcome.levels
        assert levels is not None
        if sum(levels.counts) == self.n and not self.weighted:
            return np.array(levels.counts, float)
        return sample.fold(partial(_counts, len(levels)), add, lean=True)

    def null_start(self) -> tuple[Floats, Floats]:
        own, design = self.own, self.design
        free = np.eye(own.size)[:, (own.columns == 0) & design.intercept]
        level = self.null_values() - sum(self.spreads[node.text].mean for node in design.offsets)
        return free @ level[: free.shape[1]], free

    def _likelihood(self, linear: LeastSquares) -> Categories:
        levels, size = self.design.outcome.levels, math.sqrt(linear.moments.weight)
        assert levels is not None
        balanced, kept = linear.solution.inverse * size, linear.solution.kept
        if self.design.intercept:
            # Thresholds must stay apart from slopes, and not only up to rounding.
            balanced[:, 0] = np.eye(1, len(balanced))[0]
        # A triangle's inverse keeps its digits, however far from zero the columns lie.
        root = np.zeros(balanced.T.shape)
        root[:, kept] = np.linalg.inv(balanced[kept])
        own = self.likelihood(levels.labels, balanced, root)
        if own.size > MOST_PARAMETERS:
            raise SlopewiseError(
                f"With {len(levels)} categories of {quoted(self.design.outcome.name)}, this model "
                f"has {own.size:,} coefficients, and the limit is {MOST_PARAMETERS:,}. Merge some "
                "categories or levels, or fit fewer terms."
            )
        return own

    def at_equation(self, equation: int | None) -> Self:
        fit = replace(self, equation=equation)
        return replace(fit, basis=fit.basis_of(fit.shown[0]))

    def basis_of(self, eta: int) -> Basis:
        assert self.maximum is not None
        values, whitening = (each[self.own.layout[eta]] for each in self.maximum)
        return replace(self.basis, values=values, whitening=whitening)

    @cached_property
    def parameters(self) -> Basis:
        assert self.maximum is not None
        basis, own = self.basis, self.own
        return replace(
            basis,
            values=self.maximum[0],
            whitening=self.maximum[1],
            kept=basis.kept[own.columns],
            null_space=own.across(basis.null_space.T, None).T,
        )

    def across(self, rows: Floats) -> Floats:
        return self.own.across(rows, self.equation)

    @property
    def viewer(self) -> Callable[[Slab], FittedSlab]:
        return partial(
            FittedCategories,
            categories=self.own,
            parameters=self.parameters,
            basis=self.basis,
            moved=self.shown[1],
        )

    @property
    def df_model(self) -> int:
        return self.basis.rank - self.design.intercept * len(self.own.layout)

    @property
    def own_statistics(self) -> dict[str, float]:
        gain, total = self.null_deviance - self.deviance, sum(self.counts)
        most = -math.expm1(-self.null_deviance / total)
        return {"nagelkerke_r_squared": -math.expm1(-gain / total) / most}

    def prediction_errors(self, unit: float, errors: Floats) -> dict[str, float]:
        return {"brier": errors[0], "log_loss": errors[2]}

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        return {}, {"cells": partial(_cells, Cells.of(self))}

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        each = [
            replace(calibration(self, cells)[0], term=label)
            for label, cells in zip(self.own.labels, found["cells"], strict=True)
        ]
        return [worst_of(each)]

    def rarest_check(self, slopes: int) -> Check:
        return events_check(min(self.counts) / sum(self.counts) * self.n, slopes)

    def bins(self, found: Mapping[str, Any]) -> Mapping[str | None, Bins]:
        pairs = zip(self.own.labels, found["cells"], strict=True)
        return {label: residual_bins(self, cells) for label, cells in pairs}


def _counts(count: int, slab: Slab) -> Floats:
    return np.bincount(slab.y.astype(np.intp), slab.weights, count).astype(float)


def _cells(cells: Cells, fitted: FittedSlab) -> tuple[Any, ...]:
    assert isinstance(fitted, FittedCategories)
    return tuple(cells(fitted.against_the_rest(k)) for k in range(len(fitted.categories.labels)))
