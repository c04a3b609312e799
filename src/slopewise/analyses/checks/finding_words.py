"""Checks in words: what each found, and what to do next."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from slopewise.analyses.checks.formulas import adding
from slopewise.core import pasting
from slopewise.core.estimates import significant, unsettled
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.text import joined, say, series
from slopewise.models.fit import Fit
from slopewise.models.verdicts import Check
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.prepared import steps_of
from slopewise.wording.notices import Notice
from slopewise.wording.outcome import FOR_TWO_VALUES, CheckWords, lexicon
from slopewise.wording.phrases import both, few, plural, typed_formula

_SHARED: Mapping[str, CheckWords] = {
    "reset": CheckWords(
        "Linearity",
        "RESET",
        "the residuals bend with the prediction, {missed}",
        "The residuals show no clear bend.",
        "The slopes and predictions may mislead.",
    ),
    "curvature": CheckWords(
        "Linearity",
        "Curvature",
        "the relation with {term} bends more than the model allows, {missed}",
        "The relation with {term} shows no clear bend.",
        "Its slope and the predictions may mislead.",
    ),
    "vif": CheckWords(
        "Collinearity",
        "VIF",
        "{term} overlaps with the other predictors, which makes its standard error "
        "{wider:ratio} times as large",
        "{term} overlaps little with the other predictors.",
        "Predictions are not harmed.",
    ),
    "outliers": CheckWords(
        "Outliers",
        "Largest studentised residual",
        "the model misses {places} badly (studentised residual {statistic:fixed})",
        "No residual is clearly larger than chance allows.",
    ),
    "influence": CheckWords(
        "Influence",
        "Largest Cook's distance",
        "the estimates lean on {places} (Cook's distance {upto}{statistic:fixed})",
        "No single row moves the estimates much.",
    ),
    "leverage": CheckWords(
        "Influence",
        "Largest leverage",
        "{pinned} leverage 1 ({places}), so some coefficient rests on one row alone",
        "No coefficient rests on one row alone. The average leverage is {mean:bounded}.",
    ),
}
_REASONS: Mapping[str, str] = {
    "many_rows": "Shapiro-Wilk is not valid above 5,000 rows, so Jarque-Bera takes its place.",
    "counted": "The cases of a row stand together, which by itself makes neighbouring residuals "
    "alike, so this test says nothing.",
    "far": "A finding, or its size, hangs on {places}.",
    "no cuts": "With two categories there is one cut, and so nothing to compare.",
    "alike": "The groups of {term} do not differ, so none can stand apart.",
    "several": "With several grouping factors, the pull of single rows is not judged.",
    "needed": "Without {places}, some coefficient could not be estimated at all.",
    "alone": "Collinearity needs at least two terms.",
    "uncentred": "VIFs are undefined without an intercept.",
    "dependent": "{term} follows exactly from the other predictors, so it has no estimate.",
    "sorted": "The rows are in order of the outcome, which by itself makes neighbouring residuals "
    "alike, so this test says nothing.",
}
_HANDLED = {
    "events": "Firth's penalty allows for that.",
    "durbin_watson": "The clustered errors allow for that, if it lies within clusters.",
}
_NORMALITY = {
    (
        True,
        True,
    ): "Prediction intervals rely on normality. With this many rows, the tests of slopes "
    "hardly do.",
    (True, False): "Prediction intervals rely on normality. In a sample this small, the tests do "
    "too.",
    (False, True): "With this many rows, the tests of slopes hardly rely on normality.",
    (False, False): "In a sample this small, the tests rely on normality.",
}
"""By whether the model predicts single cases, and whether it has many rows."""


def words_of(fit: Fit, check: Check) -> CheckWords:
    return _SHARED.get(check.name) or lexicon(fit).checks[check.name]


def _kind(check: Check) -> str:
    return "normality" if "skew" in check.numbers else check.name


def _filled(template: str, fit: Fit, check: Check) -> Text:
    numbers, own = check.numbers, lexicon(fit)
    missed = "and a curve would explain {size:percent} of the residual variance"
    missed = (
        f"and the {own.link_scale} are off by {{size}} (root mean square)"
        if own.link_scale
        else missed
    )
    skew, kurtosis = numbers.get("skew", 0), numbers.get("kurtosis", 0)
    shape = "heavy-tailed" if kurtosis > 0 else "light-tailed"
    if abs(skew) > min(1, abs(kurtosis) / 2):
        shape = f"skewed to the {'right' if skew > 0 else 'left'}"
    pinned = numbers.get("pinned", 0)
    fields: dict[str, Cell | float] = {
        **numbers,
        **{
            n: Number(numbers[n], own.response_style)
            for n in ("predicted", "observed")
            if n in numbers
        },
        "response": own.response,
        "responses": own.responses,
        "independent": own.independent,
        "term": check.term,
        "subject": check.term or "the predictors",
        "size": check.size,
        "statistic": check.statistic,
        "places": few([*check.places, *["others"] * (pinned > len(check.places))]),
        "missed": say(missed, size=check.size),
        "shape": shape,
        "wider": math.sqrt(abs(check.size)),
        "upto": "up to " if len(check.places) > 1 else "",
        "rarer": plural(numbers.get("rarer", 0), "time"),
        "slopes": plural(numbers.get("slopes", 0), "slope"),
        "pinned": plural(pinned, "row has", "rows have"),
    }
    return say(template, **fields)


def _opening(template: str) -> str:
    return template[0].upper() + template[1:]


def finding(fit: Fit, check: Check) -> Text:
    """What the check saw, and what that does to the results."""
    kind, verdict = _kind(check), check.verdict
    if check.reason in _REASONS:
        return say(_REASONS[check.reason], term=check.term, places=few(check.places))
    if verdict == "skipped":
        return ("This model has too few rows or distinct predictions for the test.",)
    if verdict == "fine":
        return _filled(words_of(fit, check).sound, fit, check)
    fault = words_of(fit, check).fault
    if verdict == "unclear" and not significant(check.p_value):
        return ("The test found nothing, but with so few rows it could miss a large fault.",)
    if verdict == "unclear":
        return _filled(f"There is modest evidence that {fault}.", fit, check)
    after = words_of(fit, check).harm
    if verdict == "handled":
        if unsettled(check.p_value):
            return ("The robust errors do not assume this.",)
        errors = "quasi-likelihood" if fit.quasi else "robust"
        after = _HANDLED.get(kind, f"The {errors} errors allow for that.")
    elif verdict == "minor":
        after = "That is too small to matter much."
        if kind in ("events", "influence", "vif", "group_influence"):
            after = ""
    elif check.reason == "decides":
        after = "A finding, or its size, hangs on that."
    elif kind == "normality":
        after = _NORMALITY["single cases" in fit.offers, bool(fit.df_residual >= 100)]
    return _filled(f"{_opening(fault)}. {after}".rstrip(), fit, check)


def advice(fit: Fit, check: Check) -> Text:
    """The next step, for a check that warns."""
    if not check.warns:
        return ()
    kind, steps = _kind(check), []
    resample = _resampling(fit)
    if (
        fit.link.straight
        and fit.spreads[fit.design.outcome.name].two_valued
        and kind in ("normality", "breusch_pagan", "reset", "curvature")
    ):
        return say("The outcome has two values, so use {how}.", how=FOR_TWO_VALUES)
    if check.reason == "stray" and kind != "outliers":
        return say("That goes away without the influential rows, so check those first.")
    if kind in ("outliers", "influence"):
        steps.append(
            say(
                "see {how} and check the data for a mistake",
                how=both("model.observations()", "slopewise check --observations"),
            )
        )
    if kind == "leverage":
        if fit.design.factors:
            steps.append(say("merge any level that has one row with another"))
        steps.append(say("fit fewer terms"))
    if check.formula:
        steps.append(say("try {formula}", formula=typed_formula(check.formula)))
    if kind in ("overdispersion", "zeros") and fit.mixed:
        steps.append(_effects_of_rows(fit))
    elif kind in ("breusch_pagan", "overdispersion"):
        # HC3 is undefined where a row has leverage 1.
        how = _errors("HC1" if check.numbers.get("pinned") else "HC3")
        # Firth's penalty does not go with robust errors.
        own_errors = fit.specification.firth or fit.mixed
        steps.append(resample if own_errors else say("refit with {how}", how=how))
    elif kind == "normality":
        steps.append(resample)
    elif kind == "durbin_watson" and fit.design.absorbed:
        steps.append(say("refit with {how}", how=_by_first_group(fit)))
    elif kind == "durbin_watson" and not fit.mixed:
        template = "if the rows come in groups, name their column in {how}"
        steps.append(say(template, how=both("cluster=", "--cluster")))
    elif kind == "events":
        steps.append(say("fit fewer terms"))
        if not fit.by_wald and "events" in fit.offers:
            steps.append(say("refit with {how}", how=both("firth=True", "--firth")))
    elif kind == "vif":
        steps.append(say("combine the overlapping predictors into one"))
    if (own := words_of(fit, check).remedy) and not (fit.mixed and kind == "zeros"):
        steps.append(say(own))
    if not (steps := list(filter(None, steps))):
        steps.append(say("look for a missing predictor, curve or interaction"))
    first, *rest = joined(steps, ", or ")
    return (_opening(str(first)), *rest, ".")


def _resampling(fit: Fit) -> Text:
    """Rows in groups are resampled a whole group at a time, which crossed groups rule out."""
    how = both("model.bootstrap()", "slopewise bootstrap")
    if (fit.mixed and len(fit.mixed.outermost) > 1) or len(fit.specification.cluster) > 1:
        return ()
    if fit.design.absorbed and not fit.clusters:
        template = "refit with {cluster} and take intervals from {how}"
        return say(template, cluster=_by_first_group(fit), how=how)
    return say("take intervals from {how}", how=how)


def _by_first_group(fit: Fit) -> Text:
    name = fit.design.absorbed[0].variables[0]
    return both(f"cluster={name!r}", f"--cluster {pasting.word(name)}")


def _effects_of_rows(fit: Fit) -> Text:
    """A mixed model has no other form for extra variation, but each row can have an effect."""
    # Where a file was made long, row() numbers the rows that it had before.
    lengthened = steps_of(fit.rows("its advice").selection.source, Lengthening)
    if lengthened or any(len(each) == fit.size for each in fit.design.groupings.values()):
        return ()
    return say(
        "give each row an effect of its own: number the rows with {how} and try {formula}",
        how=both("derive(row_id='row()')", f"--derive {pasting.argument('row_id=row()')}"),
        formula=typed_formula(adding(fit.design, "(1 | row_id)")),
    )


def _errors(name: str) -> Text:
    return both(f"se='{name}'", f"--se {name}")


def gravest(fit: Fit, checks: Sequence[Check]) -> Notice | None:
    """The gravest fault. A wrong shape often causes the others, and so does a wrong scale."""
    serious = [
        c for c in checks if c.verdict == "serious" and c.reason not in ("stray", "decides", "far")
    ]
    # A coefficient that rests on one row is no fault of the model, but a reader must know of it.
    if not (serious := serious or [c for c in checks if c.name == "leverage" and c.warns]):
        return None
    shapes = ("curvature", "reset", "breusch_pagan")
    first = ("events", "influence", *shapes, "outliers", "overdispersion")
    worst = min(serious, key=lambda c: ((*first, c.name).index(c.name), c.order))
    template = _REASONS.get(worst.reason) or _opening(words_of(fit, worst).fault) + "."
    if worst.name == "durbin_watson":
        template += " That matters if the rows are in order of time or of group."
    elif worst.name == "overdispersion":
        template += f" {words_of(fit, worst).harm}"
    topics = dict.fromkeys(words_of(fit, check).topic.lower() for check in (worst, *serious))
    others = series(list(topics)[1:])
    more = say(
        "See {how}{also}.",
        how=both("model.check()", "slopewise check"),
        also=others and say(", which also warns about {x}", x=others),
    )
    step = () if worst.places and not worst.formula else advice(fit, worst)
    return Notice(_filled(template, fit, worst), joined([step, more]))
