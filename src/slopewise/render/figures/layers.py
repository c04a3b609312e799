"""The marks of a flat panel."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from slopewise.core.arrays import Floats
from slopewise.document import figures as spec
from slopewise.render.figures import lettering, scales
from slopewise.render.figures.legend import Legend
from slopewise.render.figures.lettering import SMALL

CASES = "#4D5560"
_MOST_POINTS = 2000
_MOST_VECTOR_MARKS = 300
_CELLS = (72, 48)
_STRIP = 0.16
_LEVEL_WIDTH = 0.66
_SPAN, _CASES, _BAND, _RULE, _LINE, _ESTIMATE = 0.5, 1, 1.5, 1.8, 2, 3


def floats(values: spec.Values) -> Floats:
    return np.asarray(values, dtype=float)


class Painter:
    """Draws one panel: first the layers that set its limits, then those that depend on them."""

    def __init__(self, axes: Axes, panel: spec.Panel, legend: Legend) -> None:
        self.axes, self.panel, self.legend = axes, panel, legend
        self.in_rows = bool(panel.y.levels)
        self.cases = sum(len(layer.x) for layer in panel.layers if isinstance(layer, spec.Points))

    def paint(self) -> None:
        scales.prepare(self.axes, self.panel)
        for layer in self.panel.layers:
            self._data(layer)
        scales.set_limits(self.axes, self.panel)
        for layer in self.panel.layers:
            self._overlay(layer)

    def _data(self, layer: spec.Layer) -> None:
        match layer:
            case spec.Points():
                self._points(layer)
            case spec.Line():
                self._line(layer)
            case spec.Band():
                self._band(layer)
            case spec.Segments(x, start, end) if len(x) <= _MOST_POINTS:
                self._strokes(floats(x), floats(start), floats(end), color="#B4B9C0", lw=0.6)
            case spec.Intervals():
                self._estimates(layer)
            case spec.Bars():
                self._bars(layer)
            case spec.Histogram(counts, edges, False):
                self._bins(floats(counts), floats(edges), color="#A9C9E0")
            case spec.Histogram(_, edges, True):
                self.axes.update_datalim([(edges[0], 1), (edges[-1], 1)], updatey=False)
            case spec.Rule(axis, value):
                rule = self.axes.axvline if axis == "x" else self.axes.axhline
                rule(value, color="#666666", lw=0.8, dashes=(4, 3), zorder=_RULE)
                self.axes.update_datalim([(value, value)], axis == "x", axis == "y")
        self.axes.autoscale()

    def _overlay(self, layer: spec.Layer) -> None:
        match layer:
            case spec.Intervals():
                self._whiskers(layer)
            case spec.Histogram(marginal=True):
                self._strip(layer)
            case spec.Span():
                self._span(layer)
            case spec.Rule("x", label=label) if label:
                self._name_rule(layer)
            case spec.Labels():
                self._labels(layer)

    def _points(self, layer: spec.Points) -> None:
        x, y = floats(layer.x), floats(layer.y)
        if self.cases > _MOST_POINTS:
            self._density(x, y, layer.series)
            return
        look = self.legend.look(layer.series)
        (marks,) = self.axes.plot(
            x,
            y,
            ls="none",
            marker=look.marker,
            color=CASES if layer.series is None else look.colour,
            ms=4.5 if self.cases <= 100 else 3.6 if self.cases <= 500 else 2.6,
            mew=0,
            alpha=0.7 if self.cases <= 100 else 0.45,
            zorder=_CASES,
            rasterized=self.cases > _MOST_VECTOR_MARKS,
        )
        self.legend.add(layer.series, "points", marks)

    def _density(self, x: Floats, y: Floats, series: str | None) -> None:
        known = np.isfinite(x) & np.isfinite(y)
        counts, *edges = np.histogram2d(x[known], y[known], _CELLS)
        colour = CASES if series is None else self.legend.look(series).colour
        shades = np.tile(to_rgba(colour), (*counts.shape, 1))
        # A lone case stays visible, however many the fullest cell holds.
        darkness = np.sqrt(counts / (counts.max() or 1))
        shades[..., 3] = np.where(counts > 0, 0.13 + (0.35 if series else 0.6) * darkness, 0)
        mesh = self.axes.pcolormesh(*edges, shades.swapaxes(0, 1), rasterized=True, zorder=_CASES)
        mesh.sticky_edges.x.clear()
        mesh.sticky_edges.y.clear()
        sample = Patch(facecolor=colour, alpha=0.35, lw=0)
        self.legend.add(series or "Cases (darker where there are more)", "area", sample)

    def _line(self, layer: spec.Line) -> None:
        look = self.legend.look(layer.series)
        (line,) = self.axes.plot(floats(layer.x), floats(layer.y), color=look.colour)
        line.set(
            **{"lw": 0.8, "alpha": 0.45} if layer.faint else {"lw": 1.8, "dashes": look.dashes}
        )
        self.legend.add(layer.series, "line", line)

    def _band(self, layer: spec.Band) -> None:
        colour = self.legend.look(layer.series).colour
        # A band that lies inside another looks darker, and so must its sample.
        nested = [
            band
            for band in self.panel.layers
            if isinstance(band, spec.Band)
            and band.series == layer.series
            and _breadth(band) >= _breadth(layer)
        ]
        x, low, high = floats(layer.x), floats(layer.low), floats(layer.high)
        self.axes.fill_between(x, low, high, facecolor=colour, alpha=0.17, lw=0, zorder=_BAND)
        sample = Patch(facecolor=colour, alpha=1 - 0.83 ** max(1, len(nested)), lw=0)
        self.legend.add(layer.series or layer.label, "area", sample)

    def _estimates(self, layer: spec.Intervals) -> None:
        look, at = self.legend.look(layer.series), self._dodged(layer)
        (marks,) = self.axes.plot(
            *self._pair(at, floats(layer.estimate)),
            color=look.colour,
            marker=look.marker,
            ms=6.5,
            mec="white",
            mew=0.6,
            linestyle=(0, look.dashes) if layer.joined else "none",
            lw=1.3,
            zorder=_ESTIMATE,
        )
        self.legend.add(layer.series, "estimate", marks)
        ends = np.concatenate([floats(layer.low), floats(layer.high)])
        scale = self.panel.x if self.in_rows else self.panel.y
        shown = ends > 0 if scale.log else slice(None)
        self.axes.update_datalim(np.column_stack(self._pair(np.tile(at, 2), ends))[shown])

    def _whiskers(self, layer: spec.Intervals) -> None:
        colour, at = self.legend.look(layer.series).colour, self._dodged(layer)
        least, most = self.axes.get_xlim() if self.in_rows else self.axes.get_ylim()
        low, high = floats(layer.low), floats(layer.high)
        ends = np.clip(low, least, most), np.clip(high, least, most)
        self._strokes(at, *ends, color=colour, lw=1.5, zorder=_LINE)
        arrows = "<>" if self.in_rows else "v^"
        for cut, end, arrow in zip((low < least, high > most), ends, arrows, strict=True):
            if cut.any():
                where = self._pair(at[cut], end[cut])
                self.axes.plot(*where, ls="", marker=arrow, ms=5, color=colour, clip_on=False)

    def _strokes(self, at: Floats, start: Floats, end: Floats, **style: Any) -> None:
        """Many short lines as one path with gaps, which is far quicker to draw and to store."""
        values = np.column_stack([start, end, np.full(len(at), np.nan)]).ravel()
        style = {"zorder": _SPAN, "ls": "-", "solid_capstyle": "butt", **style}
        self.axes.plot(*self._pair(np.repeat(at, 3), values), **style)

    def _bars(self, layer: spec.Bars) -> None:
        colour, rows = self.legend.look(None).colour, range(len(layer.size))
        bars = self.axes.barh(rows, floats(layer.size), _LEVEL_WIDTH, color=colour, lw=0)
        labels = [lettering.fitted(label, 1.5, SMALL) for label in layer.labels]
        self.axes.bar_label(bars, labels, padding=3, **lettering.literal(SMALL))
        self.axes.margins(x=lettering.widest(labels) / 2.5 + 0.03)

    def _bins(self, heights: Floats, edges: Floats, **style: Any) -> None:
        gap = np.diff(edges) * 0.04
        left, right, floor = edges[:-1] + gap, edges[1:] - gap, np.zeros_like(heights)
        x = np.column_stack([left, left, right, right]).ravel()
        y = np.column_stack([floor, heights, heights, floor]).ravel()
        (outline,) = self.axes.fill(x, y, lw=0, zorder=_CASES, **style)
        outline.sticky_edges.y.append(0)

    def _strip(self, layer: spec.Histogram) -> None:
        """Make room under the other layers, and show the distribution there."""
        low, high = self.axes.get_ylim()
        self.axes.set_ylim(low - (high - low) * _STRIP / (1 - _STRIP), high)
        self.axes.spines["left"].set_bounds(low, high)
        counts = floats(layer.counts)
        heights = counts / (counts.max() or 1) * _STRIP * 0.9
        along_x = self.axes.get_xaxis_transform()
        self._bins(heights, floats(layer.edges), color="#9AA1AA", transform=along_x)
        self.legend.add("Distribution of cases", "area", Patch(facecolor="#9AA1AA", lw=0))

    def _span(self, layer: spec.Span) -> None:
        shade = self.legend.shade(layer.label)
        start, end = np.clip([layer.start, layer.end], *self.axes.get_xlim())
        span = self.axes.axvspan(start, end, facecolor=shade, lw=0, zorder=_SPAN)
        self.legend.add(layer.label, "area", span)

    def _name_rule(self, rule: spec.Rule) -> None:
        self.axes.annotate(
            lettering.fitted(rule.label, 2, SMALL),
            (rule.value, 1),
            (-2, -3),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha="right",
            va="top",
            rotation=90,
            **lettering.literal(SMALL),
        )

    def _labels(self, layer: spec.Labels) -> None:
        """Write each label towards the middle of the panel, and clear of those before it."""
        points = np.column_stack([floats(layer.x), floats(layer.y)])
        fractions = (self.axes.transScale + self.axes.transLimits).transform(points)
        taken: list[tuple[float, float]] = []
        for point, (across, up), text in zip(points, fractions, layer.texts, strict=True):
            side, drop = (-1 if across > 0.5 else 1), 0.0
            while any(abs(across - x) < 0.15 and abs(up - drop - y) < 0.055 for x, y in taken):
                drop += 0.02 if up > 0.5 else -0.02
            taken.append((across, up - drop))
            self.axes.annotate(
                lettering.fitted(text, 1.5, SMALL - 1),
                tuple(point),
                (across + side * (0.04 if drop else 0.015), up - drop),
                textcoords="axes fraction",
                ha="right" if side < 0 else "left",
                va="center",
                arrowprops={"arrowstyle": "-", "lw": 0.5, "color": CASES} if drop else None,
                **lettering.literal(SMALL - 1),
            )

    def _dodged(self, layer: spec.Intervals) -> Floats:
        """Its positions, moved aside for the other series at each level."""
        slots = side_by_side(self.panel)
        step = _LEVEL_WIDTH / len(slots) * (0.4 if layer.joined else 1)
        return floats(layer.at) + (slots.index(layer.series) - (len(slots) - 1) / 2) * step

    def _pair(self, at: Any, value: Any) -> tuple[Any, Any]:
        """A position and a value as x and y."""
        return (value, at) if self.in_rows else (at, value)


def side_by_side(panel: spec.Panel) -> list[str | None]:
    """The series that share each level of an axis."""
    series = (layer.series for layer in panel.layers if isinstance(layer, spec.Intervals))
    return list(dict.fromkeys(series))


def _breadth(band: spec.Band) -> float:
    return float(np.nansum(floats(band.high)) - np.nansum(floats(band.low))) / max(1, len(band.x))
