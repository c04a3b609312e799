"""What a bootstrap did, and what its reader should know."""

from __future__ import annotations

import numpy as np

from slopewise.analyses.bootstrap.intervals import Bootstrap
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.wording.model import case_noun, standardising
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import both, few, plural, sentence
from slopewise.wording.vocabulary import Vocabulary

_FEW_DRAWS_IN_A_TAIL, _FEW_UNITS, _MANY_LOST = 20, 30, 0.025


def bounded(units: int, noun: str, share: float) -> Text:
    template = (
        "To bound the memory, a random {units} were resampled, and their spread was scaled to the "
        "size of the whole."
    )
    return say(template, units=plural(units, noun)) if share < 1 else ()


def few_units(units: int, noun: str) -> Text:
    template = "With only {units} to resample, these intervals tend to be too narrow."
    return say(template, units=plural(units, noun)) if units < _FEW_UNITS else ()


def few_draws(draws: int, level: float) -> Text:
    text = "With so few draws, the ends of the intervals depend on the seed."
    return (text,) if draws * (1 - level) / 2 < _FEW_DRAWS_IN_A_TAIL else ()


def many_lost(lost: int, draws: int) -> bool:
    return lost > _MANY_LOST * draws


def _unit(found: Bootstrap) -> str:
    fit = found.scaled.fit
    if fit.mixed:
        return "group"
    return "cluster" if fit.clusters and found.plan.method != "case" else case_noun(fit)


def bootstrap_notes(words: Vocabulary, found: Bootstrap) -> list[Text]:
    plan, scaled = found.plan, found.scaled
    template = (
        "{kind} {level}% intervals from {draws:count} resamples of the {units} (seed {seed})."
    )
    if plan.method == "wild":
        template = (
            "{kind} {level}% intervals from {draws:count} wild resamples, which give the "
            "residuals of each of the {units} a random sign (seed {seed})."
        )
    notes = [
        say(
            template,
            kind="BCa" if plan.interval == "bca" else "Percentile",
            level=f"{100 * plan.level:g}",
            draws=plan.draws,
            units=plural(round(found.units / found.share), _unit(found)),
            seed=str(plan.seed),
        )
    ]
    notes.append(bounded(found.units, _unit(found), found.share))
    if not (scaled.fit.squares or scaled.fit.mixed) and (scaled.fit.trials or scaled.fit.weighted):
        whole = "all its trials" if scaled.fit.trials else "its weight"
        notes.append(say("A row is drawn with {whole}, as one case.", whole=whole))
    if plan.of != "r_squared" and (scale := outcome_words(words, scaled).coefficients):
        notes.append(sentence(scale))
    notes.append(outcome_words(words, scaled).held_fixed)
    if scaled.standardized:
        notes += [standardising(scaled), ("Each resample was standardised anew.",)]
    return [joined(notes)]


def bootstrap_nodes(found: Bootstrap) -> list[Node]:
    plan, fit = found.plan, found.scaled.fit
    nodes, cautions = [*_agreement(found), *_degenerate(found)], []
    if fit.perfect:
        cautions.append(say("The fit is perfect, so every resample is fitted exactly too."))
    else:
        cautions.append(few_units(found.units, _unit(found)))
    if found.withheld:
        template = "There is no interval for {terms}: {why}"
        why = say("a row of leverage 1 hides its own error. Merge any level that has one row.")
        if fit.basis.pinned is not None and plan.method != "case":
            why = say("one cluster alone decides that, so no resample shows its uncertainty.")
        elif found.share < 1:
            why = say("too few of the rows resampled bear on that.")
            how = both("se='HC3'", "--se HC3")
            use = say("Errors from {how} use all the rows.", how=how)
            own = fit.robust or fit.specification.firth
            why = joined([why, "The model's own errors use all the rows." if own else use])
        cautions.append(say(template, terms=few(found.withheld), why=why))
    if fit.clusters and plan.method == "case":
        cautions.append(say("Resampling single rows ignores the model's clusters."))
    if plan.method == "wild" and (plan.of == "r_squared" or found.scaled.standardized):
        cautions.append(
            say(
                "Wild resamples keep the predictors fixed, so these intervals leave out the "
                "uncertainty in the predictors' spread."
            )
        )
    cautions.append(few_draws(plan.draws, plan.level))
    return [*nodes, *([Paragraph(joined(cautions), "caution")] if any(cautions) else [])]


def _agreement(found: Bootstrap) -> list[Paragraph]:
    """Whether the intervals tell the same story as the model's own tests."""
    fit = found.scaled.fit
    if found.plan.of == "r_squared":
        template = (
            "*R*² is biased upwards, and resamples repeat that bias: theirs averages {bias} "
            "above the estimate. The interval cannot reach below zero, so it is no test."
        )
        return [Paragraph(say(template, bias=found.bias[0]))] if found.bias[0] > 0.005 else []
    slopes = ~np.isnan(found.conf_low + found.p_values)
    if not slopes.any() or fit.specification.firth or _unreliable(found):
        return []
    clear = (found.conf_low > 0) | (found.conf_high < 0)
    torn = slopes & (clear != significant(found.p_values, found.plan.level))
    template = "The intervals agree with the model's own tests on which slopes differ from zero."
    if torn.any():
        template = (
            "For {names}, the interval and the model's own test disagree about zero, so that "
            "conclusion depends on the method."
        )
    return [Paragraph(say(template, names=few(np.array(found.terms, object)[torn].tolist())))]


def _unreliable(found: Bootstrap) -> bool:
    return many_lost(max(found.lost.values(), default=0), found.plan.draws)


def _degenerate(found: Bootstrap) -> list[Paragraph]:
    if not (count := found.degenerate):
        return []
    fit, lost = found.scaled.fit, sorted(found.lost.items(), key=lambda item: -item[1])
    separable = not (fit.link.straight or fit.specification.firth)
    causes = ["separated the outcomes"] * separable + ["lost a level"] * bool(fit.design.factors)
    opening = say(
        "{count:count} of the {draws:count} resamples {were} degenerate, having {causes}.",
        count=count,
        draws=found.plan.draws,
        were="was" if count == 1 else "were",
        causes=series([*causes, "left a variable too few values"], "or"),
    )
    left_out = say("The results leave {them} out.", them="it" if count == 1 else "them")
    if len(lost) < np.isfinite(found.estimate).sum() or lost[-1][1] < count:
        terms = few([say("{n:count} for {term}", n=n, term=term) for term, n in lost])
        template = "Each counts only for what it can estimate, which leaves out {terms}."
        left_out = say(template, terms=terms)
    if not _unreliable(found):
        return [Paragraph(joined([opening, left_out]), "note")]
    cure = say("Merge rare levels, or fit fewer terms.")
    if separable and not fit.by_wald and "events" in fit.offers:
        cure = say("Refit with {how}.", how=both("firth=True", "--firth"))
    doubt = "So many make an interval unreliable."
    return [Paragraph(joined([opening, left_out, doubt, cure]), "caution")]
