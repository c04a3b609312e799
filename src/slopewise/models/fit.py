"""A fitted model: what its kind must supply, and the checked way back to its rows."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Summary
from slopewise.core.errors import DataChangedError, SlopewiseError
from slopewise.core.estimates import Estimates, JointTest, row_norms, significant
from slopewise.core.frozen import frozen
from slopewise.core.moments import Moments, Spread, weighted_sums
from slopewise.core.rows import Tally
from slopewise.formula.design import Design, OutcomeKind
from slopewise.models.basis import Basis
from slopewise.models.categories.contract import Categories
from slopewise.models.distribution import Distribution
from slopewise.models.features import REFUSALS, Feature
from slopewise.models.links import Link
from slopewise.models.mixed.contract import Mixed
from slopewise.models.passes.effects import GroupEffects
from slopewise.models.passes.first_pass import FirstPass
from slopewise.models.passes.fitted import FittedSlab
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Slab
from slopewise.models.solving.least_squares import rounding_in_residuals
from slopewise.models.specification import Specification
from slopewise.models.verdicts import Bins, Check


@frozen
class Dispersion:
    """Pearson's χ² of rows of counts, with the test of whether they vary too much."""

    statistic: float
    df: float
    p_value: float
    """Where the counts are too small for χ², the larger of its own and a score test's."""

    @property
    def ratio(self) -> float:
        return self.statistic / self.df

    @property
    def excessive(self) -> bool:
        return bool(significant(self.p_value))


Gatherers: TypeAlias = Mapping[str, Callable[[FittedSlab], Any]]
"""Each makes None, or a summary that `merged` can merge."""
Restricted: TypeAlias = Callable[[Floats, Floats | float], float]
"""The deviance that is lost under the independent restrictions `rows · b + plus = 0`."""


