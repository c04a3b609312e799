"""What a mediation finds, in sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from slopewise.analyses.mediation import changes, doubts
from slopewise.analyses.mediation.changes import EffectDifference, ModerationIndex
from slopewise.analyses.mediation.effects import (
    Leg,
    PathEffect,
    PathEffects,
    Pathway,
    Probe,
    is_first,
    only,
)
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.core.estimates import Estimate
from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say, series
from slopewise.inference.conditions import Step, Versus
from slopewise.inference.places import Places
from slopewise.wording.amounts import Amount
from slopewise.wording.phrases import (
    bracketed,
    capital,
    confidence,
    few,
    for_move,
    point,
    sentence,
)
from slopewise.wording.places import MOST_BULLETS

_FEW_ROUTES = 3
_ROLES = {
    "indirect": "the sum of the indirect effects",
    "direct": "the direct effect",
    "total": "the total effect",
}


def known(estimate: Estimate) -> bool:
    return not math.isnan(estimate.value)


def verdict(told: Telling, found: PathEffects) -> Text:
    """Which routes the intervals support, where each route has one interval."""
    system = found.system
    rows = [row for row in found.distinct if row.pathway.name not in _ROLES]
    if len(rows) > len(system.routes) or any(math.isnan(row.raw.std_error) for row in rows):
        return ()
    clear, unclear = (
        few([told.through(r.pathway.routes) for r in rows if bool(r.raw.sign) == wanted])
        for wanted in (True, False)
    )
    fields: dict[str, Cell] = {
        "x": told.cause,
        "y": told.outcome,
        "clear": clear,
        "unclear": unclear,
    }
    doubt = "Whether they are linked {unclear} is uncertain."
    if not clear:
        doubt = "Whether {x} is linked to {y} {unclear} is uncertain."
    many = "The {n:count} intervals are not corrected for their number."
    return joined(
        [
            clear and say("The data show a link from {x} to {y} {clear}.", **fields),
            unclear and say(doubt, **fields),
            say(many, n=len(rows)) if clear and len(rows) > _FEW_ROUTES else None,
        ]
    )


def spoken_effects(found: PathEffects) -> list[PathEffect]:
    """Where there is much to say, sums are left to the table, and then everything."""
    rows = [row for row in found.distinct if known(row.raw.estimate)]
    if found.system.moderators or len(rows) > MOST_BULLETS:
        rows = [row for row in rows if row.pathway.name not in ("indirect", "total")]
    return rows if len(rows) <= MOST_BULLETS else []


def spoken_legs(found: PathEffects, direct: bool = False) -> list[Leg]:
    skipped = () if direct else found.system.direct or ()
    own = [leg for leg in found.legs if leg.arrow not in skipped and known(leg.estimate)]
    return own if len(own) <= MOST_BULLETS else []


def findings(told: Telling, found: PathEffects, standard: bool = False) -> Iterator[Node]:
    """Each effect as a difference in the outcome, in its own units or in SDs."""
    system, rows = found.system, spoken_effects(found)
    if not (rows or standard):
        yield Paragraph(say("For each effect, see the table of {x:code}.", x="effects()"))
    outcome, first = told.outcome_of(system.last), system.first
    for move in sorted({row.move for row in rows}):
        own = [row for row in rows if row.move == move]
        step, size = first.step(move, own[0].raw.estimate.value)
        opening, subject = [_holding(told), for_move(told.words, step)], outcome.differing
        if standard:
            opening, subject = [("in standard units",), opening[1]], (told.outcome, " is")
        if standard and first.sd:
            sd = told.words.amount(system.nodes[0], first.sd, "value")
            opening[1], size = say("for one SD more of {x} ({sd})", x=told.cause, sd=sd), 1
        amounts = (
            Amount.signed(row.beta.estimate.times(size), "SD", "fixed")
            if standard
            else outcome.amount(row.raw.estimate.times(size))
            for row in own
        )
        yield Paragraph((*capital(joined([*opening, subject], ", ")), ":"))
        yield Bullets([_bullet(told, found, *each) for each in zip(own, amounts, strict=True)])


def _bullet(told: Telling, found: PathEffects, row: PathEffect, amount: Amount) -> Text:
    pathway = row.pathway
    place = joined([told.way(pathway), told.where(found.places, row.place, pathway.moderators)])
    role = _ROLES.get(pathway.name, "an" if found.system.routes[1:] else "the")
    role += " indirect effect" * (pathway.name not in _ROLES)
    return (*amount.told(place), f": {role}")


def _holding(told: Telling) -> Text:
    covariates = doubts.covariates(told.system)
    if not all(covariates.values()):
        return ("holding each equation's covariates constant",)
    nodes = {node.text: node for term in covariates for node in term.predictors}
    names = few([told.words.name(n) for t, n in nodes.items() if t not in told.system.moderators])
    return names and say("holding {names} constant", names=names)


def parts_of_the_total(told: Telling, found: PathEffects) -> Text:
    """Effects that offset each other, or else the indirect share where that is a safe figure."""
    if parts := doubts.opposed(found):
        positive, negative = (
            few([told.term(p.pathway) for p in parts if sign * p.raw.estimate.value > 0])
            for sign in (1, -1)
        )
        moderators = {text for part in parts for text in part.pathway.moderators}
        when = [
            told.comparison(parts[0].move),
            told.where(found.places, parts[0].place, moderators),
        ]
        template = (
            "the estimates have opposite signs: positive for {positive}, and negative for "
            "{negative}"
        )
        signs = {part.raw.sign for part in parts}
        if {1, -1} <= signs:
            template += ", though not every sign is certain" * (0 in signs)
            template += (
                ". They offset each other, so the total can be small while its parts are not, and "
                "no share of it is given"
            )
        else:
            template += (
                ". Only a {sure} sign is certain, so they may not offset each other. No share of "
                "the total is given"
            )
        sure = "positive" if 1 in signs else "negative"
        return sentence(*when, say(template, positive=positive, negative=negative, sure=sure))
    if (share := doubts.share_of_total(found)) is None:
        return ()
    if not 0 <= share.low <= share.high <= 1:
        return ("No share of the total is given, since its interval runs outside 0% to 100%.",)
    return say(
        "The indirect {what} {share:percent} of the total ({ci} {low:percent} to {high:percent}).",
        what="effects make up" if found.system.routes[1:] else "effect makes up",
        share=share.value,
        ci=confidence(share.level),
        low=share.low,
        high=share.high,
    )


def signed(estimate: Estimate, tag: Cell = None) -> Text:
    """A number as a table has it, as in "-0.21 (95% CI -0.31 to -0.12)"."""
    value, low, high = with_limits(estimate.value, estimate.low, estimate.high)
    interval = say("{ci} {low} to {high}", ci=confidence(estimate.level), low=low, high=high)
    return (value, *bracketed(joined([None if math.isnan(low.value) else interval, tag], ", ")))


def index_sentence(told: Telling, found: PathEffects, index: ModerationIndex) -> Text:
    shift, estimate = index.shift, index.found.estimate
    step, size = shift.step(estimate.value)
    when = [told.comparison(index.move), told.where(found.places, index.place, index.depends_on)]
    fields: dict[str, Cell] = {
        "through": told.through([index.route]),
        "w": told.moderator(shift.text),
        "step": for_move(told.words, step),
        "change": signed(estimate.times(size)),
        "index": ", which is the index of moderated mediation" if size == 1 else None,
    }
    claim, detail = "depends on {w}", "{step}, it changes by {change}{index}"
    if shift.move:
        claim, detail = "differs {step}", "it changes by {change}{index}"
    claim = "the indirect effect {through} " + claim
    if not index.found.sign:
        return sentence(*when, say(f"whether {claim} is uncertain: {detail}", **fields))
    way = _way(found, index, size * estimate.value > 0)
    return joined([sentence(*when, say(f"{claim}: {detail}", **fields)), way])


def _way(found: PathEffects, index: ModerationIndex, rises: bool) -> Text:
    """What a change does to the size of an effect that keeps one sign."""
    rows = [r for r in found.named(found.system.name(index.route)) if r.move == index.move]
    signs = {row.raw.estimate.value > 0 for row in rows if known(row.raw.estimate)}
    if len(signs) != 1 or len(rows) < 2:
        return ()
    way = "strengthens" if signs == {rises} else "weakens"
    return say("At the values shown, that {way} the effect.", way=way)


def moderation(told: Telling, found: PathEffects) -> list[Node]:
    """Whether each indirect effect changes with its moderators, by the one test that says so."""
    mediated, level = found.mediated, found.level
    indices = changes.moderation_indices(mediated, found.places, level)
    texts = [index_sentence(told, found, i) for i in indices if not math.isnan(i.found.std_error)]
    texts += curved(told, found)
    if len(texts) > MOST_BULLETS:
        return [
            Paragraph(say("For the indices of moderated mediation, see {x:code}.", x="index()"))
        ]
    return [Paragraph(text) for text in texts]


def curved(told: Telling, found: PathEffects) -> Iterator[Text]:
    """An effect that has no index is compared at the first and last value of its moderator."""
    for route, text in changes.without_index(found.mediated):
        template = (
            "The indirect effect {through} is not linear in {w}, so it has no index of moderated "
            "mediation."
        )
        opening = say(template, through=told.through([route]), w=told.moderator(text))
        yield joined([opening, _end_to_end(told, found, Pathway("", [route]), text)])


def moderated_direct(told: Telling, found: PathEffects) -> Text:
    """Whether the direct effect changes, which its separate values do not show."""
    direct = found.named("direct")[0].pathway
    own = (text for text in found.places.texts if text in direct.moderators)
    return joined(_end_to_end(told, found, direct, text) for text in own)


def _end_to_end(told: Telling, found: PathEffects, pathway: Pathway, text: str) -> Text:
    """One effect at the last value of a moderator, against the first."""
    ends = changes.ends_of(found.places, text)
    gaps = changes.between_places(
        Probe.at(found.mediated, ends), ends, text, found.level, [pathway]
    )
    own = [gap for gap in gaps if is_first(ends, gap.first[1], pathway.moderators)]
    return joined(difference_sentence(told, ends, gap, text) for gap in own[:MOST_BULLETS])


def difference_sentence(
    told: Telling, places: Places, gap: EffectDifference, text: str | None
) -> Text:
    """Of two routes or, given a moderator's `text`, of one route at two of its values."""
    (first, here), (second, there) = gap.first, gap.second
    if math.isnan(gap.found.std_error):
        return ()
    others = (first.moderators | second.moderators) - {text}
    when = [told.comparison(gap.move), told.where(places, here, others)]
    fields: dict[str, Cell] = {"first": told.term(first), "gap": signed(gap.found.estimate)}
    if text is None:
        fields["second"] = told.through(second.routes)
        claim = say("{first} differs from that {second}", **fields)
        working = say("the first minus the second is {gap}", **fields)
    else:
        high, low = (point(told.words, only(places, p, [text])[0]) for p in (here, there))
        fields |= {"w": told.moderator(text), "high": high, "low": low}
        claim = say("{first} changes as {w} goes from {low} to {high}", **fields)
        working = say("the change is {gap}", **fields)
    template = "{claim}: {working}" if gap.found.sign else "whether {claim} is uncertain: {working}"
    return sentence(*when, say(template, claim=claim, working=working))


