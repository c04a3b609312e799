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
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import few, move_phrase, plural
from slopewise.wording.vocabulary import Vocabulary, singular

_MOST_SENTENCES, _STEEP = 30, 0.25
_SPREADS = {"two_sd": "two SDs", "median_mad": "MAD"}


def effect_nodes(
    words: Vocabulary, scaled: Scaled, found: MarginalEffects, tested: bool = True
) -> list[Node]:
    """A lead, and a bullet for each effect."""
    fit = scaled.fit
    if not found.changes:
        return []
    outcome = outcome_words(words, scaled)
    if outcome.log and _bends_sharply(words, scaled, found):
        outcome.log = None
    lead = say(
        "Averaged over the {cases}{others}, {what} is:",
        cases=plural(fit.trials, "trial") if fit.trials else plural(fit.n, case_noun(fit)),
        others=", with the other predictors as observed" if len(fit.design.terms) > 1 else None,
        what=joined(
            ["the", outcome.plain_name]
            if outcome.link_scale
            else ["the predicted", outcome.changing]
        ),
    )
    items = []
    for row, change in enumerate(found.changes[:_MOST_SENTENCES]):
        phrase, estimate = _move(words, scaled, change, found.estimates[row])
        if math.isnan(estimate.value):
            items.append(say("not estimable {phrase}", phrase=phrase))
        else:
            size = outcome.mean_change(estimate, tested)
            items.append(joined([size, phrase]))
    if (left := len(found.changes) - _MOST_SENTENCES) > 0:
        items.append(say("and {n:count} more in {call:code}", n=left, call="marginal_effects()"))
    return [Paragraph(lead), Bullets(items)]


def _bends_sharply(words: Vocabulary, scaled: Scaled, found: MarginalEffects) -> bool:
    """Whether a steep slope changes along its own step, so that no percentage describes it."""
    design = scaled.fit.design
    nodes = (node for column in design.columns for node in column.numbers)
    bent = {
        n.text for node in nodes if node.text not in design.inputs for n in design.inputs_of(node)
    }
    return any(
        abs(_move(words, scaled, change, found.estimates[row])[1].value) > _STEEP
        for row, change in enumerate(found.changes)
        if change.is_slope and change.node.text in bent
    )


def _move(
    words: Vocabulary, scaled: Scaled, change: Variation, estimate: Estimate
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
            abs(estimate.value) * (4 if fit.distribution.ceiling == 1 else 1),
        )
        one = singular(words.unit(node) or "units") if step == 1 else None
        if one and words.unit(node) and name.casefold() in (one, one + "s"):
            return say("per extra {one}", one=one), estimate
        size = (one,) if one else words.amount(node, step, "value")
        return say("per extra {size} of {name}", size=size, name=name), estimate.times(step)
    return say("for {move}", move=move_phrase(words, move, as_subject=False)), estimate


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
    what = outcome.plain_name if outcome.link_scale else what
    parts = [
        say("Estimates are average changes in the {what}.", what=what),
        slopes and say("Slopes are rates per {unit}.", unit=unit),
        any(c.ends for c in found.changes)
        and say("A two-valued variable goes from its lower value to its higher."),
        any(c.factor for c in found.changes) and say("Levels are compared with the first."),
        say("Intervals ({level}%) are by the delta method.", level=f"{100 * estimates.level:g}"),
        estimation(fit),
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
