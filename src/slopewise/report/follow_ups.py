"""Run the probing that a model calls for, within what a report can hold."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from slopewise.analyses.categories import tables as category_tables
from slopewise.analyses.describe.paper import cells_table
from slopewise.analyses.effects.averages import average_effects
from slopewise.analyses.effects.tables import effects_grid
from slopewise.analyses.explain.answers import answered
from slopewise.analyses.margins.means import Contrasts, marginal_means
from slopewise.analyses.margins.paper import differences_grid, means_grid
from slopewise.analyses.slopes.paper import slopes_grid
from slopewise.analyses.slopes.simple import Slopes
from slopewise.analyses.slopes.tables import region_nodes
from slopewise.analyses.terms.anova import Anova, anova, type_named
from slopewise.analyses.terms.tables import terms_grid
from slopewise.core.choices import AnovaType
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import say
from slopewise.formula.design import Term, node_of
from slopewise.inference.agenda import Question, questions
from slopewise.inference.places import find
from slopewise.results.subject import Subject
from slopewise.wording.phrases import few, term_label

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
    cells: list[Node] = field(default_factory=list)
    regions: list[Node] = field(default_factory=list)
    anova: Anova | None = None
    found: dict[Term, Slopes | Contrasts] = field(default_factory=dict)

    @classmethod
    def of(
        cls, subject: Subject, level: float, anova_type: AnovaType, focus: str | None
    ) -> Probing:
        """`focus` names the variable whose simple effects are wanted."""
        probing, fit, words = cls(subject, level), subject.fit, subject.words
        terms, number = fit.design.terms, type_named(anova_type)
        joint = any(len(term.columns) > 1 or len(term.predictors) > 1 for term in terms)
        joint |= len(fit.equations) > 1 and bool(terms)
        if (joint or number != 2) and len(terms) <= _MOST_TERMS:
            with or_say_why(probing.nodes, "the tests of terms"):
                probing.anova = anova(subject.scaled, number)
                probing.nodes.append(terms_grid(words, probing.anova))
        chosen = None if focus is None else node_of(find(fit.design, focus)).text
        asked = questions(fit, chosen)
        if chosen and not any(q.moderators and q.texts[0] == chosen for q in asked):
            raise SlopewiseError(
                f"{quoted(focus)} is in no interaction, so it has no simple effects."
            )
        small = [q for q in asked if math.prod(q.sizes[q.slopes :]) <= _MOST_CELLS][
            :_MOST_QUESTIONS
        ]
        for question in small:
            with or_say_why(probing.nodes, f"the probing of {term_label(words, question.term)}"):
                probing._answer(question)
        if skipped := [term_label(words, q.term) for q in asked if q not in small]:
            template = "For brevity, there is no table of means or slopes for {terms}."
            probing.nodes.append(Paragraph(say(template, terms=few(skipped)), "note"))
        if fit.design.has_products:
            probing.regions = region_nodes(subject, level)
        if not fit.link.straight and terms:
            with or_say_why(probing.nodes, "the average marginal effects"):
                effects = average_effects(subject.scaled, level, _MOST_LEVELS)
                if effects.changes:
                    probing.nodes.append(effects_grid(words, subject.scaled, effects))
        return probing

    def _answer(self, question: Question) -> None:
        scaled, words, (focal, *by) = self.subject.scaled, self.subject.words, question.texts
        fit = scaled.fit
        if fit.squares and fit.sample and {*question.texts} <= fit.design.factors.keys():
            self.cells.append(cells_table(words, fit, question.texts))
        if fit.categories and not question.slopes:
            self.nodes.append(category_tables.means_grid(self.subject, question.texts, self.level))
        elif not question.slopes:
            means = marginal_means(scaled, focal, by, None, self.level)
            self.nodes.append(means_grid(words, means))
        if "one equation" in fit.offers and (question.slopes or question.rows <= _MOST_PAIRS):
            found = self.found[question.term] = answered(scaled, question, self.level)
            self.nodes.append(
                slopes_grid(words, found)
                if isinstance(found, Slopes)
                else differences_grid(words, found)
            )
