"""Whether an outcome suits its kind of model, and its categories if it has any."""

from __future__ import annotations

from collections.abc import Mapping

from slopewise.core import pasting
from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError, listed, quoted
from slopewise.formula.design import OutcomeKind
from slopewise.formula.evaluate import Learned
from slopewise.formula.functions import SEVERAL_COLUMNS
from slopewise.formula.kinds import declared_levels, kind_of
from slopewise.formula.learn import factor_calls
from slopewise.formula.levels import Levels, english_order
from slopewise.formula.syntax import Expression, bare, is_call

MOST_CATEGORIES = 30


def check_outcome(node: Expression, variables: Mapping[str, Variable], kind: OutcomeKind) -> None:
    counted = is_call(node, "cbind")
    if (counted and kind != "event") or is_call(bare(node), *SEVERAL_COLUMNS):
        raise SlopewiseError(
            f"The outcome {quoted(node.text)} has several columns. Fit one outcome at a time or, "
            "for successes and failures, use glm (--family binomial)."
        )
    for part in node.children if counted else [node]:
        if kind_of(part, variables) == "text" and (counted or kind == "number"):
            raise SlopewiseError(
                f"The outcome {quoted(part.text)} holds text, and this model needs numbers. For "
                "two categories use logistic regression, glm (--family binomial). For more, use "
                "the family 'ordinal' if they have an order, and 'multinomial' if not."
            )


def refuse_reference(node: Expression, reference: Mapping[str, object]) -> None:
    """For an outcome whose categories have an order."""
    if any(name == node.text or [name] == node.variables for name in reference):
        raise SlopewiseError(
            f"An ordinal model has no reference category: {quoted(node.text)} runs from lowest to "
            "highest. To change that order, give factor() its levels. To compare each category "
            "with one, use the family 'multinomial'."
        )


def outcome_levels(node: Expression, learned: Learned, kind: OutcomeKind, event: object) -> Levels:
    levels = learned.levels[node.text]
    if kind == "event":
        _require_two(node, levels)
        if event is not None:
            learned.levels[node.text] = levels.starting_with(levels.labels[1 - levels.find(event)])
        return learned.levels[node.text]
    require_several(node, levels)
    if len(levels) > MOST_CATEGORIES:
        raise SlopewiseError(
            f"{quoted(node.text)} has {len(levels):,} categories, and the limit is "
            f"{MOST_CATEGORIES}. Merge some or, if it is a measurement, use a linear model."
        )
    if kind == "ordered":
        _require_order(node, levels, learned.variables)
    return levels


def require_several(node: Expression, levels: Levels) -> None:
    if len(levels) < 2:
        raise SlopewiseError(
            f"{quoted(node.text)} is {quoted(levels.labels[0])} in every row fitted, so there is "
            "nothing to explain."
        )


def _require_two(node: Expression, levels: Levels) -> None:
    if len(levels) == 2:
        return
    event_is = f"I({pasting.fragment(node.text)} == {pasting.level(levels.labels[-1])})"
    way_out = (
        f"Name the event, as in {event_is}{pasting.backticks_need_quotes(event_is)}, or give "
        "counts with cbind(successes, failures). To keep every category, use the family 'ordinal' "
        "or 'multinomial'."
    )
    numbers = map(levels.number, range(len(levels)))
    if all(number is not None and number >= 0 and number.is_integer() for number in numbers):
        way_out += " If it is a count, use 'poisson' or 'negative_binomial'."
    raise SlopewiseError(
        f"Logistic regression needs an outcome with two values, and {quoted(node.text)} has "
        f"{len(levels):,} in the rows fitted: {listed(levels.labels, 6)}. "
        + (way_out if len(levels) > 2 else "Some rows must have the event and some not.")
    )


def _require_order(node: Expression, levels: Levels, variables: Mapping[str, Variable]) -> None:
    """The alphabet is no order, even where a factor has it by default."""
    labels = list(levels.labels)
    if declared_levels(node, variables):
        spelt_out = any(call.options.get("levels") for call in factor_calls(node))
        by_default = any(variables[name].unordered for name in node.variables) and not spelt_out
        by_alphabet = labels in (sorted(labels), sorted(labels, key=english_order))
        if not (by_default and by_alphabet and levels.number(0) is None):
            return
    elif levels.number(0) is not None:
        return
    inner = bare(node)
    name = inner.children[0].text if is_call(inner, "factor") else node.text
    example = (
        f"factor({pasting.fragment(name)}, levels = c({', '.join(map(pasting.level, labels))}))"
    )
    raise SlopewiseError(
        f"An ordinal model needs the order of the categories of {quoted(name)}, and none is "
        f"declared. Write the outcome as {example}{pasting.backticks_need_quotes(example)}, with "
        "those rearranged from lowest to highest. If they have no order, use the family "
        "'multinomial'."
    )
