"""Answer the questions that a design raises, with the analyses that a user would call."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from slopewise.analyses.margins.means import Contrasts, differences
from slopewise.analyses.slopes.simple import Slopes, simple_slopes
from slopewise.core.errors import SlopewiseError
from slopewise.inference.agenda import Question, questions
from slopewise.inference.focal import Focal
from slopewise.inference.units import Scaled

_MOST_ROWS = 12


def answered(scaled: Scaled, question: Question, level: float) -> Slopes | Contrasts:
    focal, *by = question.texts
    if question.slopes:
        return simple_slopes(scaled, focal, by, None, None, level)
    return differences(scaled, focal, by, None, None, level)


def interactions(scaled: Scaled, level: float) -> Iterator[Slopes | Contrasts]:
    """The simple slopes or differences of each interaction that has only a few."""
    fit = scaled.fit
    for question in questions(fit):
        # With a dummy for every level, the coefficients are these slopes already.
        nested = any(c.dummy for c in fit.design.columns[question.term.columns[0]].contrasts)
        if not question.moderators or nested or question.rows > _MOST_ROWS:
            continue
        # An explanation must not fail for want of an aside, and tells of curves as curves.
        with suppress(SlopewiseError):
            if not (question.slopes and Focal.of(fit, question.texts[0]).curves):
                yield answered(scaled, question, level)
