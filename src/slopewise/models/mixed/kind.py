"""Mixed models as kinds: each is its family's own, with random terms."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from itertools import combinations, compress
from operator import add
from typing import Any, ClassVar, Self

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.frozen import frozen
from slopewise.core.groups import SumsByCode
from slopewise.core.moments import weighted_sums
from slopewise.core.tails import chi_squared_p_value
from slopewise.formula.design import INTERCEPT, Column, Design, RandomPart
from slopewise.formula.learned.groupings import Grouping, nested
from slopewise.models.binomial.kind import LogisticFit
from slopewise.models.counts.poisson import PoissonFit
from slopewise.models.features import Feature
from slopewise.models.fit import Dispersion, Fit
from slopewise.models.fitting import fit_sample
from slopewise.models.goodness import information_criteria, overall_test
from slopewise.models.linear.kind import LinearFit
from slopewise.models.mixed import solver
from slopewise.models.mixed.checks import group_checks
from slopewise.models.mixed.contract import Mixed, PartEstimates
from slopewise.models.mixed.fitted import FittedMixed, by_grouping, with_uncertainty
from slopewise.models.mixed.problem import Problem
from slopewise.models.passes.effects import GroupEffects
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.merging import merged
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.specification import Specification
from slopewise.models.verdicts import Check

_GAINED: frozenset[Feature] = frozenset(["group effects", "variances"])
_LOST = {"resampled rows", "independent rows", "profile", "wild", "added variables", "latent"}


@frozen(eq=False)
class MixedFit(Fit, Mixed):
    """`deviance` is what sigma comes from or, with no sigma, that of the rows in their groups."""

    plain: ClassVar[type[Fit]]
    structure, share_name, own_scale, squares = "mixed", "marginal_r_squared", True, False

    found: solver.MixedEstimates | None = None

    @classmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self:
        if specification.se != "classical" or specification.firth:
            raise SlopewiseError(
                "A mixed model allows for its groups itself, and takes no se=, cluster=, firth= or "
                "sampling weights. Leave out either those or the random terms."
            )
        # The model without random terms gives a start, and names any term that separates.
        start = cls.plain.fitted(replace(specification, may_be_quasi=False), sample, first)
        fit = cls._from(start, specification)
        fit = fit._at(fit._problem().solved(start.basis.values, first.totals.constant))
        if math.isfinite(fit.distribution.ceiling) and fit._variances[1] > fit.residual_variance:
            _require_both_outcomes(sample)
        return fit

    def _at(self, found: solver.MixedEstimates) -> Self:
        fit = replace(
            self,
            found=found,
            basis=replace(found.basis, lists_df=self.link.straight),
            log_likelihood=float(found.log_likelihood),
            deviance=found.sigma**2 * self.df_residual,
            null_deviance=math.nan,
        )
        return fit if fit.link.straight else fit._with_misfit()

    @classmethod
    def _from(cls, start: Fit, specification: Specification) -> Self:
        own = {field.name: getattr(start, field.name) for field in fields(start)}
        return replace(cls(**own), specification=specification, dispersion=None)

    def _with_misfit(self) -> Self:
        sums = self.rows("its fit").fold(partial(_misfit, self._view), add, lean=True)
        deviance, pearson, df = float(sums[0]), float(sums[1]), self.df_residual
        counts = (self.trials or 0) > self.n or math.isinf(self.distribution.ceiling)
        dispersion = (
            Dispersion(pearson, df, chi_squared_p_value(pearson, df)) if counts and df > 0 else None
        )
        return replace(self, deviance=deviance, dispersion=dispersion)

    def _problem(
        self, parts: Sequence[RandomPart] = (), known: GroupEffects | None = None
    ) -> Problem:
        sample, reml = self.rows("a mixed model"), self.specification.reml
        assert self.moments is not None
        return Problem.of(
            sample,
            parts or self.design.random,
            self.compressed,
            self.size,
            reml,
            self.moments,
            known,
        )

    @property
    def estimates(self) -> solver.MixedEstimates:
        assert self.found is not None
        return self.found

    # What every fit supplies

    @property
    def by_wald(self) -> bool:
        return True

    @property
    def quasi(self) -> bool:
        return False

    @property
    def default_interval(self) -> str:
        return "wald"

    @property
    def parameter_count(self) -> int:
        widths = (len(part.columns) for part in self.design.random)
        return self.basis.rank + sum(w * (w + 1) // 2 for w in widths) + self.link.straight

    def part(self, specification: Specification, design: Design) -> Self | None:
        return None

    def contains(self, other: Fit) -> bool:
        def marks(part: RandomPart) -> set[object]:
            return {(frozenset(part.grouping.variables), column.name) for column in part.columns}

        own = list(map(marks, self.design.random))
        inside = all(any(marks(part) <= each for each in own) for part in other.design.random)
        return inside and super().contains(other)

    @property
    def _variances(self) -> tuple[float, float, float]:
        found = self.estimates
        return (
            float(found.fixed_variance),
            float(sum(term.variance for term in found.terms)),
            float(self.residual_variance),
        )

    @property
    def share(self) -> float:
        return self._variances[0] / sum(self._variances)

    def statistics(self, unit: float) -> dict[str, float]:
        (fixed, random, residual), test = self._variances, overall_test(self)
        own = {"sigma": self.sigma / unit} if self.link.straight else {}
        own |= {"dispersion": self.dispersion.ratio} if self.dispersion else {}
        return {
            self.share_name: self.share,
            "conditional_r_squared": (fixed + random) / (fixed + random + residual),
            "icc": random / (random + residual),
            **own,
            "statistic": test.reported,
            "p_value": test.p_value,
            **information_criteria(self, self.log_likelihood),
        }

    @property
    def _view(self) -> partial[FittedMixed]:
        effects = by_grouping(self.parts)
        return partial(
            FittedMixed,
            distribution=self.distribution,
            basis=self.basis,
            effects=effects,
            scale=self.scale,
        )

    @cached_property
    def effects(self) -> GroupEffects:
        return with_uncertainty(self.rows("its groups"), self._view)

    @property
    def viewer(self) -> Callable[[Slab], FittedSlab]:
        return partial(self._view, effects=self.effects)

    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]:
        return [*self.plain.own_checks(self, found, quick), *group_checks(self, quick)]

    # What only a mixed model does

    @cached_property
    def parts(self) -> Sequence[PartEstimates]:
        pairs = zip(self.design.random, self.estimates.terms, strict=True)
        return [PartEstimates(p, t.covariance, t.modes, t.sds, t.singular) for p, t in pairs]

    @property
    def identified(self) -> bool:
        return self.estimates.identified

    @cached_property
    def outermost(self) -> Sequence[Grouping]:
        found = sorted(self.design.groupings.values(), key=len, reverse=True)
        pairs = list(combinations(found, 2))
        inside = nested(self.rows("its groups").selection, pairs) if pairs else []
        inner = {pair[0] for pair, within in zip(pairs, inside, strict=True) if within}
        return [each for each in found if each not in inner]

    def by_likelihood(self) -> Self:
        if not (self.specification.reml and self.link.straight):
            return self
        fit = replace(self, specification=replace(self.specification, reml=False))
        return fit._at(fit._problem().solved(self.basis.values, start=self.estimates))

    def without_each(self, grouping: Grouping) -> Floats:
        # Crossed factors' effects are taken as known, which leaves a model of one factor.
        problem = self._problem()
        if problem.rows.design.outermost == grouping.name:
            return problem.changes(self.estimates)
        own = [each.grouping is grouping for each in self.design.random]
        others = by_grouping([each for each, mine in zip(self.parts, own, strict=True) if not mine])
        alone = replace(self.estimates, terms=tuple(compress(self.estimates.terms, own)))
        return self._problem(list(compress(self.design.random, own)), others).changes(alone)

    def resampler(self) -> Callable[[Floats], tuple[Floats, float]]:
        problem = self._problem()
        if not problem.rows.design.outermost:
            raise SlopewiseError(
                f"The groups of {listed(self.design.groupings)} cross, so none can be resampled "
                "on its own. Use the model's own intervals."
            )
        refit = problem.refitter(self.estimates)

        def resampled(copies: Floats) -> tuple[Floats, float]:
            try:
                fit = replace(self, found=refit(copies=copies))
            except solver.MixedFailure:
                return np.full(len(self.basis.values), np.nan), math.nan
            return fit.estimates.basis.values, fit.share

        return resampled

    def outcome_sds(self) -> tuple[float, float]:
        [grouping], intercept = self.design.groupings.values(), Column(INTERCEPT)
        design = replace(self.design, intercept=True, terms=(), columns=(intercept,), factors={})
        design = replace(design, random=(RandomPart(grouping, (intercept,)),))
        empty = fit_sample(self.specification, self.rows("its levels").with_design(design))
        assert empty.mixed is not None
        within, between = empty.mixed.residual_variance, empty.mixed.parts[0].covariance[0, 0]
        return math.sqrt(within), math.sqrt(between)


class LinearMixedFit(MixedFit, LinearFit):
    plain, title, offers = LinearFit, "linear mixed", LinearFit.offers - _LOST | _GAINED

    @property
    def residual_variance(self) -> float:
        return self.estimates.residual_variance


class LogisticMixedFit(MixedFit, LogisticFit):
    plain, title, offers = LogisticFit, "logistic mixed", LogisticFit.offers - _LOST | _GAINED

    @property
    def residual_variance(self) -> float:
        return self.latent_variance


class PoissonMixedFit(MixedFit, PoissonFit):
    plain, title, offers = PoissonFit, "Poisson mixed", PoissonFit.offers - _LOST | _GAINED

    @property
    def residual_variance(self) -> float:
        """Nakagawa's lognormal approximation, at the mean count."""
        return math.log1p(1 / self.spreads[self.design.outcome.name].mean)


