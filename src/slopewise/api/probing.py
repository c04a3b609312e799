"""The tables that probe a model: marginal means, differences, simple slopes and regions."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np

from slopewise.analysis import margins, regions
from slopewise.analysis.anova import reported_statistic
from slopewise.analysis.margin_estimates import Estimated
from slopewise.analysis.margin_grid import Names, Values, name_of
from slopewise.analysis.slopes import simple_slopes
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimates
from slopewise.document.nodes import Node, Style, Text
from slopewise.narrate.margin_contrasts import contrast_nodes, contrast_notes
from slopewise.narrate.margins import mean_nodes, mean_notes
from slopewise.narrate.outcome import OutcomeWords
from slopewise.narrate.regions import VERDICTS, region_notes, region_paragraphs, region_summary
from slopewise.narrate.slopes import slope_nodes, slope_notes

_STYLES: Mapping[str, Style] = {
    **dict.fromkeys(["ratio", "odds_ratio"], "ratio"),
    "cohens_d": "fixed",
    **dict.fromkeys(["first", "second", "boundary"], "value"),
}
_UNPRINTED = ("ratio_", "odds_ratio_", "points_", "geometric_mean_", "omnibus_", "in_sds")
"""Columns that would make a printed table too wide. Its sentences give what they hold."""

Columns = dict[str, Any]


def _abridged(shown: Table, columns: Columns) -> Table:
    """A table that holds more columns than it prints."""
    return Table(columns, *shown._rest)._showing(shown._nodes)


def means(subject: Subject, variable: Names, by: Names, at: Values, level: float) -> Table:
    found = margins.marginal_means(subject.scaled, variable, by, at, level)
    columns, original = found.estimates.columns(), found.found.original
    if not subject.fit.linear:
        columns["log_odds"] = original.estimate
    elif log := OutcomeWords(subject.words, subject.scaled).log:
        unlog = np.vectorize(log.solve, otypes=[float])
        columns |= _undone("geometric_mean", original, unlog)
    return _table(
        subject,
        f"Marginal means by {' and '.join(axis.name for axis in found.margins.places.axes)}",
        {},
        found.margins.places.keys(),
        columns,
        lambda: mean_notes(subject.words, found),
        lambda: mean_nodes(subject.words, found),
    )


def differences(
    subject: Subject, variable: Names, by: Names, at: Values, adjust: str | None, level: float
) -> Table:
    found = margins.differences(subject.scaled, variable, by, at, adjust, level)
    labels, weights = found.margins.cells.labels(), found.weights
    sides = {"first": weights.argmax(axis=1), "second": weights.argmin(axis=1)}
    pairs = {side: [labels[cell] for cell in cells] for side, cells in sides.items()}
    return _contrast_table(subject, "Differences", pairs, found)


def contrasts(
    subject: Subject,
    variable: Names,
    weights: Mapping[str, Any] | Sequence[Any],
    by: Names,
    at: Values,
    adjust: str | None,
    level: float,
) -> Table:
    found = margins.contrasts(subject.scaled, variable, weights, by, at, adjust, level)
    return _contrast_table(subject, "Contrasts", {"contrast": list(found.names or ())}, found)


def _contrast_table(subject: Subject, noun: str, names: Columns, found: margins.Contrasts) -> Table:
    fit, groups, size = subject.fit, found.margins.groups, len(found.weights)
    extras = _ratios(subject, found.found)
    if fit.linear:
        sds = {
            "cohens_d": margins.residual_sd(fit),
            "in_sds": fit.spreads[fit.design.outcome.name].sd,
        }
        original = found.found.original.estimate
        extras |= {name: original / (sd or math.nan) for name, sd in sds.items()}
    else:
        extras |= _with_limits("points", found.points)
    extras = {name: np.where(found.balanced, values, np.nan) for name, values in extras.items()}
    omnibus = {
        "omnibus_statistic": [reported_statistic(t) for t in found.omnibus],
        "omnibus_df": [math.nan if math.isnan(t.statistic) else t.df for t in found.omnibus],
        "omnibus_p_value": [t.p_value for t in found.omnibus],
    }
    extras |= {name: np.repeat(values, size) for name, values in omnibus.items()}
    return _table(
        subject,
        f"{noun} for {' and '.join(axis.name for axis in found.margins.cells.axes)}",
        {name: values * len(groups) for name, values in names.items()},
        groups.keys(size),
        found.found.estimates.columns() | extras,
        lambda: contrast_notes(subject.words, found),
        lambda: contrast_nodes(subject.words, found),
    )


def slopes(
    subject: Subject, variable: str, by: Names, at: Values, adjust: str | None, level: float
) -> Table:
    found = simple_slopes(subject.scaled, variable, by, at, adjust, level)
    columns = found.found.estimates.columns() | _ratios(subject, found.found)
    if not subject.fit.linear:
        columns |= _with_limits("points", found.points)
    return _table(
        subject,
        f"Simple slopes of {found.focal.name}",
        {},
        found.places.keys(),
        columns,
        lambda: slope_notes(subject.words, found),
        lambda: slope_nodes(subject.words, found),
    )


def johnson_neyman(
    subject: Subject, variable: str, moderator: str, at: Values, level: float
) -> Table:
    found = regions.johnson_neyman(subject.fit, variable, moderator, at, level)
    rows, places = [], []
    for place, each in enumerate(found.found):
        counts = list(accumulate(region.cases for region in each.regions))
        for below, above, count in zip(each.regions, each.regions[1:], counts, strict=False):
            inside = not found.spread.excludes(below.high)
            sides = VERDICTS[below.sign], VERDICTS[above.sign]
            rows.append((below.high, count, counts[-1] - count, inside, *sides))
            places.append(place)
    names = ("boundary", "cases_below", "cases_above", "inside_data", "slope_below", "slope_above")
    return _table(
        subject,
        f"Johnson-Neyman boundaries for {found.focal.name} along {name_of(found.moderator)}",
        {},
        {name: [keys[place] for place in places] for name, keys in found.places.keys().items()},
        {name: [row[i] for row in rows] for i, name in enumerate(names)},
        lambda: region_notes(subject.words, found),
        lambda: region_paragraphs(subject.words, found),
    )


def region_nodes(subject: Subject, level: float) -> list[Node]:
    """A short account of the Johnson-Neyman regions of each clear two-way interaction."""
    nodes: list[Node] = []
    for variable, moderator in regions.clear_moderations(subject.fit, level):
        # An explanation must not fail for want of an aside.
        with suppress(SlopewiseError):
            found = regions.johnson_neyman(subject.fit, variable, moderator, None, level)
            nodes += region_summary(subject.words, found)
    return nodes


def _ratios(subject: Subject, found: Estimated) -> Columns:
    """Differences on a logged scale, as ratios."""
    if not subject.fit.linear:
        return _undone("odds_ratio", found.original, np.exp)
    log = OutcomeWords(subject.words, subject.scaled).log
    return _undone("ratio", found.original, lambda v: np.exp(v / log.line.slope)) if log else {}


def _undone(name: str, estimates: Estimates, undo: Callable[[Floats], Floats]) -> Columns:
    with np.errstate(all="ignore"):
        value, *ends = map(undo, _with_limits(name, estimates).values())
    return {name: value, f"{name}_low": np.minimum(*ends), f"{name}_high": np.maximum(*ends)}


def _with_limits(name: str, estimates: Estimates) -> Columns:
    return {
        name: estimates.estimate,
        f"{name}_low": estimates.conf_low,
        f"{name}_high": estimates.conf_high,
    }


def _table(
    subject: Subject,
    title: str,
    names: Columns,
    keys: Columns,
    values: Columns,
    notes: Callable[[], Sequence[Text]],
    sentences: Callable[[], Sequence[Node]],
) -> Table:
    """`keys` are named by the user's variables, which give way to a column of the same name."""
    keys = {f"{n} (given)" if n in names | values else n: key for n, key in keys.items()}
    shown = {name: column for name, column in values.items() if not name.startswith(_UNPRINTED)}
    styles: Mapping[str, Style] = {**_STYLES, **dict.fromkeys(keys, "value")}
    printed = subject.table(names | keys | shown, title, notes, sentences, styles)
    return _abridged(printed, names | keys | values)
