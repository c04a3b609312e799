"""The one place where numbers are rounded for people."""

from __future__ import annotations

import math

from slopewise.document.inline import Number, Style

MISSING = "—"
_ROUNDING = 1e-10
"""An estimate that is this share of its margin of error is what rounding left of a zero."""


def rounded(number: Number) -> str:
    """Spell a number in its style.

    estimate  two decimals, or two significant digits if that shows more: 1.38, 0.0042
    fixed     two decimals, for test statistics and betas: 0.82
    bounded   no leading zero, for what cannot pass 1: .67
    p         three decimals and no leading zero: .019, < .001
    count     a whole number: 12,345
    percent   a proportion as a percentage: 41%, 2.5%
    ratio     as estimate, with more decimals near 1: 2.50, 0.991
    value     a value of the data, without trailing zeros: 97, 3.25, 1,656
    year      as value, with no comma: 2020
    exact     as year, with the digits that worked arithmetic needs to add up: 1.3757
    """
    if math.isnan(number.value):
        return MISSING
    text = _digits(number)
    return f"= {text}" if number.relation and text[0] not in "<>" else text


def with_limits(
    value: float, low: float, high: float, style: Style = "estimate"
) -> tuple[Number, Number, Number]:
    """An estimate and its limits, with decimals that agree and that keep the limits apart."""
    margin = abs(high - low) / 2
    if style != "ratio" and abs(value) < _ROUNDING * margin < math.inf:
        value = 0.0
    if style == "ratio" and 0 < margin < math.inf and min(value, low) >= 0.1 and high < 100:
        # What matters in a ratio is its distance from 1, seen against the width of its interval.
        places = decimals(Number(1 + min(max(abs(value - 1), margin), 0.5), style))
        shared = _clear_of(1, low, high, places)
        return (
            Number(value, style, places=places),
            Number(low, style, places=shared),
            Number(high, style, places=shared),
        )
    if not 0 < margin < math.inf or style not in ("estimate", "fixed"):
        return Number(value, style), Number(low, style), Number(high, style)
    fewest = min(_decimals(margin, least=0, significant=1), _decimals(abs(value), 2, significant=6))
    own, shared = (
        max(fewest, decimals(Number(v, style))) for v in (value, max(abs(value), margin))
    )
    shared = _clear_of(0, low, high, shared)
    return (
        Number(value, style, places=own),
        Number(low, style, places=shared),
        Number(high, style, places=shared),
    )


def _clear_of(null: float, low: float, high: float, places: int) -> int:
    """Up to two more decimals, where a limit would otherwise seem to lie on the null value."""
    gap = min(abs(low - null), abs(high - null))
    return next((p for p in range(places, places + 3) if round(gap, p)), places)


def decimals(number: Number) -> int:
    """How many decimals a number is shown with."""
    if number.places is not None:
        return number.places
    size = abs(number.value)
    match number.style:
        case "value" | "year":
            return _decimals(size, least=2 if size < 10_000 else 0, significant=3)
        case "ratio" if 0 < abs(size - 1) < 0.1:
            return min(5, _decimals(abs(size - 1), least=2, significant=1) + (abs(size - 1) < 0.03))
        case "ratio" if size >= 100:
            return 0
        case "exact":
            return _decimals(size, least=2, significant=5)
        case "percent":
            return _decimals(100 * size, least=0 if size < 0.99 or size >= 1 else 1, significant=2)
        case "p":
            # A p-value must not round to the wrong side of .05.
            return 4 if 0.0495 <= size < 0.05 else 3
        case "bounded":
            return 3 if 0 < size < 0.005 or 0.995 <= size < 1 else 2
        case "fixed":
            return 3 if 0.0005 <= size < 0.005 else 2
        case "count":
            return 0
    return _decimals(size, least=2 if size < 1000 else 0, significant=2)


def _decimals(size: float, least: int, significant: int) -> int:
    if size == 0 or not math.isfinite(size):
        return least
    return max(least, significant - 1 - math.floor(math.log10(float(f"{size:.{significant}g}"))))


def _digits(number: Number) -> str:
    value, style, places = number.value, number.style, decimals(number)
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if style == "p" and not 0.001 <= value <= 0.999:
        return "< .001" if value < 0.001 else "> .999"
    if style == "percent" and 0 < value < 1e-5:
        return "< 0.001%"
    if style == "bounded" and 0.9995 <= value < 1 - _ROUNDING:
        return "> .999"
    if style == "percent" and value < 1 - _ROUNDING and round(100 * value, places) == 100:
        return f"> {100 - 10**-places:.{places}f}%"
    if style == "percent" and value > 0 and not round(100 * value, places):
        return f"< {10**-places:.{places}f}%"
    if style == "percent":
        value *= 100
    if style == "ratio" and value >= 100_000:
        value = float(f"{value:.3g}")
    if places > 7 or abs(value) >= (1e9 if style == "ratio" else 1e15):
        text = f"{value:.2e}"
    else:
        comma = "" if style in ("year", "exact") and abs(value) < 10_000 else ","
        text = f"{value:z{comma}.{places}f}"
        if style in ("value", "year", "exact") and "." in text:
            text = text.rstrip("0").rstrip(".")
    if style in ("p", "bounded") and text.lstrip("-").startswith("0."):
        text = text.replace("0.", ".", 1)
    return text + "%" if style == "percent" else text
