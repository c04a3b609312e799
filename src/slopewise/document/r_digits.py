"""Numbers with the digits that R prints, for output that is to be compared with R's."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence


def r_format(values: Sequence[float], digits: int) -> list[str]:
    """The fewest decimals, shared by all, that show each value to `digits` significant digits.

    Scientific notation is used if it is narrower.
    """
    finite = [value for value in values if math.isfinite(value)]
    shapes = [_shape(value, digits) for value in finite] or [(1, 0)]
    decimals = max(0, *(significant - 1 - exponent for significant, exponent in shapes))
    mantissa = max(significant for significant, _ in shapes) - 1
    fixed, scientific = f"z.{decimals}f", f"z.{mantissa}e"
    widths = [
        max((len(format(v, spec)) for v in finite), default=0) for spec in (fixed, scientific)
    ]
    spec = fixed if widths[0] <= widths[1] else scientific
    return [format(value, spec) if math.isfinite(value) else _special(value) for value in values]


def _shape(value: float, digits: int) -> tuple[int, int]:
    """How many significant digits a value needs, and its power of ten."""
    mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def _special(value: float) -> str:
    return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def with_digits(value: float, digits: int = 4) -> str:
    """As C's %g, which R's `formatC` uses."""
    return f"{value:.{digits}g}" if math.isfinite(value) else _special(value)


def signif(value: float, digits: int = 4) -> str:
    return r_format([float(f"{value:.{digits}g}")], 7)[0]


def zapped(values: Sequence[float], digits: int) -> list[float]:
    """Round to `digits` significant digits of the largest value."""
    largest = max(map(abs, values))
    places = max(0, math.floor(digits - math.log10(largest) + 0.5)) if largest else digits
    return [round(value, places) for value in values]


def estimates_and_errors(values: Sequence[float], digits: int) -> list[str]:
    """Coefficients and their standard errors, which share their decimals."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    places = max(1, digits - 1 - math.floor(math.log10(min(sizes)))) if sizes else digits - 1
    return r_format([round(value, places) for value in values], digits)


def statistics(values: Sequence[float], digits: int) -> list[str]:
    return r_format([round(value, digits - 1) for value in values], digits)


def p_values(values: Sequence[float], digits: int) -> list[str]:
    """Small and ordinary p-values are formatted apart, and the tiniest only as a bound."""
    epsilon = sys.float_info.epsilon
    small = 1e-4 if digits > 1 else 1e-3
    texts = dict.fromkeys(range(len(values)), "NaN")
    widest = 0
    for low, high in ((small, math.inf), (epsilon, small)):
        group = {i: p for i, p in enumerate(values) if low <= p < high}
        formatted = r_format(list(group.values()), digits)
        texts |= zip(group, formatted, strict=True)
        widest = max([widest, *map(len, formatted)])
    shown = max(1, digits - 2)
    if widest and shown > 1 and shown + 6 > widest:
        shown = max(1, widest - 7)
    bound = ("<" if shown == 1 and widest <= 6 else "< ") + r_format([epsilon], shown)[0]
    return [bound if p < epsilon else texts[i] for i, p in enumerate(values)]
