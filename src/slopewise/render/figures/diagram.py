"""Draw a diagram of boxes and arrows."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from slopewise.document.figures import Diagram
from slopewise.render.figures import lettering
from slopewise.render.figures.arranging import arranged
from slopewise.render.figures.lettering import INK, NORMAL, SMALL

_MARGIN, _HEAD = 0.08, 0.1


def paint_diagram(canvas: Figure, diagram: Diagram) -> None:
    """One unit of the axes is an inch, and the canvas takes the size of what is drawn."""
    sheet = arranged(diagram)
    blocks = [*sheet.boxes, *sheet.labels]
    low = np.min([block.centre - block.half for block in blocks], axis=0) - _MARGIN
    high = np.max([block.centre + block.half for block in blocks], axis=0) + _MARGIN
    canvas.set_size_inches(*(high - low))
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    for stroke in sheet.strokes:
        along = (stroke.end - stroke.start) / stroke.length
        neck, wing = stroke.end - _HEAD * along, 0.36 * _HEAD * along[::-1] * (1, -1)
        dashes = (4, 2.5) if stroke.dashed else ()
        axes.plot(*np.array([stroke.start, neck]).T, color=INK, lw=0.9, dashes=dashes, zorder=1)
        axes.add_patch(Polygon([stroke.end, neck + wing, neck - wing], color=INK, lw=0, zorder=1))
    for own, size, edge in (sheet.boxes, NORMAL, INK), (sheet.labels, SMALL, "none"):
        for block in own:
            corner = tuple(block.centre - block.half)
            axes.add_patch(Rectangle(corner, *2 * block.half, fc="white", ec=edge, lw=1, zorder=2))
            x, y = block.centre
            axes.text(x, y, block.text, ha="center", va="center", **lettering.literal(size))