def kind_around(kind: type[Fit]) -> type[Fit]:
    kind.require("random terms")
    return next(
        each for each in (LinearMixedFit, LogisticMixedFit, PoissonMixedFit) if each.plain is kind
    )


def _require_both_outcomes(sample: Sample) -> None:
    """If no group has both, its variance has no estimate, though Laplace's method finds one."""
    groupings = list(sample.layout.design.groupings.values())
    sums = sample.fold(partial(_outcomes, groupings), merged, lean=True)
    for grouping, own in zip(groupings, sums, strict=True):
        if not own.totals().all(axis=0).any():
            raise SlopewiseError(
                f"{quoted(sample.layout.design.outcome.name)} never varies within a group of "
                f"{quoted(grouping.name)}, so the groups' variance grows without limit. Fit one "
                "row for each group, or leave out the random term and use cluster= (--cluster)."
            )


def _outcomes(groupings: Sequence[Grouping], slab: Slab) -> tuple[SumsByCode, ...]:
    both = np.array([slab.y, 1 - slab.y])
    return tuple(SumsByCode.of(slab.scope.groups(each), both, len(each)) for each in groupings)


def _misfit(view: Callable[[Slab], FittedSlab], slab: Slab) -> Floats:
    fitted = view(slab)
    return weighted_sums(np.array([fitted.misfit, fitted.pearson**2]), slab.copies)
