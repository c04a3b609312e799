"""How the intervals were made, and what a reader should know before trusting them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from slopewise.analyses.bootstrap.words import bounded, few_draws, few_units, many_lost
from slopewise.analyses.coefficients.caution_words import caution_notices
from slopewise.analyses.coefficients.cautions import cautions
from slopewise.analyses.explain.account import Account
from slopewise.analyses.mediation import doubts
from slopewise.analyses.mediation.effects import PathEffects, Resampled
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.document.inline import Cell, Text
from slopewise.document.text import joined, plain, say, series
from slopewise.wording.model import case_noun
from slopewise.wording.notices import Notice
from slopewise.wording.phrases import few, plural, term_label
from slopewise.wording.places import gap_note

_REMARKS = ("codes", "labelled_factor")
"""Those that bear on what the cause or a moderator is."""


def _unit(told: Telling) -> str:
    fit = told.last.fit
    return "cluster" if fit.clusters else case_noun(fit)


def interval_note(told: Telling, level: float) -> Text:
    own = told.mediated
    made = say(
        "Intervals are {level}% percentile intervals from {draws:count} bootstrap resamples of the "
        "{units} (seed {seed}).",
        level=f"{100 * level:g}",
        draws=own.plan.draws,
        units=plural(round(own.units / own.share), _unit(told)),
        seed=str(own.plan.seed),
    )
    return joined([made, bounded(own.units, _unit(told), own.share)])


def about_the_draws(told: Telling, rows: Sequence[Resampled], level: float) -> Iterator[Notice]:
    own, draws = told.mediated, told.mediated.plan.draws
    if lost := max((row.lost for row in rows), default=0):
        template = (
            "Up to {lost:count} of the {draws:count} resamples could not estimate an effect, "
            "having lost a level or left a variable too few values. Its interval leaves them out."
        )
        fact, many = say(template, lost=lost, draws=draws), many_lost(lost, draws)
        doubt, cure = "So many make it unreliable.", "Merge rare levels, or fit fewer terms."
        yield Notice(joined([fact, doubt]), (cure,)) if many else Notice(fact, warns=False)
    if any(math.isnan(row.std_error) and abs(row.estimate.value) > 0 for row in rows):
        why = (
            "one cluster alone decides them" if told.last.fit.clusters else "they rest on few rows"
        )
        yield Notice(say("Some effects have no interval, because {why}.", why=why))
    scarce = few_units(own.units, _unit(told)), few_draws(draws, level)
    yield from map(Notice, filter(None, scarce))


def about_the_paths(told: Telling, found: PathEffects) -> Iterator[Notice]:
    """What the formulas assume, and why the total may not be that of a plain regression."""
    system = found.system
    for arrow, gap in found.gaps:
        what = say(
            "In places, the path from {a} to {b}",
            a=told.name(arrow.source),
            b=told.name(arrow.target),
        )
        yield Notice(gap_note(told.words, gap, what))
    if not system.direct:
        template = (
            "The formula of {y} leaves out {x}, which assumes that there is no direct effect. If "
            "there is one, it distorts the indirect effect."
        )
        advice = say("Add {x} to that formula to estimate it.", x=told.cause)
        yield Notice(say(template, x=told.cause, y=told.outcome), advice)
    yield from _not_adding_up(told, found)


def _not_adding_up(told: Telling, found: PathEffects) -> Iterator[Notice]:
    system, plain_totals = found.system, doubts.plain_totals(found)
    unshared = [
        term_label(told.words, t)
        for t, all_have in doubts.covariates(system).items()
        if not all_have
    ]
    if plain_totals is None and not (unshared and system.moderators):
        return
    led = {arrow.target for arrow in system.arrows if not arrow.source}
    skipping = [told.name(i) for i in system.mediators if i not in led]
    reasons = {
        "the equations' covariates differ ({names})": unshared,
        "{x} is left out of the formula of {names}": skipping,
    }
    why = series(say(why, x=told.cause, names=few(own)) for why, own in reasons.items() if own)
    fields: dict[str, Cell | float] = {"x": told.cause, "y": told.outcome}
    template = (
        "Because {why}, the paths do not add up to the total of a plain regression of {y} on {x} "
        "without the mediators"
    )
    if plain_totals is not None and len(plain_totals) == 1:
        total, other = found.named("total")[0].raw.estimate.value, plain_totals[0]
        fields |= {"total": total, "plain": other, "gap": abs(total - other)}
        alike = plain(say("{total}", total=total)) == plain(say("{other}", other=other))
        both = ": they sum to {total}, and that regression gives {plain}"
        template += ", though the two differ by only {gap}" if alike else both
    fact = say(template + ".", why=why or "the equations' intercepts or offsets differ", **fields)
    curable = unshared and not (skipping or system.moderators)
    advice = ("To make them agree, give every equation the same covariates.",) if curable else ()
    yield Notice(fact, advice, warns=False)


def about_the_equations(told: Telling, level: float) -> list[Notice]:
    """Each equation's own warnings. One that several share is given once."""
    found: dict[str, tuple[Notice, list[str]]] = {}
    for i, subject in enumerate(told.subjects, 1):
        # A formula that mends one equation, by a curve or a random term, would break the paths.
        account = Account(subject, level, None, brief=True, rewrites=False)
        remarks = [c for c in cautions(subject.scaled, None, level, ()) if c.topic in _REMARKS]
        warnings = [notice for notice in (*account.decisive, *account.notices()) if notice.warns]
        for notice in (*warnings, *caution_notices(subject.words, remarks)):
            found.setdefault(plain(notice.fact), (notice, []))[1].append(told.name(i))
    return [
        notice._replace(fact=say("In the equation of {y}: {fact}", y=names[0], fact=notice.fact))
        if len(names) == 1
        else notice
        for notice, names in found.values()
    ]


def notices(told: Telling, found: PathEffects, equations: bool = True) -> list[Notice]:
    return [
        *about_the_paths(told, found),
        *about_the_draws(told, [row.raw for row in found.rows], found.level),
        *(about_the_equations(told, found.level) if equations else ()),
    ]
