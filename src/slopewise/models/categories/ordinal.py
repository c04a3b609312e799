"""Ordinal regression: the cumulative logit.

With eta_k = xb - θ_k, the log-odds of lying above cut k, the probability of a category between
two cuts is F(eta_low) · F(-eta_high) · (1 - exp(-gap)). So a case is an event at the cut below it
and none at the cut above it, and the rest of the likelihood knows only the gaps.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from slopewise.core.arrays import Flags, Floats, Ints
from slopewise.core.errors import quoted
from slopewise.core.moments import weighted_products
from slopewise.formula.outcomes import require_several
from slopewise.models.binomial.kind import Binomial
from slopewise.models.categories import parallel
from slopewise.models.categories.contract import Categories
from slopewise.models.categories.kind import CategoryFit
from slopewise.models.fit import Gatherers
from slopewise.models.links import Logit
from slopewise.models.passes.first_pass import first_pass
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.verdicts import Check

_BEYOND = 1e100
"""The eta of the cut that lies below all the categories."""
_FEWEST = 0.01
"""In a resample that has lost a category, this many cases keep its thresholds in order."""


class Cumulative(Categories):
    """The parameters are minus the thresholds, and then the slopes."""

    runaway = (
        "Some log-odds would be infinite, so there is no maximum-likelihood fit. Merge rare "
        "levels, or leave out a term that gives the outcome away."
    )

    def places(self, width: int) -> Ints:
        cuts = len(self.labels) - 1
        return np.column_stack([np.arange(cuts), np.tile(np.arange(width - 1) + cuts, (cuts, 1))])

    def chances(self, etas: Floats) -> Floats:
        above, below = _tails(etas)
        chances = np.concatenate([below, np.ones_like(etas[:1])])
        chances[1:] *= above
        chances[1:-1] *= -np.expm1(np.diff(etas, axis=0))
        return chances

    def jacobian(self, etas: Floats) -> Floats:
        count = len(self.labels)
        signs = np.eye(count, count - 1, -1) - np.eye(count, count - 1)
        jacobian: Floats = signs[..., None] * np.multiply(*_tails(etas))
        return jacobian

    def _around(self, y: Floats) -> tuple[Flags, Flags]:
        """For each cut, the cases just above it, and those just below."""
        own = y == np.arange(len(self.labels))[:, None]
        return own[1:], own[:-1]

    def rowwise(self, etas: Floats, y: Floats) -> tuple[Floats, Floats]:
        codes, cases, ends = y.astype(np.intp), np.arange(len(y)), np.full((1, len(y)), _BEYOND)
        padded = np.concatenate([ends, etas, -ends])
        low, high = padded[codes, cases], padded[codes + 1, cases]
        (first, up, _), (second, down, _) = _event(low), _no_event(high)
        third, apart = _of_gaps(low - high)
        over, under = self._around(y)
        return first + second + third, over * (up + apart) + under * (down - apart)

    def derivatives(
        self,
        values: Floats,
        x: Floats,
        y: Floats,
        weights: Floats | None,
        offset: Floats | None,
        curved: bool = True,
    ) -> tuple[Floats, Floats, Floats]:
        cuts, codes = len(self.layout), y.astype(np.intp)
        latent = values[..., cuts:] @ x[1:] + (0 if offset is None else offset)
        ends = np.full((*values.shape[:-1], 1), _BEYOND)
        padded = np.concatenate([ends, values[..., :cuts], -ends], axis=-1)
        lower = _event(latent + padded.take(codes, axis=-1))
        upper = _no_event(latent + padded.take(codes + 1, axis=-1))
        members = 1.0 * (y == np.arange(cuts + 1)[:, None])
        counts = members.sum(axis=1) if weights is None else weights @ members.T
        if weights is not None:
            for part in (*lower, *upper):
                part *= weights
        if counts.ndim > 1:
            counts = np.maximum(counts, _FEWEST * members.any(axis=1))
        over, under = members[1:], members[:-1]
        gaps = np.eye(cuts - 1, cuts) - np.eye(cuts - 1, cuts, 1)
        lost, apart = _of_gaps(values[..., :cuts] @ gaps.T)
        counts = counts[..., 1:-1]
        loss = (lower[0] + upper[0]).sum(axis=-1) + (counts * lost).sum(axis=-1)
        by_cut = lower[1] @ over.T + upper[1] @ under.T + (counts * apart) @ gaps
        if not curved:
            slopes = np.dot(lower[1] + upper[1], x.T) @ self.balanced[:, 1:]
            return loss, np.concatenate([by_cut, slopes], axis=-1), np.empty(0)
        z = np.dot(self.balanced.T[1:], x)
        score = np.concatenate([by_cut, (lower[1] + upper[1]) @ z.T], axis=-1)
        matrix = np.empty((*score.shape, score.shape[-1]))
        shared = over * lower[2][..., None, :] + under * upper[2][..., None, :]
        matrix[..., :cuts, :cuts] = gaps.T * (counts * apart * (1 + apart))[..., None, :] @ gaps
        matrix[..., range(cuts), range(cuts)] += shared.sum(axis=-1)
        matrix[..., :cuts, cuts:] = shared @ z.T
        matrix[..., cuts:, :cuts] = matrix[..., :cuts, cuts:].mT
        matrix[..., cuts:, cuts:] = weighted_products(z, lower[2] + upper[2])
        return loss, score, np.nan_to_num(matrix)

    def weighed(self, etas: Floats, y: Floats, moves: Floats) -> Floats:
        """It leaves out the gaps, of which no one case decides much."""
        product: Floats = np.logical_or(*self._around(y)) * Logit().slope(etas) * moves
        return product

    def across(self, rows: Floats, equation: int | None) -> Floats:
        return rows[:, self.columns]

    def signed(self, slab: Slab) -> Floats:
        x, each = slab.x.T[:, 1:], np.eye(len(self.layout))
        return np.vstack(
            [
                sign * np.column_stack([each[side.argmax(axis=0)], x])[side.any(axis=0)]
                for sign, side in zip((1, -1), self._around(slab.y), strict=True)
            ]
        )

    def sides(self, y: Floats) -> Flags:
        return np.array([y > 0, y < len(self.layout)])

    @property
    def absences(self) -> Sequence[str]:
        return [f"always {quoted(self.labels[end])}" for end in (0, -1)]


_event, _no_event = (partial(Binomial().parts, np.array(y)) for y in (1.0, 0.0))


def _tails(etas: Floats) -> tuple[Floats, Floats]:
    """The probabilities above and below each cut."""
    odds = np.exp(np.where(np.abs(etas.real) > 600, 600 * np.sign(etas.real), etas))
    return odds / (1 + odds), 1 / (1 + odds)


def _of_gaps(gaps: Floats) -> tuple[Floats, Floats]:
    """The loss that a case between two cuts has from their gap, and minus its slope."""
    with np.errstate(all="ignore"):
        return np.where(gaps > 0, -np.log(-np.expm1(-gaps)), np.inf), 1 / np.expm1(gaps)


class OrdinalFit(CategoryFit):
    """`basis` is that of the cut that comes nearest to halving the cases."""

    title, outcome_kind, likelihood = "ordinal", "ordered", Cumulative
    offers = frozenset(
        [
            "profile",
            "ratios",
            "probabilities",
            "resampled rows",
            "independent rows",
            "latent",
            "thresholds",
            "one equation",
        ]
    )
    latent_variance = math.pi**2 / 3

    def without(self, absent: Sequence[str], sample: Sample) -> Self:
        """The slopes mean the same on a shorter scale."""
        design, outcome = self.design, self.design.outcome
        assert outcome.levels is not None
        levels = outcome.levels.ordered([x for x in outcome.levels.labels if x not in absent])
        require_several(outcome.node, levels)
        learned = replace(design.learned, levels={**design.learned.levels, outcome.name: levels})
        shorter = replace(
            outcome, levels=levels, declared=outcome.declared or outcome.levels.labels
        )
        sample = sample.with_design(replace(design, outcome=shorter, learned=learned))
        return self.fitted(self.specification, sample, first_pass(sample))

    def null_values(self) -> Floats:
        below = np.cumsum(self.counts[:-1])
        logs: Floats = np.log(sum(self.counts) - below) - np.log(below)
        return logs

    @property
    def shown(self) -> tuple[int, Floats]:
        return int(np.abs(self.null_values()).round(9).argmin()), np.ones(len(self.own.layout))

    def cuts(self) -> Sequence[Self]:
        return [replace(self, basis=self.basis_of(eta)) for eta in range(len(self.own.layout))]

    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        every, some = super().gatherers()
        return every, {**some, **parallel.gatherers(self)}

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        return [*parallel.checks(self, found), *super().own_checks(found, quick)]


KIND = OrdinalFit