def leg_sentence(told: Telling, found: PathEffects, leg: Leg) -> Text:
    arrow = leg.arrow
    step, size = arrow.step(leg.move, leg.estimate.value)
    place = told.where(found.places, leg.place, arrow.moderators)
    claim = told.outcome_of(arrow.target).claim(leg.estimate.times(size), place)
    return sentence(for_move(told.words, step), claim)


def legs(told: Telling, found: PathEffects, direct: bool = False) -> list[Node]:
    """The slopes that the indirect effects are products of."""
    if not (own := spoken_legs(found, direct)):
        return []
    opening = "Step by step, with the other predictors of each equation held constant:"
    return [Paragraph((opening,)), Bullets([leg_sentence(told, found, leg) for leg in own])]


def assumptions(told: Telling, found: PathEffects) -> Text:
    """What a causal reading needs, and how much confounding would undo it."""
    needs = (
        "These effects are associations. Reading a path as a cause needs the right order in time, "
        "and no unmeasured confounding."
    )
    every = [
        c for c in doubts.confounding(found.probe, found.places) if not math.isnan(c.correlation)
    ]
    if len(every) > MOST_BULLETS:
        return joined([needs, say("For how much would matter, see {x:code}.", x="sensitivity()")])
    groups = groupby(every, lambda each: each.arrow)
    return joined([needs, *(_undoing(told, found, list(own)) for _, own in groups)])


