"""The fitted surface over two predictors, in three dimensions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.transforms import Bbox

from slopewise.core.arrays import Floats
from slopewise.document.figures import Surface
from slopewise.render.figures import lettering, scales
from slopewise.render.figures.layers import CASES, floats
from slopewise.render.figures.legend import Legend
from slopewise.render.figures.lettering import INK, SMALL

_EDGE = 0.1


def paint_surface(axes: Any, surface: Surface, legend: Legend) -> None:
    """Draw on matplotlib's 3D axes, which have no type annotations."""
    z, colour = surface.z, legend.look(None).colour
    axes.computed_zorder = False
    axes.plot_surface(
        *np.meshgrid(floats(surface.x), floats(surface.y), indexing="ij"),
        z,
        rcount=10,
        ccount=10,
        color=to_rgba(colour, 0.22),
        edgecolor=to_rgba(colour, 0.55),
        linewidth=0.4,
        shade=False,
        zorder=3,
    )
    if surface.cases is not None:
        _cases(axes, surface.cases, legend)
    # From its low corner the surface rises away from the reader, and is never seen edge on.
    rise_x, rise_y = np.mean(z[-1] - z[0]), np.mean(z[:, -1] - z[:, 0])
    azimuth = math.atan2(-math.copysign(0.82, rise_y), -math.copysign(0.57, rise_x))
    axes.view_init(elev=20, azim=math.degrees(azimuth))
    axes.set_box_aspect((4, 4, 3.1), zoom=0.96)
    axes.set_facecolor("none")
    for axis, label in zip((axes.xaxis, axes.yaxis, axes.zaxis), surface.labels, strict=True):
        _label(axis, label)
    axes.zaxis.set_rotate_label(False)
    axes.zaxis.label.set_rotation(90)


def overhang(axes: Any, side: float) -> tuple[float, float, float]:
    """The inches by which labels pass the left, right and foot of square axes of this size."""
    canvas = axes.figure
    axes.set_position((0, 0, side / canvas.get_figwidth(), side / canvas.get_figheight()))
    # Labels in three dimensions find their places only when they are drawn.
    renderer = canvas.canvas.get_renderer()
    axes.draw(renderer)
    boxes = [axis.get_tightbbox(renderer) for axis in (axes.xaxis, axes.yaxis, axes.zaxis)]
    left, foot, right, _ = Bbox.union(boxes).extents / canvas.dpi
    return max(0, -left) + _EDGE, max(0, right - side) + _EDGE, -foot + _EDGE


def _cases(axes: Any, cases: Floats, legend: Legend) -> None:
    """Cases under the surface go behind it, as hollow marks."""
    size = 3.8 if cases.shape[1] <= 200 else 2.8
    above = cases[2] >= cases[3]
    for side, chosen, fill, order in (("above", above, CASES, 4), ("below", ~above, "white", 1)):
        if not chosen.any():
            continue
        x, y, z, fitted = cases[:, chosen]
        drops = np.column_stack([z, fitted, np.full(len(z), np.nan)]).ravel()
        axes.plot(np.repeat(x, 3), np.repeat(y, 3), drops, c=CASES, lw=0.5, alpha=0.4, zorder=order)
        (marks,) = axes.plot(x, y, z, "o", ms=size, mfc=fill, mec=CASES, mew=0.6, zorder=order + 1)
        legend.add(f"Cases {side} the surface", "points", marks)


def _label(axis: Any, label: str) -> None:
    locator, formatter = scales.round_numbers(5), scales.NumberTicks()
    axis.set_major_locator(locator)
    axis.set_major_formatter(formatter)
    widest = lettering.widest(formatter.format_ticks(list(locator())))
    axis.set_tick_params(pad=max(0, 24 * widest - 5), **lettering.ticks())
    axis.set_pane_color("#FAFAFA")
    axis.line.set(color=INK, linewidth=0.7)
    axis.gridlines.set_alpha(0.45)
    label = lettering.fitted(label, 2.2, SMALL)
    axis.set_label_text(label, **lettering.literal(SMALL))
    axis.set_rotate_label(True)
    axis.labelpad = 48 * widest + 26 * lettering.height(label, SMALL) - 8
