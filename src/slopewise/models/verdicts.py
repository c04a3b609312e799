"""One check's result, and the rule that weighs the size of a departure with its p-value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from typing import Literal, get_args

from slopewise.core.arrays import Floats
from slopewise.core.estimates import significant
from slopewise.core.frozen import frozen

Verdict = Literal["serious", "warning", "unclear", "minor", "handled", "fine", "skipped"]
"""Worst first. Only the first two are warnings."""

FEWEST_DF = 25
"""With fewer residual df, a test that finds nothing has shown little."""
LINK_SIZES = (0.2, 0.5)
"""The sizes of a warning and of a serious fault, as a root-mean-square error in eta."""


@frozen
class Check:
    name: str
    verdict: Verdict
    statistic: float = math.nan
    p_value: float = math.nan
    size: float = math.nan
    """How large the departure is, on a scale that does not grow with the number of rows."""
    term: str | None = None
    reason: str = ""
    """Names a special case, such as why the check was skipped."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    places: Sequence[str] = ()
    formula: str | None = None
    """A formula that may cure the fault."""

    @property
    def warns(self) -> bool:
        return self.verdict in ("serious", "warning")

    @property
    def order(self) -> tuple[int, float]:
        """Sorts the worst first. Sizes that differ only by rounding keep their order."""
        size = 0 if math.isnan(self.size) else float(f"{self.size:.6g}")
        return get_args(Verdict).index(self.verdict), -size


def weighed(p_value: float, size: float, limits: tuple[float, float], df: float) -> Verdict:
    """A warning needs both evidence and size. The limits are for a warning and a serious one."""
    warning, serious = limits
    if math.isnan(p_value):
        return "skipped"
    if significant(p_value, 0.999) and size >= serious:
        return "serious"
    if significant(p_value, 0.99):
        return "warning" if size >= warning else "minor"
    return "unclear" if df < FEWEST_DF or (significant(p_value) and size >= warning) else "fine"


def worst_of(checks: Sequence[Check]) -> Check:
    """The worst of the same check in several categories, with Bonferroni's allowance for that."""
    if len(checks) == 1:
        return checks[0]
    worst = min(checks, key=lambda check: (check.order[0], check.p_value))
    p_value = min(worst.p_value * len(checks), 1.0)
    lenient = weighed(p_value, worst.size, LINK_SIZES, math.inf)
    verdict = max(worst.verdict, lenient, key=get_args(Verdict).index)
    return replace(worst, p_value=p_value, verdict=verdict)


@frozen
class Bins:
    """Rows grouped by their prediction, from lowest to highest."""

    trials: Floats
    weight: Floats
    observed: Floats
    """The mean outcome."""
    predicted: Floats
    std_error: Floats
    """Of the observed mean, if the model is right."""
    information: Floats

    @property
    def z(self) -> Floats:
        return (self.observed - self.predicted) / self.std_error

    @property
    def misfit(self) -> float:
        """The root-mean-square gap in eta, less what chance would make."""
        squares = (self.z**2 - 1) * (self.std_error * self.weight) ** 2 / self.information
        return math.sqrt(max(float(squares.sum()), 0) / float(self.information.sum()))