def _undoing(told: Telling, found: PathEffects, own: Sequence[doubts.Confounding]) -> Text:
    arrow = own[0].arrow
    routes = [route for route in found.system.routes if route[-1] is arrow]
    sizes = (
        joined(
            [
                say("{r:bounded}", r=each.correlation),
                told.where(found.places, each.place, arrow.moderators),
            ]
        )
        for each in own
    )
    names = {found.system.name(route) for route in routes}
    clear = any(row.raw.sign for row in found.rows if row.pathway.name in names)
    s, verb = ("s", "are") if routes[1:] else ("", "is")
    subject = f"The indirect effect{s} {{through}}"
    subject += "" if clear else f" {verb} uncertain already, and the estimate{s}"
    template = (
        " would vanish if unmeasured causes of both {m} and {y} made their residuals correlate "
        "{sizes}."
    )
    if clear and len(own) == len(found.system.mediators) == 1:
        template += (
            " One such cause would have to explain {share:percent} of each residual variance, "
            "or more of one and less of the other."
        )
    return say(
        subject + template,
        through=few([told.through([route]) for route in routes]),
        m=told.name(arrow.source),
        y=told.outcome,
        sizes=series(sizes, "or"),
        share=abs(own[0].correlation),
    )


def unit_note(told: Telling) -> Text:
    """What the numbers of a table are."""
    first = told.system.first
    scale, move = told.outcome_of(told.system.last).scale, first.moves[0]
    step = say("one unit more of {x}", x=told.cause)
    if isinstance(move, Versus):
        step = (
            ("the contrast shown",)
            if first.moves[1:]
            else say("the contrast {c}", c=told.contrast(move))
        )
    beta = "in SDs of {x} and {y}" if first.sd else "in SDs of {y} alone, since {x} has {levels}"
    two = isinstance(first.step(0, 1)[0], Step) or not first.moves[1:]
    return say(
        "Estimates are in {scale}, for {step}. Betas are {beta}.",
        scale=scale,
        step=step,
        beta=say(beta, x=told.cause, y=told.outcome, levels="two values" if two else "levels"),
    )


