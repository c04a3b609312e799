"""Notes and sentences for Johnson-Neyman regions."""

from __future__ import annotations

from slopewise.analyses.slopes.regions import JohnsonNeyman, Region, Regions
from slopewise.analyses.slopes.slope_words import own_place, slope_name
from slopewise.core.estimates import unsettled
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.inference.conditions import Condition
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording import places as notes
from slopewise.wording.model import case_noun, estimation
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import few, observed, plural, sentence, test_phrase, where
from slopewise.wording.vocabulary import Vocabulary

VERDICTS = {1: "positive", -1: "negative", 0: "not significant"}
_FEW_CASES, _SMALL_SHARE = 10, 0.05


def region_notes(words: Vocabulary, found: JohnsonNeyman, fit: Fit) -> list[Text]:
    outcome = outcome_words(words, Scaled(fit))
    what = say(
        "Each boundary is a value of {name}, in its original units, at which {slope} turns "
        "significant {threshold}.",
        name=words.name(found.moderator),
        slope=slope_name(words, found.focal),
        threshold=notes.threshold(found.level),
    )
    if not any(each.regions for each in found.found):
        return [notes.gap_note(words, found.gap, "The regions")]
    parts = [
        what if any(each.boundaries for each in found.found) else "There is no boundary.",
        outcome.link_scale and say("Slopes are in {scale}.", scale=outcome.scale),
        notes.standing(words, _rest(found)),
        notes.chosen_values(words, found.places),
        say("The counts are of all cases, whatever their {names}.", names=_at(words, found))
        if found.places.axes
        else None,
        "Each value is tested on its own, with no correction for testing many.",
        estimation(fit),
    ]
    return [joined(parts), notes.gap_note(words, found.gap, "Some slopes")]


def _rest(found: JohnsonNeyman) -> list[Condition]:
    """Where the other variables that change the slope stand."""
    focal, varied = found.focal, [*found.places.texts, found.moderator.text]
    own = own_place(focal, varied) if focal.curves else []
    return [*notes.relevant(focal.fit, [focal.node.text], varied), *own]


def _at(words: Vocabulary, found: JohnsonNeyman) -> Text:
    return notes.names_of(words, found.places.axes)


def region_paragraphs(words: Vocabulary, found: JohnsonNeyman) -> list[Node]:
    nodes: list[Node] = []
    for each in found.found:
        if each.regions:
            parts = [_claim(words, found, each), _thin(found, each)]
            parts += [_outside(words, found, each), _doubt(words, found, each)]
            nodes.append(Paragraph(joined(parts)))
    if found.spread.two_valued:
        template = "Since {name} has only two values, {call:code} at those says all there is."
        nodes.append(Paragraph(say(template, name=words.name(found.moderator), call="slopes()")))
    return nodes


def _claim(words: Vocabulary, found: JohnsonNeyman, each: Regions) -> Text:
    """Where inside the data the slope is significant, and for how many cases."""
    name, inside = words.name(found.moderator), _inside(found, each)
    place = where(words, [*each.place, *_rest(found)])
    slope, threshold = slope_name(words, found.focal), notes.threshold(found.level)
    if (fit := found.focal.fit).level:
        slope = joined([slope, "in", outcome_words(words, Scaled(fit)).link_subject])
    span = observed(words, found.moderator, found.spread)
    if len(inside) == 1:
        template = "{slope} is significantly {way} {threshold} at every observed {name} ({span})"
        if not inside[0].sign:
            template = (
                "{slope} is not significant {threshold} at any observed {name} ({span}), so its "
                "direction is uncertain throughout"
            )
        elif found.vanishes(each):
            template += ", except at 0, where the formula makes it 0"
        way = VERDICTS[inside[0].sign]
        text = say(template, slope=slope, way=way, threshold=threshold, name=name, span=span)
        return sentence(place, text)
    stretches = {
        sign: series([_stretch(words, found, r) for r in inside if r.sign == sign], "or")
        for sign in dict.fromkeys(region.sign for region in inside)
    }
    clear = [
        say("{way} where {name} is {stretch}", way=VERDICTS[sign], name=name, stretch=stretch)
        for sign, stretch in stretches.items()
        if sign
    ]
    text = say("{slope} is significantly {clear}", slope=slope, clear=joined(clear, ", and "))
    unclear = 0 in stretches and say(
        "Its direction is uncertain where {name} is {stretch}.", name=name, stretch=stretches[0]
    )
    method = f"by the Johnson-Neyman method {threshold}"
    return joined([sentence(method, place, text), unclear or None])


def _inside(found: JohnsonNeyman, each: Regions) -> list[Region]:
    return [r for r in each.regions if r.high > found.spread.low and r.low < found.spread.high]


def _stretch(words: Vocabulary, found: JohnsonNeyman, region: Region) -> Text:
    spread, node, fit = found.spread, found.moderator, found.focal.fit
    template = "between {start} and {high}"
    if region.low <= spread.low or region.high >= spread.high:
        template = "below {high}" if region.low <= spread.low else "above {low}"
    low, high = max(region.low, spread.low), min(region.high, spread.high)
    return say(
        template + " ({cases}, {share:percent})",
        start=words.value(node, low, unit=False),
        low=words.value(node, low),
        high=words.value(node, high),
        cases=plural(region.cases, case_noun(fit) if fit.design.groupings else "case"),
        share=region.cases / fit.units,
    )


def _outside(words: Vocabulary, found: JohnsonNeyman, each: Regions) -> Text:
    values = [words.value(found.moderator, b) for b in each.boundaries if found.spread.excludes(b)]
    if not values:
        return ()
    one = len(values) == 1
    return say(
        "The {noun} at {values} {verb} outside the data, which run from {span}, and so {says} "
        "nothing about real cases.",
        noun="boundary" if one else "boundaries",
        values=few(values),
        verb="lies" if one else "lie",
        span=observed(words, found.moderator, found.spread),
        says="says" if one else "say",
    )


def _thin(found: JohnsonNeyman, each: Regions) -> Text:
    fit, inside = found.focal.fit, _inside(found, each)
    fewest = min(_FEW_CASES, _SMALL_SHARE * fit.units)
    if any(region.sign and region.cases < max(fewest, 3) for region in inside):
        return ("A region with so few cases rests on the model's shape more than on data.",)
    return ()


def _doubt(words: Vocabulary, found: JohnsonNeyman, each: Regions) -> Text:
    test = each.interaction
    if test is None or not unsettled(test.p_value, found.level) or len(_inside(found, each)) == 1:
        return ()
    return say(
        "Whether it changes with {name} at all is uncertain ({test}), so these regions are no "
        "evidence of moderation.",
        name=words.name(found.moderator),
        test=test_phrase(test),
    )


def region_summary(words: Vocabulary, found: JohnsonNeyman) -> list[Node]:
    """The regions inside the data alone, for a model's explanation."""
    known = [each for each in found.found if each.regions]
    return [Paragraph(joined([_claim(words, found, each), _thin(found, each)])) for each in known]
