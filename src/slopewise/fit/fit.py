"""A fitted model, and the checked way back to its rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Summary
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Coefficients, row_norms
from slopewise.core.families import GAUSSIAN, Family
from slopewise.core.moments import Moments, Spread, weighted_sums
from slopewise.core.rows import Tally
from slopewise.fit.blocks import Block
from slopewise.fit.least_squares import rounding_in_residuals
from slopewise.fit.sample import Sample
from slopewise.fit.solve import Solution
from slopewise.formula.build import Choices
from slopewise.formula.design import Design


@dataclass(frozen=True)
class Specification:
    """Everything that the user asked of a fit, apart from the data."""

    formula: str
    family: Family = GAUSSIAN
    choices: Choices = field(default_factory=Choices)
    weights: str | None = None
    weight_type: str | None = None
    """"precision", "frequency" or "sampling". Until the weights are read, it may be open."""
    se: str = "classical"
    """"classical", "HC0" to "HC3", or "CR1" with `cluster`."""
    cluster: tuple[str, ...] = ()
    may_be_quasi: bool = True
    """Whether classical errors give way to quasi-likelihood ones if counts are overdispersed."""
    firth: bool = False
    also_complete: tuple[str, ...] = ()
    """Further columns that a row must have, so that several models share their rows."""

    @property
    def reserved(self) -> list[str]:
        """The columns that are read beside the formula's, and that `.` leaves out."""
        return [*([] if self.weights is None else [self.weights]), *self.cluster]


@dataclass(frozen=True)
class Dispersion:
    """Pearson's χ² of rows of counts, with the test of whether they vary too much."""

    statistic: float
    df: float
    p_value: float
    sparse: bool
    """Whether the counts are too small for χ², so that a score test had to agree with it."""

    @property
    def ratio(self) -> float:
        return self.statistic / self.df

    @property
    def excessive(self) -> bool:
        return self.p_value < 0.05


@dataclass(frozen=True, eq=False)
class Fit:
    """Always in the data's own units. What the given figures cannot determine is NaN."""

    specification: Specification
    design: Design
    solution: Solution
    """The coefficients, and a root of the inverse of X'WX at the solution."""
    coefficients: Coefficients
    """The coefficients with the covariance and df that the user chose."""
    spreads: Mapping[str, Spread]
    """By text: the outcome, the design's inputs and bases, and the offsets."""
    n: float
    """The cases: the rows or, under frequency weights, their total."""
    deviance: float
    """For a linear model, the residual sum of squares."""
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

    @property
    def family(self) -> Family:
        return self.specification.family

    @property
    def linear(self) -> bool:
        return self.family.name == GAUSSIAN.name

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
    def scale(self) -> float:
        """What a fall in deviance is divided by, for a test."""
        if self.linear:
            return self.sigma**2
        return self.dispersion.ratio if self.dispersion and self.quasi else 1.0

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
        return self.n - self.solution.rank

    @property
    def df_model(self) -> int:
        return self.solution.rank - self.design.intercept

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df_residual) if self.df_residual > 0 else math.nan

    @property
    def total_deviance(self) -> float:
        """What R² is a share of: the null deviance, with each trial as a row of its own."""
        return self.null_deviance + self.hidden_deviance

    @property
    def perfect(self) -> bool:
        return self.linear and self.deviance == 0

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
        summarise: Callable[[FittedBlock], Summary],
        merge: Callable[[Summary, Summary], Summary],
        purpose: str = "this",
        *,
        lean: bool = False,
    ) -> Summary:
        """Go over the rows again, and refuse if they are no longer the ones that were fitted.

        Neither function may hold the fit, since with it would go the source.
        """
        visit = partial(_visit, self.family, self.solution, summarise)
        summary: Summary
        summary, count, squares = self.rows(purpose).fold(
            visit, partial(_merge_visits, merge), lean=lean
        )
        values = self.solution.values
        length = float(row_norms(self.compressed @ np.append(values, -1)))
        slack = 1e-8 * length + rounding_in_residuals(self.compressed, values)
        if count != self.n or not abs(math.sqrt(squares) - length) <= slack:
            raise SlopewiseError(
                "The data have changed since the model was fitted, so its rows cannot be read "
                "again. Fit the model anew."
            )
        return summary

    def collect(
        self, measure: Callable[[FittedBlock], Mapping[str, Any]], purpose: str = "this"
    ) -> dict[str, Any]:
        """Arrays with a value for each row used, in the data's order along their last axis."""
        parts = self.fold(lambda block: [measure(block)], list.__add__, purpose)
        return {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}


class FittedBlock:
    """A block with what the fit says of its rows."""

    def __init__(self, block: Block, family: Family, solution: Solution) -> None:
        self.block, self.family, self.solution = block, family, solution
        self.explained = block.times(solution.values)
        self.eta = self.explained if block.offset is None else self.explained + block.offset
        self._whitened: Floats | None = None

    @property
    def fitted(self) -> Floats:
        return self.family.mean(self.eta)

    @property
    def residual(self) -> Floats:
        return self.block.y - self.fitted

    @property
    def score(self) -> Floats:
        """The weighted residual. Times x, it is a row's part of the estimating equation."""
        return self.residual if self.block.weights is None else self.residual * self.block.weights

    @property
    def working_weights(self) -> Floats:
        variance = self.family.variance(self.eta)
        return variance if self.block.weights is None else variance * self.block.weights

    @property
    def case_weights(self) -> Floats:
        """The working weight of one case of each row."""
        return self.block.for_one_case(self.working_weights)

    @property
    def pearson(self) -> Floats:
        """Each case's residual, on the scale where the model gives them all one variance."""
        if self.block.weights is None and self.family.name == GAUSSIAN.name:
            return self.residual
        return self.block.for_one_case(self.score) / np.sqrt(self.case_weights)

    @property
    def whitened(self) -> Floats:
        """The columns in a basis where X'WX is the identity."""
        if self._whitened is None:
            self._whitened = self.block.times(self.solution.inverse.T)
        return self._whitened

    @property
    def leverage(self) -> Floats:
        """Of one case of each row."""
        squares: Floats = np.einsum("ji,ji->i", self.whitened, self.whitened)
        return squares * self.case_weights


def _visit(
    family: Family, solution: Solution, summarise: Callable[[FittedBlock], Summary], block: Block
) -> tuple[Summary, int, float]:
    fitted = FittedBlock(block, family, solution)
    # The moments foretell this sum, which makes it a checksum that costs the first pass nothing.
    squares = weighted_sums((block.response - fitted.explained) ** 2, block.weights)
    return summarise(fitted), block.rows.cases, float(squares)


def _merge_visits(
    merge: Callable[[Summary, Summary], Summary],
    first: tuple[Summary, int, float],
    second: tuple[Summary, int, float],
) -> tuple[Summary, int, float]:
    return merge(first[0], second[0]), first[1] + second[1], first[2] + second[2]
