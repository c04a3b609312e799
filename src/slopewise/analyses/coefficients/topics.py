"""What a caution can be about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Topic = Literal[
    "no_df",
    "constant_outcome",
    "perfect",
    "missing_code",
    "missing_level",
    "idle_power",
    "dependent",
    "empty_column",
    "two_valued_outcome",
    "few_clusters",
    "one_cluster",
    "understated",
    "many_dropped",
    "few_rows",
    "collinear",
    "shared_variable",
    "beta_beyond_one",
    "full_leverage",
    "interval_disagrees",
    "profile_disagrees",
    "skewed",
    "uncentred",
    "unlike_betas",
    "no_intercept",
    "labelled_factor",
]
"""Most important first."""


@dataclass(frozen=True)
class Caution:
    topic: Topic
    names: Sequence[str] = ()
    """Of variables, terms or columns, as the formula spells them."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    others: Sequence[str] = ()
