"""Check what a user asks of a power analysis, and find which figure is left open."""

from __future__ import annotations

from numbers import Real
from typing import Literal

from slopewise.analyses.power.plans import LARGEST_EFFECT, MOST_CASES, Study, StudyPlan, completed
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.limits import DESIGN_COLUMNS

_SMALLEST_ALPHA = 1e-15


def plan_study(
    *,
    f_squared: float | None,
    r_squared: float | None,
    delta_r_squared: float | None,
    predictors: int | None,
    tested: int | None,
    n: int | None,
    power: float | None,
    alpha: float,
    dropout: float,
) -> StudyPlan:
    if predictors is None:
        raise SlopewiseError(
            f"Give {_option('predictors')}: the number of slopes in the full model."
        )
    slopes = _whole("predictors", predictors, 1, DESIGN_COLUMNS)
    step = slopes if tested is None else _whole("tested", tested, 1, slopes, " (the predictors)")
    alpha = _between("alpha", alpha, _SMALLEST_ALPHA, 1, "0.05")
    if tested is None and delta_r_squared is not None and slopes > 1:
        raise SlopewiseError(
            f"{_option('delta_r_squared')} needs {_option('tested')}: how many of the predictors "
            "the step adds. For one slope that is 1."
        )
    if r_squared is not None:
        r_squared = _between("r_squared", r_squared, 0, 1, "0.2")
    effect = _effect(f_squared, r_squared, delta_r_squared, whole=step == slopes)
    if n is not None:
        n = _whole("n", n, slopes + 2, MOST_CASES, low_why=" (the predictors plus 2)")
    if power is not None:
        power = _between("power", power, 0, 1, "0.8")
        if power <= alpha:
            raise SlopewiseError(
                f"The power must be above alpha, {alpha:g}, which a test has with no effect at all."
            )
    solved = _left_open(effect, n, power, of_a_step=step < slopes)
    study = completed(Study(slopes, step, alpha, n or 0, effect or 0), solved, power)
    lost = 0 if dropout == 0 else _between("dropout", dropout, 0, 1, "0.15")
    plan = StudyPlan(study, solved, power, r_squared, lost)
    if plan.out_of_reach and solved != "effect":
        raise SlopewiseError(
            f"The step would add {study.f_squared * (1 - plan.r_squared):.3g} to R², which is more "
            f"than the full model's {plan.r_squared:g}. {_option('r_squared')} includes the step."
        )
    return plan


def _effect(
    f_squared: float | None, r_squared: float | None, delta: float | None, whole: bool
) -> float | None:
    """f² = ΔR² / (1 - R²), where ΔR² is R² itself for a whole model."""
    sizes = {"f_squared": f_squared, "delta_r_squared": delta, "r_squared": r_squared}
    given = [name for name, size in sizes.items() if size is not None]
    given = [name for name in given if whole or name != "r_squared"]
    if len(given) > 1 and (f_squared is not None or delta != r_squared):
        step = f" If the test is of a step, say how many predictors it has: {_option('tested')}."
        raise SlopewiseError(
            f"{_option(given[0])} and {_option(given[1])} both give the effect, so leave one out."
            + step * (whole and "r_squared" in given)
        )
    if f_squared is not None:
        return _between("f_squared", f_squared, 0, LARGEST_EFFECT, "0.15")
    if delta is not None:
        delta = _between("delta_r_squared", delta, 0, 1, "0.05")
    if whole:
        delta = r_squared = delta or r_squared
    if delta is None:
        return None
    if r_squared is None:
        raise SlopewiseError(
            f"{_option('delta_r_squared')} needs {_option('r_squared')}: the R² of the full model, "
            "with the step in it. If that is unknown, the step's own size is the cautious choice."
        )
    return _between("f_squared", delta / (1 - r_squared), 0, LARGEST_EFFECT, "0.15")


def _left_open(
    effect: float | None, n: int | None, power: float | None, of_a_step: bool
) -> Literal["n", "power", "effect"]:
    parts: dict[Literal["n", "power", "effect"], object] = {
        "effect": effect,
        "n": n,
        "power": power,
    }
    missing = [name for name, value in parts.items() if value is None]
    if len(missing) == 1:
        return missing[0]
    if not missing:
        raise SlopewiseError(
            "The effect, n and power are all given, and any two of them fix the third. Leave out "
            "the one that you want to find."
        )
    share = _option("delta_r_squared" if of_a_step else "r_squared")
    called = {"effect": f"the effect, as {_option('f_squared')} or {share}"}
    choices = [called.get(name) or _option(name) for name in reversed(missing)]
    raise SlopewiseError(
        "Give two of the effect, n and power, to find the third. "
        f"Add {'one' if len(missing) == 2 else 'two'} of these: {'; '.join(choices)}."
    )


def _option(name: str) -> str:
    return f"{name}= (--{name.replace('_', '-')})"


def _between(name: str, value: object, low: float, high: float, example: str) -> float:
    if isinstance(value, Real) and low < float(value) < high:
        return float(value)
    raise SlopewiseError(
        f"{_option(name)} must be a number above {low:g} and below {high:,g}, such as {example}, "
        f"not {quoted(value)}."
    )


def _whole(
    name: str, value: object, low: int, high: int, high_why: str = "", low_why: str = ""
) -> int:
    if isinstance(value, Real) and low <= float(value) <= high and float(value).is_integer():
        return int(float(value))
    raise SlopewiseError(
        f"{_option(name)} must be a whole number from {low:,}{low_why} to {high:,}{high_why}, "
        f"not {quoted(value)}."
    )
