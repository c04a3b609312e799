"""The axes of a flat panel: their ticks and labels, and the margins that these need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import axis as mpl_axis
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, Formatter, LogLocator, MaxNLocator, NullLocator

from slopewise.core.errors import visible
from slopewise.document.figures import Axis, Panel, Rescaled
from slopewise.render.figures import lettering
from slopewise.render.figures.lettering import INK, NORMAL, SMALL, widest

_TICK = 7 / 72  # A tick and the gap between it and its label.
_LABEL_GAP = 6 / 72
_EDGE = 0.1


class NumberTicks(Formatter):
    """Tick labels written out in full, with no offset or power in a corner to overlook."""

    def __init__(self, *, percent: bool = False, log: bool = False) -> None:
        self._factor, self._sign = (100, "%") if percent else (1, "")
        self._log = log

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self._spelt([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return [self(value) for value in values] if self._log else self._spelt(values)

    def _spelt(self, ticks: Sequence[float]) -> list[str]:
        values = [float(tick) * self._factor for tick in ticks]
        largest = max(map(abs, values), default=0)
        step = abs(values[1] - values[0]) if len(values) > 1 else largest
        exact = (d for d in range(7) if all(abs(round(v, d) - v) <= step / 1e4 for v in values))
        places = next(exact, None)
        if places is None or largest >= 1e10:
            form = "z.10g"
        else:
            # Four-digit values are often years, which take no comma.
            form = f"z{',' if largest >= 10_000 else ''}.{places}f"
        return [format(value, form).replace("-", "−") + self._sign for value in values]


def round_numbers(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=2)


def prepare(axes: Axes, panel: Panel) -> None:
    """What must be set before anything is drawn."""
    axes.margins(0.04, 0.06)
    if panel.x.log:
        axes.set_xscale("log")
    if panel.y.log:
        axes.set_yscale("log")
    for side, spine in axes.spines.items():
        spine.set(visible=side in ("left", "bottom"), color=INK, linewidth=0.7)
    axes.tick_params(left=not panel.y.levels)


def set_limits(axes: Axes, panel: Panel) -> None:
    """Fix the limits, so that what is drawn afterwards cannot move them."""
    axes.set_xlim(_limits(panel.x, axes.get_xlim()))
    low, high = _limits(panel.y, axes.get_ylim())
    axes.set_ylim((high, low) if panel.y.levels else (low, high))


def _limits(axis: Axis, found: tuple[float, float]) -> tuple[float, float]:
    if axis.levels:
        return -0.5, len(axis.levels) - 0.5
    if axis.limits is None or not axis.limits[0] < axis.limits[1]:
        return found
    # Marks on a limit, such as outcomes of 0 and 1, would be cut in half.
    low, high = axis.limits
    margin = 0 if axis.log else 0.03 * (high - low)
    return low - margin, high + margin


def label_sides(axes: Axes, axis: Axis, names: list[str], height: float) -> tuple[float, float]:
    """Label the vertical axis, and return the inches needed to the left and the right."""
    if axis.levels:
        axes.set_yticks(range(len(names)), names, **lettering.literal(SMALL), ma="right")
    else:
        names = _number(axes.yaxis, axis, height)
        if bounds := axes.spines["left"].get_bounds():
            axes.set_yticks([y for y in axes.yaxis.get_ticklocs() if bounds[0] <= y <= bounds[1]])
    left = widest(names) + _titled(axes.yaxis, axis.label, height)
    if axis.second is None:
        return left, 2 * _EDGE
    second = _second(axes, "right", axis.second)
    names = _number(second, Axis(), height)
    return left, widest(names) + _titled(second, axis.second.label, height)


def label_ends(axes: Axes, panel: Panel, width: float) -> tuple[float, float]:
    """Label the horizontal axis and the panel, and return the inches needed below and above."""
    line = lettering.height("0", SMALL)
    if panel.x.levels:
        below = _name_columns(axes, panel.x.levels, width)
    else:
        _number(axes.xaxis, panel.x, width)
        below = line
    below += _titled(axes.xaxis, panel.x.label, width)
    above = _EDGE
    if panel.x.second:
        second = _second(axes, "top", panel.x.second)
        _number(second, Axis(), width)
        above = line + _titled(second, panel.x.second.label, width)
    if panel.title:
        title = lettering.fitted(panel.title, width, NORMAL, "bold")
        axes.set_title(title, loc="left", y=1, pad=72 * above, **lettering.literal(NORMAL, "bold"))
        above += lettering.height(title, NORMAL) + _EDGE / 2
    return below, above


def _second(axes: Axes, side: Literal["top", "right"], scale: Rescaled) -> mpl_axis.Axis:
    both_ways = (
        lambda value: (value - scale.centre) / scale.spread,
        lambda value: value * scale.spread + scale.centre,
    )
    if side == "top":
        child = axes.secondary_xaxis(side, functions=both_ways)
        child.set_xlim(*map(both_ways[0], axes.get_xlim()))
    else:
        child = axes.secondary_yaxis(side, functions=both_ways)
        child.set_ylim(*map(both_ways[0], axes.get_ylim()))
    child.spines[side].set(color=INK, linewidth=0.7, visible=True)
    return child.xaxis if side == "top" else child.yaxis


def _number(drawn: mpl_axis.Axis, axis: Axis, length: float) -> list[str]:
    """Put as many round numbers on an axis as fit, and return them."""
    low, high = sorted(drawn.get_view_interval())
    if axis.dates and -700_000 < low < high < 2_900_000:
        return _date(drawn, low, high, length)
    formatter = NumberTicks(percent=axis.percent, log=axis.log)
    drawn.set_major_formatter(formatter)
    for most in range(min(8, round(3 * length)), 1, -1):
        locator = _on_log(low, high, most) if axis.log else round_numbers(most)
        drawn.set_major_locator(locator)
        names = formatter.format_ticks([tick for tick in locator() if low <= tick <= high])
        if isinstance(drawn, mpl_axis.YAxis) or (widest(names) + 0.1) * len(names) <= length:
            return names
    return []


def _date(drawn: mpl_axis.Axis, low: float, high: float, length: float) -> list[str]:
    """Evenly spaced days, or hours if the axis spans less than a few days."""
    unit = "D" if high - low > 3 else "m"
    most = max(2, int(length / (1.1 if unit == "D" else 1.5)))
    ticks = [t for t in round_numbers(most).tick_values(low, high) if low <= t <= high]
    moments = [np.datetime64(round(tick * 1440), "m") for tick in ticks]
    names = [str(moment.astype(f"datetime64[{unit}]")).replace("T", " ") for moment in moments]
    drawn.set_ticks(ticks, names)
    return names


def _on_log(low: float, high: float, most: int) -> FixedLocator | LogLocator | MaxNLocator:
    if high / low < 4:
        return round_numbers(most)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)):
        ticks = [step * 10.0**power for power in powers for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) <= most:
            return FixedLocator(ticks)
    return LogLocator(numticks=most + 1)


def _name_columns(axes: Axes, levels: Sequence[str], width: float) -> float:
    """Name the levels upright if their words fit side by side, and else on end."""
    room = width / len(levels) - 0.08
    upright = widest(word for level in levels for word in visible(level).split(" ")) <= room
    names = [lettering.fitted(level, room if upright else 1.6, SMALL) for level in levels]
    turned: dict[str, Any] = {} if upright else {"rotation": 90, "ma": "right"}
    axes.set_xticks(range(len(names)), names, **lettering.literal(SMALL), **turned)
    return max(lettering.height(name, SMALL) for name in names) if upright else widest(names)


def _titled(drawn: mpl_axis.Axis, label: str, length: float) -> float:
    """Style and label an axis, and return the inches needed besides those of its tick labels."""
    drawn.set_minor_locator(NullLocator())
    drawn.set_tick_params(length=3.5, pad=3.5, width=0.7, **lettering.ticks())
    label = lettering.fitted(label, length, NORMAL)
    drawn.set_label_text(label, **lettering.literal(NORMAL))
    drawn.labelpad = 72 * _LABEL_GAP
    return _TICK + (lettering.height(label, NORMAL) + _LABEL_GAP if label else 0) + _EDGE
