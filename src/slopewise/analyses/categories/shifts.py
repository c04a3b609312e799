"""What a model of categories finds: how the probabilities shift with each predictor."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from slopewise.analyses.describe.cells import cell_ranges
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimates, JointTest
from slopewise.core.frozen import frozen
from slopewise.formula.design import Factor, Term, node_of
from slopewise.inference.agenda import predictors, questions
from slopewise.inference.chances import Chances
from slopewise.inference.conditions import Among, At, Condition
from slopewise.inference.dials import Dials
from slopewise.inference.grid import typical_values
from slopewise.inference.places import Places, Predictor, axes_for, predictors_by_term, rows_at
from slopewise.inference.submodels import Submodels
from slopewise.models.fit import Fit

_MOST_PLACES, _POINTS_ON_A_CURVE = 4, 41


@frozen
class Shift:
    focal: Predictor
    test: JointTest
    """Of every term that holds the predictor or, with moderators, of their interaction."""
    moderators: Sequence[Predictor] = ()
    widely: bool = False
    """Whether the test is of interactions as well as of the predictor's own terms."""
    points: Sequence[Condition] = ()
    """The levels or values that it takes. There are none if the data cannot speak for them."""
    places: Places | None = None
    chances: Floats | None = None
    """By place of the moderators, point and category."""
    changes: Estimates | None = None
    """With two points, from the first to the second, by place and category."""
    beyond: Sequence[Sequence[bool]] = ()
    """By place and point: whether a value lies outside the data of that place's levels."""

    @property
    def is_curve(self) -> bool:
        return len(self.points) > 2 and not isinstance(self.focal, Factor)


def shifts(fit: Fit, level: float) -> Iterator[Shift]:
    """One for each interaction, and one for each predictor that is the focus of none."""
    asked = [question for question in questions(fit) if question.moderators]
    by_term = list(zip(fit.design.terms, predictors_by_term(fit.design), strict=True))
    submodels = Submodels(fit)
    for text, focal in predictors(fit).items():
        own = [question for question in asked if question.texts[0] == text]
        if not own:
            terms = [term for term, inside in by_term if text in inside]
            widely = any(text in inside and len(inside) > 1 for _, inside in by_term)
            yield _probed(fit, Shift(focal, _test(submodels, terms), widely=widely), level)
        for question in own:
            terms = [term for term, inside in by_term if inside.keys() == set(question.texts)]
            yield _probed(fit, Shift(focal, _test(submodels, terms), question.moderators), level)


def _test(submodels: Submodels, terms: Sequence[Term]) -> JointTest:
    fit = submodels.fit
    kept = [j for term in terms for j in term.columns if fit.basis.kept[j]]
    rows = np.eye(len(fit.design.columns))[kept]
    return submodels.test(rows) if kept else JointTest(math.nan, 0, math.inf)


def _probed(fit: Fit, shift: Shift, level: float) -> Shift:
    chances, text = Chances.of(fit), node_of(shift.focal).text
    with suppress(SlopewiseError):
        others = [node_of(each).text for each in shift.moderators]
        at = {node_of(each).text: _ends(fit, each) for each in (shift.focal, *shift.moderators)}
        if any(node.text == text for node in Dials(fit).curved.values()):
            spread = fit.spreads[text]
            at[text] = _readable(
                fit, text, np.linspace(spread.low, spread.high, _POINTS_ON_A_CURVE)
            )
        axes = axes_for(fit, [text, *others], {name: own for name, own in at.items() if own})
        axes = axes if len(Places(axes[1:])) <= _MOST_PLACES else axes[:1]
        places, points = Places(axes[1:]), axes[0].points
        found = chances.at(rows_at(fit, Places(axes)))
        found = found.reshape(len(places), len(points), len(chances.categories.labels), -1)
        changes = chances.estimates(found[:, 1] - found[:, 0], level) if len(points) == 2 else None
        shift = replace(shift, points=points, places=places, beyond=_beyond(fit, points, places))
        return replace(shift, chances=found[..., -1], changes=changes)
    return shift


def _beyond(fit: Fit, points: Sequence[Condition], places: Places) -> list[list[bool]]:
    levels = [[c for c in place if isinstance(c, Among)] for place in places.conditions]
    numbers = [point for point in points if isinstance(point, At)]
    if not (numbers and levels[0]) or fit.sample is None:
        return [[False] * len(points) for _ in levels]
    low, high = cell_ranges(fit, numbers[0].node, [c.factor for c in levels[0]])
    cells = (tuple(c.weights.argmax() for c in own) for own in levels)
    return [[not low[cell] <= at.value <= high[cell] for at in numbers] for cell in cells]


def _ends(fit: Fit, predictor: Predictor) -> list[float]:
    """A low and a high value of a number, inside the data."""
    if isinstance(predictor, Factor):
        return []
    values, spread = typical_values(fit, predictor)[1], fit.spreads[predictor.text]
    ends = _readable(fit, predictor.text, np.array([values[0], values[-1]]))
    return ends if len(ends) == 2 else [spread.low, spread.high]


def _readable(fit: Fit, text: str, values: Floats) -> list[float]:
    """Rounded, so that a reader can check the very case. Whole numbers stay whole."""
    spread = fit.spreads[text]
    places = 1 - math.floor(math.log10(spread.sd))
    if not (spread.low % 1 or spread.high % 1) and spread.high - spread.low > 1:
        places = min(places, 0)
    rounded = (
        values if spread.two_valued else np.clip(values.round(places), spread.low, spread.high)
    )
    return list(dict.fromkeys(rounded.tolist()))
