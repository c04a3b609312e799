"""The note on what was done."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from slopewise.analyses.compare.coding_words import coding_phrase
from slopewise.analyses.describe.reliability import reliabilities
from slopewise.analyses.describe.scale_words import reliability_sentence, scale_notices
from slopewise.analyses.describe.step_words import recoding_sentence, step_sentences
from slopewise.document.inline import Cell, Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import Term
from slopewise.formula.syntax import Name
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.sources.steps.computing import Filtering
from slopewise.sources.steps.prepared import PreparedSource
from slopewise.sources.steps.recoding import Recoding
from slopewise.sources.steps.remarks import row_remarks
from slopewise.sources.steps.scoring import Scoring
from slopewise.wording.model import (
    clustering,
    dropped,
    lacking,
    overdispersion_note,
    standardising,
    within_rows,
)
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import few, plural, term_label
from slopewise.wording.vocabulary import Vocabulary

_MOST_LISTED, _MOST_FACTORS = 12, 6


def methods(
    words: Sequence[Vocabulary],
    models: Sequence[Scaled],
    standard: Scaled | None,
    level: float,
    intervals: Text,
    version: str,
    group: tuple[str, str] | None,
    opening: Text = (),
) -> list[Node]:
    """`words` and `models` have an entry for each step. A `group` is a column and its value.

    An `opening` says what was fitted, if that was not simply these models.
    """
    last, fit = words[-1], models[-1].fit
    only = group and say("Only rows where {c} is {v} were considered.", c=group[0], v=group[1])
    prepared = _preparation(last, [model.fit for model in models])
    omissions = () if prepared else fit.omissions
    opening = opening or _model(last, fit, len(models))
    design = [opening, _steps(words), only, *omissions, _rows(last, fit)]
    done = [
        _codings(last, fit),
        _centring(models[-1]),
        _betas(standard) if standard else None,
        overdispersion_note(fit),
        lexicon(fit).estimated(fit, reported=True),
        _inference(fit, level),
        intervals,
        say("The analysis was run with slopewise {version}.", version=version),
    ]
    return [Paragraph(text) for text in (prepared, joined(design), joined(done)) if text]


def _preparation(words: Vocabulary, fits: Sequence[Fit]) -> Text:
    """The steps behind the rows and columns that were used, in order, with their counts."""
    selections = [fit.sample.selection for fit in fits if fit.sample]
    if not selections or not isinstance(source := selections[-1].source, PreparedSource):
        return ()
    steps = source.behind(name for own in selections for name in own.screen.names)
    scales = [step for step in steps if isinstance(step, Scoring) and step.items[1:]]
    reliable = {found.scale.name: found for found in reliabilities(source, scales)}
    parts: list[Cell] = []
    called, remarks = partial(_column, words), row_remarks(source.counted())
    used = [(i, step) for i, step in enumerate(source.steps) if any(step is own for own in steps)]
    # A questionnaire's items are often all recoded alike, which takes one sentence.
    for _, group in groupby(used, lambda p: p[1].pairs if isinstance(p[1], Recoding) else p[0]):
        (place, step), *_ = run = list(group)
        if alike := [own for _, own in run if isinstance(own, Recoding)]:
            parts.append(recoding_sentence(alike, called))
        elif not isinstance(step, Filtering):
            parts.append(step_sentences(step, called))
        parts.append(remarks[place])
        if isinstance(step, Scoring) and (found := reliable.get(step.name)):
            kept = any(isinstance(later, Filtering) for later in source.steps[place:])
            parts += [
                reliability_sentence(found, kept),
                *(each.fact for each in scale_notices(found)),
            ]
    return joined([*source.base.omissions, *parts]) if parts else ()


def terms_phrase(words: Vocabulary, terms: Sequence[Term]) -> Text:
    return few([term_label(words, term) for term in terms], _MOST_LISTED)


def step_phrase(before: Vocabulary, after: Vocabulary) -> Text:
    """What one step of a hierarchical regression does, as in "added age and sex"."""
    parts = []
    for verb, own, other in (("added", after, before), ("removed", before, after)):
        known = {term.name for term in other.design.terms}
        names = ["the intercept"] if own.design.intercept > other.design.intercept else []
        names += [term_label(own, term) for term in own.design.terms if term.name not in known]
        if names:
            parts.append(say("{verb} {terms}", verb=verb, terms=few(names, _MOST_LISTED)))
    return series(parts) or say("used the formula {f:code}", f=after.design.formula)


def _model(words: Vocabulary, fit: Fit, steps: int) -> Text:
    design, spec = fit.design, fit.specification
    if fit.squares:
        how = "weighted least squares" if fit.weighted else "ordinary least squares"
    elif fit.mixed and fit.link.straight and spec.reml:
        how = "restricted maximum likelihood (REML)"
    else:
        how = "Firth's penalised likelihood" if spec.firth else "maximum likelihood"
    on = say(" on {terms}", terms=terms_phrase(words, design.terms)) if design.terms else ()
    if steps > 1:
        on = ()
    elif not design.terms:
        on = (" with no predictors",)
    extras = [
        spec.weights
        and say("with {name} as {kind} weights", name=spec.weights, kind=spec.weight_type),
        None if design.intercept else "without an intercept",
        design.offsets and say("with {x} as an offset", x=few([*map(words.name, design.offsets)])),
    ]
    sentence = say(
        "{a} {kind} regression of {outcome}{on} was {fitted}{extras}.",
        a="An" if steps == 1 and fit.title[0] in "aeiou" else "A",
        kind="hierarchical " * (steps > 1) + fit.title,
        outcome=words.name(design.outcome.node),
        on=on,
        fitted=f"fitted by {how}" if fit.sample else "derived from summary statistics",
        extras=(", ", *rest) if (rest := series(extra for extra in extras if extra)) else (),
    )
    return joined([sentence, outcome_words(words, Scaled(fit)).definition])


def _steps(words: Sequence[Vocabulary]) -> Text:
    if len(words) < 2:
        return ()
    first = terms_phrase(words[0], words[0].design.terms) or "no predictors"
    steps = [
        say("Model {i:count} {step}.", i=i + 1, step=step_phrase(words[i - 1], words[i]))
        for i in range(1, len(words))
    ]
    return joined(
        [say("Model 1 contained {x}.", x=first), *steps, "All were fitted to the same rows."]
    )


def _rows(words: Vocabulary, fit: Fit) -> Text:
    tally = fit.tally
    if tally is None:
        if math.isnan(fit.n):
            return ("The sample size was not given.",)
        return say("The sample size was {n:count}.", n=fit.n)
    trials = within_rows(fit)
    if tally.used == tally.total:
        template = "All {rows}{trials} were complete and were analysed."
        return say(template, rows=plural(tally.used, "row"), trials=trials)
    return say(
        "Of {total:count} rows, {used:count} were analysed{trials}, after listwise deletion of "
        "{dropped}.",
        total=tally.total,
        used=tally.used,
        trials=trials,
        dropped=dropped(tally, partial(_column, words), lacking(fit)),
    )


def _column(words: Vocabulary, name: str) -> str:
    """A column by its label. The weights and clusters are not among the model's variables."""
    known = name in words.design.learned.variables
    return words.name(Name.of(name)) if known else words.labels.get(name, name)


