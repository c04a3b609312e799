"""Arrange a figure's panels, and turn it into the bytes of a picture.

Margins come from measuring the labels, because matplotlib's layout engines would draw everything
twice more to find them.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

from matplotlib import figure as mpl_figure
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

from slopewise.document.figures import Diagram, Panel, Surface
from slopewise.document.nodes import Figure
from slopewise.document.text import plain
from slopewise.render.console import Printable
from slopewise.render.figures import lettering, scales
from slopewise.render.figures.diagram import paint_diagram
from slopewise.render.figures.layers import Painter, side_by_side
from slopewise.render.figures.legend import Legend
from slopewise.render.figures.settings import own_settings
from slopewise.render.figures.surface import overhang, paint_surface

# Without a date, the same figure always gives the same PDF or PNG file.
_METADATA: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Plot(mpl_figure.Figure):
    """A Matplotlib figure with the words that go beside it: `caption`, `note` and `alt`."""

    caption = note = alt = ""

    # matplotlib reads settings again as it draws, to make ticks and to embed fonts.
    def draw(self, renderer: RendererBase) -> None:
        with own_settings("savefig."):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with own_settings("savefig."):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain matplotlib figure only once pyplot has been set up."""
        return picture(self, "png", 110)


@dataclass
class _Cell:
    """A panel's axes, with their height and margins in inches."""

    panel: Panel | Surface
    axes: Axes
    height: float
    left: float = 0
    right: float = 0
    below: float = 0
    above: float = 0


@own_settings()
def draw(figure: Figure) -> Plot:
    """A matplotlib figure that pyplot knows nothing of. The caption is left to the report."""
    columns = min(figure.columns, len(figure.panels))
    wide = columns > 1 or any(isinstance(p, Panel) and p.y.levels for p in figure.panels)
    canvas = Plot(figsize=(6.5 if wide else 5.6, 1), dpi=150)
    words = figure.caption, figure.note, figure.alt
    canvas.caption, canvas.note, canvas.alt = (Printable(plain(text)) for text in words)
    FigureCanvasAgg(canvas)
    if isinstance(figure.panels[0], Diagram):
        paint_diagram(canvas, figure.panels[0])
        return canvas
    legend, panels = Legend(), [p for p in figure.panels if not isinstance(p, Diagram)]
    cells: list[_Cell] = []
    for i, panel in enumerate(panels):
        beside = panels[i - 1] if i % columns else None
        cells.append(_cell(canvas, panel, beside, legend, columns))
    _arrange(canvas, cells, columns, foot=legend.draw(canvas, figure.legend))
    return canvas


def encoded(figure: Figure, kind: str, dpi: int = 300) -> bytes:
    """The figure as a "png", "svg" or "pdf" file."""
    return picture(draw(figure), kind, dpi)


@own_settings()
def picture(canvas: mpl_figure.Figure, kind: str, dpi: int = 300) -> bytes:
    file = BytesIO()
    canvas.savefig(file, format=kind, dpi=dpi, metadata=_METADATA.get(kind))
    return file.getvalue()


def _cell(
    canvas: Plot,
    panel: Panel | Surface,
    beside: Panel | Surface | None,
    legend: Legend,
    columns: int,
) -> _Cell:
    if isinstance(panel, Surface):
        axes = canvas.add_axes((0, 0, 1, 1), projection="3d")
        paint_surface(axes, panel, legend)
        side = 4.2 / columns
        # The box of a surface is seen from above, and leaves the top of its axes empty.
        return _Cell(panel, axes, side, *overhang(axes, side), above=-0.08 * side)
    axes = canvas.add_axes((0, 0, 1, 1))
    Painter(axes, panel, legend).paint()
    height = 2.8 if columns == 1 else max(1.9, 4.2 / columns)
    names = [lettering.fitted(level, 2.5, lettering.SMALL) for level in panel.y.levels]
    if names:
        tallest = max(lettering.height(name, lettering.SMALL) for name in names)
        row = max(tallest + (0.18 if len(names) <= 15 else 0.05), 0.17 * len(side_by_side(panel)))
        height = max(1.1, row * len(names))
    shared = isinstance(beside, Panel) and beside.y == panel.y and panel.y.limits
    y = replace(panel.y, label="") if shared else panel.y
    return _Cell(panel, axes, height, *scales.label_sides(axes, y, names, height))


def _arrange(canvas: Plot, cells: list[_Cell], columns: int, foot: float) -> None:
    """Give the panels equal widths, with their edges in line down and across the figure."""
    lefts = [max(cell.left for cell in cells[i::columns]) for i in range(columns)]
    rights = [max(cell.right for cell in cells[i::columns]) for i in range(columns)]
    width = max(1.0, (canvas.get_figwidth() - sum(lefts) - sum(rights)) / columns)
    for cell in cells:
        if isinstance(cell.panel, Panel):
            cell.below, cell.above = scales.label_ends(cell.axes, cell.panel, width)
    boxes, y = [], foot
    for start in reversed(range(0, len(cells), columns)):
        row = cells[start : start + columns]
        y += max(cell.below for cell in row)
        height = max(cell.height for cell in row)
        for i, cell in enumerate(row):
            x = sum(lefts[: i + 1]) + sum(rights[:i]) + i * width
            boxes.append((cell.axes, x, y, height))
        y += height + max(cell.above for cell in row)
    across, up = sum(lefts) + sum(rights) + columns * width, y
    canvas.set_size_inches(across, up)
    for axes, x, y, height in boxes:
        axes.set_position((x / across, y / up, width / across, height / up))
