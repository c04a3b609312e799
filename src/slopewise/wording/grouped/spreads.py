"""How much the groups of a mixed model differ: in their level, and in each slope."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from slopewise.core.estimates import Estimate
from slopewise.document.inline import Number, Text
from slopewise.document.text import joined, say
from slopewise.formula.design import Column
from slopewise.formula.evaluate import Scope
from slopewise.formula.functions import BY_GROUP
from slopewise.formula.learned.groupings import Grouping
from slopewise.formula.powers import as_line
from slopewise.formula.syntax import Component, Name, is_call
from slopewise.inference.conditions import Among, At, Condition, case_of
from slopewise.inference.grid import at_level, design_rows, follows_inputs
from slopewise.models.fit import Fit
from slopewise.models.mixed.contract import PartEstimates
from slopewise.wording.outcome import OutcomeWords
from slopewise.wording.phrases import sentence, where

_MOST = 1.959964
"""The SDs on each side that hold 95% of a normal distribution."""


def spreads(outcome: OutcomeWords) -> list[Text]:
    """A sentence for each random effect. `outcome` is in original units."""
    fit = outcome.scaled.fit
    claims = (c for each in fit.design.groupings.values() for c in _of_grouping(outcome, each))
    first, *rest = dict.fromkeys(claims)
    # Groups may differ in their predictors too, which a random effect leaves out.
    return [sentence("beyond the predictors" * bool(fit.df_model), first), *map(sentence, rest)]


def _of_grouping(outcome: OutcomeWords, grouping: Grouping) -> Iterator[Text]:
    fit, inside = outcome.scaled.fit, _inside(outcome, grouping)
    assert fit.mixed is not None
    parts = [own for own in fit.mixed.parts if own.part.grouping is grouping]
    columns = [column for own in parts for column in own.part.columns]
    for own in parts:
        for column, variance in zip(own.part.columns, own.covariance.diagonal(), strict=True):
            if column.numbers or not all(each.dummy for each in column.contrasts):
                claim = _slope(outcome, grouping, column, math.sqrt(variance), columns)
            else:
                claim = _level(outcome, parts, _place(fit, column, columns))
            yield joined([inside, claim], ", ")


def _place(fit: Fit, level: Column, columns: Sequence[Column]) -> list[Condition]:
    """Where a random intercept applies or, if that is outside the data, at the means."""
    design = fit.design
    factors = {each.factor.name: each.factor for column in columns for each in column.contrasts}
    computed = {name: f.node for name, f in factors.items() if follows_inputs(f, design)}
    nodes = [*(node for column in columns for node in column.numbers), *computed.values()]
    inputs = {found.text: found for node in nodes for found in design.inputs_of(node)}
    place: list[Condition] = []
    for text, node in inputs.items():
        spread = fit.spreads[text]
        place.append(
            At(node, spread.mean, spread, "mean") if spread.excludes(0) else At(node, 0, spread)
        )
    own = {each.factor.name: each.index for each in level.contrasts}
    return place + [
        Among(factor, at_level(factor, own[name]) if name in own else factor.coding.hypotheses[0])
        for name, factor in factors.items()
        if name not in computed
    ]


def _level(outcome: OutcomeWords, parts: Sequence[PartEstimates], place: list[Condition]) -> Text:
    fit, words, grouping = outcome.scaled.fit, outcome.words, parts[0].part.grouping
    rows = (design_rows(fit, [case_of(place)], columns=own.part.columns)[0, :-1] for own in parts)
    variance = sum(z @ own.covariance @ z for z, own in zip(rows, parts, strict=True))
    sd, group = math.sqrt(max(variance, 0)), words.group(grouping)
    if not sd:
        claim = say("the groups of {x} differ no more than chance would make them", x=group)
    elif outcome.relative:
        ratio = outcome.ratio(Estimate(_MOST * sd)).value
        low, high = sorted([ratio, 1 / ratio])
        claim = say(
            "one {group} differs from another with an SD of {sd} in {scale}: for about 95% of "
            "them, {what} between {low:ratio} and {high:ratio} times the typical value",
            group=group,
            what=outcome.differing,
            low=low,
            high=high,
            sd=sd,
            scale=outcome.link_scale or words.name(outcome.node),
        )
    else:
        size, reach = (
            words.amount(outcome.node, each) if words.unit(outcome.node) else Number(each)
            for each in (sd, _MOST * sd)
        )
        claim = say(
            "mean {y} varies from one {group} to another with an SD of {sd}, so about 95% of them "
            "lie within {reach} of the average",
            group=group,
            y=outcome.name,
            sd=size,
            reach=reach,
        )
    return joined([where(words, place), claim], ", ")


def _inside(outcome: OutcomeWords, grouping: Grouping) -> Text:
    """A class's effect is its distance from its own school."""
    fit = outcome.scaled.fit
    assert fit.mixed is not None
    others = [each for each in fit.design.groupings.values() if each is not grouping]
    around = [each for each in others if {*each.variables} < {*grouping.variables}]
    if not around and len(others) == 1 and fit.sample and grouping not in fit.mixed.outermost:
        around = others
    # Cells of two crossed factors lie within both, and so are told no differently.
    nearest = max(around, key=len, default=None)
    if nearest is None or any({*each.variables} - {*nearest.variables} for each in around):
        return ()
    return say("within the same {x}", x=outcome.words.group(nearest))


