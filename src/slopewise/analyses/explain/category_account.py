"""The account of a model of categories: probabilities first, and then each equation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from slopewise.analyses.categories.shifts import Shift, shifts
from slopewise.analyses.categories.words import shift_text, verdict
from slopewise.analyses.explain.account import MOST_SLOPES, Account
from slopewise.analyses.explain.curve_words import curve_evidence
from slopewise.analyses.explain.findings import Curve, Effect, Finding
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Heading, Node, Paragraph
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Term, node_of
from slopewise.inference.conditions import Versus, node_moved, subject_of
from slopewise.inference.places import left_over
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.results.subject import Subject
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import capital, few, sentence


def account_of(subject: Subject, level: float, brief: bool = False) -> Account:
    return (CategoryAccount if subject.fit.categories else Account).of(subject, level, brief)


class CategoryAccount(Account):
    @property
    def _one_equation(self) -> bool:
        return self.subject.fit.equations[0] is self.subject.fit

    @cached_property
    def lesson(self) -> dict[Term, list[Finding]]:
        return self._of_equation(0).lesson if self._one_equation else {}

    def _of_equation(self, index: int) -> Account:
        subject = replace(self.subject, scaled=self.subject.scaled.equations[index])
        standard = self.standard and self.standard.equations[index]
        return Account(subject, self.level, standard, self.brief)

    def findings(self) -> list[Node]:
        fit, words = self.subject.fit, self.subject.words
        found = list(shifts(fit, self.level))
        clearest = sorted(found, key=lambda shift: shift.test.p_value)[:MOST_SLOPES]
        brief = self.brief and len(found) > MOST_SLOPES + 1
        others = [shift for shift in found if brief and not any(shift is s for s in clearest)]
        texts = [self._told(shift) for shift in found if not any(shift is s for s in others)]
        if others:
            names = few([words.name(node_of(shift.focal)) for shift in others])
            texts.append(say("For {names}, see the table.", names=names))
        if not (standing := _standing(fit, found)):
            return [Paragraph(text) for text in texts]
        return [Paragraph((standing,)), Bullets(texts)]

    def _told(self, shift: Shift) -> Text:
        """With one equation, a slope's own ratio and test say more than a verdict does."""
        outcome = outcome_words(self.subject.words, Scaled(self.subject.fit))
        chances = shift_text(outcome, shift, sized=not self._one_equation)
        own = [
            self._after_the_chances(finding) if chances else self.narrator.text(finding, brief=True)
            for findings in self.lesson.values()
            for finding in findings
            if not shift.moderators and _is_all_of(finding, shift)
        ]
        return joined([chances, *(own or [verdict(outcome, shift, self.level)])])

    def _after_the_chances(self, finding: Finding) -> Text:
        """A finding, less the shape or the move that the probabilities have just told."""
        if isinstance(finding, Curve):
            return curve_evidence(self.narrator.outcome, finding, self.level)
        if isinstance(finding, Effect) and _is_the_same_move(finding):
            return sentence(self.narrator.outcome.claim(finding.estimate))
        return self.narrator.text(finding, brief=True)

    def rows_of_the_table(self, asides: bool = True) -> list[Node]:
        nodes: list[Node] = []
        for index in range(0 if self.brief else len(self.subject.fit.equations)):
            own = self._of_equation(index)
            if told := [*own.findings(), *own.rows_of_the_table(asides)]:
                title = plain(capital(own.narrator.outcome.coefficients))
                nodes += [Heading(title, 2), *told]
        return nodes


def _standing(fit: Fit, found: Sequence[Shift]) -> str:
    """Where the predictors stand that a sentence does not name."""
    named = ([node_of(s.focal).text, *(s.places.texts if s.places else ())] for s in found)
    rest = (node_moved(each).text for own in named for each in left_over(fit, own).values())
    factors = {text in fit.design.factors for text in rest}
    means, levels = "at their means", "at the average of their levels"
    if len(factors) == 2:
        return f"With other numeric predictors {means}, and other factors {levels}:"
    return f"With the other predictors {levels if True in factors else means}:" if factors else ""


def _is_the_same_move(effect: Effect) -> bool:
    """Whether it runs from the first of two levels or values to the second, as a shift does."""
    [move] = effect.moves
    return move.kind == "switch" or (isinstance(move, Versus) and move.weights.tolist() == [-1, 1])


def _is_all_of(finding: Finding, shift: Shift) -> bool:
    text = node_of(shift.focal).text
    if isinstance(finding, Curve):
        return finding.node.text == text and not finding.conditions and finding.whole is not None
    plain = isinstance(finding, Effect) and shift.test.df == 1 and not finding.conditions
    return plain and isinstance(finding, Effect) and [*map(subject_of, finding.moves)] == [text]
