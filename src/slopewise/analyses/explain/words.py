"""Sentences for slopes, differences and interactions."""

from __future__ import annotations

import math

from slopewise.analyses.explain.answer_words import pattern_text
from slopewise.analyses.explain.answers import Answer, Pattern
from slopewise.analyses.explain.curve_words import curve_text
from slopewise.analyses.explain.findings import Curve, Effect, WholeTerm
from slopewise.analyses.explain.intercept_words import prediction_text
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.text import joined, say, series
from slopewise.inference.conditions import At, Move, Step, Versus, moves_offset, node_moved
from slopewise.inference.units import Scaled
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import (
    bracketed,
    for_move,
    is_average,
    per,
    plural,
    sentence,
    shifted,
    sides,
    test_phrase,
    trend_name,
    where,
)
from slopewise.wording.vocabulary import Vocabulary


class Narrator:
    """Tells the findings of one model. `standard` gives the units of any betas beside them."""

    def __init__(
        self, words: Vocabulary, scaled: Scaled, standard: Scaled | None = None, level: float = 0.95
    ) -> None:
        self.words, self.scaled, self.level = words, scaled, level
        self.outcome = outcome_words(words, scaled)
        self.in_sds = outcome_words(words, standard or scaled)

    def text(self, answer: Answer, brief: bool = False, illustrated: bool = False) -> Text:
        """A `brief` difference has no beta, and mean outcomes only if it is to be `illustrated`."""
        match answer:
            case Pattern():
                return pattern_text(self.outcome, answer, self.level)
            case Curve():
                return curve_text(self.outcome, answer, self.level, brief)
            case WholeTerm():
                return self.term_test(answer)
        if not answer.moves:
            return prediction_text(self.outcome, self.scaled, answer, brief)
        if len(answer.moves) > 1:
            return joined([self._interaction(answer), _multiple(answer)])
        if brief:
            responses = self._responses(answer) if illustrated else None
            return joined(
                [
                    self._difference(answer),
                    responses,
                    self.beta(answer) if self.in_sds.scaled.method == "level" else None,
                ]
            )
        extras = [_multiple(answer), self._responses(answer), self.beta(answer)]
        return joined([self._difference(answer), *extras])

    def _difference(self, effect: Effect) -> Text:
        move = for_move(self.words, effect.moves[0])
        beyond = (
            "apart from the offset" if moves_offset(self.words.design, effect.moves[0]) else None
        )
        if place := joined([beyond, where(self.words, effect.conditions)], ", "):
            return sentence(place, self.outcome.claim(effect.estimate, move))
        return sentence(move, self.outcome.claim(effect.estimate))

    def _interaction(self, effect: Effect) -> Text:
        *moves, last = effect.moves
        first, parts = moves[0], series(map(self._part, moves))
        if len(moves) > 1:
            what = "ratio of ratios for" if self.outcome.relative else "interaction of"
        elif self.outcome.relative:
            what = f"{self.outcome.ratio_name} for"
        else:
            slope = isinstance(first, Step) and first.kind != "switch"
            what = "slope of" if slope else "difference for"
        shift = self.outcome.shift(effect.estimate).told(for_move(self.words, last))
        claim = say("the {what} {parts} is {shift}", what=what, parts=parts, shift=shift)
        return sentence(where(self.words, effect.conditions), claim)

    def _part(self, move: Move) -> Text:
        """A variable, with the step or comparison that is meant."""
        words = self.words
        if isinstance(move, Versus) and move.kind == "trend":
            return trend_name(words, move)
        name = words.name(node_moved(move))
        if isinstance(move, Step) and move.kind != "switch":
            subject = shifted(name, move.plus) if move.kind == "multiply" else (name,)
            return subject + bracketed(per(words, move))
        plus, minus = sides(words, move)
        return say("{name} ({plus} against {minus})", name=name, plus=plus, minus=minus)

    def _responses(self, effect: Effect) -> Text:
        if effect.responses is None:
            return ()
        move, span = effect.moves[0], None
        averaged = [
            c
            for c in effect.conditions
            if is_average(c) or (isinstance(c, At) and c.role == "mean")
        ]
        if isinstance(move, Step) and move.kind != "switch":
            end, start = sides(self.words, move)
            name = self.words.name(move.node)
            span = say("as {name} goes from {start} to {end}", name=name, start=start, end=end)
        return sentence(
            span,
            self.outcome.at_averages([*effect.held, *map(node_moved, averaged)]),
            say("that is {responses}", responses=self.outcome.responses_phrase(*effect.responses)),
        )

    def beta(self, effect: Effect) -> Text:
        if (beta := effect.standard) is None:
            return ()
        move, unit = effect.moves[0], self.in_sds
        # The sentence before undid a logarithm, and a beta does not.
        that = unit.differing if self.outcome.log else ("that is",)

        def told(times: float = 1) -> Text:
            return joined(
                [that, unit.amount(beta.estimate.times(times)).told(tested=False, brief=True)]
            )

        if not beta.moves and unit.scaled.method == "level":
            return say("In the SDs of its own level, its beta is {b:fixed}.", b=beta.estimate.value)
        if not beta.moves:
            return say("For one SD of this column of the design, {x}.", x=told())
        step = beta.moves[0]
        if isinstance(move, Versus) or isinstance(step, Versus) or step.kind == "switch":
            return say("In standard units, {x}.", x=told()) if unit.spread else ()
        if move.kind == "switch":
            # Nobody has one SD more of a two-valued variable, so speak of the whole difference.
            text = say(
                "In standard units, {x}; its beta, {beta:fixed}, is for one SD of {name}.",
                x=told(move.size / step.size),
                beta=beta.estimate.value,
                name=self.words.name(move.node),
            )
            return text if unit.spread and step.kind == "add" else ()
        return say("In standard units, {move}, {x}.", move=for_move(self.words, step), x=told())

    def term_test(self, finding: WholeTerm) -> Text:
        names = [self.words.name(node) for node in finding.predictors]
        count, test = plural(finding.count, "coefficient"), test_phrase(finding.test)
        if finding.why == "curved":
            template = "Whether the curve for {first} differs with {others} is uncertain{test}."
            if significant(finding.test.p_value, self.level):
                template = "The curve for {first} differs with {others}{test}."
            return say(template, first=names[0], others=series(names[1:]), test=bracketed(test))
        if finding.why == "interaction":
            verdict = "clear" if significant(finding.test.p_value, self.level) else "uncertain"
            template = "The interaction of {x} is {verdict} ({test}, type II)."
            return say(template, x=series(names), verdict=verdict, test=test)
        if finding.why == "many":
            template = "The term {term} has {count}, too many to read one by one{test}."
            together = bracketed(test and say("together, {test}", test=test))
            return say(template, term=finding.name, count=count, test=together)
        if not finding.predictors:
            value = float(self.scaled.basis.values[0])
            return say(
                "In this design the intercept, {value}, is not simply the prediction at zero.",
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