def _subjects(column: Column) -> set[str]:
    """A variable's part within groups and its part between them move apart."""
    nodes = (*column.numbers, *(each.factor.node for each in column.contrasts))
    return {
        name
        for node in nodes
        for name in ([node.text] if is_call(node, *BY_GROUP) else node.variables)
    }


def _called(outcome: OutcomeWords, column: Column, columns: Sequence[Column]) -> tuple[Text, float]:
    """What a random coefficient is, and its multiple that is a plain slope or difference, or 0."""
    words, own = outcome.words, _subjects(column)
    bent = any(o.numbers and own & _subjects(o) for o in columns if o is not column)
    ratio = outcome.ratio_name if outcome.relative else None
    match column.numbers, column.contrasts:
        case [node], [] if not (bent or isinstance(node, Component)):
            line = as_line(node, Scope(words.design.learned, None))
            template = "the {ratio} for each unit of {x}" if ratio else "the slope of {x}"
            return say(template, ratio=ratio, x=words.name(line.node)), line.slope
        case [], [each] if each.factor.coding.kind == "treatment" and not bent:
            labels, base = each.factor.levels.labels, each.factor.coding.hypotheses[0].argmax()
            return say(
                "the {what} for {x} ({plus} against {minus})",
                what=ratio or "difference",
                x=words.name(each.factor.node),
                plus=labels[each.weights.argmax()],
                minus=labels[base],
            ), 1
    return say("the coefficient of {x}", x=words.term(column)), 0


def _of_a_curve(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it is one of several powers or pieces of a single variable."""
    own = _subjects(column)
    alike = [other for other in columns if other.numbers and _subjects(other) == own]
    return len(own) == 1 and len(alike) > 1


def _average(fit: Fit, column: Column) -> float:
    """The coefficient that all the groups scatter around, or NaN if other terms move it."""
    design, own = fit.design, _subjects(column)
    terms = [t for t in design.terms if own <= _subjects(design.columns[t.columns[0]])]
    if not terms:
        return 0.0
    alike = (
        j
        for j in terms[0].columns
        if design.names[j] == column.name
        and [c.dummy for c in design.columns[j].contrasts] == [c.dummy for c in column.contrasts]
    )
    found = next(alike, None) if len(terms) == 1 else None
    return math.nan if found is None else float(fit.basis.values[found])


def _slope(
    outcome: OutcomeWords, grouping: Grouping, column: Column, sd: float, columns: Sequence[Column]
) -> Text:
    words, fit, group = outcome.words, outcome.scaled.fit, outcome.words.group(grouping)
    if _of_a_curve(column, columns):
        template = "each {group} has its own curve for {x}, which the figure 'groups' shows"
        return say(template, group=group, x=words.name(Name.of(column.variables[0])))
    what, times = _called(outcome, column, columns)
    if not sd:
        template = "{what} varies by {group} no more than chance would make it"
        return say(template, what=what, group=group)
    average = math.nan if _inside(outcome, grouping) else _average(fit, column) * (times or 1)
    sd *= abs(times or 1)
    low, high = np.nan_to_num(average) + _MOST * sd * np.array([-1, 1])
    if times and outcome.relative:
        low, high = sorted(outcome.ratio(Estimate(end)).value for end in (low, high))
        span = "between {low:ratio} and {high:ratio}" + " times the typical one" * math.isnan(
            average
        )
    else:
        span = "within {high} of the average" if math.isnan(average) else "between {low} and {high}"
    scale = outcome.link_scale or words.name(outcome.node)
    return say(
        "{what} varies by {group} (SD {sd}): for about 95% of them it lies " + span,
        what=what,
        group=group,
        sd=joined([Number(sd), f"in {scale}" if outcome.relative else None]),
        low=low,
        high=high,
    )
