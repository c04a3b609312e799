"""Checks in words: what each found, and what to do next."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from slopewise.analysis.checks import Check
from slopewise.core import pasting
from slopewise.document.nodes import Cell, Paragraph, Text
from slopewise.document.text import joined, say
from slopewise.fit.fit import Fit
from slopewise.narrate.phrases import few, plural

TOPICS: Mapping[str, tuple[str, str]] = {
    "reset": ("Linearity", "RESET"),
    "curvature": ("Linearity", "Curvature"),
    "calibration": ("Calibration", "Hosmer-Lemeshow"),
    "binned_residuals": ("Calibration", "Binned residuals outside"),
    "breusch_pagan": ("Equal variance", "Breusch-Pagan"),
    "shapiro_wilk": ("Normality", "Shapiro-Wilk"),
    "jarque_bera": ("Normality", "Jarque-Bera"),
    "skewness": ("Normality", "Skewness"),
    "kurtosis": ("Normality", "Excess kurtosis"),
    "durbin_watson": ("Independence", "Durbin-Watson"),
    "events": ("Events", "Rarer outcome for each slope"),
    "overdispersion": ("Dispersion", "Pearson's χ²"),
    "vif": ("Collinearity", "VIF"),
    "outliers": ("Outliers", "Largest studentised residual"),
    "influence": ("Influence", "Largest Cook's distance"),
    "leverage": ("Influence", "Largest leverage"),
}
"""For each check, the assumption and what is measured."""
_SHAPE = "skewness {skew:fixed}, excess kurtosis {kurtosis:fixed}"
_FAULTS: Mapping[str, str] = {
    "reset": "the residuals bend with the prediction, {missed}",
    "curvature": "the relation with {term} bends more than the model allows, {missed}",
    "calibration": "the probabilities miss: where the model predicts {predicted:percent}, the "
    "share observed is {observed:percent}",
    "binned_residuals": "the mean residual lies beyond two standard errors in {outside:count} of "
    "{bins:count} bins of the predicted probability, where 1 in 20 is expected",
    "breusch_pagan": "the residual variance changes with the predictors, typically by "
    "{size:percent} of its average",
    "normality": f"the residuals are {{shape}} ({_SHAPE})",
    "durbin_watson": "neighbouring rows have similar residuals (correlation {size:bounded})",
    "events": "the rarer outcome occurs {rarer} for {slopes}, and about 10 for each slope are "
    "advisable",
    "overdispersion": "the counts vary {size:ratio} times as much as independent trials would",
    "vif": "{term} overlaps with the other predictors, which makes its standard error "
    "{wider:ratio} times as large",
    "outliers": "the model misses {places} badly (studentised residual {statistic:fixed})",
    "influence": "the estimates lean on {places} (Cook's distance {upto}{statistic:fixed})",
    "leverage": "{pinned} leverage 1 ({places}), so some coefficient rests on one row alone",
}
_HARMS: Mapping[str, str] = {
    "reset": "The slopes and predictions may mislead.",
    "curvature": "Its slope and the predictions may mislead.",
    "breusch_pagan": "That biases no slope, but the standard errors and tests may be wrong.",
    "durbin_watson": "If the rows are in order of time or of group, the standard errors are "
    "probably too small. If their order means nothing, neither does this.",
    "events": "The odds ratios are probably too extreme.",
    "overdispersion": "The standard errors are too small.",
    "vif": "Predictions are not harmed.",
}
_SOUND: Mapping[str, str] = {
    "reset": "The residuals show no clear bend.",
    "curvature": "The relation with {term} shows no clear bend.",
    "calibration": "The predicted probabilities agree with the shares observed.",
    "binned_residuals": "The mean residuals stay near zero across the predicted probabilities.",
    "breusch_pagan": "The residual variance shows no clear change with the predictors.",
    "normality": f"The residuals show no clear departure from normality ({_SHAPE}).",
    "durbin_watson": "Neighbouring rows do not have similar residuals. This tests only the order "
    "of the rows, and cannot see other dependence.",
    "events": "There are enough cases of the rarer outcome.",
    "overdispersion": "The counts vary about as much as independent trials would.",
    "vif": "{term} overlaps little with the other predictors.",
    "outliers": "No residual is clearly larger than chance allows.",
    "influence": "No single row moves the estimates much.",
    "leverage": "No coefficient rests on one row alone. The average leverage is {mean:bounded}.",
}
_REASONS: Mapping[str, str] = {
    "many_rows": "Shapiro-Wilk is not valid above 5,000 rows, so Jarque-Bera takes its place.",
    "weighted": "A weighted row of a logistic model stands for many cases, so it is not tested.",
    "counted": "The cases of a row stand together, which by itself makes neighbouring residuals "
    "alike, so this test says nothing.",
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


def _kind(check: Check) -> str:
    return "normality" if TOPICS[check.name][0] == "Normality" else check.name


def _filled(template: str, fit: Fit, check: Check) -> Text:
    numbers = check.numbers
    missed = "and a curve would explain {size:percent} of the residual variance"
    missed = missed if fit.linear else "and the log-odds are typically off by {size}"
    skew, kurtosis = numbers.get("skew", 0), numbers.get("kurtosis", 0)
    shape = "heavy-tailed" if kurtosis > 0 else "light-tailed"
    if abs(skew) > min(1, abs(kurtosis) / 2):
        shape = f"skewed to the {'right' if skew > 0 else 'left'}"
    pinned = numbers.get("pinned", 0)
    fields: dict[str, Cell | float] = {
        **numbers,
        "term": check.term,
        "size": check.size,
        "statistic": check.statistic,
        "places": few(check.places) + ((" and others",) if pinned > len(check.places) else ()),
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
        return say(_REASONS[check.reason], term=check.term)
    if verdict == "skipped":
        return ("This model has too few rows or distinct predictions for the test.",)
    if verdict == "fine":
        return _filled(_SOUND[kind], fit, check)
    fault = _FAULTS[kind]
    if verdict == "unclear" and not check.p_value < 0.05:
        return ("The test found nothing, but with so few rows it could miss a large fault.",)
    if verdict == "unclear":
        return _filled(f"It may be chance, but {fault}.", fit, check)
    after = _HARMS.get(kind, "")
    if verdict == "handled":
        if check.p_value >= 0.05:
            return ("The robust errors do not assume this.",)
        errors = "quasi-likelihood" if fit.quasi else "robust"
        after = _HANDLED.get(kind, f"The {errors} errors allow for that.")
    elif verdict == "minor":
        after = "That is too small to matter much."
        if kind in ("events", "influence", "vif"):
            after = "That is no cause for alarm."
    elif kind == "normality":
        after = "Prediction intervals rely on normality."
        after += (
            " With this many rows, the tests of slopes hardly do."
            if fit.df_residual >= 100
            else " In a sample this small, the tests do too."
        )
    return _filled(f"{_opening(fault)}. {after}".rstrip(), fit, check)


def advice(fit: Fit, check: Check) -> Text:
    """The next step, for a check that warns."""
    if not check.warns:
        return ()
    kind, steps = _kind(check), []
    resample = say(
        "take intervals from {how}", how=both("model.bootstrap()", "slopewise bootstrap")
    )
    if (
        fit.linear
        and fit.spreads[fit.design.outcome.name].two_valued
        and kind in ("normality", "breusch_pagan", "reset", "curvature")
    ):
        return say(
            "The outcome has two values, so use {how}.", how=both("glm()", "--family binomial")
        )
    if kind in ("outliers", "influence"):
        steps.append(
            say(
                "see {how} and check the data for a mistake",
                how=both("model.observations()", "slopewise check --observations"),
            )
        )
    if kind == "leverage":
        steps.append(say("merge any level that has one row with another, or fit fewer terms"))
    if check.formula:
        steps.append(say("try {formula}", formula=_typed(check.formula)))
    if kind in ("breusch_pagan", "overdispersion"):
        # HC3 is undefined where a row has leverage 1.
        how = _errors("HC1" if check.numbers.get("pinned") else "HC3")
        # Firth's penalty does not go with robust errors.
        steps.append(resample if fit.specification.firth else say("refit with {how}", how=how))
    elif kind == "normality":
        steps.append(resample)
    elif kind == "durbin_watson":
        template = "name the column of groups in {how}, or add the trend over time to the formula"
        steps.append(say(template, how=both("cluster=", "--cluster")))
    elif kind == "events":
        steps.append(say("fit fewer terms"))
        if not fit.robust:
            steps.append(say("refit with {how}", how=both("firth=True", "--firth")))
    elif kind == "vif":
        steps.append(say("combine the overlapping predictors into one"))
    if not steps:
        steps.append(say("look for a missing predictor, curve or interaction"))
    first, *rest = joined(steps, ", or ")
    return (_opening(str(first)), *rest, ".")


def _typed(formula: str) -> Text:
    if either := pasting.formula(formula):
        return say("{formula:code}", formula=either)
    template = "{python:code} in Python or {shell:code} in a shell"
    return say(template, python=repr(formula), shell=pasting.argument(formula))


def both(keyword: str, option: str) -> Text:
    return say("{keyword:code} ({option:code})", keyword=keyword, option=option)


def _errors(name: str) -> Text:
    return both(f"se='{name}'", f"--se {name}")


def warning_line(fit: Fit, serious: Sequence[Check]) -> Paragraph:
    """One line on the gravest fault. A stray row or a wrong shape often causes the others."""
    first: tuple[str, ...] = (
        "events",
        "influence",
        "curvature",
        "reset",
        "breusch_pagan",
        "outliers",
    )
    if any(check.reason == "skewed" for check in serious):
        first = ("events", "breusch_pagan", "reset", "influence", "outliers")
    worst = min(serious, key=lambda c: ((*first, c.name).index(c.name), c.order))
    template = _REASONS.get(worst.reason) or _opening(_FAULTS[_kind(worst)]) + "."
    if worst.name == "durbin_watson":
        template += " That matters if the rows are in order of time or of group."
    more = say("For all the checks, run {how}.", how=both("model.check()", "slopewise check"))
    step = () if worst.places and not worst.formula else advice(fit, worst)
    return Paragraph(joined([_filled(template, fit, worst), step, more]), "caution")