@frozen(eq=False)
class Fit(ABC):
    """Each kind of model is a subclass. Analyses ask it for what differs, and never for its name.

    A fit is always in the data's own units. What the given figures cannot determine is NaN.
    """

    title: ClassVar[str]
    family: ClassVar[Distribution]
    """The distribution, before any parameter of its own is estimated."""
    outcome_kind: ClassVar[OutcomeKind] = "number"
    offers: ClassVar[frozenset[Feature]]
    squares: ClassVar[bool] = False
    """Whether the deviance is a sum of squares, which the moments hold and `sigma` comes from."""
    latent_variance: ClassVar[float] = math.nan
    share_name: ClassVar[str] = "r_squared"
    own_scale: ClassVar[bool] = False
    """Whether each model's deviance has a scale of its own, so that only likelihoods compare."""
    structure: ClassVar[str] = ""
    """How its rows come in groups, if they do: its module in `wording.grouped`."""
    errors_of_betas: ClassVar[str] = "HC3"
    widens: ClassVar[str] = ""
    """The family that is this one with its own parameter at a limit."""

    specification: Specification
    design: Design
    basis: Basis
    spreads: Mapping[str, Spread]
    """By text: the outcome, the design's inputs and bases, and the offsets."""
    n: float
    """The cases: the rows or, under frequency weights, their total."""
    deviance: float
    null_deviance: float
    log_likelihood: float
    moments: Moments | None
    """Of the design's columns but the intercept, then the response, under the user's weights."""
    sample: Sample | None = None
    tally: Tally | None = None
    careful: bool = False
    """Whether the columns are too ill conditioned for cross-products."""
    cluster_counts: tuple[int, ...] = ()
    dispersion: Dispersion | None = None
    """Only for rows of counts."""
    understated: tuple[str, ...] = ()
    """The coefficients whose HC0 or HC1 errors miss the noise of a row of leverage 1."""
    trials: float | None = None
    hidden_deviance: float = 0.0
    """What pooling trials into rows of counts takes off every model's deviance."""
    penalised_ratio: float | None = None
    """Under Firth's penalty, the likelihood ratio against the model with no predictors."""
    equation: int | None = None
    """Which set of slopes this stands for, if there are several and it is not all of them."""

    # What each kind supplies

    @classmethod
    @abstractmethod
    def fitted(cls, specification: Specification, sample: Sample, first: FirstPass) -> Self: ...

    @abstractmethod
    def restricted(self) -> Restricted: ...

    @abstractmethod
    def statistics(self, unit: float) -> dict[str, float]:
        """Measures of fit, for an outcome that is measured in `unit`s."""

    @abstractmethod
    def prediction_errors(self, unit: float, errors: Floats) -> dict[str, float]:
        """Named measures from the mean squared error, absolute error and loss."""

    @abstractmethod
    def gatherers(self) -> tuple[Gatherers, Gatherers]:
        """What its own checks need of every row, and what a share of the rows would show."""

    @abstractmethod
    def own_checks(self, found: Mapping[str, Any], quick: bool) -> list[Check]: ...

    def bins(self, found: Mapping[str, Any]) -> Mapping[str | None, Bins]:
        """The points of a binned residual plot, by category if there are several.

        They are for a kind whose single residuals would show little.
        """
        return {}

    def part(self, specification: Specification, design: Design) -> Self | None:
        """The fit of some of these columns, if that needs no new pass."""
        return None

    def profiled(self, whitening: Floats, wald: Estimates) -> Estimates:
        """Profile-likelihood intervals for the estimates that have these whitened directions."""
        raise NotImplementedError

    @property
    def default_interval(self) -> str:
        return "wald"

    @property
    def scale(self) -> float:
        """What a fall in deviance is divided by, for a test."""
        return self.excess if self.quasi else 1.0

    @classmethod
    def require(cls, feature: Feature) -> None:
        if feature not in cls.offers:
            raise SlopewiseError(REFUSALS[feature].format(kind=cls.title))

    # What a kind with more parameters than columns widens

    @property
    def parameters(self) -> Basis:
        """All that was estimated. `basis` is the part that multiplies the design's columns."""
        return self.basis

    @property
    def parameter_count(self) -> int:
        """What AIC charges for."""
        return self.basis.rank + self.squares

    @property
    def equations(self) -> Sequence[Self]:
        """The same fit with each of its sets of slopes as `basis`."""
        return (self,)

    @property
    def effects(self) -> GroupEffects | None:
        """What each group adds to its rows' predictions."""
        return None

    @property
    def total_moments(self) -> Moments | None:
        """`moments`, with what lies between the groups, even if the fit has set that aside."""
        return self.moments

    @property
    def mixed(self) -> Mixed | None:
        """What only a model with random terms can do."""
        return self if isinstance(self, Mixed) else None

    @property
    def by_wald(self) -> bool:
        """Whether terms are tested from the covariance, and not by what a refit loses."""
        return self.robust

    @property
    def share(self) -> float:
        """R²: the share of the deviance removed. With no intercept it counts from zero, as in R."""
        explained = self.null_deviance - self.deviance
        return explained / self.total_deviance if self.total_deviance > 0 else math.nan

    @property
    def information_root(self) -> Floats:
        """A few rows with the cross-products of the design, under any working weights."""
        basis = self.basis
        if self.link.straight or basis.rank != basis.kept.sum():
            return self.compressed[:, :-1]
        rows = np.zeros((basis.rank, len(basis.kept)))
        rows[:, basis.kept] = np.linalg.inv(basis.whitening[basis.kept])
        rows[:, ~basis.kept] = -rows @ basis.null_space
        return rows

    @property
    def cluster_df(self) -> float:
        """The df that correct clustered errors."""
        return self.df_residual

    def hidden_pins(self, cluster: str, least: float) -> list[Floats]:
        """Whitened directions that one cluster decides, though its scores do not show it.

        `least` is the smallest variance among the clusters' scores, as a share of the rows'.
        """
        return []

    def contains(self, other: Fit) -> bool:
        """Whether another fit is a special case of this, if its columns are."""
        return other.specification.family in (self.specification.family, self.widens)

    def cuts(self) -> Sequence[Self]:
        """The same fit with each threshold, and its sign reversed, as the intercept."""
        self.require("thresholds")
        raise NotImplementedError

    def null_start(self) -> tuple[Floats, Floats]:
        """A start for the model with no predictors, and the directions in which it is free."""
        raise NotImplementedError

    def across(self, rows: Floats) -> Floats:
        """Combinations of the design's columns, as those of `parameters`, in every equation."""
        return rows

    @property
    def viewer(self) -> Callable[[Slab], FittedSlab]:
        """What the fit says of a slab's rows. It does not hold the source."""
        return partial(FittedSlab, distribution=self.distribution, basis=self.basis)

    # What follows from that

    @property
    def distribution(self) -> Distribution:
        return self.sample.distribution if self.sample else self.family

    @property
    def categories(self) -> Categories | None:
        """For an outcome with several, how the parameters give their probabilities."""
        return self.sample.categories if self.sample else None

    @property
    def level(self) -> str | None:
        """The category whose slopes this equation holds."""
        own = self.categories
        return own.labels[self.equation + 1] if own and self.equation is not None else None

    @property
    def first_listed(self) -> int:
        """The first column that tables list. Other estimates may stand in place of an intercept."""
        return int(self.has_thresholds or bool(self.design.absorbed))

    @property
    def has_thresholds(self) -> bool:
        return "thresholds" in self.offers

    def joint(self, rows: Floats, plus: Floats | float = 0.0) -> JointTest:
        """Wald's test that all of `rows · b + plus` are zero, in every equation."""
        rows = self.across(rows)
        return self.parameters.joint(rows, np.resize(plus, len(rows)))

    @property
    def link(self) -> Link:
        return self.distribution.link

    @property
    def units(self) -> float:
        """How many cases or trials there are."""
        return self.trials or self.n

    @property
    def robust(self) -> bool:
        return self.specification.se != "classical"

    @property
    def clusters(self) -> int | None:
        """How many there are or, with two kinds, how many of the rarer kind."""
        return min(self.cluster_counts, default=None)

    @property
    def quasi(self) -> bool:
        """Whether the errors were widened for overdispersion."""
        allowed = self.specification.may_be_quasi and not self.robust
        return allowed and self.dispersion is not None and self.dispersion.excessive

    @property
    def excess(self) -> float:
        """What checks multiply variances by: 1, unless the counts are overdispersed."""
        return self.dispersion.ratio if self.dispersion and self.dispersion.excessive else 1.0

    @property
    def counted(self) -> bool:
        """Whether a row stands for as many cases as its weight."""
        return self.specification.weight_type == "frequency"

    @property
    def weighted(self) -> bool:
        """Whether the cases differ in weight."""
        return self.specification.weights is not None and not self.counted

    @property
    def size(self) -> int:
        """The rows that a pass goes over."""
        return self.tally.used if self.tally else 0

    @property
    def df_residual(self) -> float:
        return self.n - self.basis.rank

    @property
    def df_model(self) -> int:
        return self.basis.rank - self.design.intercept

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df_residual) if self.df_residual > 0 else math.nan

    @property
    def total_deviance(self) -> float:
        """What R² is a share of: the null deviance, with each trial as a row of its own."""
        return self.null_deviance + self.hidden_deviance

    @property
    def perfect(self) -> bool:
        return self.squares and self.deviance == 0

    @property
    def omissions(self) -> Sequence[str]:
        """What reading the file left out or filled in."""
        return self.sample.selection.source.omissions if self.sample else ()

    @cached_property
    def compressed(self) -> Floats:
        """A few rows, of the design's columns and then the response, that stand for all the data.

        Any least squares on these columns, or on combinations of them, equals that on the rows.
        """
        if self.moments is None:
            raise SlopewiseError(
                "Slopes or betas alone do not determine this. Give from_summary() the correlations "
                "of all the variables, and n."
            )
        return self.moments.compressed(self.design.intercept)

    def rows(self, purpose: str) -> Sample:
        """The sample, or an error that says what `purpose` would need."""
        if self.sample is None:
            raise SlopewiseError(
                f"This model was made from summary statistics, and {purpose} would need the rows "
                "themselves. Fit it to the data with lm() (slopewise fit)."
            )
        return self.sample

    def fold(
        self,
        summarise: Callable[[FittedSlab], Summary],
        merge: Callable[[Summary, Summary], Summary],
        purpose: str = "this",
        *,
        lean: bool = False,
        light: bool = False,
    ) -> Summary:
        """Go over the rows again, and refuse if they are no longer the ones that were fitted.

        Neither function may hold the fit, since with it would go the source.
        """
        visit, sample = partial(_visit, self.viewer, summarise), self.rows(purpose)
        summary: Summary
        summary, count, squares = sample.fold(
            visit, partial(_merge_visits, merge), rows=sample.slab_rows(lean, light)
        )
        values = self.basis.values
        length = float(row_norms(self.compressed @ np.append(values, -1)))
        slack = 1e-8 * length + rounding_in_residuals(self.compressed, values)
        if count != self.n or not abs(math.sqrt(squares) - length) <= slack:
            raise DataChangedError(
                "The data have changed since the model was fitted, so its rows cannot be read "
                "again. Fit the model anew."
            )
        return summary

    def require_same_rows(self) -> None:
        self.fold(lambda _: 0, max, lean=True)

    def collect(
        self, measure: Callable[[FittedSlab], Mapping[str, Any]], purpose: str = "this"
    ) -> dict[str, Any]:
        """Arrays joined along their last axis, in the data's order. A slab may give none."""
        parts = self.fold(lambda slab: [dict(measure(slab))], list.__add__, purpose)
        parts = [part for part in parts if part]
        # Each part is let go once it is joined, so that the rows are never held twice.
        return {
            name: np.concatenate([part.pop(name) for part in parts], axis=-1)
            for name in list(parts[0])
        }


def _visit(
    viewer: Callable[[Slab], FittedSlab], summarise: Callable[[FittedSlab], Summary], slab: Slab
) -> tuple[Summary, int, float]:
    fitted = viewer(slab)
    # The moments foretell this sum, which makes it a checksum that costs the first pass nothing.
    squares = weighted_sums((slab.response - fitted.explained) ** 2, slab.weights)
    return summarise(fitted), slab.rows.cases, float(squares)


def _merge_visits(
    merge: Callable[[Summary, Summary], Summary],
    first: tuple[Summary, int, float],
    second: tuple[Summary, int, float],
) -> tuple[Summary, int, float]:
    return merge(first[0], second[0]), first[1] + second[1], first[2] + second[2]
