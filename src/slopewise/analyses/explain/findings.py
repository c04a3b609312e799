"""Claims about a model, each with its numbers and its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from slopewise.core.estimates import Estimate, JointTest
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.syntax import Expression
from slopewise.inference.conditions import Condition, Held, Move


@frozen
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
    responses: tuple[float, float] | None = None
    """Under a curved link, the predictions before and after the move, with all else at its mean."""


@frozen
class Turn:
    value: float
    prediction: float
    inside: bool


@frozen
class Curve:
    """The prediction over a variable's range, in original units, with all else at its mean."""

    node: Expression
    conditions: Sequence[Condition]
    held: Held
    spread: Spread
    ends: tuple[float, float]
    turns: Sequence[Turn]
    whole: JointTest | None = None
    """The test that the prediction does not change with the variable at all."""
    bend: JointTest | None = None
    """The test that the curve is a straight line."""
    tangent: Effect | None = None
    """What the coefficient of the first power is: the slope at one value."""
    middle: Turn | None = None
    """For a spline with no turn, a point between its ends, which shows where it is steep."""


@frozen
class WholeTerm:
    """Stands in for coefficients that have no plain meaning one by one."""

    name: str
    why: Literal["many", "curved", "tangled", "interaction"]
    predictors: Sequence[Expression]
    count: int
    test: JointTest


Finding: TypeAlias = Effect | Curve | WholeTerm
