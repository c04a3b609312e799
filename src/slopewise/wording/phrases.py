"""The small phrases from which sentences about predictors are built."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from slopewise.core import pasting
from slopewise.core.arrays import Floats
from slopewise.core.estimates import JointTest
from slopewise.core.moments import Spread
from slopewise.document.inline import Cell, Text
from slopewise.document.text import as_parts, joined, say, series
from slopewise.formula.design import Factor, Term
from slopewise.formula.syntax import Expression, Name
from slopewise.inference.conditions import (
    Among,
    At,
    Condition,
    Held,
    Move,
    Step,
    Versus,
    node_moved,
)
from slopewise.inference.grid import follows_inputs
from slopewise.wording.vocabulary import Vocabulary, singular

_MOST_LISTED, _MOST_HELD, _LONGEST_HELD = 4, 3, 50
_TRENDS = {1: "linear", 2: "quadratic", 3: "cubic"}
_SPREADS = {"sd": "one SD", "two_sd": "two SDs", "mad": "one MAD"}
_ROLES = {"below": "1 SD below the mean", "above": "1 SD above the mean"}


def sentence(*clauses: Cell) -> Text:
    """Join clauses with commas. The first must open with a word of ours, which gets a capital."""
    return (*capital(joined(clauses, ", ")), ".")


def few(items: Sequence[Cell], most: int = _MOST_LISTED) -> Text:
    """A list in running text that ends in "and 7 more" if it is long."""
    if len(items) <= most:
        return series(items)
    return series([*items[: most - 1], say("{n:count} more", n=len(items) - most + 1)])


def plural(count: float, one: str, many: str | None = None) -> Text:
    return say("{n:count} {noun}", n=count, noun=one if count == 1 else many or one + "s")


def confidence(level: float) -> str:
    return f"{100 * level:g}% CI"


def spelt_df(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")


def test_phrase(test: JointTest) -> Text:
    if math.isnan(test.statistic):
        return ()
    if math.isinf(test.df_residual):
        statistic = say("χ²({df}) {x:=fixed}", df=f"{test.df:.0f}", x=test.statistic * test.df)
    else:
        df = f"{test.df:.0f}, {spelt_df(test.df_residual)}"
        statistic = say("*F*({df}) {f:=fixed}", df=df, f=test.statistic)
    return say("{statistic}, *p* {p:=p}", statistic=statistic, p=test.p_value)


def bracketed(text: Cell) -> Text:
    return say(" ({text})", text=text) if text else ()


def holding(words: Vocabulary, held: Held) -> Text:
    names = [words.name(node) for node in held]
    if len(names) > _MOST_HELD or (len(names) > 1 and sum(map(len, names)) > _LONGEST_HELD):
        return ("holding the other predictors constant",)
    return say("holding {names} constant", names=series(names)) if names else ()


def at_averages(words: Vocabulary, held: Held, scale: str, every: bool) -> Text:
    """Where the predictors stand that a prediction does not mention, and on what `scale`.

    With `every`, no numeric predictor of the model is left out of `held`.
    """
    design = words.design
    numbers: dict[str, Expression] = {}
    factors = []
    for node in held:
        if factor := design.factors.get(node.text):
            factors += [] if follows_inputs(factor, design) else [node]
            continue
        # It is `x` that stands at its mean, and not `sqrt(x)`. A ratio stands at its own.
        inputs = {found.text: found for found in design.inputs_of(node)}
        numbers |= inputs if len(inputs) == 1 else {node.text: node}
    # Through a link, it is the predictor that is averaged, and not the prediction.
    averaged = "at the average of" if scale else "averaged over"
    # A ratio is always named, since its own mean is not the ratio of the means.
    ratios = [node for node in numbers.values() if not isinstance(node, Name)]
    names = [words.name(node) for node in numbers.values()]
    if len(numbers) - len(ratios) > 2:
        other = "other " * bool(ratios or (not every and len(numbers) < len(design.inputs)))
        names = [*map(words.name, ratios), f"the {other}numeric predictors"]
    groups = [words.name(node) for node in factors]
    if len(factors) > 2:
        groups = [f"the {'other ' * (len(factors) < len(design.factors))}factors"]
    whose = "its" if len(factors) == 1 else "their"
    parts = [
        joined([series(names), "at its mean" if len(numbers) == 1 else "at their means"])
        if names
        else (),
        joined([series(groups), f"{averaged} {whose} levels"]) if groups else (),
    ]
    return say("with {parts}", parts=series(filter(None, parts))) if any(parts) else ()


def for_move(words: Vocabulary, move: Move) -> Text:
    """As in "for each extra hour" or "when sex is M rather than F"."""
    if isinstance(move, Step) and move.kind != "switch":
        return say("for {step}", step=step_name(words, move))
    if isinstance(move, Versus) and move.kind == "trend":
        return say("for each unit of {trend}", trend=trend_name(words, move))
    plus, minus = sides(words, move)
    template = "when {name} is {plus} rather than {minus}"
    if move.kind == "deviation":
        template = "when {name} is {plus}, against {minus}"
    return say(template, name=words.name(node_moved(move)), plus=plus, minus=minus)


def sides(words: Vocabulary, move: Move) -> tuple[Text, Text]:
    """The two values or sets of levels that a move compares, the later first."""
    if isinstance(move, Step):
        return words.value(move.node, move.end), words.value(move.node, move.start)
    plus, minus = (_levels(move.factor, np.maximum(sign * move.weights, 0)) for sign in (1, -1))
    if move.kind == "deviation":
        count = len(move.weights)
        return plus, (f"the unweighted mean of {'both' if count == 2 else f'all {count}'} levels",)
    return plus, minus


def step_name(words: Vocabulary, move: Step) -> Text:
    name = words.name(move.node)
    if move.kind == "multiply":
        return _multiplying(name, move)
    size = words.amount(move.node, move.size, "value")
    if move.spread:
        return say(
            "{step} more of {name} ({size})", step=_SPREADS[move.spread], name=name, size=size
        )
    one = singular(words.unit_of_change(move.node)) if move.size == 1 else None
    if one and name.casefold() in (one, one + "s") and words.unit(move.node):
        return say("each extra {one}", one=one)
    if move.size == 1 and not one:
        return say("each extra unit of {name} ({unit})", name=name, unit=words.unit(move.node))
    return say("each extra {size} of {name}", size=one or size, name=name)


def shifted(name: str, plus: float) -> Text:
    """What a logarithm is taken of, in brackets unless it is one word."""
    if plus:
        return say("({name} {sign} {plus:value})", name=name, sign="+-"[plus < 0], plus=abs(plus))
    return (f"({name})" if any(sign in name for sign in "/*+") else name,)


def _multiplying(name: str, step: Step) -> Text:
    subject = shifted(name, step.plus)
    if not step.spread:
        if step.size == 2:
            return say("each doubling of {subject}", subject=subject)
        return say("each {share} more of {subject}", share=_share(step), subject=subject)
    template = "{step} more of log {subject} ({times:ratio} times as much)"
    return say(template, step=_SPREADS[step.spread], subject=subject, times=step.size)


def _share(step: Step) -> str:
    return f"{100 * (step.size - 1):.3g}%"


def per(words: Vocabulary, step: Step) -> Text:
    """The step that a slope is for, as in "per hour"."""
    if step.spread:
        of_log = " of its log" if step.kind == "multiply" else ""
        return (f"per {_SPREADS[step.spread].removeprefix('one ')}{of_log}",)
    if step.kind == "multiply":
        return ("per doubling" if step.size == 2 else f"per {_share(step)} more",)
    one = singular(words.unit_of_change(step.node)) if step.size == 1 else None
    return say("per {size}", size=one or words.amount(step.node, step.size, "value"))


def trend_name(words: Vocabulary, move: Versus) -> Text:
    labels = move.factor.levels.labels
    return say(
        "the {shape} trend over the levels of {name} ({first} to {last})",
        shape=_TRENDS.get(move.degree, f"degree-{move.degree}"),
        name=words.name(move.factor.node),
        first=labels[0],
        last=labels[-1],
    )


def _levels(factor: Factor, weights: Floats) -> Text:
    """One level, or some levels with the weights that average them."""
    used = np.flatnonzero(weights)
    labels = [factor.levels.labels[i] for i in used]
    if len(used) == 1:
        return (labels[0],)
    if np.allclose(weights[used], weights[used[0]]):
        return say("{levels} (averaged equally)", levels=series(labels, "or"))
    parts = [
        say("({w:value} × {level})", w=weights[i], level=factor.levels.labels[i]) for i in used
    ]
    return say("the mix {parts}", parts=joined(parts, " + "))


def is_average(condition: Condition) -> bool:
    return isinstance(condition, Among) and np.allclose(
        condition.weights, 1 / len(condition.weights)
    )


def point(words: Vocabulary, condition: Condition) -> Text:
    if isinstance(condition, Among):
        return _levels(condition.factor, condition.weights)
    return words.value(condition.node, condition.value)


def where(
    words: Vocabulary, conditions: Sequence[Condition], ranges: bool = True, roles: bool = True
) -> Text:
    """As in "where x and z are 0 and g is a, averaged equally over the levels of h"."""
    # No case stands at the mean of a variable that has two values.
    mixed = [
        c for c in conditions if isinstance(c, At) and c.spread.two_valued and c.role == "mean"
    ]
    conditions = [c for c in conditions if not any(c is other for other in mixed)]
    numbers = [c for c in conditions if isinstance(c, At)]
    plain = [
        c for c in numbers if c.value == 0 and not ((ranges and c.outside) or words.dated(c.node))
    ]
    if len(plain) == 1:  # Keeping its place keeps the lines of a list parallel.
        plain = []
    centred = [c for c in numbers if c.role in ("mean", "median", "geometric mean")]
    if len(centred) <= _MOST_LISTED - 1:
        centred = []
    clauses = []
    for group, value in (
        (plain, "0"),
        (
            centred,
            _centres(centred),
        ),
    ):
        if group:
            names = few([words.name(c.node) for c in group], _MOST_LISTED + 1)
            clauses.append(say("{names} are {value}", names=names, value=value))
    grouped = {id(c) for c in (*plain, *centred)}
    clauses += [
        _is(words, c, ranges, roles)
        for c in conditions
        if id(c) not in grouped and not is_average(c)
    ]
    over = [words.name(c.factor.node) for c in conditions if isinstance(c, Among) and is_average(c)]
    return joined(
        [
            (clauses and say("where {clauses}", clauses=few(clauses, 2 * _MOST_LISTED))) or None,
            (over and say("averaged equally over the levels of {names}", names=few(over))) or None,
            (
                mixed
                and say(
                    "with {names} at {whose} over the rows",
                    names=few([words.name(c.node) for c in mixed]),
                    whose="its mean" if len(mixed) == 1 else "their means",
                )
            )
            or None,
        ],
        ", ",
    )


def _centres(conditions: Sequence[At]) -> str:
    roles = {condition.role for condition in conditions}
    geometric = " (geometric, where logged)" * ("geometric mean" in roles)
    return "at their medians" if "median" in roles else "at their means" + geometric


def _is(words: Vocabulary, condition: Condition, ranges: bool, roles: bool) -> Text:
    if isinstance(condition, Among):
        level = _levels(condition.factor, condition.weights)
        return say("{name} is {level}", name=words.name(condition.factor.node), level=level)
    node, note = condition.node, None
    if ranges and condition.outside:
        note = say(
            "outside its observed range, {range}", range=observed(words, node, condition.spread)
        )
    elif condition.role and roles:
        note = as_parts(_ROLES.get(condition.role, f"the {condition.role}"))
    value = words.value(node, condition.value)
    return say("{name} is {value}{note}", name=words.name(node), value=value, note=bracketed(note))


def observed(words: Vocabulary, node: Expression, spread: Spread) -> Text:
    low, high = words.value(node, spread.low, unit=False), words.value(node, spread.high)
    return say("{low} to {high}", low=low, high=high)


def both(keyword: str, option: str) -> Text:
    return say("{keyword:code} ({option:code})", keyword=keyword, option=option)


def capital(text: Text) -> Text:
    """Text that opens with a word of ours, with a capital."""
    first, *rest = filter(None, text)
    return (first[0].upper() + first[1:] if isinstance(first, str) else first, *rest)


def term_label(words: Vocabulary, term: Term) -> str:
    return " × ".join(words.name(node) for node in term.predictors)


def transformed_centres(words: Vocabulary) -> Text:
    """Centring puts `log(x)` at its own mean, which is not where `x` is at its mean."""
    powers, columns = words.design.powers, words.design.columns
    products = (c for c in columns if powers.degree(c.numbers) + len(c.contrasts) > 1)
    bases = [line.node for column in products for line in powers.of(column.numbers)]
    nodes = {getattr(base, "polynomial", base) for base in bases if not isinstance(base, Name)}
    names = sorted({node.text for node in nodes})
    return say(" (taken after transforming, for {x})", x=few(names)) if names else ()


def typed_formula(formula: str) -> Text:
    if either := pasting.formula(formula):
        return say("{formula:code}", formula=either)
    template = "{python:code} in Python or {shell:code} in a shell"
    return say(template, python=repr(formula), shell=pasting.argument(formula))
