"""Sentences for slopes, differences and interactions."""

from __future__ import annotations

import math
from collections.abc import Iterable

from slopewise.analyses.explain.curve_words import curve_text
from slopewise.analyses.explain.findings import Curve, Effect, Finding, WholeTerm
from slopewise.analyses.explain.intercept_words import prediction_text
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.inference.conditions import Move, Step, Versus
from slopewise.inference.units import Scaled
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import (
    at_averages,
    bracketed,
    holding,
    move_phrase,
    per,
    plural,
    sentence,
    shifted,
    test_phrase,
    where,
)
from slopewise.wording.vocabulary import Vocabulary


class Narrator:
    """Tells the findings of one model. `standard` gives the units of any betas beside them."""

    def __init__(
        self, words: Vocabulary, scaled: Scaled, standard: Scaled | None = None, level: float = 0.95
    ) -> None:
        if scaled.method == "columns":
            scaled, standard = Scaled(scaled.fit), scaled
        self.words, self.scaled, self.level = words, scaled, level
        self.outcome = outcome_words(words, scaled)
        self.in_sds = outcome_words(words, standard or scaled)

    def nodes(self, findings: Iterable[Finding]) -> list[Node]:
        nodes: list[Node] = []
        for finding in findings:
            match finding:
                case Curve():
                    nodes.append(Paragraph(curve_text(self.outcome, finding, self.level)))
                case WholeTerm():
                    nodes.append(Paragraph(self.term_test(finding)))
                case Effect():
                    nodes.append(Paragraph(self.effect(finding)))
        return nodes

    def effect(self, effect: Effect) -> Text:
        words, outcome = self.words, self.outcome
        if not effect.moves:
            return prediction_text(outcome, self.scaled, effect)
        setting = joined([where(words, effect.conditions), holding(words, effect.held)], ", and ")
        first, *others = effect.moves
        move = move_phrase(words, first)
        if not others:
            claim = say(
                "{move} goes with {what}", move=move, what=outcome.difference(effect.estimate)
            )
            extras = [_multiple(effect), self._responses(effect), self._beta(effect)]
            return joined([sentence(setting, claim), *extras])
        subject = say("{what} that goes with {move}", what=outcome.comparison, move=move)
        if isinstance(first, Step) and first.kind != "switch" and not outcome.relative:
            template = "the slope of {y} on {x} ({per})"
            x = say("{name}", name=words.name(first.node))
            if first.kind == "multiply" and first.spread:
                x = say("log {name}", name=shifted(words.name(first.node), first.plus))
            elif first.plus:
                x = shifted(words.name(first.node), first.plus)
            subject = say(template, y=outcome.name, x=x, per=per(words, first))
        for other in others[:-1]:
            subject = say(
                "the change, {other}, in {subject}", other=self._for(other), subject=subject
            )
        claim = say("{subject} is {shift}", subject=subject, shift=outcome.shift(effect.estimate))
        return joined([sentence(setting, self._for(others[-1]), claim), _multiple(effect)])

    def _for(self, move: Move) -> Text:
        return say("for {move}", move=move_phrase(self.words, move, as_subject=False))

    def _responses(self, effect: Effect) -> Text:
        if effect.responses is None:
            return ()
        move, span = effect.moves[0], None
        if isinstance(move, Step) and move.kind != "switch":
            start, end = (self.words.value(move.node, value) for value in (move.start, move.end))
            span = say(
                "as {name} goes from its mean, {start}, to {end}",
                name=self.words.name(move.node),
                start=start,
                end=end,
            )
        rest = at_averages(self.words, effect.held)
        return sentence(
            span,
            rest,
            say("that is {responses}", responses=self.outcome.responses_phrase(*effect.responses)),
        )

    def _beta(self, effect: Effect) -> Text:
        if (beta := effect.standard) is None:
            return ()
        move, unit = effect.moves[0], self.in_sds
        if not beta.moves:
            change = unit.change(beta.estimate, tested=False)
            return say("For one SD of this column of the design, that is {change}.", change=change)
        step = beta.moves[0]
        if isinstance(move, Versus) or isinstance(step, Versus) or step.kind == "switch":
            change = unit.change(beta.estimate, tested=False)
            return say("In standard units, that is {change}.", change=change) if unit.spread else ()
        if move.kind == "switch":
            # Nobody has one SD more of a two-valued variable, so speak of the whole difference.
            change = unit.change(beta.estimate.times(move.size / step.size), tested=False)
            template = (
                "In standard units, that is {change}; its beta, {beta:fixed}, is for one SD of "
                "{name} instead."
            )
            text = say(
                template, change=change, beta=beta.estimate.value, name=self.words.name(move.node)
            )
            return text if unit.spread and step.kind == "add" else ()
        return say(
            "In standard units, {move} goes with {difference}.",
            move=move_phrase(self.words, step),
            difference=unit.difference(beta.estimate, tested=False),
        )

    def term_test(self, finding: WholeTerm) -> Text:
        names = [self.words.name(node) for node in finding.predictors]
        count, test = plural(finding.count, "coefficient"), test_phrase(finding.test)
        if finding.why == "curved":
            return say(
                "The curve for {first} is allowed to differ with {others}. The evidence that it "
                "does is {strength}{test}.",
                first=names[0],
                others=series(names[1:]),
                strength="clear" if significant(finding.test.p_value, self.level) else "weak",
                test=bracketed(test),
            )
        if finding.why == "many":
            template = (
                "The term {term} has {count}, too many to read one by one{test}. Use {means:code} "
                "to compare its levels."
            )
            together = bracketed(test and say("together, {test}", test=test))
            return say(template, term=finding.name, count=count, test=together, means="means()")
        if not finding.predictors:
            value = float(self.scaled.basis.values[0])
            return say(
                "In this design the intercept, {value}, has no plain reading.",
                value=value,
            )
        template = (
            "In this design, {count} of {term} cannot be read as a plain comparison. Use "
            "{means:code} or {slopes:code} instead."
        )
        return say(template, count=count, term=finding.name, means="means()", slopes="slopes()")


def _multiple(effect: Effect) -> Text:
    multiple = math.prod(move.multiple for move in effect.moves if isinstance(move, Versus))
    if effect.column is None or math.isclose(multiple, 1):
        return ()
    return say("With this coding, that is {times:value} times the coefficient.", times=multiple)
