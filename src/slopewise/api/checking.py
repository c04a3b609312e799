"""Whether to trust a model: its checks, its rows' influence and the bootstrap."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.analysis import checks as analysis
from slopewise.analysis import influence
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Node, Style
from slopewise.document.text import plain
from slopewise.narrate import check_findings


def checks_of(subject: Subject) -> analysis.Checks:
    cache = subject.scaled.cache
    if "checks" not in cache:
        cache["checks"] = analysis.all_checks(subject.fit)
    found: analysis.Checks = cache["checks"]
    return found


def check(subject: Subject) -> Table:
    from slopewise.narrate.checks import check_nodes, check_sentences

    fit, checks = subject.fit, checks_of(subject).checks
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


def warning_nodes(subject: Subject) -> list[Node]:
    """One caution if the model has a serious violation, and otherwise nothing."""
    fit = subject.fit
    # A linear model of a two-valued outcome has its own caution, which says all there is to say.
    if fit.linear and fit.spreads[fit.design.outcome.name].two_valued:
        return []
    try:
        serious = analysis.serious_checks(fit)
    except (SlopewiseError, np.linalg.LinAlgError):
        return []
    return [check_findings.warning_line(fit, serious)] if serious else []


def observations(subject: Subject, dfbetas: bool) -> Table:
    from slopewise.narrate.influence import observation_notes

    columns = influence.observations(subject.scaled, dfbetas)
    measures = ("leverage", "student_residual", "cooks_d", "dffits", "covratio", "dfbetas_")
    return subject.table(
        columns,
        notes=lambda: observation_notes(subject.words, subject.scaled, 1 in columns["leverage"]),
        sentences=partial(influence_nodes, subject),
        styles={name: "fixed" for name in columns if name.startswith(measures)},
    )._indexed(subject.index_at(columns["row"] - 1))


def influence_nodes(subject: Subject) -> list[Node]:
    """Whether dropping the few most influential rows would change a conclusion."""
    from slopewise.analysis.leaving_out import sensitivity
    from slopewise.narrate.influence import sensitivity_nodes

    fit = subject.fit
    if not analysis.has_residuals(fit) or fit.df_residual < 2 or not fit.df_model:
        return []
    measure = partial(influence.Extremes.of, influence.Size.of(fit))
    extremes = fit.fold(measure, influence.Extremes.merge, lean=not fit.careful)
    found = sensitivity(subject.scaled, extremes.cooks_d.rows)
    found = replace(found, pinned=extremes.leverage.rows[: extremes.pinned])
    return sensitivity_nodes(subject.words, found, fit)


def leave_one_out(subject: Subject) -> Table:
    from slopewise.analysis import leaving_out
    from slopewise.narrate.influence import leave_one_out_nodes

    found = leaving_out.leave_one_out(subject.scaled)
    return subject.table(
        {"n": [int(subject.fit.n)], **{name: [float(value)] for name, value in found.items()}},
        sentences=partial(leave_one_out_nodes, subject.words, subject.scaled, found),
    )


def bootstrap(
    subject: Subject,
    draws: int,
    seed: int,
    method: str | None,
    interval: str,
    of: str,
    level: float,
) -> Table:
    from slopewise.analysis import bootstrap as resampling
    from slopewise.narrate.bootstrap import bootstrap_nodes, bootstrap_notes

    plan = resampling.planned(subject.fit, draws, seed, method, interval, of, level)
    found = resampling.bootstrap(subject.scaled, plan)
    names = ("estimate", "bias", "std_error", "conf_low", "conf_high")
    styles: dict[str, Style] = dict.fromkeys(names, "bounded") if of == "r_squared" else {}
    return subject.table(
        {
            "term": list(found.terms),
            **{name: getattr(found, name) for name in names},
            "draws": np.isfinite(found.replicates).sum(axis=1),
        },
        notes=partial(bootstrap_notes, subject.words, found),
        sentences=partial(bootstrap_nodes, found),
        styles=styles,
    )
