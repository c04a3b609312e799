"""The power of the F test of some slopes, with noncentrality f² · n, solved for what is open."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy import special

from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen

MOST_CASES, LARGEST_EFFECT = 10**9, 1e4
_POINTS, _NEARLY_SURE = 20, 0.99


@frozen
class Study:
    """The test of `tested` slopes in a model of `predictors` slopes and an intercept."""

    predictors: int
    tested: int
    alpha: float
    n: int
    f_squared: float

    @property
    def df_residual(self) -> int:
        return self.n - self.predictors - 1

    @property
    def critical_f(self) -> float:
        # Each of the two shares is found by itself, since 1 - share loses a small alpha's digits.
        own, rest = self.tested / 2, self.df_residual / 2
        explained = special.betainccinv(own, rest, self.alpha)
        return float(explained / special.betaincinv(rest, own, self.alpha) * rest / own)

    @property
    def power(self) -> float:
        missed = special.ncfdtr(
            self.tested, self.df_residual, self.f_squared * self.n, self.critical_f
        )
        # SciPy gives up only where the chance of a miss is far below rounding error.
        return 1.0 if math.isnan(missed) else 1 - float(missed)

    @property
    def partial_r_squared(self) -> float:
        return self.f_squared / (1 + self.f_squared)

    def large_enough(self, power: float) -> Study:
        """With the smallest n that reaches this power, or with `MOST_CASES` if none does."""
        n = _least(
            lambda n: replace(self, n=int(n)).power >= power,
            self.predictors + 1,
            MOST_CASES,
            lambda low, high: (low + high) // 2,
        )
        return replace(self, n=int(n))

    def strong_enough(self, power: float) -> Study:
        """With the smallest effect that reaches this power, or else with `LARGEST_EFFECT`."""
        f_squared = _least(
            lambda size: replace(self, f_squared=size).power >= power,
            0,
            LARGEST_EFFECT,
            lambda low, high: (low + high) / 2,
        )
        return replace(self, f_squared=f_squared)


def _least(
    enough: Callable[[float], bool], low: float, high: float, middle: Callable[..., float]
) -> float:
    """The least value above `low` that is enough, by halving until nothing lies between."""
    while low < (point := middle(low, high)) < high:
        low, high = (low, point) if enough(point) else (point, high)
    return high


@frozen
class StudyPlan:
    study: Study
    solved: Literal["n", "power", "effect"]
    target: float | None
    """The power that was asked for."""
    stated_r_squared: float | None
    dropout: float

    @property
    def whole(self) -> bool:
        return self.study.tested == self.study.predictors

    @property
    def r_squared(self) -> float:
        """Of the full model. A step's f² does not determine it."""
        if self.whole:
            return self.study.partial_r_squared
        return math.nan if self.stated_r_squared is None else self.stated_r_squared

    @property
    def out_of_reach(self) -> bool:
        """Whether the step would have to add more than the full model's whole R²."""
        return self.study.f_squared * (1 - self.r_squared) > self.r_squared * (1 + 1e-9)

    @property
    def delta_r_squared(self) -> float:
        return math.nan if self.out_of_reach else self.study.f_squared * (1 - self.r_squared)

    @property
    def recruit(self) -> int:
        return math.ceil(round(self.study.n / (1 - self.dropout), 6))

    def curve(self) -> list[Study]:
        """The study at round values of n or, if that was solved for, of the effect."""
        study = self.study
        if self.solved == "effect":
            end = max(study.strong_enough(_NEARLY_SURE).f_squared, study.f_squared)
            sizes = {*_round_steps(end, 0), study.f_squared}
            return [replace(study, f_squared=size) for size in sorted(sizes)]
        end = max(study.large_enough(_NEARLY_SURE).n, study.n)
        counts = {*map(round, _round_steps(end, 1)), study.n}
        return [replace(study, n=n) for n in sorted(counts) if n > study.predictors + 1]


def _round_steps(end: float, least: float) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten, up to `end` or just past it."""
    decade = 10.0 ** math.floor(math.log10(end / _POINTS))
    step = max(least, next(k * decade for k in (1, 2, 5, 10) if k * decade * _POINTS >= end))
    return [float(f"{value:.12g}") for value in np.arange(1, math.ceil(end / step) + 1) * step]


def completed(study: Study, solved: Literal["n", "power", "effect"], target: float | None) -> Study:
    """Solve for the part of `study` that is open."""
    if target is None:
        return study
    found = study.large_enough(target) if solved == "n" else study.strong_enough(target)
    if found.power >= target:
        return found
    raise SlopewiseError(
        f"An effect of f² = {study.f_squared:.3g} would need more than {MOST_CASES:,} cases. "
        "Plan for a larger one."
        if solved == "n"
        else f"With n = {study.n:,}, not even f² = {LARGEST_EFFECT:,.0f} reaches that power. Give "
        "a larger n."
    )
