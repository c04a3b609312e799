"""What a comparison of models says."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

from slopewise.analyses.compare.nesting import offsets_of
from slopewise.analyses.compare.sequence import Compared, Increment
from slopewise.analyses.terms.anova import largest_partial_eta_sq
from slopewise.core.estimates import significant
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.formula.design import Term
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.goodness import overall_test, r_squared
from slopewise.wording.model import case_noun, estimation, share_note, statistic_name, within_rows
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import few, plural, term_label, test_phrase
from slopewise.wording.vocabulary import Vocabulary

_TOO_CLOSE = 2.0
"""The gap in an information criterion below which, by convention, it has no preference."""


def comparison_notes(found: Compared) -> list[Text]:
    fits = found.fits
    notes = [
        say("Model {i:count}: {formula}", i=i, formula=" ".join(fit.design.formula.split()))
        + (f" ({fit.title})",) * (len({each.title for each in fits}) > 1)
        for i, fit in enumerate(fits, 1)
    ]
    largest = max(fits, key=lambda fit: fit.parameter_count)
    parts = [estimation(largest)]
    if any(fit.mixed and fit.link.straight for fit in fits):
        parts[0] = say("Mixed models were refitted by maximum likelihood, as a comparison needs.")
    if any(found.changes):
        template = "The statistic is the {name} for the change from the model above."
        name = "likelihood-ratio χ²" if largest.mixed else statistic_name(largest)
        parts.insert(0, say(template, name=say(name.replace("F", "*F*"))))
    if not largest.quasi and any(fit.quasi for fit in fits):
        parts.append(say("A smaller model is overdispersed, and its own errors allow for that."))
    if largest.own_scale:
        parts.append(say("Each *R*² has a baseline of its own, so only the likelihoods compare."))
    if any(change and change.test.bounded for change in found.changes):
        parts.append(say("The *p*-value allows for the extra variation being tested at its limit."))
    if len({fit.parameter_count - fit.basis.rank for fit in fits}) > 1 and largest.mixed:
        parts.append(
            say("A test of random terms is cautious: its *p*-value may be twice too large.")
        )
    if found.pools_error:
        parts.append(
            say(
                "Each *F* uses the last model's residual variance, as R does. The step columns use "
                "each step's own, as the *F* change of SPSS does, and the sentences follow those."
            )
        )
    parts.insert(0, share_note(largest))
    if len({(f.design.intercept, *(node.text for node in f.design.offsets)) for f in fits}) > 1:
        parts.append(
            say(
                "Intercepts or offsets differ, so each *R*² has its own baseline. A change is "
                "measured against that of the larger model."
            )
        )
    if list(found.order) != sorted(found.order):
        parts.append(say("The models were put in order of size."))
    return [*notes, joined(parts)]


def comparison_sentences(words: Sequence[Vocabulary], found: Compared) -> list[Node]:
    """`words` has the vocabulary of each model, in the comparison's order."""
    steps = [_step(words, found, i) for i in range(1, len(words))]
    nodes: list[Node] = [Paragraph(joined([_rows(found), *found.fits[0].omissions]))]
    if any(found.changes):
        nodes.append(Bullets([_start(words[0], found.fits[0]), *steps]))
    else:
        text = say(
            "As their formulas stand, the models are not nested: {which} a special case of the "
            "{other}, so there is no test of change.",
            which="neither is" if len(words) == 2 else "none is",
            other="other" if len(words) == 2 else "next",
        )
        nodes.append(Paragraph(text))
    return [*nodes, *([Paragraph(text)] if (text := _criteria(found)) else [])]


def _rows(found: Compared) -> Text:
    fit, sizes = found.fits[0], found.former_sizes
    everyone = "Both models" if len(sizes) == 2 else f"All {len(sizes)} models"
    if fit.tally is None:
        template = "{all} were made from the same summary statistics, with *n* = {n:count}."
        if math.isnan(fit.n):
            template = "{all} were made from summary statistics. Without *n* there are no tests."
        return say(template, all=everyone, n=fit.n)
    if any(size != fit.n for size in sizes):
        return say(
            "Missing values gave the models different {noun}s ({sizes}), so they were refitted to "
            "the {n:count} {noun}s that they have in common.",
            noun=case_noun(fit),
            sizes=series(say("{n:count}", n=size) for size in sizes),
            n=fit.n,
        )
    same = say(
        "{all} use the same {rows}{within}",
        all=everyone,
        rows=plural(fit.size, "row"),
        within=within_rows(fit) if fit.counted else (),
    )
    tally = max((f.tally for f in found.fits if f.tally), key=lambda each: len(each.missing))
    if not tally.incomplete:
        return (*same, ".")
    return say(
        "{same}. Of {total:count}, {lost:count} were dropped from each for a missing value in "
        "{names}.",
        same=same,
        total=tally.total,
        lost=tally.incomplete,
        names=series(tally.missing, "or") if len(tally.missing) <= 6 else "some variable",
    )


def _r_squared(fit: Fit) -> Text:
    return say("{whose}*R*² {r2:=bounded}", whose=lexicon(fit).whose, r2=r_squared(fit))


def _start(words: Vocabulary, fit: Fit) -> Text:
    if not fit.df_model or math.isnan(r_squared(fit)):
        return say("Model 1 is the baseline.")
    return say(
        "Model 1, with {terms}, accounts for {share:percent} of {what} ({figures}).",
        terms=few([term_label(words, term) for term in fit.design.terms], 6),
        share=r_squared(fit),
        what=outcome_words(words, Scaled(fit)).explained,
        figures=joined([_r_squared(fit), test_phrase(overall_test(fit))], ", "),
    )


