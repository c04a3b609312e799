"""Claims and cautions about a model, each with its numbers and its conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimate, JointTest
from slopewise.core.moments import Spread
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression

SpreadKind: TypeAlias = Literal["sd", "two_sd", "mad"]


@dataclass(frozen=True)
class Step:
    """A move in a numeric variable. `start` to `end` is one example of it."""

    node: Expression
    kind: Literal["add", "multiply", "switch"]
    """Add `size`, multiply `value + plus` by `size`, or switch between its only two values."""
    start: float
    end: float
    size: float
    plus: float = 0.0
    spread: SpreadKind | None = None
    """What the move is one of, in standard units."""


@dataclass(frozen=True)
class Comparison:
    """A weighted sum, with weights that add to zero, of a factor's levels."""

    factor: Factor
    weights: Floats
    kind: Literal["sides", "deviation", "trend"] = "sides"
    """One set of levels against another, one level against the mean of all, or a trend."""
    degree: int = 0
    """Of a trend."""
    multiple: float = 1.0
    """How many times the coefficient the comparison is."""


@dataclass(frozen=True)
class At:
    node: Expression
    value: float
    spread: Spread
    role: Literal["mean", "geometric mean", "median", "below", "above"] | None = None
    """What the value is, where that helps: the mean, or one SD below or above it."""

    @property
    def outside(self) -> bool:
        return bool(self.spread.excludes(self.value))


@dataclass(frozen=True)
class Among:
    """One level of a factor, or a weighted mean of its levels."""

    factor: Factor
    weights: Floats


Move: TypeAlias = Step | Comparison
Condition: TypeAlias = At | Among
Held: TypeAlias = Sequence[Expression] | None
"""The predictors held constant, or None if they are too many to list."""


@dataclass(frozen=True)
class Effect:
    """With no move a prediction, with one a difference, and with more a difference of differences.

    The estimate is on the scale of the model's coefficients.
    """

    moves: Sequence[Move]
    conditions: Sequence[Condition]
    held: Held
    estimate: Estimate
    column: int | None = None
    """The coefficient that this reads out, if it is one."""
    standard: Effect | None = None
    """The same coefficient in standard units."""
    typical: Effect | None = None
    """For an intercept that lies outside the data, the prediction at the means."""
    chances: tuple[float, float] | None = None
    """The probabilities before and after the move, with all else at its mean."""


@dataclass(frozen=True)
class Probe:
    """One move at several typical values of what it interacts with."""

    effects: Sequence[Effect]
    averaged: Sequence[Condition]
    """Where further moderators stand."""
    held: Held


@dataclass(frozen=True)
class Turn:
    value: float
    prediction: float
    peak: bool
    inside: bool


@dataclass(frozen=True)
class Curve:
    """The prediction over a variable's range, in original units, with all else at its mean."""

    node: Expression
    conditions: Sequence[Condition]
    held: Held
    spread: Spread
    ends: tuple[float, float]
    turns: Sequence[Turn]
    bend: JointTest | None = None
    """The test that the curve is a straight line."""
    tangent: Effect | None = None
    """What the coefficient of the first power is: the slope at one value."""


@dataclass(frozen=True)
class TermTest:
    """Stands in for coefficients that have no plain meaning one by one."""

    name: str
    why: Literal["many", "curved", "tangled"]
    predictors: Sequence[Expression]
    count: int
    test: JointTest


Finding: TypeAlias = Effect | Probe | Curve | TermTest

Topic = Literal[
    "no_df",
    "constant_outcome",
    "perfect",
    "missing_code",
    "missing_level",
    "idle_power",
    "dependent",
    "empty_column",
    "two_valued_outcome",
    "few_clusters",
    "one_cluster",
    "understated",
    "many_dropped",
    "few_rows",
    "collinear",
    "shared_variable",
    "beta_beyond_one",
    "full_leverage",
    "interval_disagrees",
    "profile_disagrees",
    "skewed",
    "uncentred",
    "unlike_betas",
    "no_intercept",
    "labelled_factor",
]
"""Most important first."""


@dataclass(frozen=True)
class Caution:
    topic: Topic
    names: Sequence[str] = ()
    """Of variables, terms or columns, as the formula spells them."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    others: Sequence[str] = ()
