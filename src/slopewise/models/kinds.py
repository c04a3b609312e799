"""The families, each of which lives in a module of `models` and its namesake in `wording`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from slopewise.core.errors import one_of

if TYPE_CHECKING:
    from slopewise.models.fit import Fit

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
