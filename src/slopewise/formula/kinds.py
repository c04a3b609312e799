"""Whether an expression is a number or a category, decided before any row is read."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from slopewise.core import pasting
from slopewise.core.data import Variable
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.formula.functions import CATEGORICAL, COMPARISONS, SEVERAL_COLUMNS
from slopewise.formula.levels import level_label
from slopewise.formula.syntax import (
    Call,
    Chain,
    Constant,
    Expression,
    Name,
    Unary,
    bare,
    is_call,
    is_na,
)

Kind = Literal["number", "coded", "text"]
"""A coded value (a logical or a labelled column) is a factor alone, and a number in arithmetic."""

_KINDS: Mapping[str, Kind] = {"text": "text", "logical": "coded", "labelled": "coded"}


def kind_of(node: Expression, variables: Mapping[str, Variable]) -> Kind:
    """The kind of an expression, or an error if it cannot be computed."""
    node = bare(node)
    match node:
        case Name(name=name):
            if problem := variables[name].problem:
                raise SlopewiseError(problem)
            return _KINDS.get(variables[name].kind, "number")
        case Constant(value=value) if not isinstance(value, tuple):
            return "text" if isinstance(value, str) else "number"
        case Call(function=function) if function in CATEGORICAL:
            if function == "relevel" and "ref" not in node.options:
                raise SlopewiseError(f'{quoted(node.text)} needs a level, as in ref = "control".')
            require_varying(node)
            # Asking for a factor settles what a column of mixed numbers and text means.
            if function == "relevel" or not isinstance(bare(node.argument), Name):
                column_kind(node.argument, variables)
            return "text"
        case Call(function="as.numeric"):
            inner = bare(node.argument)
            if column_kind(inner, variables) == "text" and not isinstance(inner, Call):
                require_varying(inner)
                _require_order(inner, variables)
            return "number"
        case Call(function="within" | "between", children=(variable, group)):
            if not isinstance(group, Name):
                raise SlopewiseError(f"In {quoted(node.text)}, the groups must be a plain column.")
            _require_number(variable, variables)
            return "number"
        case Call(function="is.na"):
            column_kind(node.argument, variables)
            return "coded"
        case Call(function="ifelse"):
            return _kind_of_choice(node, variables)
        case Chain(operators=("%in%",), children=(left, Constant())):
            column_kind(left, variables)
            return "coded"
        case Chain(operators=(operator,), children=operands) if operator in COMPARISONS:
            for operand in operands:
                if operator in ("==", "!=") or isinstance(operand, Constant):
                    column_kind(operand, variables)
                else:
                    _require_number(operand, variables)
            return "coded"
        case Chain(operators=(operator, *_)) if operator not in (*COMPARISONS, ":", "%in%"):
            for operand in node.children:
                _require_number(operand, variables)
            return "coded" if operator in "&|" else "number"
        case Unary() | Call() if not is_call(node, "cbind"):
            for operand in node.children:
                _require_number(operand, variables)
            return "coded" if isinstance(node, Unary) and node.operator == "!" else "number"
    raise SlopewiseError(f"{quoted(node.text)} cannot be computed in this part of a formula.")


def _kind_of_choice(node: Call, variables: Mapping[str, Variable]) -> Kind:
    test, *branches = node.children
    _require_number(test, variables)
    branches = [branch for branch in branches if not is_na(branch)]
    kinds = [column_kind(branch, variables) for branch in branches]
    if "text" in kinds and "number" in kinds:
        raise SlopewiseError(
            f"{quoted(node.text)} gives text in some rows and numbers in others. Make both text "
            "or both numbers, or write NA for a missing value."
        )
    if "text" in kinds:
        return "text"
    alike = len(kinds) == 1 or not any(_is_labelled(branch, variables) for branch in branches)
    return "coded" if set(kinds) == {"coded"} and alike else "number"


def passed_on(node: Expression) -> Expression:
    """The expression whose values this one gives unchanged, but for making some missing."""
    node = bare(node)
    if is_call(node, "ifelse") and len(left := [b for b in node.children[1:] if not is_na(b)]) == 1:
        return passed_on(left[0])
    return node


def _is_labelled(node: Expression, variables: Mapping[str, Variable]) -> bool:
    node = passed_on(node)
    return isinstance(node, Name) and variables[node.name].kind == "labelled"


def column_kind(node: Expression, variables: Mapping[str, Variable]) -> Kind:
    """The kind of an expression that has to be a single column."""
    if is_call(bare(node), *SEVERAL_COLUMNS):
        raise SlopewiseError(f"{quoted(node.text)} makes several columns, so it must stand alone.")
    return kind_of(node, variables)


def _require_number(node: Expression, variables: Mapping[str, Variable]) -> None:
    if column_kind(node, variables) == "text":
        raise SlopewiseError(
            f"{quoted(node.text)} holds categories, not numbers, so it cannot be used in "
            "arithmetic or a numeric function. Use it as a term by itself, or compare it with ==."
        )


def _require_order(node: Expression, variables: Mapping[str, Variable]) -> None:
    if declared_levels(node, variables) is None:
        name = pasting.fragment(node.text)
        raise SlopewiseError(
            f"{quoted(node.text)} is text with no declared order, so it has no numbers. Give the "
            f'order, as in as.numeric(factor({name}, levels = c("low", "high")))'
            f"{pasting.backticks_need_quotes(name)}."
        )


def declared_levels(node: Expression, variables: Mapping[str, Variable]) -> list[str] | None:
    """The order of a factor's levels, where the data or the formula declare one."""
    node = passed_on(node)
    if isinstance(node, Name):
        levels = variables[node.name].levels
        return list(levels) if levels else None
    if isinstance(node, Call) and node.function in CATEGORICAL:
        given = node.options.get("labels") or node.options.get("levels")
        return list(map(level_label, given)) if given else declared_levels(node.argument, variables)
    if is_call(node, "ifelse"):
        # A word that stands in for some of a factor's values follows its levels.
        branches = [bare(branch) for branch in node.children[1:]]
        words = [str(each.value) for each in branches if isinstance(each, Constant)]
        orders = [declared_levels(b, variables) for b in branches if not isinstance(b, Constant)]
        if orders and all(orders):
            return list(dict.fromkeys(level for own in (*orders, words) for level in own or ()))
    return None


def require_varying(node: Expression) -> None:
    if is_constant(node):
        raise SlopewiseError(f"{quoted(node.text)} is the same in every row: name a column.")


def is_constant(node: Expression) -> bool:
    """Whether an expression has the same value in every row."""
    if is_call(node, "mean", "sd"):
        return True
    varies = isinstance(node, Name) or is_call(node, "row")
    return not varies and all(map(is_constant, node.children))
