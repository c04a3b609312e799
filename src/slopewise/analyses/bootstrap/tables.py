"""The table of a bootstrap."""

from __future__ import annotations

from functools import partial

import numpy as np

from slopewise.analyses.bootstrap.intervals import bootstrap, planned
from slopewise.analyses.bootstrap.words import bootstrap_nodes, bootstrap_notes
from slopewise.document.inline import Style
from slopewise.results.subject import Subject
from slopewise.results.table import Table


def bootstrap_table(
    subject: Subject,
    draws: int,
    seed: int,
    method: str | None,
    interval: str,
    of: str,
    level: float,
) -> Table:
    plan = planned(subject.fit, draws, seed, method, interval, of, level)
    found = bootstrap(subject.scaled, plan)
    names = ("estimate", "bias", "std_error", "conf_low", "conf_high")
    styles: dict[str, Style] = dict.fromkeys(names, "bounded") if of == "r_squared" else {}
    return subject.table(
        {
            **found.keys,
            **{name: getattr(found, name) for name in names},
            "draws": np.isfinite(found.replicates).sum(axis=1),
        },
        notes=partial(bootstrap_notes, subject.words, found),
        sentences=partial(bootstrap_nodes, found),
        styles=styles,
    )
