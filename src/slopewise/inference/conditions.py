"""Moves of a predictor, and the values at which other predictors stand meanwhile."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.core.moments import Spread
from slopewise.formula.design import Design, Factor
from slopewise.formula.syntax import Expression

SpreadKind: TypeAlias = Literal["sd", "two_sd", "mad"]


@frozen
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
    inside: bool = True
    """Whether a case in the data could go from `start` to `end`."""


@frozen
class Versus:
    """A weighted sum, with weights that add to zero, of a factor's levels."""

    factor: Factor
    weights: Floats
    kind: Literal["sides", "deviation", "trend"] = "sides"
    """One set of levels against another, one level against the mean of all, or a trend."""
    degree: int = 0
    """Of a trend."""
    multiple: float = 1.0
    """How many times the coefficient the comparison is."""


@frozen
class At:
    node: Expression
    value: float
    spread: Spread
    role: Literal["mean", "geometric mean", "median", "below", "above"] | None = None
    """What the value is, where that helps: the mean, or one SD below or above it."""

    @property
    def outside(self) -> bool:
        return bool(self.spread.excludes(self.value))


@frozen
class Among:
    """One level of a factor, or a weighted mean of its levels."""

    factor: Factor
    weights: Floats


Move: TypeAlias = Step | Versus


Condition: TypeAlias = At | Among


Held: TypeAlias = Sequence[Expression]
"""The predictors held constant."""


def node_moved(part: Move | Condition) -> Expression:
    return part.node if isinstance(part, Step | At) else part.factor.node


def subject_of(part: Move | Condition) -> str:
    return node_moved(part).text


def case_of(conditions: Iterable[Condition]) -> dict[str, Any]:
    return {subject_of(c): c.value if isinstance(c, At) else c.weights for c in conditions}


def moves_offset(design: Design, move: Move) -> bool:
    """Whether a move also changes an offset, of which its coefficient knows nothing."""
    return any({*node.variables} & {*node_moved(move).variables} for node in design.offsets)
