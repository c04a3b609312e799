"""What the tests of a model's terms say."""

from __future__ import annotations

import math
from collections import Counter

from slopewise.analyses.terms.anova import Anova, TermTest, containing, largest_partial_eta_sq
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import Term
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.model import estimation, statistic_name
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import few, plural, term_label, test_phrase, transformed_centres
from slopewise.wording.vocabulary import Vocabulary

_MOST_BULLETS = 15
_AFTER = {
    1: "Each term is tested after those above it, so the order matters.",
    2: "Each term is tested after all the others, except interactions that contain it.",
    3: "Each term is tested after all the others.",
}


def anova_title(found: Anova) -> str:
    kind = "analysis of variance" if found.scaled.fit.squares else "tests of terms"
    return f"Type {'I' * found.type} {kind}"


def anova_notes(words: Vocabulary, found: Anova) -> list[Text]:
    fit = found.scaled.fit
    parts = [
        (_AFTER[found.type],),
        _where(words, found),
        say("The statistic is {name}.", name=say(statistic_name(fit).replace("F", "*F*"))),
        outcome_words(words, found.scaled).held_fixed,
        estimation(fit),
    ]
    if fit.squares:
        parts.append(
            say(
                "Partial η² is a term's sum of squares as a share of itself plus the residual one, "
                "and partial ω² corrects it for chance."
            )
        )
        if fit.robust:
            parts.append(say("Sums of squares and effect sizes are the ordinary ones."))
        if found.scaled.outcome.spread:
            parts.append(say("Sums of squares are in standard units."))
    return [joined(parts)]


def _where(words: Vocabulary, found: Anova) -> Text:
    """Where the tests of lower-order terms apply."""
    design = words.design
    numbers = "at their means" + plain(transformed_centres(words)) if found.at_means else "at 0"
    if found.type < 3:
        curved = any(design.powers.degree([node]) > 1 for node in design.numbers.values())
        template = (
            "A power or product written with I() does not count as an interaction, so its parts "
            "are tested {numbers}."
        )
        return say(template, numbers=numbers) if curved else ()
    crossed = any(_factors(words, t) for term in design.terms for t in containing(design, term))
    places = [
        "with equal weight on the levels of other factors" if crossed else None,
        f"with numeric variables {numbers}" if design.has_products else None,
    ]
    if not any(places):
        return ()
    why = "" if found.at_means or not design.has_products else " (centring would change this fit)"
    return say(
        "Within a product, each part is tested {how}{why}.", how=joined(places, " and "), why=why
    )


def _factors(words: Vocabulary, term: Term) -> set[str]:
    return {node.text for node in term.predictors} & words.design.factors.keys()


def anova_sentences(words: Vocabulary, found: Anova) -> list[Node]:
    if not found.tests:
        return [Paragraph(say("The model has no terms to test."))]
    tested = [each for each in found.tests if not math.isnan(each.test.statistic)]
    strongest = {each.term for each in sorted(tested, key=lambda t: t.test.p_value)[:_MOST_BULLETS]}
    bullets = [_finding(words, found, each) for each in tested if each.term in strongest]
    if len(tested) > len(bullets):
        rest = plural(len(tested) - len(bullets), "further term")
        bullets.append(say("See the table for {rest}, with larger *p*-values.", rest=rest))
    cautions = [*_untested(words, found), _qualified(words, found)]
    return [
        *([Bullets(bullets)] if bullets else []),
        *(Paragraph(text, "caution") for text in cautions if text),
    ]


def _finding(words: Vocabulary, found: Anova, each: TermTest) -> Text:
    fit = found.scaled.fit
    size = say("partial η² {eta:=bounded}", eta=each.partial_eta_sq) if fit.squares else ()
    claim = _claim(words, fit, each.term) + _scope(words, found, each.term)
    figures = joined([test_phrase(each.test), size], ", ")
    if significant(each.test.p_value):
        return say("There is evidence that {claim} ({figures}).", claim=claim, figures=figures)
    most = largest_partial_eta_sq(each.test) if fit.squares and not fit.robust else math.nan
    allowed = say(": the 95% CI still allows a partial η² up to {most:bounded}", most=most)
    return say(
        "The data do not settle whether {claim} ({figures}){allowed}.",
        claim=claim,
        figures=figures,
        allowed=() if math.isnan(most) else allowed,
    )


