"""The results in APA style, ready to paste."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from slopewise.analyses.compare.fit_row_words import R2, gains
from slopewise.analyses.compare.sequence import Compared
from slopewise.analyses.compare.view_words import View
from slopewise.analyses.explain.account import Account
from slopewise.analyses.explain.findings import Curve, WholeTerm
from slopewise.analyses.margins.means import Contrasts
from slopewise.analyses.margins.paper import pairs
from slopewise.analyses.slopes.paper import slope_conditions
from slopewise.analyses.slopes.simple import Slopes
from slopewise.analyses.terms.anova import TermTest
from slopewise.core.estimates import significant
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Paragraph
from slopewise.document.text import joined, say, series
from slopewise.formula.design import Design, Term
from slopewise.inference.agenda import outermost
from slopewise.inference.combinations import Estimated
from slopewise.inference.conditions import node_moved
from slopewise.inference.places import predictors_by_term
from slopewise.inference.units import Scaled
from slopewise.models.goodness import overall_test
from slopewise.report.follow_ups import Probing
from slopewise.report.methods import step_phrase, terms_phrase
from slopewise.report.regression import fit_phrase, named_test
from slopewise.wording import apa as cells
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import bracketed, few, for_move, plural, term_label
from slopewise.wording.places import point_name

_MOST_TERMS, _MOST_FOLLOW_UPS, _MOST_ASKED = 12, 6, 30
_CORRECTIONS = {
    "tukey": "corrected by Tukey's method",
    "holm": "with Holm's correction of the tests and Bonferroni's of the intervals",
}


def model_paragraph(view: View) -> Text:
    """How well one model fits."""
    fit = view.scaled.fit
    if not fit.df_model:
        stats = (
            _coefficient(view, 0)
            if fit.design.intercept and not (fit.categories or fit.first_listed)
            else None
        )
        return say(
            "The model had no slopes to estimate{x}.", x=stats and ("; for the intercept, ", *stats)
        )
    if math.isnan(view.share):
        return ()
    p_value = overall_test(fit).p_value
    verdict = "" if math.isnan(p_value) else f"was {_significant(view, p_value)} and "
    outcome = view.outcome
    found = fit.statistics(1.0) if outcome.measures else {}
    more = (
        cells.equals(symbol, Number(found[name], "estimate" if name == "theta" else "bounded"))
        for name, symbol in outcome.measures.items()
    )
    return say(
        "The model {verdict}{verb} {share:percent} of {what}, {figures}.",
        verdict=verdict,
        verb=outcome.accounted,
        share=max(view.share, 0),
        what=outcome.explained,
        figures=fit_phrase(view, *more),
    )


def steps_paragraph(views: Sequence[View], comparison: Compared) -> Text:
    """What each step of a hierarchy adds."""
    first, last, fit = views[0], views[-1], views[0].scaled.fit
    verb = first.outcome.accounted
    template = "{which} {verb} {share:percent} of {what}, {figures}."

    def whole(view: View, which: Cell) -> Text:
        if not fit_phrase(view):
            return say("{which} had no slopes to estimate.", which=which)
        share, figures = max(view.share, 0), fit_phrase(view)
        what = outcome_words(view.words, Scaled(view.scaled.fit)).explained
        return say(template, which=which, verb=verb, share=share, what=what, figures=figures)

    terms = terms_phrase(first.words, first.words.design.terms)
    parts = [whole(first, say("Model 1, with {terms},", terms=terms) if terms else "Model 1")]
    for i, (change, gain) in enumerate(zip(comparison.changes, gains(views), strict=True), 1):
        test = named_test(fit, change.step_test, "Δ") if change else ()
        outcome = "; the two models could not be tested against each other"
        if change and test:
            how = "improve" if change.grows else "worsen"
            clear = significant(change.step_test.p_value, last.level)
            outcome = (
                f", which significantly {how.rstrip('e')}ed the fit"
                if clear
                else f", which did not significantly {how} the fit"
            )
        step = step_phrase(views[i - 1].words, views[i].words)
        claim = say("Model {i:count} {step}{outcome}", i=i + 1, step=step, outcome=outcome)
        size = cells.equals(("Δ", *R2), Number(gain, "bounded", places=3))
        parts.append((*joined([claim, size, test], ", "), "."))
    return joined([*parts, whole(last, "The final model")])


def term_paragraphs(
    view: View, probing: Probing, account: Account, lead: Cell, always: bool
) -> list[Paragraph]:
    """A sentence on each term that can be read alone. Clear ones are probed, or all `always`."""
    design, anova, probed = view.words.design, probing.anova, probing.found
    tests = {each.term: each for each in anova.tests} if anova else {}
    terms = outermost(design)
    held = len(terms) > 1 and "The result for each term holds the other predictors constant."
    template = "The results are {x}." if view.scaled.fit.mixed else "The results come from {x}."
    within = view.outcome.setting and say(template, x=view.outcome.setting)
    paragraphs: list[list[Cell]] = [[lead, within, held or None]]
    for term in terms[:_MOST_TERMS]:
        sentence, clear = _term(view, term, tests.get(term))
        more = (
            _follow_up(view, probed[term], always) if (clear or always) and term in probed else ()
        )
        if (curves := _curves(account, term)) or more:
            paragraphs += [[curves, sentence, more], []]
        else:
            paragraphs[-1].append(sentence)
    if left := len(terms[_MOST_TERMS:]):
        paragraphs[-1].append(
            say("The table of coefficients gives {n}.", n=plural(left, "further term"))
        )
    inner = [term for term in design.terms if term not in terms]
    paragraphs[-1].append(_inner(view, inner, tests, anova.type if anova else 2))
    return [Paragraph(text) for parts in paragraphs if (text := joined(parts))]


def _curves(account: Account, term: Term) -> Text:
    """The course and the joint test of each curve that a term is part of."""
    names = {name for node in term.predictors for name in node.variables}
    return joined(
        account.narrator.text(finding, brief=True)
        for own in account.lesson.values()
        for finding in own
        if (isinstance(finding, Curve) and names.issuperset(finding.node.variables))
        or (
            isinstance(finding, WholeTerm)
            and finding.why == "curved"
            and names == {name for node in finding.predictors for name in node.variables}
        )
    )


def _significant(view: View, p_value: float) -> str:
    return (
        "statistically significant"
        if significant(p_value, view.level)
        else "not statistically significant"
    )


def _coefficient(view: View, column: int) -> Text:
    found, ratios = view.estimates, view.ratios
    errors = not view.scaled.standardized
    if found[column].robust:
        # The beta's own interval stands apart from the slope's test, which does not give it.
        size = cells.estimate_phrase(view.symbol, found, column, view.style)
        return cells.row_test_phrase(found, column) + bracketed(size)
    if ratios is None:
        size = cells.estimate_phrase(view.symbol, found, column, view.style, errors)
    else:
        parts = [
            cells.equals(view.symbol, Number(found[column].value, view.style)),
            cells.equals(cells.SE, Number(float(found.std_error[column]))) if errors else None,
            cells.estimate_phrase(cells.ratio_symbol(view.scaled.fit), ratios, column, "ratio"),
        ]
        size = joined(parts, ", ")
    beta = view.betas[column + view.scaled.fit.first_listed] if view.betas else None
    return joined(
        [size, beta and cells.equals(cells.BETA, beta), cells.row_test_phrase(found, column)], ", "
    )


def _whole(view: View, whole: TermTest) -> Text:
    size = cells.equals(("partial η²",), Number(whole.partial_eta_sq, "bounded"))
    return joined([named_test(view.scaled.fit, whole.test), size], ", ")


def _inner(view: View, terms: Sequence[Term], tests: Mapping[Term, TermTest], type: int) -> Text:
    """The lower-order terms, whose coefficients depend on where the other variables are zero."""
    words, design = view.words, view.words.design
    sets = dict(zip(design.terms, map(frozenset, predictors_by_term(design)), strict=True))
    tested = [
        say("for {name}, {test}", name=term_label(words, term), test=_whole(view, tests[term]))
        for term in terms
        if term in tests
        and not math.isnan(tests[term].test.p_value)
        and [*sets.values()].count(sets[term]) == 1
    ]
    if terms and len(tested) == len(terms) <= _MOST_FOLLOW_UPS:
        return _listing(f"Type {'I' * type} tests of the lower-order terms were as follows", tested)
    template = "The lower-order terms ({x}) are in the table of coefficients."
    return say(template, x=few([term_label(words, term) for term in terms])) if terms else ()


def _term(view: View, term: Term, whole: TermTest | None) -> tuple[Text, bool]:
    """A sentence on one term, and whether the term is significant."""
    fit, name, first = view.scaled.fit, term_label(view.words, term), term.columns[0]
    if not fit.basis.kept[term.columns].any():
        return say("The term {name} could not be estimated.", name=name), False
    if len(term.columns) * len(fit.equations) == 1:
        row = first - fit.first_listed
        p_value, figures = view.estimates[row].p_value, _coefficient(view, row)
        if math.isnan(p_value):
            return say("The coefficient of {name} was {x}.", name=name, x=figures), False
    elif whole is not None and not math.isnan(p_value := whole.test.p_value):
        figures = _whole(view, whole)
    else:
        return say("The table of coefficients gives those of {name}.", name=name), False
    (what, way), clear = _topic(view, term), significant(p_value, view.level)
    verdict = (f"{way} and " if clear and way else "") + _significant(view, p_value)
    return say("The {what} was {verdict}, {x}.", what=what, verdict=verdict, x=figures), clear


def _topic(view: View, term: Term) -> tuple[Text, str | None]:
    """What a term's test is about and, for a plain slope, its direction."""
    words, design = view.words, view.words.design
    name, column = term_label(words, term), design.columns[term.columns[0]]
    outcome, several = view.outcome.subject, len(view.scaled.fit.equations)
    if len(term.predictors) > 1:
        return say("{x} interaction" if _has_parts(design, term) else "term {x}", x=name), None
    if column.contrasts and not column.contrasts[0].dummy:
        factor = column.contrasts[0].factor
        what = say("difference in {y} between the levels of {x}", y=outcome, x=name)
        if len(term.columns) * several > 1:
            return what, None
        if factor.coding.kind != "treatment":
            # Other codings make the coefficient only a multiple of the difference.
            return say("coefficient of {x}", x=words.term(column)), None
        first, second = factor.levels.labels
        return what + say(" ({b} compared with {a})", a=first, b=second), None
    own = predictors_by_term(design)
    sharing = [each for each in own if each.keys() & own[design.terms.index(term)].keys()]
    if column.contrasts or len(term.columns) > 1 or len(sharing) > 1:
        return say("term {x}", x=name), None
    way = "positive" if view.scaled.basis.values[term.columns[0]] > 0 else "negative"
    return say("association of {x} with {y}", x=name, y=outcome), way if several == 1 else None


