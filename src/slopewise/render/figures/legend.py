"""How series are told apart, and the legend that says so."""

from __future__ import annotations

import math
from itertools import count
from typing import NamedTuple, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from slopewise.render.figures import lettering
from slopewise.render.figures.lettering import SMALL

# Okabe and Ito's colours for colour-blind readers, less the yellow that vanishes on white.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX<>*"
_DASHES = ((), (4, 1.6), (1, 1.3), (5, 1.4, 1, 1.4), (8, 2), (3, 1.2, 1, 1.2, 1, 1.2))
_SHADES = ("#FDF2DA", "#D9EEE7", "#E6E6E6")
_HANDLE_INCHES = 0.62


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: tuple[float, ...]


class Legend:
    """Gives each series its look as it first appears, and collects the entries."""

    def __init__(self) -> None:
        self._series: dict[str, int] = {}
        self._spans: dict[str, int] = {}
        self._entries: dict[str, dict[str, Artist]] = {}

    def look(self, series: str | None) -> Look:
        i = 0 if series is None else self._series.setdefault(series, len(self._series))
        return Look(
            _COLOURS[i % len(_COLOURS)], _MARKERS[i % len(_MARKERS)], _DASHES[i % len(_DASHES)]
        )

    def shade(self, label: str) -> str:
        """The colour of the spans with this label, in every panel."""
        return _SHADES[self._spans.setdefault(label, len(self._spans)) % len(_SHADES)]

    def add(self, label: str | None, kind: str, sample: Artist) -> None:
        """Show `sample` beside the label, on top of the label's samples of other kinds."""
        if label:
            self._entries.setdefault(label, {}).setdefault(kind, sample)

    def draw(self, canvas: Figure, title: str) -> float:
        """Set the legend along the foot of the figure, and return its height in inches."""
        series = [label for label in self._entries if title and label in self._series]
        others = [label for label in self._entries if label not in series]
        foot = 0.03
        for labels, heading in ((others, ""), (series, title)):
            if labels:
                foot += self._block(canvas, labels, heading, foot)
        return foot

    def _block(self, canvas: Figure, labels: list[str], title: str, foot: float) -> float:
        room = canvas.get_figwidth() - 0.2
        samples = [sorted(self._entries[label].values(), key=Artist.get_zorder) for label in labels]
        labels = [lettering.fitted(label, room - _HANDLE_INCHES, SMALL) for label in labels]
        sizes = [lettering.width(label, SMALL) + _HANDLE_INCHES for label in labels]
        rows = next(rows for rows in count(1) if rows == len(sizes) or _across(sizes, rows) <= room)
        legend = canvas.legend(
            cast("list[Artist]", [tuple(sample) for sample in samples]),
            labels,
            loc="lower center",
            bbox_to_anchor=(canvas.get_figwidth() / 2, foot),
            bbox_transform=canvas.dpi_scale_trans,
            ncols=math.ceil(len(labels) / rows),
            title=lettering.fitted(title, room, SMALL),
            prop=lettering.font(SMALL),
            frameon=False,
            handlelength=2.6,
            columnspacing=1.5,
            labelspacing=0.4,
            borderaxespad=0,
        )
        for text in (legend.get_title(), *legend.get_texts()):
            text.set(**lettering.literal(SMALL))
        return legend.get_window_extent().height / canvas.dpi


def _across(sizes: list[float], rows: int) -> float:
    """The width of entries in so many rows, which matplotlib fills column by column."""
    return sum(max(column) for column in np.array_split(sizes, math.ceil(len(sizes) / rows)))