def lesson(told: Telling, found: PathEffects) -> list[Node]:
    """How to read the effects."""
    system, texts = found.system, list[Cell]()
    texts.append(
        say(
            "An indirect effect is the product of the slopes along its route. The direct effect is "
            "the slope of {x} that remains {held}, and the total is the sum of them all.",
            x=told.cause,
            held=told.way(found.named("direct")[0].pathway),
        )
        if system.direct
        else "An indirect effect is the product of the slopes along its route."
    )
    if told.outcome_of(system.last).relative:
        texts.append("The outcome is logged, so its percentages multiply where its logs add.")
    texts.append(
        "A product of slopes has a skewed distribution, so it is judged by its bootstrap interval "
        "and has no p-value."
    )
    if any(row.raw.estimate.spans_zero for row in found.distinct):
        texts.append(
            "An interval that spans zero does not show that there is no link: it gives the sizes "
            "that the data still allow."
        )
    if system.moderators:
        texts.append(
            "That an effect is clear at one value of a moderator and not at another does not show "
            "that it changes."
        )
    texts.append(
        say(
            "Even if {x} was assigned at random, something unmeasured can still link {m} to {y}.",
            x=told.cause,
            m="a mediator" if system.mediators[1:] else told.mediators,
            y=told.outcome,
        )
    )
    return [Paragraph(joined(texts))]
