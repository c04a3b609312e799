"""Multinomial logistic regression, which compares each category with the first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import listed, quoted
from slopewise.core.moments import weighted_products
from slopewise.models.categories.contract import Categories
from slopewise.models.categories.kind import CategoryFit
from slopewise.models.counts.poisson import Log
from slopewise.models.distribution import CERTAIN
from slopewise.models.likelihood.point import NoMaximumError
from slopewise.models.links import Link
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.verdicts import Check


class Multinomial(Categories):
    """Each eta is the log of the odds of a later category against the first."""

    runaway = (
        "Some log-odds would be infinite, so there is no maximum-likelihood fit. Merge rare "
        "categories or levels, or leave out a term that gives the outcome away."
    )

    def places(self, width: int) -> Ints:
        return np.arange((len(self.labels) - 1) * width).reshape(-1, width)

    def chances(self, etas: Floats) -> Floats:
        return _chances(etas)[0]

    def jacobian(self, etas: Floats) -> Floats:
        chances = self.chances(etas)
        return chances[:, None] * (np.eye(len(chances))[:, 1:, None] - chances[1:])

    def rowwise(self, etas: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self._parts(etas, y)[:2]

    def _parts(self, etas: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        chances, log_total = _chances(etas)
        happened, later = y == np.arange(1.0, len(self.labels))[:, None], chances[..., 1:, :]
        return log_total - (etas * happened).sum(axis=-2), happened - later, later

    def derivatives(
        self,
        values: Floats,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        offset: Floats | None,
        curved: bool = True,
    ) -> tuple[Floats, Floats, Floats]:
        loss, scores, chances = self._parts(self.etas(values, x), y)
        batch = values.shape[:-1]
        if weights is not None:
            loss, scores = loss * weights, scores * weights[..., None, :]
        if not curved:
            score = np.dot(scores.reshape(-1, len(y)), x.T) @ self.balanced
            return loss.sum(axis=-1), score.reshape(*batch, -1), np.empty(0)
        z = np.dot(self.balanced.T, x)
        score = np.dot(scores.reshape(-1, len(y)), z.T).reshape(*batch, -1)
        return loss.sum(axis=-1), score, _curvature(chances, z, weights)

    def weighed(self, etas: Floats, y: Floats, moves: Floats) -> Floats:
        chances = self.chances(etas)[1:]
        product: Floats = chances * (moves - (chances * moves).sum(axis=-2, keepdims=True))
        return product

    def across(self, rows: Floats, equation: int | None) -> Floats:
        each = np.eye(len(self.layout))
        return np.kron(each if equation is None else each[[equation]], rows)

    def signed(self, slab: Slab) -> Floats:
        codes, x, each = slab.y.astype(np.intp), slab.x.T, np.eye(len(self.labels))[:, 1:]
        rivals = (codes + np.arange(1, len(each))[:, None]) % len(each)
        rows: Floats = (each[codes] - each[rivals])[..., None] * x[:, None]
        return rows.reshape(-1, self.size)

    def sides(self, y: Floats) -> Flags:
        sides: Flags = y == np.arange(len(self.labels))[:, None]
        return sides

    @property
    def absences(self) -> Sequence[str]:
        return [f"never {quoted(label)}" for label in self.labels]


def _curvature(chances: Floats, z: Floats, weights: Floats | None) -> Floats:
    """A block for each pair of etas."""
    (*batch, count, _), width = chances.shape, len(z)
    first, second = np.triu_indices(count)
    weighted = chances if weights is None else chances * weights[..., None, :]
    shares = np.abs((first == second)[:, None] - chances.take(second, axis=-2))
    shares *= weighted.take(first, axis=-2)
    blocks = weighted_products(z, shares) * np.where(first == second, 1, -1)[:, None, None]
    whole = np.empty((*batch, count, count, width, width))
    whole[..., first, second, :, :] = whole[..., second, first, :, :] = blocks
    return whole.swapaxes(-2, -3).reshape(*batch, count * width, -1)


def _chances(etas: Floats) -> tuple[Floats, Floats]:
    """With the logarithm of the sum of the odds."""
    *batch, count, cases = etas.shape
    odds = np.zeros((*batch, count + 1, cases), etas.dtype)
    odds[..., 1:, :], top = etas, np.zeros(1)
    if not etas.real.max(initial=0) < CERTAIN:
        top = odds.real.max(axis=-2)
        odds -= top[..., None, :]
    total = np.exp(odds, out=odds).sum(axis=-2)
    odds /= total[..., None, :]
    return odds, np.log(total) + top


class MultinomialFit(CategoryFit):
    title, outcome_kind, likelihood = "multinomial", "unordered", Multinomial
    offers = frozenset(["profile", "ratios", "probabilities", "resampled rows", "independent rows"])

    def without(self, absent: Sequence[str], sample: Sample) -> Self:
        raise NoMaximumError(
            f"{quoted(self.design.outcome.name)} is never {listed(absent)} in these rows, so some "
            "log-odds would be infinite. Merge rare categories."
        )

    def null_values(self) -> Floats:
        logs: Floats = np.log(self.counts[1:]) - np.log(self.counts[0])
        return logs

    @property
    def shown(self) -> tuple[int, Floats]:
        return self.equation or 0, np.eye(len(self.own.layout))[self.equation or 0]

    @cached_property
    def equations(self) -> Sequence[Self]:
        every = range(len(self.own.layout))
        return [*map(self.at_equation, every)] if self.equation is None else [self]

    @property
    def link(self) -> Link:
        """One eta gives the odds against the first category, and no probability."""
        return Log()

    @property
    def default_interval(self) -> str:
        return "wald"

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        slopes = self.df_model // len(self.own.layout)
        return [*super().own_checks(found, quick), self.rarest_check(slopes)]


KIND = MultinomialFit
