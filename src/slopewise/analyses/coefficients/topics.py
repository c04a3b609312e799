"""What a caution can be about."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Literal, get_args

from slopewise.core.frozen import frozen

Topic = Literal[
    "no_df",
    "constant_outcome",
    "perfect",
    "missing_code",
    "missing_level",
    "identifier",
    "repeated",
    "lengthened",
    "alphabetical",
    "square",
    "idle_power",
    "dependent",
    "empty_column",
    "absorbed",
    "two_valued_outcome",
    "few_clusters",
    "few_groups",
    "unidentified",
    "no_average",
    "missing_slope",
    "two_slopes",
    "one_cluster",
    "understated",
    "assumption",
    "many_dropped",
    "count_outcome",
    "rating_outcome",
    "unclustered",
    "codes",
    "few_rows",
    "collinear",
    "shared_variable",
    "beta_beyond_one",
    "full_leverage",
    "interval_disagrees",
    "profile_disagrees",
    "skewed",
    "spline",
    "uncentred",
    "unlike_betas",
    "no_intercept",
    "labelled_factor",
]
"""Most harmful first. "assumption" marks the place of what the checks find."""


@frozen
class Caution:
    topic: Topic
    names: Sequence[str] = ()
    """Of variables, terms or columns, as the formula spells them."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    others: Sequence[str] = ()
    codes: Sequence[str] = ()
    """What to type in order to mark the values in `others` as missing."""
    formulas: Sequence[str] = ()
    """Any that would meet it."""

    @property
    def rank(self) -> int:
        return get_args(Topic).index(self.topic)
