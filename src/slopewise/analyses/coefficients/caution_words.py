"""Cautions in words, each with what to do about it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from slopewise.analyses.coefficients.topics import Caution, Topic
from slopewise.core import pasting
from slopewise.document.inline import Text
from slopewise.document.nodes import Paragraph
from slopewise.document.text import say
from slopewise.wording.outcome import FOR_TWO_VALUES
from slopewise.wording.phrases import few
from slopewise.wording.vocabulary import Vocabulary

_TEMPLATES: Mapping[Topic, str] = {
    "no_df": "The model has as many coefficients as rows ({n:count}), so it fits perfectly and has "
    "no residual degrees of freedom. Standard errors, intervals and tests do not exist.",
    "constant_outcome": "The outcome, {names}, has the same value in every row, so there is "
    "nothing to explain.",
    "perfect": "This is a perfect fit: every residual is zero, so tests mean nothing. Check "
    "whether {names} was computed from the predictors.",
    "missing_code": "{names} holds {others} in {count:count} of the rows, while its other "
    "values run from {low:value} to {high:value}. If that is a code for missing, read the data "
    "with {na:code} ({na_option:code}).",
    "missing_level": "{names} has a level that looks like a missing answer ({others}), and it was "
    "fitted as a group. To drop those rows, list that level in {plain_na:code} "
    "({plain_option:code}).",
    "idle_power": "As in R, ^ in a formula crosses terms, so {names} added no power. For a power, "
    "write {wrapped:code}{quotes}.",
    "dependent": "{names} has no estimate, because it follows exactly from {others}. The data "
    "cannot tell them apart, so the coefficients that remain carry its part too.",
    "empty_column": "There is no estimate for {names}: in the rows fitted, {subject} not vary, as "
    "with a constant or a combination of levels that no row has.",
    "two_valued_outcome": "{names} has only two values. A model of its probability suits it "
    "better: {for_two_values}.",
    "few_clusters": "There are only {clusters:count} clusters. With fewer than about 30, clustered "
    "standard errors tend to be too small, so read borderline results with care.",
    "one_cluster": "There is no standard error or test for {names}: one cluster alone decides "
    "{each}, as it does the dummy of the very unit that is clustered.",
    "understated": "Do not trust the robust tests and intervals of {names}. A row of leverage 1, "
    "such as a level's only row, has no residual, so they leave out its noise.",
    "many_dropped": "{share:percent} of the rows were dropped for missing values. The results "
    "describe the rest, who may differ from them.",
    "few_rows": "There are only {n:count} rows for {slopes:count} slopes, so the estimates are "
    "unstable and *R*² flatters the model. Trust the adjusted *R*².",
    "collinear": "The other predictors nearly determine {names} (VIF up to {vif:value}), so "
    "separate slopes are imprecise, though predictions are not harmed.",
    "shared_variable": "{names} each depend on {others}, so one of them cannot always change while "
    "the rest are held constant. Compare predictions to see their joint meaning.",
    "beta_beyond_one": "The {betas} of {names} {lie} beyond ±1. That is no error: a beta is not a "
    "correlation, and it can pass 1 when {why}.",
    "full_leverage": "A robust interval is unavailable for {names}. Where a single row decides a "
    "beta (leverage 1), the data show nothing of its uncertainty.",
    "interval_disagrees": "For {names}, the beta's interval and the *p*-value disagree about zero. "
    "They rest on different assumptions, so read the evidence as borderline.",
    "profile_disagrees": "For {names}, the interval and the *p*-value disagree about zero. The "
    "*p*-value is Wald's, and the profile interval is the more reliable.",
    "skewed": "The distribution of {names} is strongly skewed, so one SD is a poor yardstick and "
    "betas may hinge on a few rows. Consider a logarithm, or the method {mad:code}.",
    "uncentred": "The variables were divided by their SDs but not centred, because centring would "
    "change this fit: it lacks an intercept or a lower-order term.",
    "unlike_betas": "Do not rank the betas of {names} against those of continuous predictors: a "
    "difference between groups is not a step of one SD. The method {two_sd:code} comes closer.",
    "no_intercept": "Without an intercept, *R*² and *F* measure variation about zero, not about "
    "the mean. They cannot be compared with those of a model that has one.",
    "labelled_factor": "Every value of {names} has a label, so {each} was fitted as a factor, in "
    "the order of its codes. To use the codes as numbers, write {numeric:code}{quotes}.",
}
_ABOUT_THE_FILE = ("missing_code", "missing_level", "labelled_factor", "idle_power")
"""These name columns and not labels, since the way out is to type something."""
_REMARKS = (
    "labelled_factor",
    "uncentred",
    "no_intercept",
    "interval_disagrees",
    "profile_disagrees",
)
"""These inform, and do not warn."""


def caution_nodes(words: Vocabulary, cautions: Iterable[Caution]) -> list[Paragraph]:
    found = list(cautions)
    dependent = [caution for caution in found if caution.topic == "dependent"]
    nodes = []
    for caution in found:
        if caution.topic == "dependent" and len(dependent) > 3:
            if caution is not dependent[0]:
                continue
            template = (
                "There is no estimate for {names}, because each follows exactly from earlier "
                "columns."
            )
            text = say(template, names=few([words.called(each.names[0]) for each in dependent]))
        else:
            text = caution_text(words, caution)
        nodes.append(Paragraph(text, "note" if caution.topic in _REMARKS else "caution"))
    return nodes


def caution_text(words: Vocabulary, caution: Caution) -> Text:
    first, numbers = pasting.fragment(next(iter(caution.names), "")), caution.numbers
    codes = [c if re.fullmatch(r"0|-?[1-9][0-9]*", c) else repr(c) for c in caution.others]
    overlap = "predictors overlap" + (" or enter products" if numbers.get("products") else "")
    called = str if caution.topic in _ABOUT_THE_FILE else words.called
    return say(
        _TEMPLATES[caution.topic],
        **numbers,
        names=few(list(map(called, caution.names))),
        others=few(list(map(called, caution.others))),
        subject="that column does" if len(caution.names) == 1 else "those columns do",
        each="it" if len(caution.names) == 1 else "each",
        betas="beta" if len(caution.names) == 1 else "betas",
        lie="lies" if len(caution.names) == 1 else "lie",
        why=overlap,
        na=f"na=[{', '.join(codes)}]",
        na_option=" ".join(f"--na={pasting.word(code)}" for code in caution.others),
        plain_na="na=",
        plain_option="--na",
        wrapped=f"I({first})",
        numeric=f"as.numeric({first})",
        quotes=pasting.backticks_need_quotes(first),
        for_two_values=FOR_TWO_VALUES,
        mad="median_mad",
        two_sd="two_sd",
    )
