"""The tables about a model's terms: their tests, their importance, and the user's hypotheses."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.analysis import anova as term_tests
from slopewise.analysis import importance as shares
from slopewise.analysis.hypotheses import hypothesis_tests
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.document.nodes import Style
from slopewise.narrate.anova import anova_notes, anova_sentences, anova_title
from slopewise.narrate.hypotheses import hypothesis_notes, hypothesis_sentences
from slopewise.narrate.importance import importance_notes, importance_sentences


def anova(subject: Subject, type: int | str) -> Table:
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


def importance(subject: Subject) -> Table:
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
        found = hypothesis_tests(subject.scaled, texts, level)
        super().__init__(
            found.estimates.columns(),
            notes=lambda: hypothesis_notes(subject.words, found),
            sentences=lambda: hypothesis_sentences(subject.words, found),
            inputs=subject.inputs,
        )
        joint = found.joint
        self.joint = subject.table(
            {
                "df": [int(joint.df)],
                "df_residual": [None if joint.df_residual == float("inf") else joint.df_residual],
                "statistic": [term_tests.reported_statistic(joint)],
                "p_value": [joint.p_value],
            },
            "Joint test",
        )


def test(subject: Subject, hypotheses: Sequence[object], level: float) -> Hypotheses:
    groups = (given if isinstance(given, list | tuple) else [given] for given in hypotheses)
    return Hypotheses(subject, [text for group in groups for text in group], level)
