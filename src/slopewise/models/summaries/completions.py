"""What the figures determine is what does not depend on the figures that are missing.

So each open mean, SD or beta gets a stand-in, and every question is put again with each stand-in
doubled. An answer that moves is undetermined, and the stand-ins that move it would settle it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.models.summaries.deduction import one_by_one
from slopewise.models.summaries.quantities import Equation, Known, Quantity, described
from slopewise.models.summaries.worksheet import Worksheet

MOST_OPEN_PREDICTORS = 100
"""Each stand-in costs a fit."""
Value = TypeVar("Value")
Mapped = TypeVar("Mapped")


@frozen
class Completions(Generic[Value]):
    """Only what `base` shares with all of `varied` may be shown."""

    sheet: Worksheet
    base: Value
    varied: Mapping[Quantity, Value]

    def map(self, function: Callable[[Value], Mapped]) -> Completions[Mapped]:
        base = function(self.base)
        return Completions(self.sheet, base, {q: function(v) for q, v in self.varied.items()})

    def needs(self, noise: float = 0) -> list[Quantity]:
        """The figures that would settle the value. Numbers under `noise` count as zero."""
        found = [each for each, own in self.varied.items() if not same(self.base, own, noise)]
        correlations = self.sheet.missing_correlations
        if any(each.other for each in self.sheet.given) and any(q.kind == "beta" for q in found):
            return [*(each for each in found if each.kind != "beta"), *correlations]
        return found

    def settled(self, what: str) -> Value:
        """The value, or an error that says what it needs."""
        if needs := self.needs():
            raise undetermined(what, needs)
        return self.base


def undetermined(what: str, needs: Sequence[Quantity], advice: str = "") -> SlopewiseError:
    return SlopewiseError(f"The figures do not determine {what}. Give {described(needs)}.{advice}")


def same(one: Any, other: Any, noise: float = 0) -> bool:
    """Whether two numbers, or two structures of them, differ only by rounding error."""
    if isinstance(one, float) and isinstance(other, float):
        close = math.isclose(one, other, rel_tol=1e-9) or max(abs(one), abs(other)) <= noise
        return close or (math.isnan(one) and math.isnan(other))
    if is_dataclass(one) and type(one) is type(other):
        return all(same(getattr(one, f.name), getattr(other, f.name), noise) for f in fields(one))
    if isinstance(one, list | tuple | np.ndarray) and type(one) is type(other):
        pairs = zip(one, other, strict=False)
        return len(one) == len(other) and all(same(a, b, noise) for a, b in pairs)
    return bool(one == other)


def completions(sheet: Worksheet) -> Completions[Known]:
    """Every mean and SD, and every slope unless the correlations give them."""
    *scalings, means = sheet.model.of_units()
    found = _completions(sheet, [*scalings, means])
    sds = sheet.model.each("sd")
    # With all the means and the intercept given, stand-ins could force a slope to the wrong sign.
    sound = all(known[sd] > 0 for known in (found.base, *found.varied.values()) for sd in sds)
    return found if sound else _completions(sheet, scalings)


def _completions(sheet: Worksheet, equations: Sequence[Equation]) -> Completions[Known]:
    model, known, free = sheet.model, dict(sheet.known), dict[Quantity, float]()
    betas = model.each("beta") if sheet.missing_correlations else []
    for each in (*model.each("sd"), *betas, *model.each("mean")):
        if each not in known:
            known[each] = free[each] = _stand_in(sheet, known, each)
            one_by_one(known, equations)

    if free and len(model.predictors) > MOST_OPEN_PREDICTORS:
        raise SlopewiseError(
            f"With more than {MOST_OPEN_PREDICTORS} predictors the figures must be complete. Give "
            f"{described(free)}."
        )

    def doubled(each: Quantity) -> Known:
        values = {**sheet.known, **free, each: 2 * free[each]}
        one_by_one(values, equations)
        return values

    return Completions(sheet, known, {each: doubled(each) for each in free})


def _stand_in(sheet: Worksheet, known: Known, wanted: Quantity) -> float:
    """A value on the scale of the other figures, which keeps the betas small."""
    sd, outcome = Quantity("sd", wanted.name), Quantity("sd", sheet.model.outcome)
    if wanted.kind != "sd":
        return math.e * known[sd] if wanted.kind == "mean" else 1 / 8
    if wanted != outcome:
        return known[outcome] / 8 / abs(known.get(Quantity("slope", wanted.name)) or 1 / 8)
    slopes = sheet.model.each("slope")
    return (
        8 * max(abs(known.get(b, 0)) * known.get(Quantity("sd", b.name), 0) for b in slopes) or 1.0
    )
