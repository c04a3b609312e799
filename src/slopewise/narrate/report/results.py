"""The results in APA style, ready to paste."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from slopewise.analysis.agenda import outermost
from slopewise.analysis.anova import Anova, TermTest
from slopewise.analysis.coefficients import exponentiated
from slopewise.analysis.comparison import Comparison
from slopewise.analysis.margin_estimates import Estimated
from slopewise.analysis.margin_grid import predictors_by_term
from slopewise.analysis.margins import Contrasts
from slopewise.analysis.slopes import Slopes
from slopewise.analysis.statistics import fit_statistics, overall_test
from slopewise.document.nodes import Cell, Number, Paragraph, Text
from slopewise.document.text import joined, say
from slopewise.formula.design import Design, Term
from slopewise.narrate.anova import term_label
from slopewise.narrate.model import explained_quantity
from slopewise.narrate.outcome import event_name
from slopewise.narrate.phrases import few, plural, test_phrase
from slopewise.narrate.report import cells, probes
from slopewise.narrate.report.methods import step_phrase, terms_phrase
from slopewise.narrate.report.regression import R2, View, fit_phrase, gains

_MOST_TERMS, _MOST_FOLLOW_UPS = 12, 6


def model_paragraph(view: View) -> Text:
    """How well one model fits."""
    fit, words = view.scaled.fit, view.words
    if not fit.df_model:
        stats = _coefficient(view, 0) if fit.design.intercept else None
        return say(
            "The model had no slopes to estimate{x}.", x=stats and ("; for the intercept, ", *stats)
        )
    if math.isnan(view.share):
        return ()
    p_value, figures = overall_test(fit).p_value, fit_phrase(view)
    verdict = "" if math.isnan(p_value) else f"was {_significant(view, p_value)} and "
    if fit.linear:
        template = "The model {verdict}accounted for {share:percent} of {what}, {figures}."
        what = explained_quantity(words, fit)
        return say(template, verdict=verdict, share=view.share, what=what, figures=figures)
    found = fit_statistics(view.scaled)
    more = [
        figures,
        cells.equals(("Nagelkerke's ", *R2), Number(found["nagelkerke_r_squared"], "bounded")),
        cells.equals(("AUC",), Number(found["auc"], "bounded")),
    ]
    template = "The model {verdict}removed {share:percent} of the null deviance, {figures}."
    return say(template, verdict=verdict, share=max(view.share, 0), figures=joined(more, ", "))


def steps_paragraph(views: Sequence[View], comparison: Comparison) -> Text:
    """What each step of a hierarchy adds."""
    first, last, fit = views[0], views[-1], views[0].scaled.fit
    verb, what = "accounted for" if fit.linear else "removed", explained_quantity(last.words, fit)
    template = "{which} {verb} {share:percent} of {what}, {figures}."

    def whole(view: View, which: Cell) -> Text:
        if not fit_phrase(view):
            return say("{which} had no slopes to estimate.", which=which)
        share, figures = max(view.share, 0), fit_phrase(view)
        return say(template, which=which, verb=verb, share=share, what=what, figures=figures)

    terms = terms_phrase(first.words, first.words.design.terms)
    parts = [whole(first, say("Model 1, with {terms},", terms=terms) if terms else "Model 1")]
    for i, (change, gain) in enumerate(zip(comparison.changes, gains(views), strict=True), 1):
        test = test_phrase(change.step_test) if change else ()
        outcome = "; the two models could not be tested against each other"
        if change and test:
            how = "improve" if change.grows else "worsen"
            clear = change.step_test.p_value < 1 - last.level
            outcome = (
                f", which significantly {how.rstrip('e')}ed the fit"
                if clear
                else f", which did not significantly {how} the fit"
            )
        parts.append(
            say(
                "Model {i:count} {step}{outcome}, {figures}.",
                i=i + 1,
                step=step_phrase(views[i - 1].words, views[i].words),
                outcome=outcome,
                figures=joined([cells.equals(("Δ", *R2), gain), test and ("Δ", *test)], ", "),
            )
        )
    return joined([*parts, whole(last, "The final model")])


def term_paragraphs(
    view: View, anova: Anova | None, probed: Mapping[Term, Slopes | Contrasts], lead: Cell
) -> list[Paragraph]:
    """A sentence on each term that can be read alone, with the probing of those that are clear."""
    design = view.words.design
    tests = {each.term: each for each in anova.tests} if anova else {}
    terms = outermost(design)
    held = len(terms) > 1 and "Each term was tested with the other predictors held constant."
    paragraphs: list[list[Cell]] = [[lead, held or None]]
    for term in terms[:_MOST_TERMS]:
        sentence, clear = _term(view, term, tests.get(term))
        more = _follow_up(view, probed[term]) if clear and term in probed else ()
        if more:
            paragraphs.append([])
        paragraphs[-1] += [sentence, more]
    if left := len(terms[_MOST_TERMS:]):
        paragraphs[-1].append(say("The table gives {n}.", n=plural(left, "further term")))
    if inner := [term for term in design.terms if term not in terms]:
        template = (
            "The table also gives the coefficients of {terms}, which cannot be read apart from the "
            "terms above."
        )
        paragraphs[-1].append(say(template, terms=few([term_label(view.words, t) for t in inner])))
    return [Paragraph(text) for parts in paragraphs if (text := joined(parts))]


def _significant(view: View, p_value: float) -> str:
    return (
        "statistically significant" if p_value < 1 - view.level else "not statistically significant"
    )


def _coefficient(view: View, column: int) -> Text:
    found, odds = view.estimates, view.odds
    errors = not view.scaled.standardized
    if odds is None:
        size = cells.estimate_phrase(view.symbol, found, column, view.style, errors)
    else:
        parts = [
            cells.equals(view.symbol, Number(found[column].value, view.style)),
            cells.equals(cells.SE, Number(float(found.std_error[column]))) if errors else None,
            cells.estimate_phrase(cells.ODDS, odds, column, "ratio"),
        ]
        size = joined(parts, ", ")
    beta = view.betas[column] if view.betas else None
    return joined(
        [size, beta and cells.equals(cells.BETA, beta), cells.row_test_phrase(found, column)], ", "
    )


def _term(view: View, term: Term, whole: TermTest | None) -> tuple[Text, bool]:
    """A sentence on one term, and whether the term is significant."""
    words, fit = view.words, view.scaled.fit
    design, name, first = fit.design, term_label(words, term), term.columns[0]
    if not fit.solution.kept[term.columns].any():
        return say("The term {name} could not be estimated.", name=name), False
    outcome = words.name(design.outcome.node) if fit.linear else f"the odds of {event_name(words)}"
    if len(term.columns) == 1:
        p_value, figures = view.estimates[first].p_value, _coefficient(view, first)
    elif whole is not None and not math.isnan(p_value := whole.test.p_value):
        size = cells.equals(("partial η²",), Number(whole.partial_eta_sq, "bounded"))
        figures = joined([test_phrase(whole.test), size], ", ")
    else:
        return say("The table gives the coefficients of {name}.", name=name), False
    clear, column = p_value < 1 - view.level, design.columns[first]
    verdict = None if math.isnan(p_value) else _significant(view, p_value)
    own = predictors_by_term(design)
    alone = sum(bool(each.keys() & own[design.terms.index(term)].keys()) for each in own) == 1
    if len(term.predictors) == len(term.columns) == len(column.numbers) == 1 and alone:
        way = "positive" if view.estimates[first].value > 0 else "negative"
        claim = (
            f"was {way} and {verdict}"
            if clear
            else f"was {verdict}"
            if verdict
            else "was estimated"
        )
        template = "The association of {name} with {outcome} {claim}, {figures}."
        return say(template, name=name, outcome=outcome, claim=claim, figures=figures), clear
    what = say("term {name}", name=name)
    if len(term.predictors) > 1 and _has_parts(design, term):
        what = say("{name} interaction", name=name)
    elif len(term.predictors) == 1 and column.contrasts and not column.contrasts[0].dummy:
        factor = column.contrasts[0].factor
        what = say(
            "difference in {outcome} between the levels of {name}", outcome=outcome, name=name
        )
        if len(term.columns) == 1 and factor.coding.kind == "treatment":
            what += say(
                " ({b} compared with {a})", a=factor.levels.labels[0], b=factor.levels.labels[1]
            )
    sentence = say(
        "The {what} was {verdict}, {figures}.",
        what=what,
        verdict=verdict or "estimated",
        figures=figures,
    )
    return sentence, clear


def _has_parts(design: Design, term: Term) -> bool:
    """Whether all that a product is made of is in the model, which makes it an interaction."""
    known = {frozenset(node.text for node in each.predictors) for each in design.terms}
    texts = [node.text for node in term.predictors]
    return all(frozenset(part) in known for part in combinations(texts, len(texts) - 1))


def _effect(symbol: Text, found: Estimated, row: int) -> Text:
    if found.scaled.fit.linear:
        size = cells.estimate_phrase(symbol, found.estimates, row, "estimate")
    else:
        size = cells.estimate_phrase(cells.ODDS, exponentiated(found.original), row, "ratio")
    return joined([size, cells.row_test_phrase(found.estimates, row)], ", ")


def _follow_up(view: View, probe: Slopes | Contrasts) -> Text:
    words, found = view.words, probe.found
    rows = np.flatnonzero(~np.isnan(found.estimates.estimate)).tolist()
    if not 1 < len(rows) <= _MOST_FOLLOW_UPS:
        return ()
    if isinstance(probe, Slopes):
        lead = say("The simple slopes of {name} were", name=words.name(probe.focal.node))
        symbol = probes.slope_symbol(found.scaled)
        names = [
            ("at ", *probes.place_phrase(words, probe.places, p)) for p in probe.places.conditions
        ]
    else:
        groups, symbol = probe.margins.groups, say("difference")
        lead = say(
            "The pairwise comparisons, corrected by {x}'s method, were",
            x=found.correction.method.title(),
        )
        names = [
            joined(
                [
                    f"for {first} against {second}",
                    ("at ", *probes.place_phrase(words, groups, group)) if group else None,
                ]
            )
            for group in groups.conditions
            for first, second in probes.pairs(words, probe)
        ]
    items = [joined([names[row], _effect(symbol, found, row)], ", ") for row in rows]
    return say(
        "{lead}: {first}; and {last}.", lead=lead, first=joined(items[:-1], "; "), last=items[-1]
    )
