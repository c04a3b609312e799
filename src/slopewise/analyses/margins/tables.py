"""The tables of marginal means, differences and contrasts."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.analyses.margins import means as margins
from slopewise.analyses.margins.contrast_words import contrast_nodes, contrast_notes
from slopewise.analyses.margins.mean_words import mean_nodes, mean_notes
from slopewise.inference.places import Names, Settings
from slopewise.results.probing import Columns, change_columns, probe_table, ratio_columns, undone
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording.outcome import outcome_words


def means_table(subject: Subject, variable: Names, by: Names, at: Settings, level: float) -> Table:
    found = margins.marginal_means(subject.scaled, variable, by, at, level)
    columns, original = found.estimates.columns(), found.found.original
    outcome = outcome_words(subject.words, subject.scaled)
    if outcome.link_scale:
        columns[re.sub("[- ]", "_", outcome.link_scale)] = original.estimate
    elif log := outcome.log:
        unlog = np.vectorize(log.solve, otypes=[float])
        columns |= undone("geometric_mean", original, unlog)
    return probe_table(
        subject,
        f"Marginal means by {' and '.join(axis.name for axis in found.margins.places.axes)}",
        {},
        found.margins.places.keys(),
        columns,
        lambda: mean_notes(subject.words, found),
        lambda: mean_nodes(subject.words, found),
    )


def differences_table(
    subject: Subject, variable: Names, by: Names, at: Settings, adjust: str | None, level: float
) -> Table:
    found = margins.differences(subject.scaled, variable, by, at, adjust, level)
    return _sums_table(subject, "Differences", pair_keys(found), found)


def pair_keys(found: margins.Contrasts) -> Columns:
    labels, weights = found.margins.cells.labels(), found.weights
    sides = {"first": weights.argmax(axis=1), "second": weights.argmin(axis=1)}
    return {side: [labels[cell] for cell in cells] for side, cells in sides.items()}


def contrasts_table(
    subject: Subject,
    variable: Names,
    weights: Mapping[str, Any] | Sequence[Any],
    by: Names,
    at: Settings,
    adjust: str | None,
    level: float,
) -> Table:
    found = margins.contrasts(subject.scaled, variable, weights, by, at, adjust, level)
    return _sums_table(subject, "Contrasts", {"contrast": list(found.names or ())}, found)


def _sums_table(subject: Subject, noun: str, names: Columns, found: margins.Contrasts) -> Table:
    fit, groups, size = subject.fit, found.margins.groups, len(found.weights)
    extras = ratio_columns(subject, found.found)
    if fit.link.straight:
        sds = {
            "cohens_d": margins.residual_sd(fit),
            "in_sds": fit.spreads[fit.design.outcome.name].sd,
        }
        original = found.found.original.estimate
        extras |= {name: original / (sd or math.nan) for name, sd in sds.items()}
    else:
        extras |= change_columns(subject, found.changes)
    extras = {name: np.where(found.balanced, values, np.nan) for name, values in extras.items()}
    omnibus = {
        "omnibus_statistic": [t.reported for t in found.omnibus],
        "omnibus_df": [math.nan if math.isnan(t.statistic) else t.df for t in found.omnibus],
        "omnibus_p_value": [t.p_value for t in found.omnibus],
    }
    extras |= {name: np.repeat(values, size) for name, values in omnibus.items()}
    return probe_table(
        subject,
        f"{noun} for {' and '.join(axis.name for axis in found.margins.cells.axes)}",
        {name: values * len(groups) for name, values in names.items()},
        groups.keys(size),
        found.found.estimates.columns() | extras,
        lambda: contrast_notes(subject.words, found),
        lambda: contrast_nodes(subject.words, found),
    )
