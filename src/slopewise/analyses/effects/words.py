"""Sentences for average marginal effects."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analyses.effects.averages import MarginalEffects, Variation
from slopewise.core.estimates import Estimate
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.inference.conditions import Step, Versus
from slopewise.inference.dials import readable_step
from slopewise.inference.units import Scaled
from slopewise.wording.model import case_noun, estimation
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import few, for_move, plural
from slopewise.wording.vocabulary import Vocabulary, singular

_MOST_SENTENCES = 30
_SPREADS = {"two_sd": "two SDs", "median_mad": "MAD"}


def effect_nodes(
    words: Vocabulary, scaled: Scaled, found: MarginalEffects, tested: bool = True
) -> list[Node]:
    """A lead, and a bullet for each effect."""
    fit = scaled.fit
    if not found.changes:
        return []
    outcome = outcome_words(words, scaled)
    lead = say(
        "Averaged over the {cases}{group}{others}:",
        cases=plural(fit.trials, "trial") if fit.trials else plural(fit.n, case_noun(fit)),
        others=", with the other predictors as observed" if len(fit.design.terms) > 1 else None,
        group=(", ", *outcome.setting) if outcome.setting and outcome.link_scale else None,
    )
    # The categories share one step of a variable, so that their rates can be compared.
    steepest: dict[str, float] = {}
    for change, size in zip(found.changes, np.abs(found.estimates.estimate).tolist(), strict=True):
        steepest[change.term] = max(steepest.get(change.term, 0), size)
    items = [
        _claim(
            outcome.of_category(change.category),
            change,
            found.estimates[row],
            steepest[change.term],
            tested,
        )
        for row, change in enumerate(found.changes[:_MOST_SENTENCES])
    ]
    if (left := len(found.changes) - _MOST_SENTENCES) > 0:
        items.append(say("and {n:count} more in {call:code}", n=left, call="marginal_effects()"))
    return [Paragraph(lead), Bullets(items)]


def _claim(
    outcome: OutcomeWords, change: Variation, estimate: Estimate, steepest: float, tested: bool
) -> Text:
    fit = outcome.scaled.fit
    move, estimate = _move(outcome.words, outcome.scaled, change, estimate, steepest)
    if math.isnan(estimate.value):
        return say("there is no estimate {move}", move=move)
    nodes = (n for n in fit.design.numbers.values() if n.text not in fit.design.inputs)
    bent = {found.text for node in nodes for found in fit.design.inputs_of(node)}
    if not change.is_slope or (fit.link.straight and change.node.text not in bent):
        name = ("the ", *outcome.plain_name) if outcome.link_scale else outcome.changing
        amount = outcome.mean_amount(estimate).told(move, tested)
        return say("{name} is {amount}", name=name, amount=amount)
    # Along a curve this is an average of derivatives, and not what a whole step would give.
    rate = outcome.rate(estimate)
    return say(
        "{name} {way} at a rate of {size} {move}{doubt}{bracket}{limit}",
        name=("the ", *outcome.plain_name) if outcome.link_scale else outcome.name,
        way={"higher": "rises", "lower": "falls"}.get(rate.way, "changes"),
        size=rate.size or "0",
        move=move,
        doubt=rate.doubt,
        limit=", which no whole step could keep up"
        * (abs(estimate.value) > fit.distribution.ceiling),
        bracket=rate.bracket(tested),
    )


def _move(
    words: Vocabulary, scaled: Scaled, change: Variation, estimate: Estimate, steepest: float
) -> tuple[Text, Estimate]:
    """What changes, and the estimate for a step of that size."""
    node, name = change.node, words.name(change.node)
    if change.factor:
        weights = np.zeros(len(change.factor.levels))
        weights[[0, change.level]] = -1, 1
        move: Versus | Step = Versus(change.factor, weights)
    elif change.ends:
        move = Step(node, "switch", *change.ends, change.ends[1] - change.ends[0])
    elif change.scale:
        unit, size = _SPREADS.get(scaled.method, "SD"), words.amount(node, change.scale, "value")
        return say("per {unit} of {name} ({size})", unit=unit, name=name, size=size), estimate
    else:
        fit = scaled.fit
        step = readable_step(
            fit.spreads[node.text],
            steepest * (4 if fit.distribution.ceiling == 1 else 1),
        )
        one = singular(words.unit(node) or "units") if step == 1 else None
        if one and words.unit(node) and name.casefold() in (one, one + "s"):
            return say("per {one}", one=one), estimate
        size = (one,) if one else words.amount(node, step, "value")
        return say("per {size} of {name}", size=size, name=name), estimate.times(step)
    return for_move(words, move), estimate


def effect_notes(words: Vocabulary, scaled: Scaled, found: MarginalEffects) -> list[Text]:
    fit, estimates = scaled.fit, found.estimates
    slopes = [change for change in found.changes if change.is_slope]
    unit = _SPREADS.get(scaled.method, "SD") if slopes and slopes[0].scale else "unit"
    outcome = outcome_words(words, scaled)
    what = say(
        "predicted {name}{unit}",
        name=outcome.name,
        unit=outcome.spread and f", in {outcome.spread}s",
    )
    what = outcome.every_response if outcome.link_scale else what
    parts = [
        say("Estimates are average changes in the {what}.", what=what),
        slopes and say("Slopes are rates per {unit}.", unit=unit),
        any(c.ends for c in found.changes)
        and say("A two-valued variable goes from its lower value to its higher."),
        any(c.factor for c in found.changes) and say("Levels are compared with the first."),
        say("Intervals ({level}%) are by the delta method.", level=f"{100 * estimates.level:g}"),
        estimation(fit),
        outcome.for_which_group if outcome.link_scale else None,
    ]
    notes = [joined(part for part in parts if isinstance(part, tuple))]
    if found.entangled:
        template = (
            "Other predictors share a variable with {names}. Each effect holds the others fixed, "
            "so none is the whole effect of that variable."
        )
        notes.append(say(template, names=few([words.name(node) for node in found.entangled])))
    if np.isnan(estimates.estimate).any():
        notes.append(
            say(
                "An effect is missing if it needs a combination of values that the data lack, or "
                "if the slope is infinite in some row."
            )
        )
    return notes