def _step(words: Sequence[Vocabulary], found: Compared, i: int) -> Text:
    change = found.changes[i - 1]
    if change is None:
        template = (
            "As written, models {a:count} and {b:count} are not nested, so there is no test of "
            "change."
        )
        return say(template, a=i, b=i + 1)
    if not change.test.df:
        template = (
            "Model {b:count} adds nothing to model {a:count}: they make the same predictions."
        )
        return say(template, a=i, b=i + 1)
    if change.nesting.larger.own_scale:
        return _by_likelihood(words, change, i)
    if math.isnan(change.gain):
        return say("The outcome does not vary, so model {b:count} has nothing to add.", b=i + 1)
    larger, test = change.nesting.larger, change.step_test
    rises = change.grows == (change.gain >= 0)

    outcome = say(
        "Model {b:count} {how}, and {verb} {gain:percent} of {what}{beyond} ({figures}).",
        b=i + 1,
        how=_edit(words[i - 1], words[i], change),
        verb="accounts for a further" if rises else "gives up",
        gain=abs(change.gain),
        what=outcome_words(words[i if change.grows else i - 1], Scaled(larger)).explained,
        beyond=", more than chance would readily give" if significant(test.p_value) else "",
        figures=joined([_r_squared(found.fits[i]), test_phrase(test)], "; for the change, "),
    )
    return joined([outcome, _doubt(change)])


def _by_likelihood(words: Sequence[Vocabulary], change: Increment, i: int) -> Text:
    test, (before, after) = (
        change.step_test,
        (change.nesting.smaller, change.nesting.larger)[:: 1 if change.grows else -1],
    )
    edits = [
        say("is {new} in place of {old}", new=after.title, old=before.title)
        if before.title != after.title
        else (),
        _edit(words[i - 1], words[i], change) if before.basis.rank != after.basis.rank else (),
    ]
    if test.df > abs(before.basis.rank - after.basis.rank) and not test.bounded:
        more = (
            "further " * bool(before.mixed) if change.grows else "fewer " if after.mixed else "no "
        )
        edits.append(say("has {more}random effects", more=more))
    how = series(filter(None, edits))
    if math.isnan(test.p_value):
        return say("Model {b:count} {how}, which robust errors cannot test.", b=i + 1, how=how)
    way = "better" if change.grows else "worse"
    verdict = f"fits clearly {way}" if significant(test.p_value) else f"does not fit clearly {way}"
    template = "Model {b:count} {how}, and {verdict} ({test})."
    return say(template, b=i + 1, how=how, verdict=verdict, test=test_phrase(test))


def _edit(before: Vocabulary, after: Vocabulary, change: Increment) -> Text:
    """What a step does to the formula."""
    added, dropped = _only_in(after, before, term_label), _only_in(before, after, term_label)
    if set(added) & set(dropped):
        # Labels do not tell x from factor(x).
        added, dropped = (
            _only_in(a, b, lambda _, t: t.name) for a, b in permutations([after, before])
        )
    if added and dropped:
        return say("has {new} in place of {old}", new=few(added, 6), old=few(dropped, 6))
    return say(
        "{verb} {terms}", verb="adds" if change.grows else "drops", terms=few(added or dropped, 6)
    )


def _only_in(
    one: Vocabulary, other: Vocabulary, name: Callable[[Vocabulary, Term], str]
) -> list[str]:
    def parts(term: Term) -> frozenset[str]:
        return frozenset(node.text for node in term.predictors)

    design, known = one.design, set(map(parts, other.design.terms))
    return [
        *(["an intercept"] if design.intercept > other.design.intercept else []),
        *(name(one, term) for term in design.terms if parts(term) not in known),
        *sorted(offsets_of(design) - offsets_of(other.design)),
    ]


def _doubt(change: Increment) -> Text:
    larger, test = change.nesting.larger, change.step_test
    if math.isnan(test.statistic):
        return say("Too few clusters bear on the change to test it.") if larger.clusters else ()
    if significant(test.p_value):
        return ()
    most = largest_partial_eta_sq(test) if larger.squares and not larger.robust else math.nan
    if math.isnan(most):
        return say("Chance could readily give that, though a real difference is not ruled out.")
    return say(
        "Chance could readily give that, though the 95% CI still allows the larger model up to "
        "{most:percent} of the variance that the smaller leaves.",
        most=most,
    )


def _criteria(found: Compared) -> Text:
    aic, bic = found.criteria("aic"), found.criteria("bic")
    if not np.isfinite([aic, bic]).all():
        return ()
    fit = found.fits[0]
    return joined(
        [
            _preference("AIC", aic),
            _preference("BIC", bic),
            say("Both weigh fit against size, and BIC charges more for each coefficient.")
            if fit.n > math.e**2 and np.argmin(aic) != np.argmin(bic)
            else (),
            say("Neither allows for the clusters.") if fit.clusters else (),
            say("Neither allows for the overdispersion.") if found.fits[-1].quasi else (),
            say("Both leave out Firth's penalty, so they are only a rough guide.")
            if fit.specification.firth
            else (),
        ]
    )


def _preference(name: str, values: Sequence[float]) -> Text:
    best, second = np.argsort(values, kind="stable")[:2].tolist()
    gap = values[second] - values[best]
    template = "{name} favours model {best:count}, by {gap:fixed} over model {next:count}."
    if gap < _TOO_CLOSE:
        best, second, gap = *sorted([best, second]), round(gap, 6)
        template = (
            "By {name}, models {best:count} and {next:count} are about level ({gap:fixed} apart)."
        )
    return say(template, name=name, best=best + 1, next=second + 1, gap=gap)
