"""What the figures of one model share: its words, its sample of cases and its outcome's axis."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slopewise.analysis.agenda import is_scale, predictors
from slopewise.analysis.checks import Checks
from slopewise.analysis.findings import Among, Condition
from slopewise.analysis.influence import Row
from slopewise.analysis.margin_grid import Place, Predictor, Values, find, left_over
from slopewise.analysis.plots.cases import Cases, gather_cases
from slopewise.analysis.standardize import Scaled
from slopewise.core.arrays import Floats
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.document.figures import Axis
from slopewise.document.figures import Values as Heights
from slopewise.document.nodes import Text
from slopewise.document.text import joined, plain, say
from slopewise.fit.fit import Fit
from slopewise.formula.design import Factor
from slopewise.formula.syntax import Expression
from slopewise.narrate.margin_notes import standing
from slopewise.narrate.outcome import OutcomeWords, event_name
from slopewise.narrate.vocabulary import Vocabulary

SHORT_LABEL = 24
_ROLES = {"below": " (−1 SD)", "mean": " (mean)", "above": " (+1 SD)"}


@dataclass(frozen=True)
class Scene:
    words: Vocabulary
    scaled: Scaled
    standard: Scaled | None
    level: float
    checks: Callable[[], Checks] | None = None
    """Given only if the checks will be drawn, so that their notable rows join the sample."""
    at: Values = None
    prediction_band: bool = False

    @property
    def fit(self) -> Fit:
        return self.scaled.fit

    @cached_property
    def notable(self) -> list[Row]:
        """The rows with the largest Cook's distances and studentised residuals."""
        extremes = self.checks().extremes if self.checks else None
        rows = [*extremes.cooks_d.rows, *extremes.student.rows[:2]] if extremes else []
        return list({row.place: row for row in rows}.values())

    @cached_property
    def cases(self) -> Cases:
        return gather_cases(self.fit, self.notable)

    @cached_property
    def outcome(self) -> OutcomeWords:
        return OutcomeWords(self.words, Scaled(self.fit))

    @property
    def outcome_name(self) -> str:
        return plain(self.outcome.plain_name)

    @property
    def outcome_axis(self) -> Axis:
        if not self.fit.linear:
            return Axis(f"Probability of {event_name(self.words)}", percent=True, limits=(0, 1))
        return Axis(self.words.axis((self.outcome.log or self.outcome).node))

    def shown(self, eta: Floats) -> Floats:
        """Predictions as people would say them: probabilities, or with a logarithm undone."""
        if self.outcome.log:
            with np.errstate(invalid="ignore"):
                unlogged: Floats = np.vectorize(self.outcome.log.solve, otypes=[float])(eta)
            return unlogged
        return self.fit.family.mean(eta)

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
        logged = "Predictions are geometric means, since the outcome is modelled as a logarithm."
        averaged = not self.fit.linear and any(isinstance(c, Among) for c in rest)
        return joined(
            [
                standing(self.words, rest),
                "The averaging is on the log-odds." if averaged else None,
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


def point_name(words: Vocabulary, condition: Condition) -> str:
    """A level, or a value with its unit and what it is."""
    if isinstance(condition, Among):
        return condition.factor.levels.labels[int(condition.weights.argmax())]
    value = plain(words.value(condition.node, condition.value))
    return re.sub("^-", "−", value) + _ROLES.get(condition.role or "", "")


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
            "alone, "
            "because other columns of the model follow from it. Leave out what is redundant."
        )


def require_at_most(most: int, names: Sequence[str], kind: str) -> None:
    if len(names) > most:
        takes = f"at most {most} variable{'s' * (most > 1)}" if most else "no variables"
        raise SlopewiseError(f"The {kind} figure takes {takes}, and was given {len(names)}.")
