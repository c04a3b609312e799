"""The tables of the probabilities of the categories, and of their differences and slopes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.analyses.categories import probing
from slopewise.analyses.categories.words import change_nodes, mean_nodes, setting
from slopewise.analyses.margins import means as margins
from slopewise.analyses.margins.tables import pair_keys
from slopewise.core.estimates import Estimates
from slopewise.document.inline import Text
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import joined, plain, say
from slopewise.inference.combinations import Estimated
from slopewise.inference.conditions import Step
from slopewise.inference.places import Names, Settings, names_in
from slopewise.inference.units import Scaled
from slopewise.results.probing import Columns, probe_table
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording import apa
from slopewise.wording import places as notes
from slopewise.wording.model import estimation
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import for_move, point, step_name, where


def _outcome(subject: Subject) -> tuple[OutcomeWords, Sequence[str]]:
    assert subject.fit.categories is not None
    return outcome_words(subject.words, Scaled(subject.fit)), subject.fit.categories.labels


def _mean_notes(outcome: OutcomeWords, found: probing.Probabilities) -> list[Text]:
    standing, gap = setting(outcome, found.line, found.margins.places)
    how = "Intervals are by the delta method, on the logit of each probability."
    what = ("Predicted ", *outcome.every_response, ".")
    return [joined([what, standing, estimation(outcome.scaled.fit), how]), gap]


def means_table(subject: Subject, variable: Names, by: Names, at: Settings, level: float) -> Table:
    (outcome, labels), found = (
        _outcome(subject),
        probing.Probabilities.of(subject.scaled, variable, by, at, level),
    )
    places, columns = found.margins.places, found.estimates.columns()
    del columns["statistic"], columns["p_value"]
    return probe_table(
        subject,
        f"Predicted probabilities by {' and '.join(axis.name for axis in places.axes)}",
        {},
        places.keys(len(labels)),
        {"level": list(labels) * len(places), **columns},
        lambda: _mean_notes(outcome, found),
        lambda: mean_nodes(outcome, found),
    )


def means_grid(subject: Subject, names: Sequence[str], level: float) -> Grid:
    """A paper's table, with a column for each category."""
    (outcome, labels), words = _outcome(subject), subject.words
    found = probing.Probabilities.of(subject.scaled, names[0], names[1:], None, level)
    places, columns = found.margins.places, []
    for k, label in enumerate(labels):
        own = apa.sized(
            (label,), found.estimates.among(slice(k, None, len(labels))), "bounded", False
        )
        cells = [joined(pair) for pair in zip(*(column.cells for column in own), strict=True)]
        columns.append(GridColumn((label,), cells if len(labels) <= 4 else own[0].cells))
    title = (
        f"Predicted {plain(outcome.every_response)}, by {plain(notes.names_of(words, places.axes))}"
    )
    brackets = f"Brackets hold {100 * level:g}% intervals." if len(labels) <= 4 else None
    return apa.table(
        title,
        [*apa.key_columns(words, places), *columns],
        brackets,
        *setting(outcome, found.line, places),
    )


def _changes(found: Estimates) -> Columns:
    return {**found.columns(), "points": 100 * found.estimate}


def _change_notes(what: Text, standing: Sequence[Text], found: Estimated) -> list[Text]:
    how = "Tests and intervals are by the delta method."
    return [
        joined([what, standing[0], notes.correction(found), estimation(found.scaled.fit), how]),
        standing[1],
    ]


def differences_table(
    subject: Subject, variable: Names, by: Names, at: Settings, adjust: str | None, level: float
) -> Table:
    lines = margins.differences(Scaled(subject.fit), variable, by, at, "none", level)
    default = "holm" if len(lines.margins.groups) > 1 or names_in(by) else "tukey"
    return _sums_table(subject, "Differences", pair_keys(lines), lines, adjust or default)


def contrasts_table(
    subject: Subject,
    variable: Names,
    weights: Mapping[str, Any] | Sequence[Any],
    by: Names,
    at: Settings,
    adjust: str | None,
    level: float,
) -> Table:
    lines = margins.contrasts(Scaled(subject.fit), variable, weights, by, at, "none", level)
    return _sums_table(
        subject, "Contrasts", {"contrast": list(lines.names or ())}, lines, adjust or "holm"
    )


def _sums_table(
    subject: Subject, noun: str, names: Columns, lines: margins.Contrasts, adjust: str
) -> Table:
    (outcome, labels), words = _outcome(subject), subject.words
    found, cells, groups = (
        probing.of_contrasts(lines, adjust),
        lines.margins.cells,
        lines.margins.groups,
    )
    size, sets = len(lines.weights), len(labels) * len(groups)

    def side(cell: np.intp) -> Text:
        return joined((point(words, each) for each in cells[int(cell)]), ", ")

    name = notes.names_of(words, cells.axes)
    moves = [
        say("when {name} is {a} rather than {b}", name=name, a=side(w.argmax()), b=side(w.argmin()))
        for w in lines.weights
    ]
    rows = [
        (where(words, place), move, k, 1.0)
        for place in groups.conditions
        for k in range(len(labels))
        for move in moves
    ]
    what = "a weighted sum of values of" if lines.names else "first minus second, in"
    opening = say("Each estimate is {what} the {x}.", what=what, x=outcome.every_response)
    return probe_table(
        subject,
        f"{noun} in probability for {' and '.join(axis.name for axis in cells.axes)}",
        {"level": [label for _ in range(len(groups)) for label in labels for _ in range(size)]}
        | {name: values * sets for name, values in names.items()},
        groups.keys(size * len(labels)),
        _changes(found.estimates),
        lambda: _change_notes(opening, setting(outcome, found, lines.margins.places), found),
        lambda: [] if lines.names else change_nodes(outcome, found, rows),
    )


def slopes_table(
    subject: Subject, variable: str, by: Names, at: Settings, adjust: str | None, level: float
) -> Table:
    (outcome, labels), words = _outcome(subject), subject.words
    slopes, found = probing.of_slopes(subject.scaled, variable, by, at, adjust, level)
    focal, places, move = slopes.focal, slopes.places, slopes.move
    step = say("per unit of {name}", name=words.name(slopes.per))
    if focal.ends is not None:
        low, high = focal.ends
        move = (
            Step(focal.node, "switch", low, high, high - low)
            if isinstance(low, float) and isinstance(high, float)
            else move
        )
        step = for_move(words, move)
    elif isinstance(move, Step) and move.spread:
        step = say("for {step}", step=step_name(words, move))
    rate = focal.ends is None
    rows = [
        (where(words, place), for_move(words, move), k, times if rate else 1.0)
        for place, times in zip(places.conditions, slopes.times.tolist(), strict=True)
        for k in range(len(labels))
    ]
    kind = "slope of" if rate else "change in"
    opening = say(
        "Each estimate is the {kind} the {x}, {step}.",
        kind=kind,
        x=outcome.every_response,
        step=step,
    )
    standing = setting(outcome, found, places, [] if rate else [focal.node.text])
    return probe_table(
        subject,
        f"Slopes of {focal.name}, in probability",
        {},
        places.keys(len(labels)),
        {"level": list(labels) * len(places), **_changes(found.estimates)},
        lambda: _change_notes(opening, standing, found),
        lambda: change_nodes(outcome, found, rows, rate),
    )
