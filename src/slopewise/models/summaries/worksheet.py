"""The figures that were given, all that follows from them, and whether they agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.models.summaries.bounds import faults
from slopewise.models.summaries.deduction import Deduction, broken, deduce
from slopewise.models.summaries.quantities import (
    INTERCEPT,
    R_SQUARED,
    SIZE,
    Equation,
    Known,
    Quantity,
    Regression,
    described,
)

_Solver = Callable[[Known], Known]
_NUDGE = 1e-3


@frozen
class Worksheet:
    model: Regression
    given: Known
    known: Known
    steps: Sequence[Deduction]

    @classmethod
    def of(cls, model: Regression, given: Known) -> Worksheet:
        """Refuses figures that contradict each other, or that no data could give."""
        equations = [*model.of_units(), *model.of_correlations()]

        def possible(known: Known) -> bool:
            return not any(faults(model, known))

        def solved(figures: Known) -> tuple[Known, list[Deduction]]:
            known, steps = deduce(figures, equations, possible)
            if Quantity("sd", model.outcome) in known:
                return known, steps
            known, more = deduce(known, [*equations, *model.of_inverse_units()], possible)
            return known, steps + more

        known, steps = solved(given)
        if any(broken(known, equations)):
            known, steps = solved(_reconciled(model, given, lambda some: solved(some)[0]))
        # Where no root is possible, the faults of any one of them would only mislead.
        roots = [step.equations[-1] for step in steps if step.how == "root"]
        for fault in faults(model, given if roots else known):
            raise SlopewiseError(f"These figures are impossible: {fault}")
        for equation in [*broken(known, equations), *([] if possible(known) else roots)]:
            raise _no_solution(equation, given)
        return cls(model, given, known, steps)

    @property
    def rounded(self) -> list[Quantity]:
        """The given figures that gave way to the others, from which rounding set them apart."""
        given = self.given.items()
        return [q for q, value in given if not math.isclose(value, self.known[q], rel_tol=1e-9)]

    @cached_property
    def missing_correlations(self) -> list[Quantity]:
        """Those that would settle all the rest. The outcome's follow from the others and betas."""
        missing = [r for r in self.model.each("correlation") if r not in self.known]
        if all(beta in self.known for beta in self.model.each("beta")):
            return [r for r in missing if r.name != self.model.outcome]
        return missing

    @property
    def for_tests(self) -> list[Quantity]:
        """What tests and intervals still need."""
        return [*self.missing_correlations, *([] if SIZE in self.known else [SIZE])]

    @cached_property
    def partly_correlated(self) -> bool:
        """Whether some correlations or R² are known, but not all."""
        some = any(each in self.known for each in (R_SQUARED, *self.model.each("correlation")))
        return some and bool(self.missing_correlations)

    def keywords(self) -> dict[str, Any]:
        """The figures as `from_summary` takes them."""
        by_name = {
            f"{kind}s": {q.name: value for q, value in self.given.items() if q.kind == kind}
            for kind in ("mean", "sd", "slope", "beta")
        }
        pairs: dict[str, dict[str, float]] = {}
        for each, value in self.given.items():
            if each.other:
                pairs.setdefault(each.name, {})[each.other] = value
        single = {str(each.kind): self.given.get(each) for each in (INTERCEPT, R_SQUARED, SIZE)}
        return {"predictors": self.model.predictors, **by_name, "correlations": pairs, **single}


def _reconciled(model: Regression, given: Known, solve: _Solver) -> Known:
    """Figures that determine the rest, if rounding explains the disagreement.

    Means, SDs and correlations stand. Of the others, the finest are kept first.
    """
    free = "mean", "sd", "correlation", "n"
    kept = {each: value for each, value in given.items() if each.kind in free}
    for each in sorted(
        (each for each in given if each not in kept),
        key=lambda each: (not each.name, -abs(given[each]) / _rounding(given[each])),
    ):
        if each not in solve(kept):
            kept[each] = given[each]
    implied = solve(kept)
    nudged = {
        each: solve(kept | {each: value + _NUDGE * _rounding(value)})
        for each, value in kept.items()
    }
    for spare in (each for each in given if each not in kept):
        value = implied.get(spare, math.nan)
        shifts = {q: abs(own.get(spare, value) - value) / _NUDGE for q, own in nudged.items()}
        slack = _rounding(given[spare]) + sum(shifts.values())
        if not abs(value - given[spare]) <= slack:
            sources = [each for each, shift in shifts.items() if shift > 1e-6 * slack]
            raise SlopewiseError(
                f"The figures contradict each other: {described([spare])} is given as "
                f"{given[spare]:g}, but it comes to {value:.4g} from {described(sources or kept)}. "
                "That is more than rounding explains, so correct one of them or leave it out."
            )
    return kept


def _rounding(value: float) -> float:
    """Half a unit in the last place, taking 0.5 as 0.50 and 10 as 10.0, since zeros get dropped."""
    digits = Decimal(repr(value)).normalize()
    places = max(-int(digits.as_tuple().exponent), min(2, 2 - digits.adjusted()))
    return 0.5 * 10.0**-places


def _no_solution(equation: Equation, given: Known) -> SlopewiseError:
    involved = [each for term in (equation.left, *equation.right) for each in term]
    own = [each for each in involved if each in given] or given
    return SlopewiseError(
        f"The figures contradict each other: no regression has {described(own)} together with the "
        "rest. Correct one of them or leave it out."
    )
