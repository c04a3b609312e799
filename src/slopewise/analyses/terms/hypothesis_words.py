"""What the tests of linear hypotheses say."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from slopewise.analyses.terms.hypotheses import Tested
from slopewise.analyses.terms.hypothesis_syntax import Hypothesis
from slopewise.core.estimates import Estimate, JointTest, significant
from slopewise.document.inline import Number, Style, Text
from slopewise.document.nodes import Bullets, Heading, Node, Paragraph
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Column
from slopewise.wording.amounts import p_phrase
from slopewise.wording.model import beta_interval_note, estimation
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import capital, confidence, test_phrase
from slopewise.wording.vocabulary import Vocabulary

_MOST_BULLETS = 12
_CENTRES = {"columns": "0", "y": "0", "median_mad": "at their medians", "two_sd": "0 as scaled"}


def hypothesis_notes(words: Vocabulary, found: Tested) -> list[Text]:
    scaled, fit, level = found.scaled, found.scaled.fit, found.estimates.level
    parts = [say("Each estimate is the left side less the right.")]
    if scale := outcome_words(words, scaled).coefficients:
        parts.append(say("Coefficients are {scale}, and the tests are Wald tests.", scale=scale))
    if level != 0.95:
        parts.append(say("Intervals are at the {level:value}% level.", level=100 * level))
    parts.append(estimation(fit))
    if scaled.standardized and (note := beta_interval_note(scaled)):
        parts += [note, say("The tests use the same standard errors.")]
    if np.isfinite(found.estimates.p_value).sum() > 1:
        parts.append(say("The *p*-values are not corrected for their number."))
    return [joined(parts)]


def hypothesis_sentences(words: Vocabulary, found: Tested) -> list[Node]:
    count = len(found.hypotheses)
    each = [
        _sentence(words, found, found.hypotheses[i], found.estimates[i])
        for i in range(count if count <= _MOST_BULLETS else 0)
    ]
    nodes: list[Node] = [Paragraph(each[0])] if count == 1 else [Bullets(each)] if each else []
    if count > 1 and (joint := _joint(found)):
        nodes.append(Paragraph(joint))
    return [*nodes, *(Paragraph(text, "caution") for text in _cautions(words, found))]


def _pair(words: Vocabulary, hypothesis: Hypothesis) -> tuple[Column, Column] | None:
    """The two columns, if the hypothesis is just that their coefficients are equal."""
    weights, columns = hypothesis.weights, words.design.columns
    if weights[-1] or sorted(weights[weights != 0]) != [-1, 1]:
        return None
    return columns[int(weights.argmax())], columns[int(weights.argmin())]


def _sentence(words: Vocabulary, found: Tested, hypothesis: Hypothesis, own: Estimate) -> Text:
    style: Style = "fixed" if found.scaled.standardized else "estimate"
    noun = "beta" if found.scaled.standardized else "coefficient"
    left, right = hypothesis.sides
    subject = say("{left} less {right}", left=left, right=right)
    if pair := _pair(words, hypothesis):
        first, second = (words.term(c) if words.has_labels() else c.name for c in pair)
        subject = say("the {noun} of {a} less that of {b}", noun=noun, a=first, b=second)
    elif right == "0":
        alone = np.count_nonzero(hypothesis.weights) == 1 and hypothesis.weights.sum() == 1
        subject = say("the {noun} of {left}", noun=noun, left=left) if alone else (left,)
    elif any(sign in left + right for sign in "+-*/ "):
        subject = ("the left side less the right",)
    estimate = say("{subject} is {value}", subject=subject, value=Number(own.value, style))
    if math.isnan(own.p_value):
        template = "There is no standard error to test {text} with, but {estimate}."
        return say(template, text=hypothesis.text, estimate=estimate)
    ends = say("{low} to {high}", low=Number(own.low, style), high=Number(own.high, style))
    template = "The data count against {text}: {estimate} ({ci} {ends}, {p})."
    if not significant(own.p_value, own.level):
        template = (
            "The data are compatible with {text}, but do not establish it: {estimate} ({p}), and "
            "the {ci} allows anything from {ends}."
        )
    ci = confidence(own.level)
    return say(template, text=hypothesis.text, estimate=estimate, ci=ci, ends=ends, p=p_phrase(own))


def _joint(found: Tested) -> Text:
    joint = found.joint
    if found.contradictory:
        return say("The hypotheses contradict each other, so there is no joint test.")
    if math.isnan(joint.statistic):
        clustered = found.scaled.fit.clusters
        return say("There are too few clusters for a joint test.") if clustered else ()
    template = "Tested together, the hypotheses are compatible with the data ({test})."
    if significant(joint.p_value, found.estimates.level):
        template = "Tested together, there is evidence that at least one is false ({test})."
    return say(template, test=test_phrase(joint))


def _cautions(words: Vocabulary, found: Tested) -> list[Text]:
    scaled, design, cautions = found.scaled, words.design, []
    pairs = [pair for each in found.hypotheses if (pair := _pair(words, each))]
    if not scaled.standardized and any(_unlike_units(words, *pair) for pair in pairs):
        cautions.append(
            say(
                "Slopes depend on their predictors' units, so this comparison means something only "
                "if the units are the same. To compare betas, test the standardised model."
            )
        )
    used = np.flatnonzero(np.any([each.weights[:-1] for each in found.hypotheses], axis=0))
    parts = [_parts(words, column) for column in design.columns]
    if any(parts[j] and parts[j] < other for j in used for other in parts):
        numbers = _CENTRES.get(scaled.method, "at their means") if scaled.centred else "0"
        template = (
            "A coefficient here is part of a product, so it applies only where the other numbers "
            "in that product are {numbers}{factors}."
        )
        crossed = any(
            c.contrasts and len(own) > 1 for c, own in zip(design.columns, parts, strict=True)
        )
        factors = ", and other factors are coded 0" if crossed else ""
        cautions.append(say(template, numbers=numbers, factors=factors))
    return cautions


def _parts(words: Vocabulary, column: Column) -> Counter[str]:
    lines = words.design.powers.of(column.numbers)
    return Counter(
        [*(line.node.text for line in lines), *(c.factor.name for c in column.contrasts)]
    )


def _unlike_units(words: Vocabulary, first: Column, second: Column) -> bool:
    def units(column: Column) -> list[str]:
        return sorted(words.unit(node) or node.text for node in column.numbers)

    return units(first) != units(second)


def equation_sentences(words: Vocabulary, each: Sequence[Tested], joint: JointTest) -> list[Node]:
    if len(each) == 1:
        return hypothesis_sentences(words, each[0])
    nodes: list[Node] = []
    for found in each:
        title = plain(capital(outcome_words(words, found.scaled).coefficients))
        nodes += [Heading(title, 2), *hypothesis_sentences(words, found)]
    if math.isnan(joint.p_value):
        return nodes
    verdict = (
        "speak against"
        if significant(joint.p_value, each[0].estimates.level)
        else "do not rule out"
    )
    template = "Taking all the categories together, the data {verdict} what is claimed ({test})."
    return [Paragraph(say(template, verdict=verdict, test=test_phrase(joint))), *nodes]
