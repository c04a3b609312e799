"""What every kind of model that is fitted by Newton's method shares."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates
from slopewise.models.basis import Basis
from slopewise.models.distribution import Totals
from slopewise.models.fit import Fit, Gatherers, Restricted
from slopewise.models.goodness import information_criteria, overall_test, r_squared
from slopewise.models.likelihood import calibration, profile
from slopewise.models.likelihood.dispersion import with_dispersion
from slopewise.models.likelihood.irls import maximise
from slopewise.models.likelihood.nearing import Near, approached
from slopewise.models.likelihood.point import Maximum
from slopewise.models.likelihood.starting import starting_values
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.sample import Sample
from slopewise.models.solving.least_squares import LeastSquares, least_squares
from slopewise.models.specification import Specification
from slopewise.models.verdicts import Bins, Check

_HELD_CELLS, _HELD_CELLS_FOR_TESTS = 2_000_000, 30_000_000
_NO_GAIN = 1e-9


class LikelihoodFit(Fit):
    offers = frozenset(
        ["profile", "ratios", "resampled rows", "independent rows", "one response", "one equation"]
    )

    @classmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self:
        linear, totals = least_squares(sample, first.products, polish=False), first.totals
        solution, rows, nan = linear.solution, first.tally.used, math.nan
        fit = cls(
            specification,
            sample.layout.design,
            Basis(solution.values, solution.kept, solution.null_space, solution.inverse),
            first.spreads,
            linear.moments.count,
            nan,
            nan,
            nan,
            linear.moments,
            sample,
            first.tally,
            linear.careful,
            trials=totals.trials or None,
            hidden_deviance=2 * totals.least_loss if totals.trials else 0.0,
        )
        held = sample.held() if rows * (len(sample.layout.dense) + 1) <= _HELD_CELLS else sample
        return fit.solved(held, linear, totals)

    @abstractmethod
    def solved(self, sample: Sample, linear: LeastSquares, totals: Totals) -> Self:
        """The fit at its maximum. Until then, it has the linear fit's coefficients."""

    def with_losses(self, loss: float, null_loss: float, totals: Totals) -> Self:
        return replace(
            self,
            deviance=max(2 * (loss - totals.least_loss), 0.0),
            null_deviance=max(2 * (null_loss - totals.least_loss), 0.0),
            log_likelihood=totals.constant - loss,
        )

    def restricted(self) -> Restricted:
        basis, sample = self.parameters, self.rows("a likelihood-ratio test")
        small = self.size * len(sample.layout.dense) <= _HELD_CELLS_FOR_TESTS
        # Whether or not it keeps the slabs, this pass refuses data that have changed.
        slabs = self.fold(lambda fitted: (fitted.slab,) if small else (), tuple.__add__)
        sample, firth = replace(sample, slabs=slabs), self.specification.firth

        def least(start: Floats, free: Floats, foreseen: float = 0.0) -> float:
            near = Near(start)
            if not (firth or self.careful):
                little = _NO_GAIN * (1 + foreseen / 10)
                near = approached(sample, start, free, lambda gain, _: gain < little)
            if near.arrived:
                return near.loss
            return maximise(
                sample, near.values, free, self.careful, firth, exists=True, until="loss"
            ).loss

        whole = least(basis.values, basis.whitening)

        def lost(rows: Floats, plus: Floats | float) -> float:
            rows = self.across(rows)
            count, plus = len(rows), np.resize(plus, len(rows))
            axes, triangle = np.linalg.qr((rows @ basis.whitening).T, mode="complete")
            # Start where the quadratic approximation to the likelihood has its restricted maximum.
            distance = np.linalg.solve(triangle[:count].T, rows @ basis.values + plus)
            start = basis.values - basis.whitening @ (axes[:, :count] @ distance)
            loss = least(start, basis.whitening @ axes[:, count:], float(distance @ distance))
            return max(2 * (loss - whole), 0.0)

        return lost

    @property
    def default_interval(self) -> str:
        return "profile" if profile.profiled_by_default(self) else "wald"

    def profiled(self, whitening: Floats, wald: Estimates) -> Estimates:
        return profile.profiled(self, whitening, wald)

    def statistics(self, unit: float) -> dict[str, float]:
        test = overall_test(self)
        return {
            "deviance": self.deviance,
            "null_deviance": self.null_deviance,
            "statistic": test.statistic if self.quasi else test.statistic * test.df,
            "p_value": test.p_value,
            self.share_name: r_squared(self),
            **self.own_statistics,
            **information_criteria(self, self.log_likelihood),
        }

    @property
    @abstractmethod
    def own_statistics(self) -> dict[str, float]: ...


class ReweightedFit(LikelihoodFit):
    """A model of one mean for each row, whose steps are reweighted least squares."""

    @classmethod
    @abstractmethod
    def guess(cls, linear: LeastSquares, sample: Sample) -> Floats:
        """Rough coefficients, from the linear fit of all the rows or from a sample of them."""

    def solved(self, sample: Sample, linear: LeastSquares, totals: Totals) -> Self:
        fit, best = self.maximised(sample, self.start(sample, linear))
        fit = fit.with_losses(best.loss, fit.null_loss(sample), totals)
        return with_dispersion(fit, best.pearson) if fit.has_counts else fit

    def start(self, sample: Sample, linear: LeastSquares) -> Near:
        return starting_values(sample, linear, self.size, self.free, partial(self.guess, linear))

    @property
    def has_counts(self) -> bool:
        """Whether the rows could vary more than the distribution allows."""
        return True

    def maximised(self, sample: Sample, start: Near) -> tuple[Self, Maximum]:
        """The fit at the maximum that a start leads to, and that maximum, unpenalised."""
        best = maximise(sample, start.values, self.free, self.careful, near=start.arrived)
        return self.at(best), best

    def at(self, best: Maximum) -> Self:
        return replace(self, basis=replace(self.basis, values=best.values, whitening=best.inverse))

    @property
    def free(self) -> Floats:
        return np.eye(len(self.basis.kept))[:, self.basis.kept]

    def null_start(self) -> tuple[Floats, Floats]:
        """A start for the model with no predictors, and the direction in which it is free."""
        design, mean = self.design, self.spreads[self.design.outcome.name].mean
        free = np.eye(len(design.columns), int(design.intercept))
        level = self.link.of((mean * self.units + 0.5) / (self.units + 1))
        return free.sum(axis=1) * (
            level - sum(self.spreads[o.text].mean for o in design.offsets)
        ), free

    def null_loss(self, sample: Sample) -> float:
        if self.design.offsets:
            return maximise(sample, *self.null_start(), self.careful).loss
        assert self.moments is not None
        # The loss is a straight line in the outcome, so the mean stands for all the rows.
        mean, own = self.moments.means[-1:], self.distribution
        loss = own.least_loss(mean) if self.design.intercept else own.loss(mean, 0 * mean)
        return self.moments.weight * float(loss[0])

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        cells = {"cells": calibration.Cells.of(self)}
        return (cells, {}) if self.trials else ({}, cells)

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        return [*calibration.calibration(self, found["cells"]), *calibration.overdispersion(self)]

    def bins(self, found: Mapping[str, Any]) -> Mapping[str | None, Bins]:
        return {None: calibration.residual_bins(self, found["cells"])}
