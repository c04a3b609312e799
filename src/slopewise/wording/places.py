"""The notes that tables of means, differences and slopes share: what was held, and what is null."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from slopewise.core.estimates import JointTest, significant, unsettled
from slopewise.document.inline import Cell, Text
from slopewise.document.text import joined, plain, say
from slopewise.inference.combinations import Estimated, Gap
from slopewise.inference.conditions import Among, At, Condition, node_moved
from slopewise.inference.places import Dimension, Place, Places, left_over, moderators_of
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.wording.model import estimation
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import (
    bracketed,
    few,
    holding,
    observed,
    plural,
    sentence,
    test_phrase,
    where,
)
from slopewise.wording.vocabulary import Vocabulary

MOST_BULLETS = 15
_MOST_NAMED, _MOST_HELD = 6, 3
_METHODS = {
    "tukey": "Tukey's method",
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "sidak": "Šidák's method",
    "scheffe": "Scheffé's method",
    "fdr": "Benjamini and Hochberg's false discovery rate",
}
_RULES = {
    "sd": "The values of {names} are the mean and one SD on each side of it.",
    "percentiles": "The values of {names} are the 16th, 50th and 84th percentiles, since one SD "
    "from the mean lies outside the data.",
}


def names_of(words: Vocabulary, axes: Iterable[Dimension]) -> Text:
    return few([words.name(axis.node) for axis in axes])


def varying(words: Vocabulary, axes: Iterable[Dimension]) -> Text:
    """What a joint test is across. It does not show that each of several variables matters."""
    varied = [axis for axis in axes if len(axis.points) > 1]
    return joined(["the combination of" if len(varied) > 1 else None, names_of(words, varied)])


def standing(words: Vocabulary, conditions: Iterable[Condition]) -> Text:
    """Where the predictors that a table leaves out stand."""
    rest = list(conditions)
    means = [
        say("{name} ({value})", name=words.name(c.node), value=words.value(c.node, c.value))
        for c in rest
        if isinstance(c, At)
    ]
    factors = [words.name(c.factor.node) for c in rest if isinstance(c, Among)]
    held = "Held at its mean: {names}." if len(means) == 1 else "Held at their means: {names}."
    averaged = "Averaged with equal weight over the levels of {names}."
    return joined(
        say(template, names=few(names, _MOST_NAMED))
        for template, names in ((held, means), (averaged, factors))
        if names
    )


def relevant(fit: Fit, focus: Sequence[str], varied: Sequence[str]) -> list[Condition]:
    """The left-over predictors on whose values an effect of the focus depends."""
    moderators = moderators_of(fit.design, focus)
    return [c for text, c in left_over(fit, [*focus, *varied]).items() if text in moderators]


def setting(
    words: Vocabulary, fit: Fit, focus: Sequence[str], varied: Sequence[str], place: Place = ()
) -> Text:
    """The opening of a sentence about an effect: where moderators stand, and what else is held."""
    moderators = moderators_of(fit.design, focus)
    left = left_over(fit, [*focus, *varied])
    held = holding(words, [node_moved(c) for text, c in left.items() if text not in moderators])
    own = joined([where(words, [*place, *relevant(fit, focus, varied)]), held], ", and ")
    return joined([outcome_words(words, Scaled(fit)).setting, own], ", ")


def chosen_values(words: Vocabulary, places: Places) -> Text:
    parts = [
        say(template, names=names_of(words, axes))
        for rule, template in _RULES.items()
        if (axes := [axis for axis in places.axes if axis.rule == rule])
    ]
    for axis in places.axes:
        if outside := [c for c in axis.points if isinstance(c, At) and c.outside]:
            parts.append(
                say(
                    "At {name} = {values} the model extrapolates: the data run from {range}.",
                    name=words.name(axis.node),
                    values=few([words.value(c.node, c.value, unit=False) for c in outside]),
                    range=observed(words, axis.node, outside[0].spread),
                )
            )
    return joined(parts)


def inference(found: Estimated, corrects: bool = True, slopes: bool = False) -> Text:
    """How the tests and intervals were made."""
    scaled, estimates = found.scaled, found.estimates
    if not found.correction.tests and scaled.fit.sample is None:
        return say("Standard errors would need the correlations of all the variables, and *n*.")
    parts: list[Cell] = [correction(found) if corrects else None, estimation(scaled.fit)]
    if estimates.level != 0.95:
        parts.append(f"Intervals are at the {100 * estimates.level:g}% level.")
    if link_scale := lexicon(scaled.fit).link_scale:
        parts.append(f"Tests and intervals are Wald's, formed on the {link_scale}.")
    if scaled.standardized and (slopes or scaled.outcome.spread):
        parts.append("Intervals treat the standard units as known.")
    return joined(parts)


def correction(found: Estimated) -> Text:
    own, estimates = found.correction, found.estimates
    tests = plural(own.tests, "test")
    if own.method == "none":
        uncorrected = say("The {tests} are not corrected for their number.", tests=tests)
        return uncorrected if own.tests > 1 else ()
    method = _METHODS[own.method]
    if own.method not in ("holm", "fdr"):
        if own.sets > 1:
            method += f" within each of {own.sets:,} groups, and Bonferroni's across them"
        template = "The *p*-values and intervals are corrected for {tests} by {method}."
        return say(template, tests=tests, method=method)
    spanning = (estimates.conf_low < 0) & (estimates.conf_high > 0)
    stricter = (spanning & (significant(estimates.p_value, estimates.level))).any()
    return say(
        "The *p*-values are corrected for {tests} by {method}, and the intervals by Bonferroni's "
        "method{why}.",
        tests=tests,
        method=method,
        why=", which is stricter, so an interval can hold zero beside a small p" * bool(stricter),
    )


def gap_note(words: Vocabulary, gap: Gap | None, what: Cell = None) -> Text:
    if gap is None:
        return ()
    causes = []
    if gap.cells:
        cells = joined([where(words, cell) for cell in gap.cells[:_MOST_HELD]], ", or ")
        more = len(gap.cells) - _MOST_HELD
        others = say(", or in {cells}", cells=plural(more, "more cell")) if more > 0 else ()
        causes.append(say("there are no cases {cells}{others}", cells=cells, others=others))
    if gap.columns:
        template = "the data cannot tell {columns} apart from other columns of the model"
        causes.append(say(template, columns=few(gap.columns)))
    return say(
        "{what} cannot be estimated, because {causes}.",
        what=what or plural(gap.rows, "row"),
        causes=joined(causes, ", and also because "),
    )


def change_verdict(
    test: JointTest | None,
    found: Estimated,
    what: Text,
    names: Text,
    size: int = 1,
    many: bool = False,
) -> Text:
    """Significance in one row and not in another is no test, so give the one that is."""
    if test is None:
        return say(
            "The model has no term that lets {what} change with {names}.", what=what, names=names
        )
    if math.isnan(test.p_value):
        return ()
    verb = "change" if many else "changes"
    claim = say("{what} {verb} with {names}", what=what, verb=verb, names=names)
    if significant(test.p_value, found.estimates.level):
        return sentence(claim + bracketed(test_phrase(test)))
    template = "Whether {claim} is uncertain ({test}).{trap}"
    return say(template, claim=claim, test=test_phrase(test), trap=_no_test_of_change(found, size))


def _no_test_of_change(found: Estimated, size: int = 1) -> str:
    """The trap of comparing significance across sets of `size` rows, where a table invites it."""
    p_values, level = found.estimates.p_value.reshape(-1, size), found.estimates.level
    mixed = (
        significant(p_values, level).any(axis=0) & unsettled(p_values, level).any(axis=0)
    ).any()
    trap = " That one is significant and another is not does not show that they differ."
    return trap if mixed else ""


def threshold(level: float) -> str:
    return f"at the {100 * (1 - level):.4g}% level"


_ROLES = {"below": " (−1 SD)", "mean": " (mean)", "above": " (+1 SD)"}


def point_name(words: Vocabulary, condition: Condition) -> str:
    """A level, or a value with its unit and what it is."""
    if isinstance(condition, Among):
        return condition.factor.levels.labels[int(condition.weights.argmax())]
    value = plain(words.value(condition.node, condition.value))
    return re.sub("^-", "−", value) + _ROLES.get(condition.role or "", "")
