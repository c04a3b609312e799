"""Where a diagram's boxes, arrows and labels go, in inches, so that nothing covers a word.

Boxes stand by rule. Moderators and labels then take the best free place, and if some label has
none, the diagram is spread out and they try again.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from slopewise.core.arrays import Flags, Floats
from slopewise.core.frozen import frozen
from slopewise.document.figures import Diagram, Influence
from slopewise.render.figures import lettering
from slopewise.render.figures.lettering import NORMAL, SMALL

_WIDTH, _BOX_TEXT, _LABEL_TEXT = 6.3, 1.2, 1.5
_CLEAR, _BARE_END = 0.04, 0.16
"""The least gap around a label, and the least of an arrow that shows at each end."""
_SPREADS = ((1, 1), (1, 1.25), (1.15, 1.5), (1.3, 1.8), (1.5, 2.2), (1.8, 2.8))
_ALONG = np.linspace(0.1, 0.9, 33)
_AIMS = (0.5, 0.38, 0.62, 0.26, 0.74)


@frozen
class Block:
    """Text in a rectangle."""

    text: str
    centre: Floats
    half: Floats

    def edge(self, towards: Floats) -> Floats:
        """Where lines from the middle leave it."""
        return _edge(self.centre, self.half, towards)


@frozen
class Stroke:
    start: Floats
    end: Floats
    text: str
    dashed: bool

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.end - self.start)))

    def at(self, share: Floats | float) -> Floats:
        return self.start + np.multiply.outer(share, self.end - self.start)


@dataclass
class Arrangement:
    boxes: list[Block]
    strokes: list[Stroke]
    labels: list[Block] = field(default_factory=list)
    clashes: int = 0


def arranged(diagram: Diagram) -> Arrangement:
    """The most compact arrangement with no clash, or else the one with the fewest."""
    tried = []
    for spread in _SPREADS:
        sheet = _boxed(diagram, *spread)
        influences = sorted(diagram.influences, key=lambda each: each.name)
        for name, own in groupby(influences, lambda each: each.name):
            _add_moderator(sheet, name, list(own))
        _add_labels(sheet)
        if not sheet.clashes:
            return sheet
        tried.append(sheet)
    return min(tried, key=lambda sheet: sheet.clashes)


# Geometry, for many candidates at once


def _edge(centre: Floats, half: Floats, towards: Floats) -> Floats:
    way = towards - centre
    edge: Floats = centre + way / (np.abs(way) / half).max(axis=-1, keepdims=True).clip(1e-9)
    return edge


def _cuts(start: Floats, end: Floats, centre: Floats, half: Floats) -> Flags:
    """Whether lines enter rectangles: no axis of either separates them."""
    reach, gap = (end - start) / 2, (start + end) / 2 - centre
    beside = np.abs(_cross(reach, gap)) > (half * np.abs(reach[..., ::-1])).sum(axis=-1)
    cuts: Flags = ~beside & (np.abs(gap) < half + np.abs(reach)).all(axis=-1)
    return cuts


def _overlaps(centre: Floats, half: Floats, block: Block) -> Flags:
    return np.asarray((np.abs(centre - block.centre) < half + block.half).all(axis=-1))


def _cross(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _crosses(start: Floats, end: Floats, other: Stroke) -> Flags:
    own, theirs = end - start, other.end - other.start
    sides = _cross(own, other.start - start) * _cross(own, other.end - start)
    return (sides < 0) & (
        _cross(theirs, start - other.start) * _cross(theirs, end - other.start) < 0
    )


def _half(text: str, size: int, padding: tuple[float, float]) -> Floats:
    return np.add([lettering.width(text, size) / 2, lettering.height(text, size) / 2], padding)


def _label(text: str) -> str:
    """A line wraps before its number, which is never split."""
    lines = (line.rpartition(" = ") for line in text.splitlines())
    return "\n".join(
        lettering.fitted(name, _LABEL_TEXT - 0.6, SMALL) + "".join(rest) for name, *rest in lines
    )


def _label_half(text: str) -> Floats:
    return _half(text, SMALL, (0.05, 0.015)) * bool(text)


def _box(name: str) -> tuple[str, Floats]:
    text = lettering.fitted(name, _BOX_TEXT, NORMAL)
    return text, np.maximum(_half(text, NORMAL, (0.1, 0.08)), (0.45, 0.21))


# The three steps


def _boxed(diagram: Diagram, across: float, up: float) -> Arrangement:
    """Boxes in series stand on an arch above the line from first to last, and others in a stack."""
    texts, halves = zip(*map(_box, diagram.boxes), strict=True)
    half, last = np.max(halves, axis=0), len(texts) - 1
    inner = [c for c in diagram.connectors if c.start and c.end != last]
    arch = sorted({end for c in inner for end in (c.start, c.end)})
    single = [i for i in range(1, last) if i not in arch]
    above = [] if arch else single[: (len(single) + 1) // 2]
    below = single[len(above) :]
    labels = [_label(c.label) for c in diagram.connectors]
    tallest = max(lettering.height(label, SMALL) for label in labels)
    reach = (_WIDTH / 2 - half[0]) * across
    rise = (2 * half[1] + max(0.4, tallest + 0.2)) * up
    centres = {0: (-reach, 0.0), last: (reach, 0.0)}
    # A moderator of several arrows is best placed inside the triangle that they make.
    inside = last == 2 and len({each.name for each in diagram.influences}) < len(diagram.influences)
    for side, stack in (1, above[::-1]), (-1, below):
        first = rise + 0.4 * (len(stack) == 1) + 1.1 * inside
        centres |= {i: (0, side * (first + tier * rise)) for tier, i in enumerate(stack)}
    # No line between two boxes of an arch passes through a third.
    foot = 0.6 if arch[2:] else 0.85
    angles = np.linspace(np.pi - foot, foot, len(arch))
    height = rise * (0.9 + 0.6 * len(arch))
    centres |= {
        i: (reach * np.cos(a), height * np.sin(a)) for i, a in zip(arch, angles, strict=True)
    }
    boxes = [Block(text, np.array(centres[i], float), half) for i, text in enumerate(texts)]
    sheet = Arrangement(boxes, [])
    for connector, label in zip(diagram.connectors, labels, strict=True):
        start, end = boxes[connector.start], boxes[connector.end]
        # In a stack, arrows meet the sides of a box, which keeps them off its neighbours.
        tail, tip = (
            box.centre + half * (side, 0) if i in single and len(single) > 2 else box.centre
            for box, i, side in ((start, connector.start, 1), (end, connector.end, -1))
        )
        stroke = Stroke(
            start.edge(tip) if tail is start.centre else tail,
            end.edge(tail) if tip is end.centre else tip,
            label,
            connector.dashed,
        )
        others = (box for box in boxes if box is not start and box is not end)
        sheet.clashes += sum(
            bool(_cuts(stroke.start, stroke.end, box.centre, half + _CLEAR)) for box in others
        )
        sheet.strokes.append(stroke)
    return sheet


def _add_moderator(sheet: Arrangement, name: str, influences: Sequence[Influence]) -> None:
    """One box serves all the arrows that it can reach cleanly, and a copy of it the others."""
    text, half = _box(name)
    centres = np.array([box.centre for box in sheet.boxes])
    reach, low, high = centres[:, 0].max(), centres[:, 1].min() - 1.8, centres[:, 1].max() + 1.2
    grid = np.meshgrid(np.linspace(-reach, reach, 41), np.arange(low, high, 0.1))
    places = np.stack(grid, axis=-1).reshape(-1, 2)
    while influences:
        taken = sum(_overlaps(places, half + 0.2, box) for box in sheet.boxes) + sum(
            _cuts(stroke.start, stroke.end, places, half + 0.17) for stroke in sheet.strokes
        )
        costs = np.array(
            [[_cost(sheet, each, places, half, aim) for aim in _AIMS] for each in influences]
        )
        least = costs.min(axis=1)
        # An arrow is served if that costs less than another box would, and one always is.
        served = (least < 4.5) | (least == least.min(axis=0))
        beyond = np.maximum(places[:, 1] - centres[:, 1].max(), centres[:, 1].min() - places[:, 1])
        total = np.where(served, least, 6).sum(axis=0) + 100 * taken + 0.4 * np.maximum(beyond, 0)
        best = int(total.argmin())
        box = Block(text, places[best], half)
        sheet.clashes += int(total[best] >= 100)
        sheet.boxes.append(box)
        for each, own, wanted in zip(influences, costs, served[:, best], strict=True):
            if wanted:
                tip = sheet.strokes[each.connector].at(_AIMS[own[:, best].argmin()])
                sheet.strokes.append(Stroke(box.edge(tip), tip, _label(each.label), each.dashed))
        influences = [
            each for each, done in zip(influences, served[:, best], strict=True) if not done
        ]


def _cost(
    sheet: Arrangement, influence: Influence, places: Floats, half: Floats, aim: float
) -> Floats:
    """Of an arrow from a box at each place. It should be short, square to its target, and free."""
    target = sheet.strokes[influence.connector]
    tip = target.at(aim)
    starts = _edge(places, half, tip)
    length = np.maximum(np.hypot(*(tip - starts).T), 1e-9)
    way = (tip - starts) / length[:, None]
    square = np.abs(_cross(way, (target.end - target.start) / target.length))
    label = _label_half(_label(influence.label)) + _CLEAR
    needed = 2 * np.min(label / np.maximum(np.abs(way), 1e-9), axis=1) + 2 * _BARE_END + 0.1
    others = [stroke for stroke in sheet.strokes if stroke is not target]
    middles = (starts + tip) / 2
    faults = (
        (length < needed)
        + sum(_cuts(starts, tip, box.centre, box.half + _CLEAR) for box in sheet.boxes)
        + any(np.hypot(*(stroke.end - tip)) < 0.2 for stroke in others)
    )
    crowding = sum(_crosses(starts, tip, stroke) for stroke in others) + sum(
        _cuts(stroke.start, stroke.end, middles, label) for stroke in sheet.strokes
    )
    cost: Floats = length + 4 * (1 - square) + 2 * abs(aim - 0.5) + 5 * crowding + 100 * faults
    return cost


def _add_labels(sheet: Arrangement) -> None:
    """Each sits on its own arrow, as near the middle as is free. The most hemmed in goes first."""
    waiting = []
    for stroke in (each for each in sheet.strokes if each.text):
        centres, half = stroke.at(_ALONG), _label_half(stroke.text)
        others = [other for other in sheet.strokes if other is not stroke]
        clashes = np.zeros(len(centres))
        clashes += sum(_overlaps(centres, half + _CLEAR, box) for box in sheet.boxes)
        clashes += sum(_cuts(other.start, other.end, centres, half + _CLEAR) for other in others)
        for end in (stroke.start, stroke.end, *(other.end for other in others)):
            clashes += (np.abs(centres - end) < half + 0.7 * _BARE_END).all(axis=1)
        near = sum(_cuts(other.start, other.end, centres, half + 3 * _CLEAR) for other in others)
        waiting.append((stroke.text, centres, half, clashes, np.abs(_ALONG - 0.5) + 0.15 * near))
    for text, centres, half, clashes, cost in sorted(waiting, key=lambda w: (w[3] == 0).sum()):
        clashes += sum(_overlaps(centres, half + _CLEAR, label) for label in sheet.labels)
        near = sum(_overlaps(centres, half + 5 * _CLEAR, label) for label in sheet.labels)
        best = int((100 * clashes + cost + 0.2 * near).argmin())
        sheet.clashes += int(clashes[best])
        sheet.labels.append(Block(text, centres[best], half))
