"""The words on a figure: their font, their size in inches, and where they wrap."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties, fontManager

from slopewise.core.errors import visible
from slopewise.render.layout import display_width, wrapped

INK = "#222222"
NORMAL, SMALL = 10, 9
_SPACING = 1.25
_MOST_LINES = 5
# matplotlib's own font has Latin, Greek and Cyrillic letters. These add other scripts.
_FALLBACKS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Hiragino Sans",
    "PingFang SC",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Arial Unicode MS",
)


@cache
def font(size: int, weight: str = "normal") -> FontProperties:
    installed = {entry.name for entry in fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]
    return FontProperties(family=families, style="normal", weight=weight, size=size)


def literal(size: int, weight: str = "normal") -> dict[str, Any]:
    """Properties under which matplotlib reads no mathematics into a text."""
    return {"fontproperties": font(size, weight), "color": INK, "parse_math": False}


def ticks() -> dict[str, Any]:
    return {"colors": INK, "labelsize": SMALL, "labelfontfamily": font(SMALL).get_family()}


@lru_cache(maxsize=4096)
def width(text: str, size: int, weight: str = "normal") -> float:
    dots_per_inch = 288
    measure = RendererAgg(1, 1, dots_per_inch).get_text_width_height_descent  # type: ignore[no-untyped-call]
    lines = [measure(line, font(size, weight), False)[0] for line in text.split("\n") if line]  # type: ignore[no-untyped-call]
    return float(max(lines, default=0)) / dots_per_inch


def widest(names: Iterable[str]) -> float:
    return max((width(name, SMALL) for name in names), default=0)


def height(text: str, size: int) -> float:
    return (text.count("\n") + 1) * size * _SPACING / 72 if text else 0


def fitted(text: str, room: float, size: int, weight: str = "normal") -> str:
    """The text in lines no wider than `room`, cut short if it would crowd out the data."""
    block = text = visible(text)
    cells = display_width(text)
    while cells > 1 and (used := width(block, size, weight)) > room:
        cells = max(1, min(cells - 1, int(cells * room / used) + 1))
        lines = wrapped(text, cells, split_words=True)
        if len(lines) > _MOST_LINES:
            lines = [*lines[: _MOST_LINES - 2], lines[_MOST_LINES - 2][:-1] + "…", lines[-1]]
        block = "\n".join(lines)
    return block
