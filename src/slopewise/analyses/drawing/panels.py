"""Spread a figure's moderators over series and panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.core.errors import SlopewiseError, listed
from slopewise.document import figures as f
from slopewise.inference.places import Dimension, Places

MOST_SERIES, MOST_PANELS = 7, 8


def split(axes: Sequence[Dimension]) -> tuple[Places, Places]:
    """The first moderator makes the series, and any others the panels."""
    series, panels = Places(axes[:1]), Places(axes[1:])
    require_few(series, MOST_SERIES, "series")
    require_few(panels, MOST_PANELS, "panels")
    return series, panels


def require_few(places: Places, most: int, what: str) -> None:
    if len(places) > most:
        raise SlopewiseError(
            f"{listed(axis.name for axis in places.axes)} would make {len(places):,} {what}, and "
            f"the limit is {most}. Choose some levels or values with at= (--at)."
        )


def on_one_scale(panels: Sequence[f.Panel]) -> Sequence[f.Panel]:
    """Panels that are to be compared get the same vertical limits."""
    heights = [values for panel in panels for layer in panel.layers for values in _heights(layer)]
    if len(panels) < 2 or panels[0].y.limits or not heights:
        return panels
    values = np.concatenate(heights)
    values = values[np.isfinite(values)]
    limits = (float(values.min()), float(values.max())) if len(values) else None
    return [replace(panel, y=replace(panel.y, limits=limits)) for panel in panels]


def _heights(layer: f.Layer) -> list[f.Values]:
    match layer:
        case f.Points() | f.Line():
            return [layer.y]
        case f.Band():
            return [layer.low, layer.high]
        case f.Intervals():
            return [layer.estimate, layer.low, layer.high]
    return []
