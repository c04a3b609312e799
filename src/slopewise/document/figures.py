"""What a figure shows, in the units of its axes, with no word on how it is drawn.

Every string is plain text. Layers of a panel that share a `series` share a colour, marker and line
style, and an entry in the legend. On an axis with `levels`, a position is a level's index.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal, TypeAlias

from slopewise.core.arrays import Floats, Ints
from slopewise.core.frozen import frozen

Values: TypeAlias = Sequence[float] | Floats | Ints


@frozen
class Rescaled:
    """A second scale on the opposite side, which reads (value - centre) / spread."""

    label: str
    centre: float
    spread: float


@frozen
class Axis:
    label: str = ""
    _: KW_ONLY
    levels: Sequence[str] = ()
    """Names for the positions 0, 1, 2, ...; on a vertical axis the first is at the top."""
    log: bool = False
    percent: bool = False
    """Whether proportions are labelled as percentages."""
    dates: bool = False
    """Whether values are days since 1970, to be labelled as dates."""
    limits: tuple[float, float] | None = None
    second: Rescaled | None = None


@frozen
class Points:
    """Cases. More than 2,000 in a panel become a density."""

    x: Values
    y: Values
    series: str | None = None


@frozen
class Line:
    x: Values
    y: Values
    series: str | None = None
    faint: bool = False
    """Whether it is one of many, behind the line that matters."""


@frozen
class Band:
    x: Values
    low: Values
    high: Values
    series: str | None = None
    label: str = ""
    """An entry in the legend for a band that belongs to no series."""


@frozen
class Segments:
    """Faint vertical lines, such as residuals from `start` (fitted) to `end` (observed)."""

    x: Values
    start: Values
    end: Values


@frozen
class Intervals:
    """Estimates with their intervals: rows of a forest plot if the vertical axis has levels.

    One axis has levels, at which several of these layers stand side by side. A limit that is
    infinite runs to the edge of the panel, and one that is NaN is left out.
    """

    at: Values
    estimate: Values
    low: Values
    high: Values
    series: str | None = None
    joined: bool = False
    """Whether a line connects the estimates."""


@frozen
class Bars:
    """Bars from zero, one for each level of the vertical axis."""

    size: Values
    labels: Sequence[str]
    """What is written at the end of each bar."""


@frozen
class Histogram:
    """Counts on the vertical axis, as `numpy.histogram` returns them."""

    counts: Values
    edges: Values
    marginal: bool = False
    """Whether it is a strip under the other layers, which leaves the vertical axis to them."""


@frozen
class Rule:
    """A reference line across the panel, where `axis` has this value. One on "x" may be named."""

    axis: Literal["x", "y"]
    value: float
    label: str = ""


@frozen
class Span:
    """A shaded stretch of the horizontal axis. Spans with one label share a legend entry."""

    start: float
    end: float
    label: str = ""


@frozen
class Labels:
    """Words beside points, such as the row numbers of unusual cases."""

    x: Values
    y: Values
    texts: Sequence[str]


Layer: TypeAlias = (
    Points | Line | Band | Segments | Intervals | Bars | Histogram | Rule | Span | Labels
)


@frozen
class Panel:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    title: str = ""


@frozen
class Surface:
    """A panel in three dimensions: fitted values over two predictors, with cases around them."""

    labels: tuple[str, str, str]
    x: Values
    y: Values
    z: Floats
    """`z[i][j]` is the fitted value at `x[i]` and `y[j]`."""
    cases: Floats | None = None
    """Four rows: each case's x, y and z, and the surface's height there."""


@frozen
class Connector:
    """An arrow from one box of a diagram to a later one. A label may have several lines."""

    start: int
    end: int
    label: str = ""
    dashed: bool = False


@frozen
class Influence:
    """An arrow from a box with this name to the side of a connector."""

    name: str
    connector: int
    label: str = ""
    dashed: bool = False


@frozen
class Diagram:
    """Boxes and the arrows that lead from the first to the last. It is a figure's only panel."""

    boxes: Sequence[str]
    connectors: Sequence[Connector]
    influences: Sequence[Influence] = ()
