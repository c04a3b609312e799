"""All of a model's checks, as a table and a few paragraphs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from slopewise.analyses.checks.finding_words import advice, finding, words_of
from slopewise.core.estimates import significant
from slopewise.document.inline import Cell, Number, Style, Text
from slopewise.document.nodes import Grid, GridColumn, Node, Paragraph, Whole
from slopewise.document.text import joined, say, series
from slopewise.models.fit import Fit
from slopewise.models.verdicts import Check
from slopewise.wording.model import case_noun
from slopewise.wording.phrases import both, plural

_MOST_OF_A_KIND = 6


def check_nodes(fit: Fit, checks: Sequence[Check]) -> list[Node]:
    return [check_grid(fit, checks), *check_sentences(fit, checks)]


def _by_topic(fit: Fit, checks: Sequence[Check]) -> list[tuple[str, list[Check]]]:
    return [
        (topic, list(group)) for topic, group in groupby(checks, lambda c: words_of(fit, c).topic)
    ]


def check_grid(fit: Fit, checks: Sequence[Check]) -> Grid:
    """A line for each check. Of many predictors, a screen shows only the worst."""
    whole = Whole(len(checks), partial(_grid, fit, checks, len(checks)))
    return replace(_grid(fit, checks, _MOST_OF_A_KIND), whole=whole)


def _grid(fit: Fit, checks: Sequence[Check], most_of_a_kind: int) -> Grid:
    shown, hidden = [], 0
    for _, group in groupby(checks, lambda check: check.name):
        alike = [check for check in group if check.reason != "many_rows"]
        worst = sorted(alike, key=lambda check: check.order)[:most_of_a_kind]
        shown += alike if len(alike) == len(worst) else worst
        hidden += len(alike) - len(worst)
    topics = [t if not i else None for t, group in _by_topic(fit, shown) for i in range(len(group))]
    columns = [
        GridColumn(("Assumption",), topics, "left"),
        GridColumn(("Check",), [_measured(fit, check) for check in shown], "left"),
        GridColumn(("Statistic",), [_number(check.statistic, "fixed") for check in shown]),
        GridColumn(say("*p*"), [_number(check.p_value, "p") for check in shown]),
        GridColumn(("Verdict",), [check.verdict for check in shown], "left"),
    ]
    notes = [("A verdict weighs the size of a departure as well as its ", *say("*p*."))]
    if sum(check.name == "curvature" for check in checks) > 1:
        notes.append(("Those on curvature allow for there being several tests.",))
    if hidden:
        notes.append(
            say("Not shown, and no worse: {rows} on other terms.", rows=plural(hidden, "line"))
        )
    return Grid(columns, notes=[joined(notes)])


def _number(value: float, style: Style) -> Cell:
    return None if math.isnan(value) else Number(value, style)


def _measured(fit: Fit, check: Check) -> Text:
    name, df = words_of(fit, check).measure, check.numbers.get("df", 1)
    if df > 1:
        return say("GVIF of {term} ({df:count} df)", term=check.term, df=df)
    link = "of" if check.name == "vif" or check.name.startswith("group") else "in"
    return (f"{name} {link} ", check.term) if check.term else (name,)


def check_sentences(fit: Fit, checks: Sequence[Check]) -> list[Node]:
    """A paragraph for each assumption that is not simply fine, the worst first."""
    if fit.df_residual <= 0 or fit.perfect:
        return [
            Paragraph(("The model fits every row exactly, so there are no residuals to check.",))
        ]
    worst = [(topic, _spokesman(group)) for topic, group in _by_topic(fit, checks)]
    worst.sort(key=lambda pair: (not _dominates(pair[1]), pair[1].order[0]))
    warned = [topic.lower() for topic, check in worst if check.warns]
    weak = [
        t.lower()
        for t, c in worst
        if c.verdict == "unclear" and not significant(c.p_value) and not c.reason
    ]
    opening = (
        say("The checks warn about {topics}.", topics=series(warned))
        if warned
        else ("No check draws a warning.",)
    )
    if weak:
        template = "With only {rows}, a large fault in {topics} could go unseen."
        opening = joined(
            [opening, say(template, rows=plural(fit.n, case_noun(fit)), topics=series(weak, "or"))]
        )
    nodes: list[Node] = [Paragraph(opening)]
    advised = set()
    for topic, check in worst:
        if check.verdict not in ("fine", "skipped") and topic.lower() not in weak:
            parts = [(f"{topic} ({check.verdict}).",), finding(fit, check)]
            if _dominates(check) and len(warned) > 1:
                parts.append(("That may be the cause of the other warnings, so start here.",))
            if (step := advice(fit, check)) not in advised:
                parts.append(step)
                advised.add(step)
            nodes.append(Paragraph(joined(parts)))
    if any(check.name == "durbin_watson" and check.verdict == "fine" for check in checks) and not (
        fit.clusters or fit.design.groupings
    ):
        template = (
            "Durbin-Watson compares only neighbouring rows. If rows share a person, class or "
            "site, name that column in {how}."
        )
        nodes.append(Paragraph(say(template, how=both("cluster=", "--cluster")), "note"))
    return nodes


def _dominates(check: Check) -> bool:
    """Whether it names rows that decide the fit, and that no change of scale would tame."""
    return check.name == "influence" and check.verdict == "serious" and not check.formula


def _spokesman(checks: Sequence[Check]) -> Check:
    """The worst check of one assumption. A predictor's curve says more than RESET does."""
    worst = min(checks, key=lambda check: check.order)
    curves = [c for c in checks if c.name == "curvature" and c.warns and c.verdict == worst.verdict]
    return min(curves, key=lambda check: check.order, default=worst)
