"""Make sure that models describe one outcome in the same rows, and refit them if they do not."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from slopewise.analyses.compare.nesting import column_key, offsets_of
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.core.estimates import row_norms
from slopewise.models.fit import Fit
from slopewise.models.fitting import fit_model
from slopewise.sources.steps.prepared import records_of

_SAME = 1e-8


def _event(fit: Fit) -> str | None:
    levels = fit.design.outcome.levels
    return levels.labels[1] if levels and not fit.categories else None


def _first(fit: Fit) -> str | None:
    return fit.categories.labels[0] if fit.categories else None


def _family(fit: Fit) -> str:
    """The same for models whose likelihoods compare."""
    return "categories" if fit.categories else fit.widens or fit.specification.family


def _errors(fit: Fit) -> str:
    cluster = fit.specification.cluster
    return f"clustered by {' and '.join(sorted(cluster))}" if cluster else fit.specification.se


_MUST_MATCH: Sequence[tuple[str, Callable[[Fit], object], str]] = [
    (
        "outcomes",
        lambda fit: fit.design.outcome.name,
        "R², AIC and tests mean nothing across outcomes, or across transformations of one.",
    ),
    ("families", _family, "Give each the same family."),
    (
        "absorbed effects",
        lambda fit: " + ".join(sorted(each.name for each in fit.design.absorbed)) or "none",
        "Give each the same, or set them side_by_side() (slopewise table).",
    ),
    ("events", _event, "Give each the same event=."),
    ("first categories", _first, "Give each the same reference=, or the same order."),
    ("weights", lambda fit: fit.specification.weights or "none", "Give each the same weights=."),
    (
        "kinds of weight",
        lambda fit: fit.specification.weight_type,
        "Give each the same weight_type=.",
    ),
    ("standard errors", _errors, "Give each the same se= or cluster=, which the test then uses."),
    (
        "penalties",
        lambda fit: "Firth" if fit.specification.firth else "none",
        "Give each the same firth=.",
    ),
    (
        "origins",
        lambda fit: "rows" if fit.sample else "summary statistics",
        "Nothing shows that these describe the same cases.",
    ),
]


def on_common_rows(fits: Sequence[Fit]) -> list[Fit]:
    """The fits themselves, or refits where one model has rows that another lacks."""
    for what, read, advice in _MUST_MATCH:
        if len(found := dict.fromkeys(map(read, fits))) > 1:
            raise SlopewiseError(
                f"The models have different {what} ({listed(found)}), so they cannot be compared. "
                + advice
            )
    if any(fit.moments is None for fit in fits):
        raise SlopewiseError(
            "Slopes or betas alone do not say how well a model fits. Give from_summary() the "
            "correlations of all the variables, and n."
        )
    common = list(fits)
    if len({fit.tally.total for fit in fits if fit.tally}) == 1:
        gaps = list(dict.fromkeys(name for fit in fits for name in _gaps(fit)))
        # A model that was screened for every gap has the common rows, and so has any of its size.
        size = next((fit.n for fit in fits if len(_gaps(fit)) == len(gaps)), None)
        common = [fit if fit.n == size else _refitted(fit, gaps, fits) for fit in fits]
    for first, second in combinations(common, 2):
        if (difference := _difference(first, second)) and first.sample:
            raise _different_data(difference + _preparations(first, second))
        if difference:
            raise SlopewiseError(
                "The models were made from different figures. Give each the same n, and the same "
                "means, SDs and correlations for the variables that they share."
            )
    return common


def _gaps(fit: Fit) -> list[str]:
    """The columns whose missing values cost a fit some rows."""
    return list(fit.tally.missing) if fit.tally else []


def _refitted(fit: Fit, gaps: Sequence[str], fits: Sequence[Fit]) -> Fit:
    """Refit to the model's own data or, if they lack a column, to another's that hold the same."""
    also = tuple(dict.fromkeys([*fit.specification.also_complete, *gaps]))
    for other in (fit, *fits):
        selection = other.rows("refitting").selection
        if selection.screen.only:
            raise _different_data("one was fitted to a single group")
        source = selection.source
        if {*fit.design.learned.variables, *also} <= {*source.names, *selection.screen.names}:
            if other is not fit and (
                found := _difference(fit, fit_model(fit.specification, source))
            ):
                raise _different_data(found)
            return fit_model(replace(fit.specification, also_complete=also), source)
    raise _different_data(f"their rows differ, and no one table holds {listed(also)}")


def _preparations(*fits: Fit) -> str:
    one, other = (records_of(fit.rows("comparing").selection.source) for fit in fits)
    return "" if one == other else ", since their data were prepared by different steps"


def _different_data(difference: str) -> SlopewiseError:
    return SlopewiseError(
        f"The models were fitted to different data: {difference}. Fit them all to one table, and "
        "rows with missing values will be dropped from each alike."
    )


def _difference(first: Fit, second: Fit) -> str | None:
    """What shows that two fits have different rows, among all the sums that they share."""
    if first.n != second.n and not (math.isnan(first.n) and math.isnan(second.n)):
        return f"one has {first.n:,} rows and another has {second.n:,}"
    for text in [text for text in first.spreads if text in second.spreads]:
        one, other = first.spreads[text], second.spreads[text]
        slack = _SAME * one.sd + 1e-13 * abs(one.mean)
        if abs(one.mean - other.mean) > slack or abs(one.sd - other.sd) > slack:
            return f"the values of {quoted(text)} differ"
    for name, factor in first.design.factors.items():
        if twin := second.design.factors.get(name):
            counts = ({*zip(f.levels.labels, f.levels.counts, strict=True)} for f in (factor, twin))
            if set.symmetric_difference(*counts):
                return f"the values of {quoted(name)} differ"
    return _difference_in_products(first, second)


def _difference_in_products(first: Fit, second: Fit) -> str | None:
    """Equal means and SDs are not enough: the values must also stand in the same rows."""
    places = {column_key(column): j for j, column in enumerate(second.design.columns)}
    keys = map(column_key, first.design.columns)
    pairs = [(j, places[key]) for j, key in enumerate(keys) if key in places]
    if offsets_of(first.design) == offsets_of(second.design):
        pairs.append((-1, -1))
    if not pairs:
        return None
    own, theirs = map(list, zip(*pairs, strict=True))
    one, other = first.compressed[:, own], second.compressed[:, theirs]
    sizes = row_norms(one[1:].T) + 1e-5 * np.abs(one[0])
    gaps = np.abs(one[1:].T @ one[1:] - other[1:].T @ other[1:]) > _SAME * np.outer(sizes, sizes)
    gaps |= np.diag(np.abs(one[0] - other[0]) > _SAME * sizes)
    if not gaps.any():
        return None
    names = [*first.design.names, first.design.outcome.name]
    involved = dict.fromkeys(names[own[j]] for j in np.argwhere(gaps)[-1])
    return f"the values or weights of {listed(involved)} differ from row to row"
