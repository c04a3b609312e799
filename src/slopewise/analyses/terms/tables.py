"""The tables about a model's terms: their tests, their importance, and the user's hypotheses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.analyses.terms import anova as term_tests
from slopewise.analyses.terms import importance as shares
from slopewise.analyses.terms.anova import Anova
from slopewise.analyses.terms.anova_words import anova_notes, anova_sentences, anova_title
from slopewise.analyses.terms.hypotheses import hypothesis_tests, joint_of
from slopewise.analyses.terms.hypothesis_words import (
    equation_sentences,
    hypothesis_notes,
)
from slopewise.analyses.terms.importance_words import importance_notes, importance_sentences
from slopewise.document.inline import Style
from slopewise.document.nodes import Grid, GridColumn
from slopewise.document.text import say
from slopewise.inference.units import by_equation
from slopewise.results.subject import Subject
from slopewise.results.table import Table
from slopewise.wording import apa as cells
from slopewise.wording.vocabulary import Vocabulary


def anova_table(subject: Subject, type: int | str) -> Table:
    found = term_tests.anova(subject.scaled, type)
    styles: dict[str, Style] = dict.fromkeys(["partial_eta_sq", "partial_omega_sq"], "bounded")
    large = subject.fit.deviance > 100 * subject.scaled.outcome.scale**2
    return subject.table(
        found.columns(),
        anova_title(found),
        lambda: anova_notes(subject.words, found),
        lambda: anova_sentences(subject.words, found),
        styles | {"cohens_f_sq": "fixed", "sum_sq": "fixed" if large else "estimate"},
    )


def importance_table(subject: Subject) -> Table:
    found = shares.importance(subject.fit)
    styles: dict[str, Style] = dict.fromkeys(["when_first", "when_last"], "bounded")
    return subject.table(
        found.columns(),
        "Relative importance",
        lambda: importance_notes(found),
        lambda: importance_sentences(subject.words, found),
        styles | {"proportion": "percent"},
    )


class Hypotheses(Table):
    """A row for each hypothesis. `joint` is a table of one row that tests them all together."""

    def __init__(self, subject: Subject, texts: Sequence[object], level: float) -> None:
        words, scaled = subject.words, subject.scaled
        each = [hypothesis_tests(own, texts, level) for own in scaled.equations]
        joint = joint_of(scaled, each)
        super().__init__(
            by_equation(scaled, lambda own: each[own.fit.equation or 0].estimates.columns()),
            notes=lambda: hypothesis_notes(words, replace(each[0], scaled=scaled)),
            sentences=lambda: equation_sentences(words, each, joint),
            inputs=subject.inputs,
        )
        self.joint = subject.table(
            {
                "df": [int(joint.df)],
                "df_residual": [None if joint.df_residual == float("inf") else joint.df_residual],
                "statistic": [joint.reported],
                "p_value": [joint.p_value],
            },
            "Joint test",
        )


def test_table(subject: Subject, hypotheses: Sequence[object], level: float) -> Hypotheses:
    groups = (given if isinstance(given, list | tuple) else [given] for given in hypotheses)
    return Hypotheses(subject, [text for group in groups for text in group], level)


def terms_grid(words: Vocabulary, found: Anova) -> Grid:
    tests, fit = found.tests, found.scaled.fit
    first, squares = tests[0].test, [each.sum_sq for each in tests]
    columns = [
        GridColumn(("Term",), [cells.term_name(words, each.term) for each in tests], "left"),
        *cells.numbers(say("*SS*"), squares, "fixed" if max(squares) > 100 else "estimate"),
        *cells.numbers(say("*df*"), [each.test.df for each in tests], "count"),
        *cells.numbers(say("Denominator *df*"), found.columns().get("df_denominator", []), "value"),
        *cells.numbers(
            cells.statistic_symbol(first),
            [each.test.reported for each in tests],
            "fixed",
        ),
        *cells.numbers(say("*p*"), [each.test.p_value for each in tests], "p"),
        *cells.numbers(say("Partial η²"), [each.partial_eta_sq for each in tests], "bounded"),
        *cells.numbers(say("Partial ω²"), [each.partial_omega_sq for each in tests], "bounded"),
    ]
    residual = say("The denominator *df* is {df:count}.", df=first.df_residual)
    shown = (
        residual if np.isfinite(first.df_residual) and fit.df_residual and not fit.mixed else None
    )
    return cells.table(anova_title(found), columns, *anova_notes(words, found), shown)
