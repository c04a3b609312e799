"""Notes and sentences for the differences and contrasts among marginal means."""

from __future__ import annotations

import math

import numpy as np

from slopewise.analyses.margins.mean_words import hidden_pattern, interval_phrase
from slopewise.analyses.margins.means import Contrasts, Margins, residual_sd
from slopewise.core.arrays import Floats
from slopewise.core.estimates import significant, unsettled
from slopewise.document.inline import Number, Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.inference.places import left_over
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording import places as notes
from slopewise.wording.amounts import p_phrase
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import bracketed, few, sentence, test_phrase, where
from slopewise.wording.vocabulary import Vocabulary

_CLEAREST = 5


def contrast_notes(words: Vocabulary, contrasts: Contrasts) -> list[Text]:
    found, margins = contrasts.found, contrasts.margins
    scaled, fit = found.scaled, found.scaled.fit
    what = "Each estimate is first minus second, in {scale}."
    if contrasts.names is not None:
        what = "Each estimate is a weighted sum of marginal means, in {scale}."
    rest = notes.relevant(fit, margins.cells.texts, margins.groups.texts)
    parts = [
        say(what, scale=outcome_words(words, scaled).scale),
        _weights(contrasts),
        notes.standing(
            words, rest if fit.link.straight else left_over(fit, margins.places.texts).values()
        ),
        notes.chosen_values(words, margins.places),
        notes.inference(found),
    ]
    return [joined([*parts, _sizes(words, fit)]), notes.gap_note(words, found.gap)]


def _sizes(words: Vocabulary, fit: Fit) -> Text:
    if (own := outcome_words(words, Scaled(fit))).link_scale:
        unit = own.change_unit and f", in {own.change_unit}"
        template = "The column {column:code} is the same for the {response}{unit}."
        return say(template, column=own.change_column, response=own.own_response, unit=unit)
    node, residual = words.design.outcome.node, residual_sd(fit)
    template = "A further column, {sds:code}, divides by the SD of {name} ({sd:value})."
    overall = say(template, sds="in_sds", name=words.name(node), sd=fit.spreads[node.text].sd)
    template = "The column {d:code} divides each estimate by the residual SD ({sd:value})."
    template += " That counts the groups' variance too." * bool(fit.mixed)
    return joined([say(template, d="cohens_d", sd=residual) if residual > 0 else (), overall])


def _weights(contrasts: Contrasts) -> Text:
    labels = contrasts.margins.cells.labels()
    names = (contrasts.names or ())[: notes.MOST_BULLETS]
    sums = []
    for name, weights in zip(names, contrasts.weights, strict=False):
        parts = [
            say("{w:value} for {cell}", w=weights[i], cell=_label(labels[i]))
            for i in np.flatnonzero(weights)
        ]
        sums.append(say("Contrast {name} has weights {parts}.", name=name, parts=few(parts, 8)))
    return joined(sums)


def _label(key: object) -> Text:
    return (Number(key, "value") if isinstance(key, float) else str(key),)


def contrast_nodes(words: Vocabulary, contrasts: Contrasts) -> list[Node]:
    margins, found = contrasts.margins, contrasts.found
    fit, size = found.scaled.fit, len(contrasts.weights)
    long = len(found.estimates) > notes.MOST_BULLETS
    nodes: list[Node] = []
    for group, place in enumerate(margins.groups.conditions[: notes.MOST_BULLETS]):
        rows = range(group * size, (group + 1) * size)
        known = [row for row in rows if not math.isnan(found.estimates.estimate[row])]
        opening = notes.setting(words, fit, margins.cells.texts, margins.groups.texts, place)
        if not known:
            nodes.append(Paragraph(sentence(opening, "no comparison can be estimated")))
        elif len(known) == 1:
            nodes.append(Paragraph(sentence(opening, _claim(words, contrasts, known[0], True))))
        else:
            lead = sentence(opening, _omnibus(words, contrasts, group))
            nodes.append(Paragraph(lead if long else (*lead[:-1], ":")))
            nodes += [] if long else [Bullets([_claim(words, contrasts, row) for row in known])]
    nodes += _clearest(words, contrasts) if long else []
    doubtful = size > 1 and unsettled(found.estimates.p_value, found.estimates.level).any()
    closing = [
        "A comparison that is not significant does not show equality: its interval gives the sizes "
        "that remain plausible."
        if doubtful
        else None,
        _across_groups(words, contrasts),
        hidden_pattern(words, margins, found),
    ]
    return [*nodes, *([Paragraph(joined(closing))] if any(closing) else [])]


