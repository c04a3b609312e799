"""Which kind of weights a model has, where the user has not said, and what follows from it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.core.rows import Rows, Selection, as_floats
from slopewise.models.specification import Specification

MOST_CASES = 10**15
"""Counts add up exactly in float64 to a little beyond this."""


@frozen
class _Weights:
    total: float
    fraction: str | None
    """The first weight that is not whole, and its place."""

    def merge(self, other: _Weights) -> _Weights:
        return _Weights(self.total + other.total, self.fraction or other.fraction)


def _weights(name: str, rows: Rows) -> _Weights:
    values, fraction = as_floats(rows.column(name)), None
    if (broken := values != np.rint(values)).any():
        row = int(broken.argmax())
        fraction = f"{values[row]:.15g} in {rows.place(row)}"
    return _Weights(float(values.sum()), fraction)


def settled(wanted: Specification, selection: Selection) -> tuple[Specification, float | None]:
    """The specification with its kind of weights, and the mean of sampling weights."""
    name, kind = wanted.weights, wanted.weight_type
    if name is None or kind == "precision":
        return wanted, None
    found, tally = selection.fold(partial(_weights, name), _Weights.merge)
    if kind is None and not found.fraction:
        raise _ambiguous(name, name == selection.source.weight)
    if kind != "frequency":
        return _sampling(wanted, name), found.total / tally.used
    if found.fraction:
        raise SlopewiseError(
            f"Frequency weights count cases, so they must be whole, and {quoted(name)} holds "
            f"{found.fraction}. For survey weights, use weight_type='sampling' (--weight-type "
            "sampling)."
        )
    if found.total > MOST_CASES:
        raise SlopewiseError(
            f"The counts in {quoted(name)} add up to {found.total:.3g}, and the limit is "
            f"{MOST_CASES:.0e}."
        )
    return wanted, None


def _ambiguous(name: str, switched_on: bool) -> SlopewiseError:
    whose = "The file has switched on the weights" if switched_on else "The weights are"
    ignoring = " To ignore them, use weights=False (--no-weights)." if switched_on else ""
    return SlopewiseError(
        f"{whose} {quoted(name)}, and all are whole numbers. If each counts identical cases, use "
        "weight_type='frequency' (--weight-type frequency). If they are survey weights, use "
        "weight_type='sampling' (--weight-type sampling). The two can give standard errors a "
        f"thousand times apart.{ignoring}"
    )


def _sampling(wanted: Specification, name: str) -> Specification:
    plain = wanted.se == "classical"
    if wanted.firth or (plain and not wanted.may_be_quasi):
        clash = "firth=True" if wanted.firth else "se='classical'"
        raise SlopewiseError(
            f"{quoted(name)} holds sampling weights, which need robust errors, so it cannot go "
            f"with {clash}. Leave out one of the two."
        )
    return replace(wanted, weight_type="sampling", se="HC1" if plain else wanted.se)
