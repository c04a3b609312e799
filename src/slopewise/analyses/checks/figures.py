"""The panel of checks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np

from slopewise.analyses.checks.gathering import checks_of, has_residuals
from slopewise.analyses.checks.words import check_sentences
from slopewise.analyses.drawing.cases import trend
from slopewise.analyses.drawing.panels import MOST_SERIES
from slopewise.analyses.drawing.scene import Scene, require_at_most
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError
from slopewise.document import figures as f
from slopewise.document.nodes import Figure, Paragraph
from slopewise.document.text import joined, plain, say
from slopewise.models.verdicts import Bins
from slopewise.wording.phrases import bracketed

_STUDENT = f.Axis("Studentised residual")
_SINGLY = (
    "If the model suits the data, the line of local means is flat under Linearity and Equal "
    "variance, and the points follow the diagonal under Normality."
)
_BINNED = (
    "Cases are grouped by their prediction. If the model suits the data, the groups follow "
    "the diagonal under Calibration, and about 95% of them lie in the band of two standard errors."
)


def checks(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(0, names, "checks")
    fit = scene.fit
    fit.rows("a figure of its checks")
    if not has_residuals(fit) or fit.df_residual < 2:
        raise SlopewiseError("The model leaves too few residuals to draw. Try the kind 'data'.")
    found, cases = checks_of(scene.scaled), scene.cases
    panels = _binned(scene, found.bins) if found.bins else _residuals(scene)
    panels += [_predictions(scene)] if None in found.bins else []
    layers = [f.Rule("y", 0), *_points(scene, cases.leverage, cases.student)]
    panels.append(f.Panel(f.Axis("Leverage"), _STUDENT, layers, "Influence"))
    named = say("Named rows have the largest Cook's distances or studentised residuals.")
    verdict = check_sentences(fit, found.checks)[0]
    return Figure(
        panels,
        "Checks of the model's assumptions",
        f"Panels: {', '.join(p.title.lower() for p in panels)}. "
        + plain(verdict.text if isinstance(verdict, Paragraph) else None),
        note=joined([_BINNED if found.bins else _SINGLY, named, scene.sampled()]),
    )


def _points(scene: Scene, x: Floats, y: Floats) -> list[f.Layer]:
    named = np.flatnonzero((scene.cases.notable >= 0) & np.isfinite(y))
    rows = [scene.notable[place] for place in scene.cases.notable[named].tolist()]
    # A file's folder would crowd out the points.
    texts = [r.place.replace(r.part, PurePath(r.part).name) if r.part else r.place for r in rows]
    return [f.Points(x, y), f.Labels(x[named], y[named], texts)]


def _residuals(scene: Scene) -> list[f.Panel]:
    cases, words = scene.cases, scene.words
    unit = plain(bracketed(words.unit(scene.fit.design.outcome.node)))
    fitted = f.Axis(f"Fitted value{unit}")
    size, (normal, ordered) = np.sqrt(np.abs(cases.student)), cases.normal_quantiles()
    # Weights make raw residuals uneven by design.
    weighted = scene.fit.weighted
    residual = cases.student if weighted else cases.residual

    def around(y: Floats) -> list[f.Layer]:
        return [f.Points(cases.eta, y), f.Line(*trend(cases.eta[cases.by_lot], y[cases.by_lot]))]

    ends = normal[[0, -1]] if len(normal) else normal
    return [
        f.Panel(
            fitted,
            _STUDENT if weighted else f.Axis(f"Residual{unit}"),
            [f.Rule("y", 0), *around(residual)],
            "Linearity",
        ),
        f.Panel(fitted, f.Axis("√|studentised residual|"), around(size), "Equal variance"),
        f.Panel(
            f.Axis("Normal quantile"),
            _STUDENT,
            [f.Points(normal, ordered), f.Line(ends, ends)],
            "Normality",
        ),
    ]


def _axis(scene: Scene, label: str) -> f.Axis:
    return f.Axis(label.format(scene.outcome.response), percent=scene.outcome_axis.percent)


def _predictions(scene: Scene) -> f.Panel:
    cases = scene.cases
    counts = np.histogram(scene.shown(cases.eta[cases.by_lot]), 20, scene.outcome_axis.limits)
    return f.Panel(
        _axis(scene, "Predicted {}"),
        f.Axis("Rows"),
        [f.Histogram(*counts)],
        "Spread of predictions",
    )


def _binned(scene: Scene, by_category: Mapping[str | None, Bins]) -> list[f.Panel]:
    """The band of one category would hide another's, so several are shown in standard errors."""
    every = np.concatenate([bins.predicted for bins in by_category.values()])
    ends = np.array([every.min(), every.max()])
    observed: list[f.Layer] = [f.Line(ends, ends)]
    gaps: list[f.Layer] = [f.Rule("y", 0)]
    if own := by_category.get(None):
        up = _axis(scene, "Observed − predicted")
        gaps.append(f.Band(own.predicted, -2 * own.std_error, 2 * own.std_error))
    else:
        up = f.Axis("Observed − predicted, in standard errors")
        gaps.append(f.Band(ends, [-2, -2], [2, 2]))
    for label, bins in by_category.items():
        name = label if len(by_category) <= MOST_SERIES else None
        observed.append(f.Points(bins.predicted, bins.observed, name))
        gaps.append(
            f.Points(bins.predicted, bins.observed - bins.predicted if own else bins.z, name)
        )
    across = _axis(scene, "Predicted {}")
    return [
        f.Panel(across, _axis(scene, "Observed mean"), observed, "Calibration"),
        f.Panel(across, up, gaps, "Binned residuals"),
    ]
