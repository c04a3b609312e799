"""Cautions in words, each with what to do about it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from slopewise.analyses.coefficients.topics import Caution, Topic
from slopewise.core import pasting
from slopewise.document.inline import Cell
from slopewise.document.text import joined, say, series
from slopewise.formula.functions import BY_GROUP
from slopewise.wording.notices import Notice
from slopewise.wording.outcome import FOR_CATEGORIES, FOR_COUNTS, FOR_TWO_VALUES
from slopewise.wording.phrases import both, few, typed_formula
from slopewise.wording.vocabulary import Vocabulary

_FACTS: Mapping[Topic, str] = {
    "no_df": "The model has as many coefficients as rows ({n:count}), so it fits perfectly and has "
    "no residual degrees of freedom. Standard errors, intervals and tests do not exist.",
    "constant_outcome": "The outcome, {names}, has the same value in every row, so there is "
    "nothing to explain.",
    "perfect": "This is a perfect fit: every residual is zero, so tests mean nothing.",
    "missing_code": "{names} holds {others} in {count:count} of the rows, while its other "
    "values run from {low:value} to {high:value}.",
    "missing_level": "{names} has a level that looks like a missing answer ({others}), and it was "
    "fitted as a group.",
    "identifier": "{names} looks like an identifier, but was fitted as a slope.",
    "repeated": "Rows that share a value of {names} have similar residuals (correlation "
    "{correlation:bounded}), but the tests take them to be independent.",
    "lengthened": "Rows that were made from the same row have similar residuals (correlation "
    "{correlation:bounded}), but the tests take them to be independent.",
    "alphabetical": "The trends of {names} run over its levels in alphabetical order ({others}).",
    "square": "{names} is the square of {others}, so neither can change while the other is held "
    "constant, and neither slope can be read alone.",
    "idle_power": "As in R, ^ in a formula crosses terms, so {names} added no power.",
    "dependent": "{names} has no estimate, because it follows exactly from {others}. The data "
    "cannot tell them apart, so the coefficients that remain carry its part too.",
    "empty_column": "There is no estimate for {names}: in the rows fitted, {subject} not vary, as "
    "with a constant or a combination of levels that no row has.",
    "absorbed": "There is no estimate for {names}: nothing of {them} is left to vary once the "
    "effects of {others} are absorbed.",
    "unclustered": "The standard errors take the residuals of the same {names} to be independent.",
    "two_valued_outcome": "{names} has only two values.",
    "count_outcome": "{names} looks like a count: its values are whole, and pile up near zero.",
    "rating_outcome": "{names} has only a few whole values, which this model takes as equal steps.",
    "few_clusters": "There are only {clusters:count} clusters. With fewer than about 30, clustered "
    "standard errors tend to be too small.",
    "few_groups": "{names} has only {groups:count} groups, which are too few to show how much "
    "groups vary.",
    "unidentified": "The data cannot tell some variances apart, so others would fit as well.",
    "no_average": "The slope of {names} is only in the random part, which forces its average over "
    "the groups to be zero.",
    "missing_slope": "The association with {names} differs from one {others} to another "
    "(*p* {p:=p}), but the model takes it to be the same in all. Its test is too lenient: with a "
    "random slope, a standard error grows {wider:ratio} times as large.",
    "spline": "The coefficients of {names} mean nothing one by one. Read the curve and its test.",
    "two_slopes": "The slope of {names} is {within} within groups of {others}, but {between} "
    "between them (for the gap, *p* {p:=p}). The one coefficient blends the two.",
    "one_cluster": "There is no standard error or test for {names}: clustered errors miss "
    "the noise within a single cluster, which is what the dummy of a clustered unit rests on.",
    "understated": "The robust tests and intervals of {names} are not to be trusted. A row of "
    "leverage 1, such as a level's only row, has no residual, so they leave out its noise.",
    "many_dropped": "{share:percent} of the rows were dropped for missing values. The results "
    "describe the rest, who may differ from them.",
    "codes": "{names} {has} only a few whole values, and {each} was fitted as a slope.",
    "few_rows": "There are only {n:count} rows for {slopes:count} slopes, so the estimates are "
    "unstable and *R*² flatters the model.",
    "collinear": "The other predictors nearly determine {names} (VIF up to {vif:value}{among}), so "
    "separate slopes are imprecise, though predictions are not harmed.",
    "shared_variable": "{names} share a variable. A change in it moves them together, so no one "
    "coefficient gives its whole association.",
    "beta_beyond_one": "The {betas} of {names} {lie} beyond ±1. That is no error: a beta is not a "
    "correlation, and it can pass 1 when {why}.",
    "full_leverage": "A robust interval is unavailable for {names}. Where a single row decides a "
    "beta (leverage 1), the data show nothing of its uncertainty.",
    "interval_disagrees": "For {names}, the beta's interval and the slope's test disagree about "
    "zero. They rest on different assumptions, and only the interval allows for estimated SDs.",
    "profile_disagrees": "For {names}, the interval and the *p*-value give different verdicts. The "
    "*p*-value is Wald's, and the profile interval is the more reliable.",
    "skewed": "{names} {is} strongly skewed, so an SD is a poor yardstick for betas.",
    "uncentred": "The variables were divided by their SDs but not centred, because centring would "
    "change this fit: it lacks an intercept or a lower-order term.",
    "unlike_betas": "The betas of {names} do not rank with those of continuous predictors: a "
    "difference between groups is not a step of one SD.",
    "no_intercept": "Without an intercept, *R*² and the overall test start from coefficients of "
    "zero, not from the mean. They cannot be compared with those of a model that has one.",
    "labelled_factor": "Every value of {names} has a label, so {each} was fitted as a factor, in "
    "the order of its codes.",
}
_ADVICE: Mapping[Topic, str] = {
    "perfect": "Check whether {names} was computed from the predictors.",
    "missing_code": "If that is a code for missing, read the data with {na:code} "
    "({na_option:code}).",
    "missing_level": "To drop those rows, list that level in {plain_na}.",
    "identifier": "If it is one, write {factor:code} or leave it out{quotes}.",
    "repeated": "If they are repeated measures or clusters, add {cluster}{or_mixed}.",
    "lengthened": "Number the cases with {numbering}, and add {by_case}{or_mixed}.",
    "alphabetical": "If that is not their real order, declare it in the data, as with an ordered "
    "categorical, or code them as numbers.",
    "square": "To have them read as one curve, write {square:code} instead.",
    "idle_power": "For a power, write {wrapped:code}{quotes}.",
    "two_valued_outcome": "A model of its probability suits it better: {for_two_values}.",
    "count_outcome": "If it is one, {for_counts} suits it better.",
    "rating_outcome": "{for_categories}",
    "unclustered": "Where they are not, as is usual in a panel, add {cluster}.",
    "few_groups": "Fit it as an ordinary factor instead.",
    "unidentified": "Leave out a random term that repeats another.",
    "no_average": "Unless that is meant, add {them} to the fixed terms too.",
    "missing_slope": "Try {formula}.",
    "two_slopes": "To have both, write {split:code} in its place.",
    "codes": "If they stand for groups, use a factor, as in {factor:code}{quotes}.",
    "few_rows": "Trust the adjusted *R*².",
    "shared_variable": "Compare predictions to see their joint meaning.",
    "unlike_betas": "The method {two_sd:code} comes closer.",
    "labelled_factor": "To use the codes as numbers, write {numeric:code}{quotes}.",
}
_ABOUT_THE_FILE = (
    "unclustered",
    "missing_code",
    "missing_level",
    "labelled_factor",
    "idle_power",
    "identifier",
    "square",
    "repeated",
    "codes",
)
"""These name columns and not labels, since the way out is to type something."""
_REMARKS = (
    "unclustered",
    "count_outcome",
    "rating_outcome",
    "codes",
    "skewed",
    "beta_beyond_one",
    "unlike_betas",
    "labelled_factor",
    "spline",
    "uncentred",
    "no_intercept",
    "interval_disagrees",
    "profile_disagrees",
)
"""These inform, and do not warn."""
_FORMS = {
    "subject": ("that column does", "those columns do"),
    "them": ("it", "them"),
    "each": ("it", "each"),
    "betas": ("beta", "betas"),
    "lie": ("lies", "lie"),
    "has": ("has", "have"),
    "is": ("is", "are"),
}
_BEYOND_ONE = {
    "several": "predictors overlap",
    "products": "a predictor enters a product or a curve",
    "uncentred": "the variables are not centred",
    "grouped": "the SDs are over all rows while the comparison is within groups",
}


def caution_notices(words: Vocabulary, cautions: Iterable[Caution]) -> list[Notice]:
    found = list(cautions)
    dependent = [caution for caution in found if caution.topic == "dependent"]
    notices = []
    for caution in found:
        if caution.topic != "dependent" or len(dependent) <= 3:
            notices.append(_notice(words, caution))
        elif caution is dependent[0]:
            template = (
                "There is no estimate for {names}, because each follows exactly from earlier "
                "columns."
            )
            names = few([words.called(each.names[0]) for each in dependent])
            notices.append(Notice(say(template, names=names)))
    return notices


def _notice(words: Vocabulary, caution: Caution) -> Notice:
    name, one = next(iter(caution.names), ""), len(caution.names) == 1
    first, numbers = pasting.fragment(name), caution.numbers
    codes = [c if re.fullmatch(r"0|-?[1-9][0-9]*", c) else repr(c) for c in caution.codes]
    called = str if caution.topic in _ABOUT_THE_FILE else words.called
    fields: dict[str, Cell | float] = {
        **numbers,
        **{word: forms[not one] for word, forms in _FORMS.items()},
        "names": few(list(map(called, caution.names))),
        "others": few(list(map(called, caution.others))),
        "why": series([why for key, why in _BEYOND_ONE.items() if numbers.get(key)], "or"),
        "na": f"na=[{', '.join(codes)}]",
        "na_option": " ".join(f"--na={pasting.word(code)}" for code in caution.codes),
        "plain_na": both("na=", "--na"),
        "cluster": both(f"cluster={name!r}", f"--cluster {pasting.word(name)}"),
        "numbering": both("derive(case='row()')", f"--derive {pasting.argument('case=row()')}"),
        "by_case": both("cluster='case'", "--cluster case"),
        "among": " without the products" * words.design.has_products,
        "wrapped": f"I({first})",
        "square": f"I({pasting.fragment(next(iter(caution.others), ''))}^2)",
        "factor": f"factor({first})",
        "numeric": f"as.numeric({first})",
        "quotes": pasting.backticks_need_quotes(first),
        "for_two_values": FOR_TWO_VALUES,
        "for_counts": FOR_COUNTS,
        "for_categories": FOR_CATEGORIES,
        "split": " + ".join(
            f"{kind}({first}, {next(iter(caution.others), '')})" for kind in BY_GROUP
        ),
        "or_mixed": joined([", or fit the mixed model", *map(typed_formula, caution.formulas)])
        if caution.formulas
        else None,
        "formula": joined(map(typed_formula, caution.formulas)),
        "two_sd": "two_sd",
    }
    fact, advice = (say(each.get(caution.topic, ""), **fields) for each in (_FACTS, _ADVICE))
    if caution.topic == "skewed" and caution.others:
        advice = say("A logarithm would cure that for {others}.", **fields)
    return Notice(fact, advice, caution.topic not in _REMARKS)
