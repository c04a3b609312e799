"""Run the probing that a model calls for, within what a report can hold."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from slopewise.analysis import margins
from slopewise.analysis.agenda import Question, questions
from slopewise.analysis.anova import Anova, anova
from slopewise.analysis.marginal_effects import average_effects
from slopewise.analysis.slopes import Slopes, simple_slopes
from slopewise.api.probing import region_nodes
from slopewise.api.subject import Subject
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import say
from slopewise.formula.design import Factor, Term
from slopewise.narrate.anova import term_label
from slopewise.narrate.phrases import few
from slopewise.narrate.report import probes

_MOST_QUESTIONS, _MOST_CELLS, _MOST_PAIRS = 6, 40, 30
_MOST_TERMS, _MOST_LEVELS = 40, 12


@contextmanager
def or_say_why(nodes: list[Node], what: str) -> Iterator[None]:
    """A part that the model does not allow gives way to the reason, and spares the rest."""
    try:
        yield
    except SlopewiseError as error:
        nodes.append(Paragraph(say("Left out: {what}. {why}", what=what, why=str(error)), "note"))


@dataclass
class Probing:
    subject: Subject
    level: float
    nodes: list[Node] = field(default_factory=list)
    regions: list[Node] = field(default_factory=list)
    anova: Anova | None = None
    found: dict[Term, Slopes | margins.Contrasts] = field(default_factory=dict)

    @classmethod
    def of(cls, subject: Subject, level: float) -> Probing:
        probing, fit, words = cls(subject, level), subject.fit, subject.words
        terms = fit.design.terms
        joint = any(len(term.columns) > 1 or len(term.predictors) > 1 for term in terms)
        if joint and len(terms) <= _MOST_TERMS:
            with or_say_why(probing.nodes, "the tests of terms"):
                probing.anova = anova(subject.scaled)
                probing.nodes.append(probes.terms_table(words, probing.anova))
        asked = questions(fit)
        small = [q for q in asked if math.prod(_sizes(q)) <= _MOST_CELLS][:_MOST_QUESTIONS]
        for question in small:
            with or_say_why(probing.nodes, f"the probing of {term_label(words, question.term)}"):
                probing._answer(question)
        if skipped := [term_label(words, q.term) for q in asked if q not in small]:
            template = "For brevity, there is no table of means or slopes for {terms}."
            probing.nodes.append(Paragraph(say(template, terms=few(skipped)), "note"))
        if fit.design.has_products:
            probing.regions = region_nodes(subject, level)
        if not fit.linear and terms:
            with or_say_why(probing.nodes, "the average marginal effects"):
                effects = average_effects(subject.scaled, level, _MOST_LEVELS)
                if effects.changes:
                    probing.nodes.append(probes.effects_table(words, subject.scaled, effects))
        return probing

    def _answer(self, question: Question) -> None:
        scaled, words, (focal, *by) = self.subject.scaled, self.subject.words, question.texts
        if question.slopes:
            slopes = self.found[question.term] = simple_slopes(
                scaled, focal, by, None, None, self.level
            )
            self.nodes.append(probes.slopes_table(words, slopes))
            return
        means = margins.marginal_means(scaled, focal, by, None, self.level)
        self.nodes.append(probes.means_table(words, means))
        cells, groups = len(means.margins.cells), len(means.margins.groups)
        if math.comb(cells, 2) * groups <= _MOST_PAIRS:
            found = self.found[question.term] = margins.differences(
                scaled, focal, by, None, None, self.level
            )
            self.nodes.append(probes.differences_table(words, found))


def _sizes(question: Question) -> list[int]:
    varied = question.moderators if question.slopes else [question.focal, *question.moderators]
    return [len(p.levels) if isinstance(p, Factor) else 3 for p in varied]
