"""Sentences about a model as a whole: its rows, its fit and its units."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from slopewise.core.data import Source
from slopewise.core.rows import Tally
from slopewise.core.tails import chi_squared_p_value
from slopewise.document.inline import Text
from slopewise.document.text import joined, plain, say, series
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.specification import Specification
from slopewise.sources.steps.prepared import moves_rows
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import bracketed, capital, few, plural
from slopewise.wording.vocabulary import Vocabulary

_METHODS = {
    "variables": "Numeric variables were turned into z-scores before any products were formed, and "
    "factors keep their coding.",
    "columns": "Every column of the design was turned into a z-score, dummies and products too, as "
    "for the Beta of SPSS and Stata.",
    "two_sd": "Numeric predictors were centred and divided by two SDs, and two-valued ones were "
    "left as they are.",
    "x": "Only the numeric predictors were turned into z-scores.",
    "y": "Only the outcome was turned into a z-score.",
    "median_mad": "Numeric variables were centred on their medians and divided by their median "
    "absolute deviations (MADs, times 1.4826).",
    "level": "Each slope was scaled by the SDs of its own level: within groups, or between them.",
    "latent": "Numeric predictors were turned into z-scores, and the log-odds were divided by the "
    "SD of the latent propensity.",
}
_WEIGHTS = {
    "precision": "Rows are weighted by {name}, as precision weights (inverse variances).",
    "frequency": "Rows are weighted by {name}, as frequency weights (counts of cases).",
    "sampling": "Rows are weighted by {name}, as sampling (survey) weights.",
}


def title(scaled: Scaled) -> str:
    prefix = "standardised " if scaled.standardized else "mean-centred " if scaled.centred else ""
    return plain(capital((f"{prefix}{scaled.fit.title} model: ",))) + " ".join(
        scaled.fit.design.formula.split()
    )


def rows_used(fit: Fit) -> Text:
    """How many rows were fitted, and why any were not."""
    tally = fit.tally
    if tally is None:
        size = "no sample size" if math.isnan(fit.n) else say("*n* = {n:count}", n=fit.n)
        return say("The model was made from summary statistics, with {size}.", size=size)
    trials, lack = within_rows(fit), lacking(fit)
    if fit.sample and moves_rows(fit.sample.selection.source):
        # The counts are told in the order in which the rows were lost.
        subject = "Within its group, the model" if fit.sample.selection.screen.only else "The model"
        return joined([*fit.omissions, _tallied(tally, True, trials, subject, lack)])
    return rows_of(tally, fit.omissions, trials, lack=lack)


def within_rows(fit: Fit) -> Text:
    """The cases and trials that the rows stand for, in brackets."""
    counts = [fit.counted and plural(fit.n, "case"), fit.trials and plural(fit.trials, "trial")]
    return bracketed(joined([count for count in counts if count], ", "))


def rows_of(
    tally: Tally,
    omissions: Sequence[str],
    trials: Text = (),
    subject: str = "The model",
    lack: str = "weight",
) -> Text:
    return joined([_tallied(tally, not omissions, trials, subject, lack), *omissions])


def _tallied(tally: Tally, whole_file: bool, trials: Text, subject: str, lack: str) -> Text:
    if tally.used == tally.total:
        return say(
            "{subject} uses {all}{rows}{trials}.",
            subject=subject,
            all="all " if whole_file else "",
            rows=plural(tally.used, "row"),
            trials=trials,
        )
    return say(
        "{subject} uses {used:count} of {total:count} rows{trials}, and drops {dropped}.",
        subject=subject,
        used=tally.used,
        total=tally.total,
        trials=trials,
        dropped=dropped(tally, lack=lack),
    )


def lacking(fit: Fit) -> str:
    """What a row lacks that counts for nothing."""
    return "trials or weight" if fit.trials else "weight"


def dropped(tally: Tally, called: Callable[[str], str] = str, lack: str = "weight") -> Text:
    """As in "4 for missing values (age in 4)"."""
    worst = sorted(tally.missing.items(), key=lambda item: -item[1])
    causes = few([say("{name} in {n:count}", name=called(name), n=n) for name, n in worst], 6)
    reasons = {
        "{n:count} for missing values ({causes})": tally.incomplete,
        "{n:count} for having no " + lack: tally.weightless,
        "{n:count} for being alone in an absorbed group": tally.alone,
    }
    return series(say(reason, n=n, causes=causes) for reason, n in reasons.items() if n)


def case_noun(fit: Fit) -> str:
    """What `fit.n` counts."""
    return "case" if fit.counted else "row"


def estimation(fit: Fit) -> Text:
    """The weights and standard errors, where they are not the ordinary ones."""
    source = fit.sample.selection.source if fit.sample else None
    return joined(
        [
            errors_and_weights(fit.specification, source, fit.cluster_counts),
            overdispersion_note(fit),
            lexicon(fit).estimated(fit),
        ]
    )


def overdispersion_note(fit: Fit) -> Text:
    if not (fit.quasi and (found := fit.dispersion)):
        return ()
    own = chi_squared_p_value(found.statistic, found.df)
    return say(
        "The counts are overdispersed: they vary {ratio:ratio} times as much as {independent} "
        "would (Pearson's χ²({df}) {x:=fixed}{allowing}*p* {p:=p}). "
        "The errors and tests allow for that "
        "(quasi-{family}).",
        independent=lexicon(fit).independent,
        family=lexicon(fit).r_family,
        ratio=found.ratio,
        df=f"{found.df:.0f}",
        x=found.statistic,
        allowing=", " if found.p_value == own else "; allowing for small counts, ",
        p=found.p_value,
    )


def weighting(spec: Specification, source: Source | None) -> Text:
    switched_on = source.weight if source else None
    if spec.weights is None:
        return (
            say("The file's weight, {name}, is ignored.", name=switched_on) if switched_on else ()
        )
    name = spec.weights + (
        ", which the file has switched on" if spec.weights == switched_on else ""
    )
    too = "" if spec.weight_type == "frequency" else " Means and SDs are weighted too."
    return say(_WEIGHTS[str(spec.weight_type)] + too, name=name)


def clustering(spec: Specification, counts: Sequence[int]) -> Text:
    """As in "clustered by firm and year (CR1, 50 and 10 clusters)"."""
    sizes = series([say("{n:count}", n=count) for count in counts])
    return say(
        "clustered by {names} (CR1{sizes})",
        names=series(spec.cluster),
        sizes=sizes and say(", {sizes} clusters", sizes=sizes),
    )


def errors_and_weights(
    spec: Specification, source: Source | None, clusters: Sequence[int] = ()
) -> Text:
    parts = [weighting(spec, source)]
    if spec.firth:
        parts.append(say("The likelihood has Firth's penalty."))
    if spec.cluster:
        parts.append(say("Standard errors are {how}.", how=clustering(spec, clusters)))
    elif spec.se != "classical":
        what = " to unequal variances" * (
            spec.family == "gaussian" and spec.weight_type != "sampling"
        )
        parts.append(say("Standard errors are robust{what} ({kind}).", what=what, kind=spec.se))
    return joined(parts)


def units(words: Vocabulary, scaled: Scaled, standard: Scaled | None) -> Text:
    """What the units of the coming sentences are. This is where SD is spelt out."""
    parts, outcome = [], outcome_words(words, scaled)
    if outcome.log and outcome.relative:
        what = "are transformed back" if outcome.log.plus else "are geometric means"
        template = "The outcome is logged, so predictions {what}, and differences are relative."
        parts.append(say(template, what=what))
    if scaled.fit.trials and words.design.numbers:
        parts.append(("Means and SDs count each trial.",))
    if scaled.method == "centered" and scaled.centred:
        parts.append(
            say(
                "Numeric predictors are measured from their means. That changes the intercept, and "
                "any slope that is part of a product, to their values at the means. The fit, the "
                "predictions and the highest-order terms do not change."
            )
        )
    elif scaled.method == "centered":
        parts.append(say("Nothing was centred, because centring would change this fit."))
    if standard is not None:
        parts.append(standardising(standard) if scaled.standardized else ())
        unit, node = standard.outcome, words.design.outcome.node
        spread = (
            "median absolute deviation (MAD)"
            if standard.method == "median_mad"
            else "standard deviation (SD)"
        )
        if standard.method == "level" and standard.fit.mixed:
            within, between = (
                words.amount(node, sd, "value") for sd in standard.fit.mixed.outcome_sds()
            )
            template = (
                "One {spread} of {name} is {within} within groups, and {between} between them."
            )
            parts.append(
                say(template, spread=spread, name=words.name(node), within=within, between=between)
            )
        elif unit.spread and standard.fit.link.straight:
            size = words.amount(node, unit.scale, "value")
            parts.append(
                say(
                    "One {spread} of {name} is {size}{over}.",
                    over=", over the rows of all groups" * bool(words.design.groupings),
                    spread=spread,
                    name=words.name(node),
                    size=size,
                )
            )
        elif unit.spread:
            parts.append(
                say(
                    "One {spread} of that propensity is {size} on the scale of {scale}.",
                    scale=outcome.link_scale,
                    spread=spread,
                    size=unit.scale,
                )
            )
        elif words.design.numbers:
            step = (
                "two standard deviations (SDs)" if standard.method == "two_sd" else f"one {spread}"
            )
            parts.append(say("A beta is for {step} of a numeric predictor.", step=step))
    return joined(parts)


def standardising(standard: Scaled) -> Text:
    """What was scaled by what."""
    method = (
        "x" if standard.method == "variables" and not standard.outcome.spread else standard.method
    )
    design = standard.fit.design
    if method == "variables" and not design.factors and not design.has_products:
        return (
            "All variables were turned into z-scores."
            if standard.centred
            else "All variables were divided by their SDs.",
        )
    text = _METHODS[method]
    return (
        text
        if standard.centred
        else text.replace("turned into z-scores", "divided by their SDs").replace(
            "turned into a z-score", "divided by its SD"
        ),
    )


def beta_interval_note(standard: Scaled) -> Text:
    fit = standard.fit
    if math.isnan(fit.df_residual) or fit.moments is None:
        return ()
    if standard.interval == "normal":
        return ("Intervals for betas use normal theory (Yuan and Chan, 2011).",)
    if standard.interval == "classical":
        return ("Intervals for betas are classical: they treat the SDs as known.",)
    if standard.method == "median_mad":
        return ("Intervals for betas come from a seeded bootstrap.",)
    if fit.mixed:
        return ("Intervals for betas allow for the groups, and for the SDs being estimated.",)
    kind = fit.specification.se if fit.robust else fit.errors_of_betas
    return say(
        "Intervals for betas are robust ({kind}) and allow for the SDs being estimated.", kind=kind
    )


def statistic_name(fit: Fit) -> str:
    """What kind of test compares nested parts of this model."""
    if fit.mixed and fit.link.straight:
        return "F"
    if not fit.by_wald:
        penalised = "penalised " if fit.specification.firth else ""
        return "F" if fit.squares or fit.quasi else f"{penalised}likelihood-ratio χ²"
    return "Wald χ²" if math.isinf(fit.basis.df_residual) else "Wald F"


def share_note(fit: Fit) -> Text:
    whose = lexicon(fit).whose
    return say("*R*² is {whose}*R*².", whose=whose) if whose else ()