def _omnibus(words: Vocabulary, contrasts: Contrasts, group: int) -> Text:
    test, level = contrasts.omnibus[group], contrasts.found.estimates.level
    names = notes.varying(words, contrasts.margins.cells.axes)
    clear = significant(test.p_value, level)
    name = outcome_words(words, contrasts.found.scaled).plain_name
    if math.isnan(test.p_value) and contrasts.found.scaled.fit.clusters:
        template = "there are too few clusters to test the comparisons together"
    elif math.isnan(test.p_value):
        template = "the predicted {name} compares as follows"
    elif contrasts.names is not None:
        template = "the contrasts, taken together, " + (
            "differ from zero ({test})" if clear else "do not differ clearly from zero ({test})"
        )
    elif clear:
        template = "the predicted {name} differs with {names} ({test})"
    else:
        template = "the data do not settle whether {name} differs with {names} ({test})"
        name = name if contrasts.found.scaled.fit.link.straight else joined(["the", name])
    return say(template, name=name, names=names, test=test_phrase(test))


def _claim(words: Vocabulary, contrasts: Contrasts, row: int, alone: bool = False) -> Text:
    """One row, as a difference between two sides whose weights each add to one."""
    found, margins = contrasts.found, contrasts.margins
    group, index = divmod(row, len(contrasts.weights))
    weights, estimate = contrasts.weights[index], found.estimates[row]
    name = contrasts.names[index] if contrasts.names else None
    if not contrasts.balanced[row]:
        return say(
            "contrast {name}, whose weights do not add to zero, comes to {value}{interval}",
            name=name,
            value=estimate.value,
            interval=bracketed(
                joined([interval_phrase(estimate, Number), p_phrase(estimate)], ", ")
            ),
        )
    total = float(weights[weights > 0].sum())
    plus, minus = np.maximum(weights, 0) / total, np.maximum(-weights, 0) / total
    outcome, estimate = outcome_words(words, found.scaled), estimate.times(1 / total)
    template = "{plus} against {minus}: {change}"
    if alone:
        template = "when {names} is {plus} rather than {minus}, {change}"
    elif name:
        template = "contrast {name}, " + template
    # Under a lead about probabilities, a bare ratio would read as one of probabilities.
    subject = outcome.differing if found.scaled.fit.distribution.ceiling == 1 else None
    change = joined([subject, outcome.amount(estimate).told(brief=True)])
    claim = say(
        template,
        name=name,
        names=joined([words.name(axis.node) for axis in margins.cells.axes], ", "),
        plus=_side(margins, plus),
        minus=_side(margins, minus),
        change=outcome.claim(estimate) if alone else change,
    )
    parts = [claim]
    if outcome.link_scale:
        after, before = (np.nan_to_num(contrasts.responses[group]) @ side for side in (plus, minus))
        parts.append(outcome.responses_phrase(before, after))
    elif alone and (sd := residual_sd(found.scaled.fit)) > 0:
        size = abs(found.original.estimate[row]) / total / sd
        unit = "SDs of groups and residuals together" if found.scaled.fit.mixed else "residual SDs"
        parts.append(say("the estimate is {size:fixed} {unit}", size=size, unit=unit))
    if not math.isclose(total, 1):
        template = "the table's row is {total:value} times this comparison"
        parts.append(say(template, total=total))
    return joined(parts, "; ")


def _side(margins: Margins, weights: Floats) -> Text:
    used, keys = np.flatnonzero(weights), margins.cells.labels()
    labels = [_label(keys[i]) for i in used]
    if len(margins.cells.axes) > 1:
        labels = [say("({label})", label=label) for label in labels]
    if len(used) == 1:
        return labels[0]
    how = "averaged equally" if np.allclose(weights[used], weights[used[0]]) else "as weighted"
    listed = series(labels, "or") if len(labels) <= _CLEAREST else few(labels)
    return say("{labels} ({how})", labels=listed, how=how)


def _clearest(words: Vocabulary, contrasts: Contrasts) -> list[Node]:
    estimates, tests = contrasts.found.estimates, contrasts.found.correction.tests
    clear = np.flatnonzero(significant(estimates.p_value, estimates.level))
    if not tests:
        return []
    lead = say(
        "Of the {tests:count} comparisons, {clear} {verb} significant {threshold}. These "
        "stand out most:",
        tests=tests,
        clear=Number(len(clear), "count") if len(clear) else "none",
        verb="is" if len(clear) <= 1 else "are",
        threshold=notes.threshold(estimates.level),
    )
    rows = np.argsort(-np.abs(estimates.statistic))[: min(tests, _CLEAREST)].tolist()
    places = [contrasts.margins.groups[row // len(contrasts.weights)] for row in rows]
    items = [
        joined([where(words, place), _claim(words, contrasts, row)], ", ")
        for row, place in zip(rows, places, strict=True)
    ]
    return [Paragraph(lead), Bullets(items)]


def _across_groups(words: Vocabulary, contrasts: Contrasts) -> Text:
    groups, found = contrasts.margins.groups, contrasts.found
    if len(groups) < 2 or found.gap or not contrasts.balanced.all():
        return ()
    what = "the differences" if contrasts.names is None else "the contrasts"
    if link_scale := lexicon(found.scaled.fit).link_scale:
        what += f" in {link_scale}"
    names, size = notes.varying(words, groups.axes), len(contrasts.weights)
    return notes.change_verdict(
        contrasts.interaction, found, (what, " themselves"), names, size, many=True
    )
