"""Sentences for coefficients, simple slopes and curves."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from slopewise.analysis.findings import (
    Among,
    At,
    Comparison,
    Curve,
    Effect,
    Finding,
    Probe,
    Step,
    TermTest,
    Turn,
)
from slopewise.analysis.standardize import Scaled
from slopewise.document.nodes import Bullets, Node, Paragraph, Text
from slopewise.document.text import joined, say, series
from slopewise.narrate.outcome import OutcomeWords
from slopewise.narrate.phrases import (
    bracketed,
    confidence,
    few,
    holding,
    is_average,
    move_phrase,
    observed,
    plural,
    sentence,
    test_phrase,
    where,
)
from slopewise.narrate.vocabulary import Vocabulary


class Narrator:
    """Tells the findings of one model. `standard` gives the units of any betas beside them."""

    def __init__(self, words: Vocabulary, scaled: Scaled, standard: Scaled | None = None) -> None:
        if scaled.method == "columns":
            scaled, standard = Scaled(scaled.fit), scaled
        self.words, self.scaled = words, scaled
        self.outcome = OutcomeWords(words, scaled)
        self.in_sds = OutcomeWords(words, standard or scaled)

    def nodes(self, findings: Iterable[Finding]) -> list[Node]:
        nodes: list[Node] = []
        for finding in findings:
            match finding:
                case Probe():
                    nodes += self.probe(finding)
                case Curve():
                    nodes.append(Paragraph(self.curve(finding)))
                case TermTest():
                    nodes.append(Paragraph(self.term_test(finding)))
                case Effect():
                    nodes.append(Paragraph(self.effect(finding)))
        return nodes

    def effect(self, effect: Effect) -> Text:
        if not effect.moves:
            return self._prediction(effect)
        words = self.words
        setting = joined([where(words, effect.conditions), holding(words, effect.held)], ", and ")
        first, *others = (move_phrase(words, move) for move in effect.moves)
        if not others:
            difference = self.outcome.difference(effect.estimate)
            claim = say("{move} goes with {difference}", move=first, difference=difference)
            return joined(
                [
                    sentence(setting, claim),
                    self._multiple(effect),
                    self._chances(effect),
                    self._beta(effect),
                ]
            )
        subject = say("{what} that goes with {move}", what=self.outcome.comparison, move=first)
        for other in others[:-1]:
            subject = say(
                "the change, for {other}, in {subject}", other=_trimmed(other), subject=subject
            )
        claim = say(
            "{subject} is {shift}", subject=subject, shift=self.outcome.shift(effect.estimate)
        )
        last = say("for {move}", move=_trimmed(others[-1]))
        return joined([sentence(setting, last, claim), self._multiple(effect)])

    def _prediction(self, effect: Effect) -> Text:
        words, outcome, estimate = self.words, self.outcome, effect.estimate
        place = where(words, effect.conditions, ranges=False)
        if effect.conditions and all(map(is_average, effect.conditions)):
            names = few(
                [words.name(c.factor.node) for c in effect.conditions if isinstance(c, Among)]
            )
            place = say("as the unweighted mean of the group means for {names}", names=names)
        if offsets := words.design.offsets:
            unit = self.scaled.offset_centre if effect.column is not None else math.nan
            level = "0" if unit == 0 else "at its mean"
            names = series(map(words.name, offsets))
            place = joined(
                [place, say("with the offset, {names}, {level}", names=names, level=level)], ", "
            )
        interval: Text = ()
        if not math.isnan(estimate.low) and estimate.low != estimate.high:
            interval = say(
                "{ci} {low} to {high}",
                ci=confidence(estimate.level),
                low=estimate.low,
                high=estimate.high,
            )
        value = say("{value}{interval}", value=estimate.value, interval=bracketed(interval))
        if effect.column is None:
            claim = sentence(place, say("{what} is {value}", what=outcome.predicted, value=value))
        else:
            column = words.design.columns[effect.column]
            name = (
                say("the coefficient {name}", name=column.name)
                if column.contrasts
                else "the intercept"
            )
            claim = sentence(
                name,
                value,
                joined([say("is {what}", what=outcome.predicted), place or "for every row"]),
            )
        plain: Text = ()
        if outcome.relative:
            plain = say(
                "That is a predicted {name} of {value}.",
                name=outcome.plain_name,
                value=outcome.in_plain_units(estimate.value),
            )
        return joined([claim, plain, self._outside(effect)])

    def _outside(self, effect: Effect) -> Text:
        words = self.words
        ranges = [
            say(
                "{name} runs from {range}",
                name=words.name(c.node),
                range=observed(words, c.node, c.spread),
            )
            for c in effect.conditions
            if isinstance(c, At) and c.outside
        ]
        if not ranges or effect.typical is None:
            return (
                say("That lies outside the data: {ranges}.", ranges=few(ranges)) if ranges else ()
            )
        unit = self.scaled.outcome
        value = effect.typical.estimate.value * unit.scale + unit.centre
        means = [c for c in effect.typical.conditions if isinstance(c, At)]
        at = (
            say("the mean of {name}", name=words.name(means[0].node))
            if len(means) == 1
            else "the means"
        )
        return say(
            "That lies outside the data ({ranges}), so it describes no real case. At {at}, the "
            "predicted {name} is {value}.",
            ranges=few(ranges),
            at=at,
            name=self.outcome.plain_name,
            value=self.outcome.in_plain_units(value),
        )

    def _multiple(self, effect: Effect) -> Text:
        multiple = math.prod(move.multiple for move in effect.moves if isinstance(move, Comparison))
        if effect.column is None or math.isclose(multiple, 1):
            return ()
        return say(
            "With this coding, that is {multiple:value} times the coefficient.", multiple=multiple
        )

    def _chances(self, effect: Effect) -> Text:
        if effect.chances is None:
            return ()
        move = effect.moves[0]
        start = None
        if isinstance(move, Step) and move.kind != "switch":
            ends = [self.words.value(move.node, value) for value in (move.start, move.end)]
            start = say("from {start} to {end}", start=ends[0], end=ends[1])
        typical = None if effect.held == [] else "with the other predictors at average values"
        return sentence(
            typical, start, say("that is {chances}", chances=chances_phrase(*effect.chances))
        )

    def _beta(self, effect: Effect) -> Text:
        if (standard := effect.standard) is None:
            return ()
        move, unit = effect.moves[0], self.in_sds
        if not standard.moves:
            template = "Its beta, for one SD of this column, is {change}."
            return say(template, change=unit.change(standard.estimate, tested=False))
        if isinstance(move, Comparison) or standard.moves[0].kind == "switch":
            change = unit.change(standard.estimate, tested=False)
            return say("In standard units, that is {change}.", change=change) if unit.spread else ()
        if move.kind == "switch":
            # Nobody has one SD more of a two-valued variable, so speak of the whole difference.
            size = abs(standard.estimate.value) * move.size / getattr(standard.moves[0], "size", 1)
            plain = standard.moves[0].kind == "add" and unit.spread
            return (
                say(
                    "In standard units, that is a difference of {size:fixed} {unit}.",
                    size=size,
                    unit=unit.spread,
                )
                if plain
                else ()
            )
        return say(
            "In standard units, {move} goes with {difference}.",
            move=move_phrase(self.words, standard.moves[0]),
            difference=unit.difference(standard.estimate, tested=False),
        )

    def probe(self, probe: Probe) -> list[Node]:
        words, first = self.words, probe.effects[0]
        setting = joined([where(words, probe.averaged), holding(words, probe.held)], ", and ")
        outcome = self.outcome
        what = (
            say("these odds of {event}", event=outcome.name)
            if outcome.odds
            else say(
                "a predicted {name} that is",
                name=outcome.unlogged_name if outcome.relative else outcome.name,
            )
        )
        lead = sentence(
            setting,
            say("{move} goes with {what}", move=move_phrase(words, first.moves[0]), what=what),
        )
        items = []
        for effect in probe.effects:
            chances = (
                say("; {chances}", chances=chances_phrase(*effect.chances))
                if effect.chances
                else ()
            )
            place = where(words, effect.conditions)
            items.append(
                say(
                    "{place}: {change}{chances}",
                    place=place,
                    change=outcome.change(effect.estimate),
                    chances=chances,
                )
            )
        return [Paragraph((*lead[:-1], ":")), Bullets(items)]

    def curve(self, curve: Curve) -> Text:
        words, outcome, node = self.words, self.outcome, curve.node
        inside = [turn for turn in curve.turns if turn.inside]
        heights = [curve.ends[0], *(turn.prediction for turn in inside), curve.ends[1]]
        legs = []
        for i, value in enumerate([*(turn.value for turn in inside), curve.spread.high]):
            way = "rises" if heights[i + 1] > heights[i] else "falls"
            top = "" if i == len(inside) else "a peak of " if inside[i].peak else "a low of "
            start = say(
                " from {height} where {name} is {low}",
                height=outcome.in_plain_units(heights[0]),
                name=words.name(node),
                low=words.value(node, curve.spread.low),
            )
            legs.append(
                say(
                    "{way}{start} to {top}{height} at {value}",
                    way=way,
                    start=None if i else start,
                    top=top,
                    height=outcome.in_plain_units(heights[i + 1]),
                    value=words.value(node, value),
                )
            )
        rest = None if curve.held == [] else "with the other predictors held at average values"
        claim = say(
            "the predicted {name} follows a curve: it {legs}",
            name=outcome.plain_name,
            legs=joined(legs, ", then "),
        )
        return joined(
            [
                sentence(where(words, curve.conditions), rest, claim),
                self._turns(curve, inside),
                self._bend(curve),
                self._tangent(curve.tangent),
            ]
        )

    def _turns(self, curve: Curve, inside: Sequence[Turn]) -> Text:
        if inside:
            return (
                "That turning point lies inside the data."
                if len(inside) == 1
                else "Those turning points lie inside the data.",
            )
        if not curve.turns:
            return ("It has no turning point inside the data.",)
        value = self.words.value(curve.node, curve.turns[0].value)
        return say(
            "Its turning point, at {value}, lies outside the data, so it is not evidence of a "
            "reversal.",
            value=value,
        )

    def _bend(self, curve: Curve) -> Text:
        if curve.bend is None or math.isnan(curve.bend.statistic):
            return ()
        if curve.bend.p_value < 0.05:
            return say("The bend is clear ({test}).", test=test_phrase(curve.bend))
        return say(
            "The data do not rule out that there is no bend ({test}).", test=test_phrase(curve.bend)
        )

    def _tangent(self, tangent: Effect | None) -> Text:
        if tangent is None or tangent.column is None:
            return ()
        return say(
            "The coefficient of {term} is the slope only {place}: at that rate, {move} would go "
            "with {difference}.",
            term=self.words.design.names[tangent.column],
            place=where(self.words, tangent.conditions),
            move=move_phrase(self.words, tangent.moves[0]),
            difference=self.outcome.difference(tangent.estimate),
        )

    def term_test(self, finding: TermTest) -> Text:
        names, test = series(map(self.words.name, finding.predictors)), test_phrase(finding.test)
        count = plural(finding.count, "coefficient")
        if finding.why == "curved":
            template = (
                "Whether the shape of the relation depends on the combination of {names} is a "
                "question for {count} together{test}."
            )
            return say(
                template, names=names, count=count, test=say(": {test}", test=test) if test else ()
            )
        if finding.why == "many":
            template = (
                "The term {term} has {count}, too many to read one by one{test}. Use {means:code} "
                "to compare its levels."
            )
            return say(
                template,
                term=finding.name,
                count=count,
                means="means()",
                test=say(" (together, {test})", test=test) if test else (),
            )
        if not finding.predictors:
            return ("The intercept is not the prediction for any one case in this design.",)
        return say(
            "In this design, {count} of {term} cannot be read as a plain comparison. Use "
            "{means:code} or {slopes:code} instead.",
            count=count,
            term=finding.name,
            means="means()",
            slopes="slopes()",
        )


def chances_phrase(before: float, after: float) -> Text:
    return say(
        "a probability of {after:percent} instead of {before:percent}, {points} percentage points "
        "{way}",
        before=before,
        after=after,
        points=100 * abs(after - before),
        way="higher" if after >= before else "lower",
    )


def _trimmed(phrase: Text) -> Text:
    """A move as the object of "for", without its "having" or a closing comma."""
    first, *rest = phrase
    parts = [first.removeprefix("having ") if isinstance(first, str) else first, *rest]
    if isinstance(parts[-1], str):
        parts[-1] = parts[-1].removesuffix(",")
    return tuple(part for part in parts if part)