def _betas(standard: Scaled) -> Text:
    how = plain(standardising(standard))
    return say("For standardised coefficients (β), {how}", how=how[0].lower() + how[1:])


def _codings(words: Vocabulary, fit: Fit) -> Text:
    factors = list(fit.design.factors.values())
    parts = [
        say(
            "The factor {name} was {how}.",
            name=words.name(f.node),
            how=coding_phrase(fit.design, f),
        )
        for f in factors[:_MOST_FACTORS]
    ]
    if more := len(factors[_MOST_FACTORS:]):
        parts.append(say("The codings of {n} are not listed here.", n=plural(more, "more factor")))
    return joined(parts)


def _centring(scaled: Scaled) -> Text:
    if scaled.method == "centered":
        if scaled.centred:
            return ("Numeric predictors were centred on their means.",)
        return ("Nothing was centred, because centring would have changed the fit.",)
    return ()


def _inference(fit: Fit, level: float) -> Text:
    spec = fit.specification
    needed = [
        *(["the correlations of all the variables"] if fit.moments is None else []),
        *(["the sample size"] if math.isnan(fit.n) else []),
    ]
    if needed:
        return say("Tests and intervals would need {x}.", x=series(needed))
    if spec.cluster:
        errors = clustering(spec, fit.cluster_counts)
    elif fit.robust:
        errors = say("heteroscedasticity-consistent ({kind})", kind=spec.se)
    else:
        errors = (
            "classical"
            if fit.squares
            else f"quasi-{lexicon(fit).r_family}"
            if fit.quasi
            else "model-based",
        )
    return say(
        "Standard errors were {errors}, and tests of coefficients were two-sided, with α = {alpha} "
        "and {level}% confidence intervals (CIs).",
        errors=errors,
        alpha=f"{1 - level:.4g}".removeprefix("0"),
        level=f"{100 * level:g}",
    )