def _claim(words: Vocabulary, fit: Fit, term: Term) -> Text:
    """What it would mean for a term to matter, given how it is coded."""
    design = words.design
    own = outcome_words(words, Scaled(fit))
    outcome, scale = own.subject, own.link_subject
    column = design.columns[term.columns[0]]
    dummies = {contrast.factor.name for contrast in column.contrasts if contrast.dummy}
    within = series(words.name(node) for node in term.predictors if node.text in dummies)
    nodes = [node for node in term.predictors if node.text not in dummies]
    if not nodes:
        template = "{y} differs between the cells of {within}"
        if not design.intercept:
            template = "{y} differs from {zero} at some level of {within}"
        return say(template, y=outcome, zero=own.at_zero.rpartition(" ")[2], within=within)
    nodes.sort(key=lambda node: node.text in design.factors)
    first, *rest = map(words.name, nodes)
    powers = _bases(words, term)
    if not rest and len(powers) > 1 and len(set(powers)) == 1:
        base = words.name(design.powers.bases[powers[0]])
        claim = say(
            "the link between {x} and {y} bends, through {power}", x=base, y=scale, power=first
        )
    elif not rest:
        link = "differs between the levels of" if nodes[0].text in design.factors else "varies with"
        claim = say("{y} {link} {x}", y=outcome, link=link, x=first)
    else:
        claim = say(
            "the link between {x} and {y} depends on {others}{jointly}",
            x=first,
            y=scale,
            others=series(rest),
            jointly=" in combination" if len(rest) > 1 else "",
        )
    return claim + (say(" within some level of {within}", within=within) if within else ())


def _bases(words: Vocabulary, term: Term) -> list[str]:
    lines = words.design.powers.lines
    return [line.node.text for node in term.predictors for line in lines.get(node.text, ())]


def _scope(words: Vocabulary, found: Anova, term: Term) -> Text:
    """The limits of a claim about a term that is also part of a product."""
    design, own = words.design, Counter(_bases(words, term))
    wider = containing(design, term)
    # Type I drops the later products, and type II only the interactions.
    present = [t for t in design.terms if found.type == 3 or (found.type == 2 and t not in wider)]
    factors = _factors(words, term)
    products = [
        t
        for t in present
        if t in wider or (own and own < Counter(_bases(words, t)) and factors <= _factors(words, t))
    ]
    if others := sum((Counter(_bases(words, t)) - own for t in products), Counter[str]()):
        names = few([words.name(design.powers.bases[text]) for text in others])
        template = " at the mean of {names}" if found.at_means else " where {names} {verb} 0"
        return say(template, names=names, verb="is" if len(others) == 1 else "are")
    how = {2: ", with its interactions set aside", 3: " on average"}
    return (how[found.type],) if wider and found.type > 1 else ()


def _untested(words: Vocabulary, found: Anova) -> list[Text]:
    fit, tests = found.scaled.fit, found.tests
    if fit.perfect:
        return [say("The model fits perfectly, so there is no residual variance to test against.")]
    absent = [t for t in tests if not t.test.df]
    short = [t for t in tests if 0 < t.test.df < _nominal_df(words, t.term) * len(fit.equations)]
    beyond = [t for t in tests if t.test.df and math.isnan(t.test.statistic)]
    reasons = (
        (
            absent,
            "There is no test of {names}: in these data, redundant columns or empty cells leave "
            "nothing to test.",
        ),
        (
            short,
            "Empty cells or redundant columns cost {names} some degrees of freedom, so only the "
            "comparisons that the data can estimate are tested.",
        ),
        (beyond, "There is no robust test of {names}: too few clusters or rows bear on that."),
    )
    return [
        say(template, names=few([term_label(words, each.term) for each in group], 8))
        for group, template in reasons
        if group
    ]


def _nominal_df(words: Vocabulary, term: Term) -> int:
    column = words.design.columns[term.columns[0]]
    cells = not column.numbers and all(contrast.dummy for contrast in column.contrasts)
    return len(term.columns) - (cells and words.design.intercept)


def _qualified(words: Vocabulary, found: Anova) -> Text:
    """A clear interaction makes the tests of its parts hard to read."""
    design = words.design
    # A term with a dummy for every level tests slopes within levels, and not their differences.
    clear = [
        each.term
        for each in found.tests
        if significant(each.test.p_value)
        and not any(contrast.dummy for contrast in design.columns[each.term.columns[0]].contrasts)
    ]
    above = {each.term: containing(words.design, each.term) for each in found.tests}
    parts = [term for term, wider in above.items() if any(other in clear for other in wider)]
    if not parts:
        return ()
    return say(
        "There is evidence of an interaction, so one test of {parts} blends patterns that differ. "
        "Look at each with {slopes:code} or {differences:code}.",
        parts=series([term_label(words, term) for term in parts[:6]], "or"),
        slopes="slopes()",
        differences="differences(by=...)",
    )
