"""The kinds of figure, and which of them suit a model."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from slopewise.analyses.categories import figures as category_figures
from slopewise.analyses.checks import figures as check_figures
from slopewise.analyses.checks.gathering import has_residuals
from slopewise.analyses.coefficients import figures as coefficient_figures
from slopewise.analyses.drawing import holding_figures, line_figures
from slopewise.analyses.drawing.lines import is_determined
from slopewise.analyses.drawing.panels import MOST_SERIES
from slopewise.analyses.drawing.scene import Scene
from slopewise.analyses.groups import figures as group_figures
from slopewise.analyses.margins import figures as mean_figures
from slopewise.analyses.slopes import figures as slope_figures
from slopewise.analyses.slopes.regions import clear_moderations
from slopewise.analyses.terms import figures as term_figures
from slopewise.core.errors import SlopewiseError, one_of
from slopewise.document.nodes import Figure
from slopewise.formula.design import node_of
from slopewise.inference.agenda import is_scale, questions
from slopewise.inference.places import find, moderators_of

Choice = tuple[str, Sequence[str]]
"""A kind, and its variables."""

KINDS: Mapping[str, Callable[[Scene, Sequence[str]], Figure]] = {
    "data": line_figures.data,
    "plane": holding_figures.plane,
    "added_variable": holding_figures.added_variable,
    "standardized": line_figures.standardized,
    "forest": coefficient_figures.forest,
    "means": mean_figures.means,
    "slopes": line_figures.slopes,
    "johnson_neyman": slope_figures.johnson_neyman,
    "probability": line_figures.probability,
    "importance": term_figures.importance,
    "groups": group_figures.groups,
    "caterpillar": group_figures.caterpillar,
    "checks": check_figures.checks,
}
WITH_LINES = ("data", "slopes", "probability")
WITH_VALUES = (*WITH_LINES, "means", "johnson_neyman")
_MOST_PROBES = 3


def drawn(kind: str, scene: Scene, names: Sequence[str]) -> Figure:
    """Where the outcome has several categories, a prediction is a probability for each."""
    if scene.fit.categories and kind in (*WITH_LINES, "means"):
        own = category_figures.means if kind == "means" else category_figures.probabilities
        return own(scene, names)
    return KINDS[kind](scene, names)


def kind_named(kind: object) -> str:
    """A kind, however its words are joined or spelt."""
    if not isinstance(kind, str):
        raise SlopewiseError("The kind of figure is a word, as in plot('data', 'hours').")
    spelt = "_".join(kind.lower().replace("-", " ").split()).replace("ised", "ized")
    return one_of("kind of figure", spelt if spelt in KINDS else kind, list(KINDS))


def best(scene: Scene, names: Sequence[str]) -> Choice:
    """The figure that says most about some variables, or about the whole model."""
    if not names:
        return next(suitable(scene), ("checks", ()))
    first = find(scene.fit.design, names[0])
    if not is_scale(scene.fit, first):
        return "means", names
    return "slopes" if moderators_of(scene.fit.design, [node_of(first).text]) else "data", names


def suitable(scene: Scene) -> Iterator[Choice]:
    """The figures of a report, the most telling first."""
    fit = scene.fit
    scales = [found for found in scene.predictors.values() if is_scale(fit, found)]
    first = fit.design.inputs.get(scene.numbers[0]) if scales else None
    lined = first is not None and is_determined(fit, first)
    asked = [q for q in questions(fit) if _fits(q.sizes)][:_MOST_PROBES]
    for question in (q for q in asked if q.moderators):
        kind = "slopes" if question.slopes else "means"
        yield kind, question.texts
    if any(question.slopes for question in asked):
        for pair in list(clear_moderations(fit, scene.level))[: "one equation" in fit.offers]:
            yield "johnson_neyman", pair
    elif lined and (len(scales) == 1 or not fit.link.straight):
        yield "data", ()
    several = len(scene.predictors) > 1 or (fit.df_model and not scene.predictors)
    if several and scene.standard and not any(question.moderators for question in asked):
        yield "forest", ()
    yield from (("means", q.texts) for q in asked if not q.moderators)
    if len(scene.predictors) == 1 == len(scene.numbers) and not scales:
        yield "means", ()
    if fit.mixed:
        yield from [("groups", ())] * bool(scene.predictors)
        yield "caterpillar", ()
    if fit.sample and has_residuals(fit) and fit.df_residual > 1:
        yield "checks", ()


def _fits(sizes: Sequence[int]) -> bool:
    few = len(sizes) <= 3 and max(sizes[1:], default=0) <= MOST_SERIES
    return few and math.prod(sizes) <= mean_figures.MOST_LEVELS
