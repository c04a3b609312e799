"""What the figures of one model share: its words, its sample of cases and its outcome's axis."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from slopewise.analyses.drawing.cases import ShownCases, gather_cases
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.frozen import frozen
from slopewise.document.figures import Axis
from slopewise.document.figures import Values as Heights
from slopewise.document.inline import Text
from slopewise.document.text import joined, plain, say
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.inference.agenda import is_scale, predictors
from slopewise.inference.conditions import Among
from slopewise.inference.places import Place, Predictor, Settings, find, left_over
from slopewise.inference.units import Scaled
from slopewise.models.fit import Fit
from slopewise.models.influence import Extremes, Row
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import capital
from slopewise.wording.places import point_name, standing
from slopewise.wording.vocabulary import Vocabulary

SHORT_LABEL = 24


@frozen
class Scene:
    words: Vocabulary
    scaled: Scaled
    standard: Scaled | None
    level: float
    extremes: Extremes | None = None
    """Given only if the checks will be drawn, so that their notable rows join the sample."""
    at: Settings = None
    prediction_band: bool = False

    @property
    def fit(self) -> Fit:
        return self.scaled.fit

    @cached_property
    def notable(self) -> list[Row]:
        """The rows with the largest Cook's distances and studentised residuals."""
        extremes = self.extremes
        rows = [*extremes.cooks_d.rows, *extremes.student.rows[:2]] if extremes else []
        return list({row.place: row for row in rows}.values())

    @cached_property
    def cases(self) -> ShownCases:
        return gather_cases(self.fit, self.notable)

    @cached_property
    def outcome(self) -> OutcomeWords:
        return outcome_words(self.words, Scaled(self.fit))

    @property
    def outcome_name(self) -> str:
        return plain(self.outcome.plain_name)

    @property
    def outcome_axis(self) -> Axis:
        if self.outcome.link_scale:
            share = self.outcome.response_style == "percent"
            return Axis(
                plain(capital(self.outcome.plain_name)),
                percent=share,
                limits=(0, 1) if share else None,
            )
        return Axis(self.words.axis((self.outcome.log or self.outcome).node))

    def shown(self, eta: Floats) -> Floats:
        """Predictions as people would say them: mean outcomes, or with a logarithm undone."""
        if self.outcome.log:
            with np.errstate(invalid="ignore"):
                unlogged: Floats = np.vectorize(self.outcome.log.solve, otypes=[float])(eta)
            return unlogged
        return self.fit.link.mean(eta)

    @property
    def confidence(self) -> str:
        return f"{100 * self.level:g}% confidence"

    def scale(self, name: str, kind: str) -> Expression:
        """The numeric variable that a name means."""
        found = find(self.fit.design, name)
        if isinstance(found, Factor):
            raise SlopewiseError(
                f"The {kind} figure needs a numeric variable here, and {quoted(name)} is a factor. "
                "For its levels, use the kind 'means'."
            )
        if found.text not in self.fit.design.inputs or not self.fit.spreads[found.text].sd > 0:
            raise SlopewiseError(
                f"{quoted(name)} is not a column that varies, so it cannot be an axis. Name "
                "another variable, or use the kind 'added_variable'."
            )
        return found

    @cached_property
    def predictors(self) -> dict[str, Predictor]:
        return predictors(self.fit)

    @cached_property
    def numbers(self) -> list[str]:
        """The numeric predictors, with two-valued ones last."""
        found = [p for p in self.predictors.values() if not isinstance(p, Factor)]
        return [p.text for p in sorted(found, key=lambda p: not is_scale(self.fit, p))]

    def held(self, varied: Iterable[str]) -> Text:
        """Where the predictors that a figure does not vary stand."""
        rest = left_over(self.fit, varied).values()
        logged = "Predictions are transformed back from the logarithm that is modelled."
        averaged = any(isinstance(c, Among) for c in rest)
        return joined(
            [
                standing(self.words, rest),
                self.outcome.averaging if averaged else None,
                self.outcome.for_which_group,
                logged if self.outcome.log else None,
            ]
        )

    def sampled(self) -> Text:
        """How the cases that are shown differ from those fitted."""
        if self.fit.sample is None:
            return say("With no cases to show, the axes reach two *SD*s from the mean.")
        template = "The cases shown are a pseudo-random {count:count} of {n:count}."
        count = int(self.cases.by_lot.sum())
        return joined(
            [
                say(template, count=count, n=self.fit.n) if count < self.fit.n else None,
                "Cases are drawn alike, whatever their weights."
                if self.fit.weighted or self.fit.trials
                else None,
            ]
        )


def place_name(words: Vocabulary, place: Place) -> str:
    """The title of the panel for one place. A long label is left to the caption."""
    labels = (words.label(c.factor.node if isinstance(c, Among) else c.node) for c in place)
    return ", ".join(
        f"{label}: " * (len(label) <= SHORT_LABEL) + point_name(words, condition)
        for label, condition in zip(labels, place, strict=True)
    )


def numeric_axis(words: Vocabulary, node: Expression) -> Axis:
    return Axis(words.axis(node), dates=words.dated(node))


def require_estimable(words: Vocabulary, node: Expression, heights: Iterable[Heights]) -> None:
    """A line needs more than the one point at which the data happen to determine it."""
    if all(np.isfinite(line).sum() < 2 for line in heights):
        raise SlopewiseError(
            f"The data cannot determine the prediction as {quoted(words.label(node))} varies "
            "alone, because other columns of the model follow from it. Leave out what is redundant."
        )


def require_at_most(most: int, names: Sequence[str], kind: str) -> None:
    if len(names) > most:
        takes = f"at most {most} variable{'s' * (most > 1)}" if most else "no variables"
        raise SlopewiseError(f"The {kind} figure takes {takes}, and was given {len(names)}.")
