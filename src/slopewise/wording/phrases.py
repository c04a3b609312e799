"""The small phrases from which sentences about predictors are built."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.estimates import JointTest
from slopewise.core.moments import Spread
from slopewise.document.inline import Cell, Text
from slopewise.document.text import as_text, joined, say, series
from slopewise.formula.design import Factor, Term
from slopewise.formula.syntax import Expression
from slopewise.inference.conditions import Among, At, Condition, Held, Move, Step, Versus
from slopewise.wording.vocabulary import Vocabulary, singular

_MOST_LISTED, _LONGEST_HELD = 4, 50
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


def test_phrase(test: JointTest) -> Text:
    if math.isnan(test.statistic):
        return ()
    if math.isinf(test.df_residual):
        statistic = say("χ²({df}) {x:=fixed}", df=f"{test.df:.0f}", x=test.statistic * test.df)
    else:
        df = f"{test.df:.0f}, {test.df_residual:.0f}"
        statistic = say("*F*({df}) {f:=fixed}", df=df, f=test.statistic)
    return say("{statistic}, *p* {p:=p}", statistic=statistic, p=test.p_value)


def bracketed(text: Cell) -> Text:
    return say(" ({text})", text=text) if text else ()


def holding(words: Vocabulary, held: Held) -> Text:
    names = [words.name(node) for node in held or ()]
    if held is None or (len(names) > 1 and sum(map(len, names)) > _LONGEST_HELD):
        return ("holding the other predictors constant",)
    return say("holding {names} constant", names=series(names)) if names else ()


def at_averages(words: Vocabulary, held: Held) -> Text:
    """Where the predictors stand that a prediction does not mention."""
    factors = words.design.factors
    levels = bool(factors) if held is None else any(node.text in factors for node in held)
    numbers = held is None or any(node.text not in factors for node in held)
    parts = ["the other predictors at their means"] * numbers
    parts += [
        "each factor's levels weighted equally"
        if numbers
        else "the other factors' levels weighted equally"
    ] * levels
    return say("with {parts}", parts=series(parts)) if parts else ()


def move_phrase(words: Vocabulary, move: Move, as_subject: bool = True) -> Text:
    """What changes, as the subject of "goes with" or else as the object of "for"."""
    having = "having " if as_subject else ""
    if isinstance(move, Versus):
        return _comparison(words, move, having)
    name = words.name(move.node)
    if move.kind == "switch":
        low, high = (words.value(move.node, value) for value in (move.start, move.end))
        return say(
            "{having}{name} = {high} rather than {low}",
            having=having,
            name=name,
            low=low,
            high=high,
        )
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
    return say("each extra {size} of {name}", size=one or size, name=name)


def shifted(name: str, plus: float) -> Text:
    """What a logarithm is taken of, in brackets unless it is one word."""
    if plus:
        return say("({name} {sign} {plus:value})", name=name, sign="+-"[plus < 0], plus=abs(plus))
    return (f"({name})" if any(sign in name for sign in "/*+") else name,)


def _multiplying(name: str, step: Step) -> Text:
    subject = shifted(name, step.plus)
    if not step.spread:
        return say("each doubling of {subject}", subject=subject)
    template = "{step} more of log {subject} ({times:ratio} times as much)"
    return say(template, step=_SPREADS[step.spread], subject=subject, times=step.size)


def per(words: Vocabulary, step: Step) -> Text:
    """The step that a slope is for, as in "per hour"."""
    if step.spread or step.kind == "multiply":
        return (f"per {_SPREADS[step.spread].removeprefix('one ') if step.spread else 'doubling'}",)
    one = singular(words.unit_of_change(step.node)) if step.size == 1 else None
    return say("per {size}", size=one or words.amount(step.node, step.size, "value"))


def _comparison(words: Vocabulary, move: Versus, having: str) -> Text:
    name, labels = words.name(move.factor.node), move.factor.levels.labels
    if move.kind == "trend":
        shape = _TRENDS.get(move.degree, f"degree-{move.degree}")
        template = "each unit of the {shape} trend over the levels of {name} ({first} to {last})"
        return say(template, shape=shape, name=name, first=labels[0], last=labels[-1])
    if move.kind == "deviation":
        template = "{having}{name} = {level} (against the unweighted mean of {all} levels)"
        return say(
            template,
            having=having,
            name=name,
            level=labels[int(move.weights.argmax())],
            all="both" if len(labels) == 2 else f"all {len(labels)}",
        )
    if labels in (("FALSE", "TRUE"), ("TRUE", "FALSE")):
        first, second = (labels[i].lower() for i in np.argsort(-move.weights))
        return say(
            "{having}{name} {first} rather than {second}",
            having=having,
            name=name,
            first=first,
            second=second,
        )
    plus, minus = (_levels(move.factor, np.maximum(sign * move.weights, 0)) for sign in (1, -1))
    return say(
        "{having}{name} = {plus} rather than {minus}",
        having=having,
        name=name,
        plus=plus,
        minus=minus,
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


def where(words: Vocabulary, conditions: Sequence[Condition], ranges: bool = True) -> Text:
    """As in "where x and z are 0 and g is a, averaged equally over the levels of h"."""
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
            "at their medians" if any(c.role == "median" for c in centred) else "at their means",
        ),
    ):
        if group:
            names = few([words.name(c.node) for c in group], _MOST_LISTED + 1)
            clauses.append(say("{names} are {value}", names=names, value=value))
    grouped = {id(c) for c in (*plain, *centred)}
    clauses += [
        _is(words, c, ranges) for c in conditions if id(c) not in grouped and not is_average(c)
    ]
    over = [words.name(c.factor.node) for c in conditions if isinstance(c, Among) and is_average(c)]
    return joined(
        [
            (clauses and say("where {clauses}", clauses=few(clauses, 2 * _MOST_LISTED))) or None,
            (over and say("averaged equally over the levels of {names}", names=few(over))) or None,
        ],
        ", ",
    )


def _is(words: Vocabulary, condition: Condition, ranges: bool) -> Text:
    if isinstance(condition, Among):
        level = _levels(condition.factor, condition.weights)
        return say("{name} is {level}", name=words.name(condition.factor.node), level=level)
    node, note = condition.node, None
    if ranges and condition.outside:
        note = say(
            "outside its observed range, {range}", range=observed(words, node, condition.spread)
        )
    elif condition.role:
        note = as_text(_ROLES.get(condition.role, f"the {condition.role}"))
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
