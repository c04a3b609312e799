"""What the tables of means, differences and slopes share."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import Estimates
from slopewise.document.inline import Style, Text, UserName
from slopewise.document.nodes import Node
from slopewise.inference.combinations import Estimated
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording.outcome import lexicon, outcome_words

_STYLES: Mapping[str, Style] = {
    "cohens_d": "fixed",
    **dict.fromkeys(["first", "second", "boundary"], "value"),
}


_UNPRINTED = re.compile("(?!conf_).*_(low|high)$|omnibus_|in_sds")
"""Columns that would make a printed table too wide. Its sentences give what they hold."""


Columns = dict[str, Any]


def ratio_columns(subject: Subject, found: Estimated) -> Columns:
    """Differences on a logged scale, as ratios."""
    outcome = outcome_words(subject.words, subject.scaled)
    if not (outcome.link_scale or outcome.log):
        return {}
    slope = outcome.log.line.slope if outcome.log else 1.0
    return undone(outcome.ratio_column, found.original, lambda value: np.exp(value / slope))


def change_columns(subject: Subject, changes: Estimates) -> Columns:
    """Changes in the mean outcome, under a curved link."""
    own = lexicon(subject.fit)
    return undone(own.change_column, changes, lambda value: value * own.change_times)


def undone(name: str, estimates: Estimates, undo: Callable[[Floats], Floats]) -> Columns:
    with np.errstate(all="ignore"):
        value, *ends = map(undo, (estimates.estimate, estimates.conf_low, estimates.conf_high))
    return {name: value, f"{name}_low": np.minimum(*ends), f"{name}_high": np.maximum(*ends)}


def probe_table(
    subject: Subject,
    title: str,
    names: Columns,
    keys: Columns,
    values: Columns,
    notes: Callable[[], Sequence[Text]],
    sentences: Callable[[], Sequence[Node]],
) -> Table:
    """`keys` are named by the user's variables, which give way to a column of the same name."""
    keys = {UserName(f"{n} (given)" if n in names | values else n): key for n, key in keys.items()}
    ratio = outcome_words(subject.words, subject.scaled).ratio_column
    shown = {name: column for name, column in values.items() if not _UNPRINTED.match(name)}
    styles: Mapping[str, Style] = {**_STYLES, ratio: "ratio", **dict.fromkeys(keys, "value")}
    printed = subject.table(names | keys | shown, title, notes, sentences, styles)
    return Table(names | keys | values, *printed._rest)._showing(printed._nodes)
