"""Natural cubic splines, as R's `splines::ns` makes them."""

from __future__ import annotations

from math import factorial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.formula.syntax import Call


def spline_columns(call: Call) -> int:
    return (
        len(_listed(call, "knots")) + 1
        if "knots" in call.options
        else int(call.options.get("df", 1))
    )


def knot_shares(call: Call) -> Floats:
    """The quantiles at which the knots lie, unless they were given."""
    return np.linspace(0, 1, 1 + (1 if "knots" in call.options else spline_columns(call)))[1:-1]


def _listed(call: Call, option: str) -> Floats:
    return np.sort(np.atleast_1d(np.array(call.options[option], float)))


@frozen
class Spline:
    """A cubic between each pair of knots, and a straight line beyond the outer ones."""

    knots: Floats
    pieces: Floats
    """By power, column and piece, in the distance from where the piece starts."""

    @classmethod
    def of(cls, call: Call, quantiles: Floats, low: float, high: float) -> Spline:
        from scipy.interpolate import BSpline

        if "Boundary.knots" in call.options:
            low, high = _listed(call, "Boundary.knots").tolist()
        inner = _listed(call, "knots") if "knots" in call.options else _shoved(quantiles, low, high)
        if not (low < high and (low < inner).all() and (inner < high).all()):
            why = "lie inside its range" if "knots" in call.options else "have more distinct values"
            whose = "The knots of" if "knots" in call.options else "The variable in"
            cure = "" if "knots" in call.options else ", or a lower df"
            raise SlopewiseError(f"{whose} {quoted(call.text)} must {why}{cure}.")
        knots = np.concatenate([[low] * 4, inner, [high] * 4])
        basis = BSpline(knots, np.eye(len(knots) - 4)[:, 1:], 3)
        # The combinations that do not bend at either end.
        natural = np.linalg.qr(basis([low, high], 2).T + 0.0, mode="complete").Q[:, 2:]
        starts = np.array([low, *np.unique(knots)])
        pieces = np.array([(basis(starts, d) @ natural).T / factorial(d) for d in range(4)])
        pieces[2:, :, [0, -1]] = 0
        return cls(starts, pieces)

    def __call__(self, x: Floats) -> Floats:
        piece = np.searchsorted(self.knots[1:], x.real, "right")
        distance, values = x - self.knots.take(piece), np.zeros(1)
        for power in self.pieces[::-1]:
            values = values * distance + power.take(piece, axis=1)
        return values


def _shoved(knots: Floats, low: float, high: float) -> Floats:
    """A quantile that is an end of the data moves an eighth of the way to the next, as in R."""
    for end in (low, high):
        if len(others := knots[knots != end]):
            nearest = others[np.abs(others - end).argmin()]
            knots = np.where(knots == end, end + (nearest - end) / 8, knots)
    return knots