def _has_parts(design: Design, term: Term) -> bool:
    """Whether all that a product is made of is in the model, which makes it an interaction."""
    known = {frozenset(node.text for node in each.predictors) for each in design.terms}
    texts = [node.text for node in term.predictors]
    return all(frozenset(part) in known for part in combinations(texts, len(texts) - 1))


def _effect(outcome: OutcomeWords, found: Estimated, row: int, times: float) -> Text:
    """The size as `explain()` gives it, and its test as a paper does."""
    size = outcome.amount(found.estimates[row].times(times)).told(tested=False, brief=True)
    return joined([size, cells.row_test_phrase(found.estimates, row)], ", ")


def _follow_up(view: View, probe: Slopes | Contrasts, asked: bool) -> Text:
    words, found = view.words, probe.found
    rows = np.flatnonzero(~np.isnan(found.estimates.estimate)).tolist()
    if len(rows) < 2 or (
        len(rows) > _MOST_FOLLOW_UPS and not (asked and len(found.rows) <= _MOST_ASKED)
    ):
        return ()
    if isinstance(probe, Slopes):
        places, sides, times = probe.places, [""], probe.times
        lead = say("The simple slopes, {step},", step=for_move(words, probe.move))
        where = slope_conditions(words, probe)
    else:
        places, where, times = probe.margins.groups, [], np.ones(len(found.rows))
        how = _CORRECTIONS[found.correction.method]
        lead = say("The pairwise comparisons, {how},", how=how)
        name = words.name(probe.margins.cells.axes[0].node)
        sides = [f"for {name} {first} against {second}" for first, second in pairs(words, probe)]
    ratios = f", as {view.outcome.ratio_name}s" if view.outcome.ratios else ""
    lead = say("{lead} were as follows{ratios}", lead=lead, ratios=ratios)
    names = [
        joined(
            [
                side,
                "at" if place else None,
                series(f"{words.name(node_moved(c))} = {point_name(words, c)}" for c in place),
            ]
        )
        for place in places.conditions
        for side in sides
    ]
    outcome = outcome_words(words, found.scaled)
    items = [joined([names[row], _effect(outcome, found, row, times[row])], ", ") for row in rows]
    return joined([_listing(lead, items), *where])


def _listing(lead: Cell, items: Sequence[Text]) -> Text:
    last = joined(["and" if len(items) > 1 else None, items[-1]])
    return say("{lead}: {items}.", lead=lead, items=joined([*items[:-1], last], "; "))
