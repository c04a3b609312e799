"""Whether to trust a model: its checks and its rows' influence."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analyses.checks import finding_words as check_findings
from slopewise.analyses.checks.gathering import Checks, checks_of, has_residuals, run_checks
from slopewise.analyses.checks.influence_words import (
    leave_one_out_nodes,
    observation_notes,
    sensitivity_nodes,
)
from slopewise.analyses.checks.leaving_out import left_out, sensitivity
from slopewise.analyses.checks.observations import measured_rows
from slopewise.analyses.checks.words import check_nodes, check_sentences
from slopewise.core.errors import DataChangedError, SlopewiseError
from slopewise.document.nodes import Node
from slopewise.document.text import plain
from slopewise.models.influence import Extremes, Size
from slopewise.results.subject import Subject
from slopewise.results.table import Table


def check_table(subject: Subject) -> Table:
    fit, checks = subject.fit, checks_of(subject.scaled).checks
    columns = {
        "check": [each.name for each in checks],
        "term": [each.term for each in checks],
        **{
            name: np.array([getattr(each, name) for each in checks], float)
            for name in ("statistic", "p_value", "size")
        },
        "verdict": [each.verdict for each in checks],
        "finding": [plain(check_findings.finding(fit, each)) for each in checks],
        "advice": [plain(check_findings.advice(fit, each)) or None for each in checks],
    }
    table = subject.table(columns, sentences=partial(check_sentences, fit, checks))
    # Whole sentences do not fit in the cells of a printed table.
    return table._showing(partial(check_nodes, fit, checks))


def serious_checks(subject: Subject, level: float) -> Checks:
    try:
        return run_checks(subject.fit, True, level) if subject.fit.sample else Checks([])
    except DataChangedError:
        raise
    except (SlopewiseError, np.linalg.LinAlgError):
        return Checks([])


def observations_table(subject: Subject, dfbetas: bool) -> Table:
    columns = measured_rows(subject.scaled, dfbetas)
    measures = ("leverage", "student_residual", "cooks_d", "dffits", "covratio", "dfbetas_")
    return subject.table(
        columns,
        notes=lambda: observation_notes(subject.words, subject.scaled, 1 in columns["leverage"]),
        sentences=partial(influence_nodes, subject),
        styles={name: "fixed" for name in columns if name.startswith(measures)},
    )._indexed(subject.index_at(columns["row"] - 1))


def influence_nodes(subject: Subject, level: float = 0.95) -> list[Node]:
    """Whether dropping the few most influential rows would change a conclusion."""
    fit = subject.fit
    if not has_residuals(fit) or fit.df_residual < 2 or not fit.df_model:
        return []
    measure = partial(Extremes.of, Size.of(fit))
    extremes = fit.fold(measure, Extremes.merge, lean=not fit.careful)
    found = sensitivity(subject.scaled, extremes.cooks_d.rows, level)
    found = replace(found, pinned=extremes.leverage.rows[: extremes.pinned])
    return sensitivity_nodes(subject.words, found, fit)


def leave_one_out_table(subject: Subject) -> Table:
    found = left_out(subject.scaled)
    return subject.table(
        {"n": [int(subject.fit.n)], **{name: [float(value)] for name, value in found.items()}},
        sentences=partial(leave_one_out_nodes, subject.words, subject.scaled, found),
    )
