"""Check the figures as they are typed, and find which regression they are about."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from slopewise.core.errors import SlopewiseError, listed, quoted, unknown
from slopewise.core.limits import LARGEST_VALUE, SMALLEST_RANGE
from slopewise.models.summaries.matrices import CorrelationFigures
from slopewise.models.summaries.quantities import (
    INTERCEPT,
    R_SQUARED,
    SIZE,
    Quantity,
    QuantityKind,
    Regression,
    described,
)
from slopewise.models.summaries.worksheet import Worksheet

ByKind = Mapping[QuantityKind, Mapping[str, float]]


def finite(value: Any, what: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise SlopewiseError(f"{what} must be a finite number, not {quoted(value)}.")


def positive_sd(value: Any, name: str) -> float:
    if (sd := finite(value, f"The SD of {name}")) <= 0:
        raise SlopewiseError(
            f"The SD of {name} is {sd:g}. It must be above zero: a variable that does not vary "
            "has no standard units."
        )
    return sd


def by_name(given: Any, what: str) -> dict[str, float]:
    """None, for all the figures or for one, says that it is not given."""
    if given is not None and not hasattr(given, "items"):
        raise SlopewiseError(f"Give each {what} by name, as in {{'hours': 2.5}}.")
    items = () if given is None else given.items()
    return {str(k): finite(v, f"The {what} of {quoted(k)}") for k, v in items if v is not None}


def regression_of(
    outcome: str, predictors: Sequence[str] | None, figures: ByKind, correlated: Sequence[str]
) -> Regression:
    """The predictors are by default the variables with a slope, a beta or a correlation."""
    sloped = [*figures["slope"], *figures["beta"]]
    spread = [*figures["mean"], *figures["sd"]]
    if outcome in (*sloped, *(predictors or ())):
        raise SlopewiseError(
            f"The outcome {quoted(outcome)} cannot be a predictor, with a slope or beta of its own."
        )
    if correlated and outcome not in correlated and not sloped:
        raise unknown("variable", outcome, correlated, "among the correlations")
    wanted = {*sloped, *correlated} or set(spread)
    order = dict.fromkeys(n for n in (*sloped, *spread, *correlated) if n in wanted - {outcome})
    for name in predictors or ():
        if name not in (*order, *spread):
            raise unknown("figure for", name, [n for n in (*order, *spread) if n != outcome])
    if predictors is not None and (others := [name for name in sloped if name not in predictors]):
        raise SlopewiseError(
            f"A slope or beta depends on all the predictors beside it, so predictors= "
            f"(--predictors) cannot leave out {listed(others)}."
        )
    model = Regression(outcome, tuple(order if predictors is None else dict.fromkeys(predictors)))
    if not model.predictors:
        raise SlopewiseError("The figures name no predictor. Give slopes, betas or correlations.")
    if "" in model.names:
        raise SlopewiseError("Every variable needs a name.")
    kinds: dict[QuantityKind, str] = {"mean": "mean", "sd": "SD"}
    for kind, what in kinds.items():
        # A spare name is harmless, unless it may be a slip for one that is lacking.
        spare = [name for name in figures[kind] if name not in (*model.names, *correlated)]
        if spare and (lacking := [name for name in model.names if name not in figures[kind]]):
            raise SlopewiseError(
                f"There is no {what} for {listed(lacking)}, but there is for {listed(spare)}, "
                "which the model does not have. Correct the spelling, or leave that out."
            )
    return model


def worksheet_of(
    model: Regression,
    figures: ByKind,
    table: CorrelationFigures,
    intercept: Any,
    r_squared: Any,
    n: Any,
) -> Worksheet:
    names = set(model.names)
    given = {
        Quantity(kind, name): value
        for kind, own in figures.items()
        for name, value in own.items()
        if name in names
    }
    given |= {model.correlation(*pair): r for pair, r in table.pairs.items() if names >= {*pair}}
    for each, value in table.spreads.items():
        if each.name in names and given.setdefault(each, value) != value:
            raise SlopewiseError(
                f"The figures contradict each other: {described([each])} is given as "
                f"{given[each]:g}, and the table of correlations has {value:g}."
            )
    if intercept is not None:
        given[INTERCEPT] = finite(intercept, "The intercept")
    if r_squared is not None:
        given[R_SQUARED] = finite(r_squared, "R²")
        if not 0 <= given[R_SQUARED] <= 1:
            raise SlopewiseError(f"R² must be a number from 0 to 1, such as 0.4, not {r_squared}.")
    if n is not None:
        if not finite(n, "n").is_integer() or float(n) <= len(model.predictors):
            raise SlopewiseError(
                f"n must be a whole number above the number of predictors, not {n}."
            )
        given[SIZE] = int(float(n))
    _require_in_range(given)
    sheet = Worksheet.of(model, given)
    _require_in_range(sheet.known)
    coefficients = (*model.each("slope"), *model.each("beta"))
    if sheet.missing_correlations and not any(each in sheet.known for each in coefficients):
        raise SlopewiseError(
            "These figures determine no slope or beta. Give slopes, betas or "
            f"{described(sheet.missing_correlations)}."
        )
    return sheet


def _require_in_range(values: Mapping[Quantity, float]) -> None:
    for each, value in values.items():
        tiny = each.kind == "sd" and positive_sd(value, quoted(each.name)) < SMALLEST_RANGE
        if tiny or abs(value) > LARGEST_VALUE:
            raise SlopewiseError(
                f"Every figure must be under {LARGEST_VALUE:g} in size, and an SD over "
                f"{SMALLEST_RANGE:g}, but {described([each])} is {value:g}. Change the units."
            )
