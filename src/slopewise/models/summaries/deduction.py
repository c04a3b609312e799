"""Find all that some equations determine, as a student would.

One equation with one unknown gives it. When there is none, those that are linear are solved
together. If that leaves one degree of freedom in a further equation, its roots are tried.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.polynomial import Polynomial

from slopewise.core.arrays import Floats
from slopewise.core.frozen import frozen
from slopewise.models.summaries.quantities import Equation, Factors, Known, Quantity

_CANCELLED, _ROUNDING = 1e-13, 1e-9


@frozen
class Deduction:
    how: Literal["alone", "together", "root"]
    equations: Sequence[Equation]
    found: Known


def deduce(
    given: Known, equations: Sequence[Equation], possible: Callable[[Known], bool]
) -> tuple[dict[Quantity, float], list[Deduction]]:
    """The given values with all that follow, and the steps. `possible` picks among roots."""
    known, steps = dict(given), list[Deduction]()
    # The normal equations go first by themselves, as they do in a textbook.
    normal = [each for each in equations if each.law == "normal"]
    while True:
        steps += one_by_one(known, equations)
        step = _System(known, normal).together()
        if not step:
            system = _System(known, equations)
            step = system.together() or system.by_roots(possible)
        if not step:
            return known, steps
        known |= step.found
        steps.append(step)


def one_by_one(known: dict[Quantity, float], equations: Sequence[Equation]) -> list[Deduction]:
    """Add to `known` what single equations give."""
    steps, before = [], -1
    while before < (before := len(known)):
        for equation in equations:
            if found := _alone(_reduced(equation, known)):
                known |= found
                steps.append(Deduction("alone", [equation], found))
    return steps


def broken(known: Known, equations: Sequence[Equation]) -> Iterator[Equation]:
    """The equations that the values cannot satisfy."""
    return (each for each in equations if list(_reduced(each, known, _ROUNDING)) == [()])


def _reduced(equation: Equation, known: Known, noise: float = _CANCELLED) -> dict[Factors, float]:
    """A sum that is zero, as a coefficient for each product of unknowns. None of them is zero."""
    parts: dict[Factors, list[float]] = {}
    for sign, factors in [(-1, equation.left), *((1, term) for term in equation.right)]:
        size = sign * math.prod(known[each] for each in factors if each in known)
        parts.setdefault(tuple(each for each in factors if each not in known), []).append(size)
    return {
        key: sum(own) for key, own in parts.items() if abs(sum(own)) > noise * max(map(abs, own))
    }


def _alone(terms: dict[Factors, float]) -> Known:
    constant = terms.pop((), 0.0)
    if len(terms) != 1:
        return {}
    [(unknowns, coefficient)] = terms.items()
    if len(unknowns) > 1 and not constant:  # A product is zero, and no SD can be the cause.
        unknowns = tuple(each for each in unknowns if not each.positive)
    return {unknowns[0]: 0.0 - constant / coefficient} if len(unknowns) == 1 else {}


class _System:
    """The solutions of the equations that are linear: `point` plus any mix of `directions`."""

    def __init__(self, known: Known, equations: Sequence[Equation]) -> None:
        self.known, self.equations = known, equations
        left = {each: terms for each in equations if any(terms := _reduced(each, known))}
        self.linear = {each: terms for each, terms in left.items() if max(map(len, terms)) == 1}
        self.curved = {each: terms for each, terms in left.items() if each not in self.linear}
        unknowns = dict.fromkeys(key[0] for terms in self.linear.values() for key in terms if key)
        self.places = {unknown: j for j, unknown in enumerate(unknowns)}
        if not unknowns:
            return
        rows = np.array(
            [
                [*(terms.get((unknown,), 0) for unknown in unknowns), -terms.get((), 0)]
                for terms in self.linear.values()
            ],
            float,
        )
        # The unknowns have units of their own, which must not decide the rank.
        self.units = np.abs(rows[:, :-1]).max(axis=0)
        rows[:, :-1] /= self.units
        rows /= np.abs(rows[:, :-1]).max(axis=1, keepdims=True)
        self.matrix: Floats = rows[:, :-1]
        self.inverse = np.linalg.pinv(self.matrix, rtol=1e-11)
        self.point = self.inverse @ rows[:, -1]
        self.point[
            np.abs(self.point) < _CANCELLED * (np.abs(self.inverse) @ np.abs(rows[:, -1]))
        ] = 0
        _, sizes, axes = np.linalg.svd(self.matrix)
        self.directions = axes[(sizes > 1e-11 * sizes[0]).sum() :].T

    def together(self) -> Deduction | None:
        fixed = {
            unknown: j
            for unknown, j in self.places.items()
            if np.linalg.norm(self.directions[j]) < _ROUNDING
        }
        if not fixed:
            return None
        weights = np.abs(self.inverse[list(fixed.values())])
        needed = (weights > _ROUNDING * weights.max(axis=1, keepdims=True)).any(axis=0)
        used = [equation for equation, need in zip(self.linear, needed, strict=True) if need]
        found = {unknown: float(self.point[j] / self.units[j]) for unknown, j in fixed.items()}
        return Deduction("together", used, found)

    def by_roots(self, possible: Callable[[Known], bool]) -> Deduction | None:
        """What all the possible roots of some equation agree on."""
        for equation, terms in self.curved.items():
            if not (lines := self._lines({each for key in terms for each in key})):
                continue
            one = Polynomial([1])
            whole = sum(
                (c * math.prod(map(lines.__getitem__, key), start=one) for key, c in terms.items()),
                0 * one,
            )
            # A complex root leaves the equation broken, which the caller then reports.
            roots = whole.trim(_CANCELLED * np.abs(whole.coef).max()).roots().real
            starts = [{each: float(line(root)) for each, line in lines.items()} for root in roots]
            ends = [deduce({**self.known, **s}, self.equations, possible)[0] for s in starts]
            kept = [end for end in ends if possible(end)] or ends[:1]
            found = {
                each: value
                for each, value in (kept[0] if kept else {}).items()
                if each not in self.known
                and all(math.isclose(value, end.get(each, math.nan), rel_tol=1e-6) for end in kept)
            }
            if found := {each: found[each] for each in lines if each in found} or found:
                used = [e for e, t in self.linear.items() if any((each,) in t for each in lines)]
                return Deduction("root", [*used, equation], found)
        return None

    def _lines(self, unknowns: set[Quantity]) -> dict[Quantity, Polynomial]:
        """The unknowns as straight lines in one free number, if they are that."""
        if not unknowns <= self.places.keys():
            return {}
        places = {each: j for each, j in self.places.items() if each in unknowns}
        axes, sizes, _ = np.linalg.svd(self.directions[list(places.values())])
        if (sizes > _ROUNDING).sum() != 1:
            return {}
        return {
            each: Polynomial([self.point[j], slope]) / self.units[j]
            for (each, j), slope in zip(places.items(), axes[:, 0], strict=True)
        }
