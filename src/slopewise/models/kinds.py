"""The families, each of which lives in a module of `models` and its namesake in `wording`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from slopewise.core.errors import one_of

if TYPE_CHECKING:
    from slopewise.formula.design import Design
    from slopewise.models.fit import Fit
    from slopewise.models.specification import Specification

HOMES = {
    "gaussian": "linear",
    "binomial": "binomial",
    "poisson": "counts.poisson",
    "negative_binomial": "counts.negative_binomial",
    "ordinal": "categories.ordinal",
    "multinomial": "categories.multinomial",
}


def kind_of_model(family: str) -> type[Fit]:
    home = HOMES[one_of("family", family, list(HOMES))]
    kind: type[Fit] = import_module(f"slopewise.models.{home}").KIND
    return kind


def kind_for(specification: Specification, design: Design) -> type[Fit]:
    """The family's own kind or, where the formula has groups, the kind that builds on it."""
    kind = kind_of_model(specification.family)
    if not design.groupings:
        return kind
    home = "mixed" if design.random else "absorbed"
    grouped: type[Fit] = import_module(f"slopewise.models.{home}.kind").kind_around(kind)
    return grouped
