"""A model's coefficients as a paper shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.analyses.coefficients.beta_intervals import beta_errors
from slopewise.analyses.coefficients.estimates import coefficients
from slopewise.core.estimates import COLUMNS, Estimates
from slopewise.core.frozen import frozen
from slopewise.document.inline import Number, Style, Text
from slopewise.inference.units import Scaled, as_listed, exponentiated, wald_coefficients
from slopewise.models.goodness import r_squared
from slopewise.models.groups.fitter import misnamed
from slopewise.wording.apa import BETA, B, ratio_symbol
from slopewise.wording.grids import beta_cells, interval_note
from slopewise.wording.model import beta_interval_note
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.vocabulary import Vocabulary

_ROUNDING = 1e-10


@frozen(eq=False)
class View:
    """A model's coefficients in one kind of unit."""

    words: Vocabulary
    scaled: Scaled
    level: float
    standard: Scaled | None = None
    """The model in standard units, if this view is not."""
    wald: bool = False
    """Whether to give only what needs no further pass over the rows."""

    @cached_property
    def estimates(self) -> Estimates:
        return as_listed(self.scaled, self._of_equation)

    def _of_equation(self, scaled: Scaled) -> Estimates:
        if self.wald:
            return wald_coefficients(scaled, self.level)
        found, robust = coefficients(scaled, self.level), scaled.interval != "classical"
        return replace(found, std_error=beta_errors(scaled)) if robust else found

    def tabled(self, ratios: bool = False) -> Estimates:
        """The estimates or their ratios, without those whose names would mislead."""
        found = exponentiated(self.estimates) if ratios else self.estimates
        wrong = np.isin(found.keys["term"], misnamed(self.scaled.fit, self.scaled.basis))
        nulled: dict[str, Any] = {n: np.where(wrong, np.nan, getattr(found, n)) for n in COLUMNS}
        return replace(found, **nulled)

    @property
    def symbol(self) -> Text:
        return BETA if self.scaled.standardized else B

    @property
    def style(self) -> Style:
        return "fixed" if self.scaled.standardized else "estimate"

    @property
    def outcome(self) -> OutcomeWords:
        return outcome_words(self.words, self.scaled)

    @property
    def ratios(self) -> Estimates | None:
        return exponentiated(self.estimates) if self.outcome.ratios else None

    @property
    def shares_rows(self) -> bool:
        """Whether there are betas, and each applies where its *b* does."""
        design = self.words.design
        moved = (design.has_products and not self.scaled.centred) or not design.intercept
        return self.standard is not None and not (moved and self.standard.centred)

    @cached_property
    def betas(self) -> list[Number | None] | None:
        """The betas that a paper gives unasked."""
        usual = self.shares_rows and self.scaled.fit.link.straight
        return beta_cells(self.standard) if self.standard and usual else None

    @property
    def through_zero(self) -> bool:
        """Whether standardising leaves an intercept of 0, which then needs no row or test."""
        design = self.words.design
        slopes = self.scaled.standardized and design.intercept and len(design.columns) > 1
        slopes = slopes and not (self.scaled.fit.categories or design.absorbed)
        return bool(slopes and abs(self.scaled.basis.values[0]) < _ROUNDING)

    @property
    def share(self) -> float:
        return r_squared(self.scaled.fit)

    @property
    def intervals(self) -> Text:
        """How the intervals were formed, unless it was in the ordinary way."""
        scaled = self.scaled
        own = interval_note(scaled.fit, self.estimates)
        return own or (beta_interval_note(scaled) if scaled.standardized else ())

    @property
    def units(self) -> str:
        return "standard units" if self.scaled.standardized else "original units"

    @property
    def topic(self) -> str:
        kind = (
            f"{self.scaled.fit.title} " if self.outcome.link_scale or self.scaled.fit.mixed else ""
        )
        return f"{kind}regression of {self.outcome.topic}"


@frozen(eq=False)
class Shown:
    """One kind of estimate from one model, and the figures that go with it."""

    view: View
    ratios: bool
    parts: list[str]
    """Any of "se", "ci", "statistic" and "p"."""

    @cached_property
    def estimates(self) -> Estimates:
        return self.view.tabled(self.ratios)

    @property
    def symbol(self) -> Text:
        return ratio_symbol(self.view.scaled.fit) if self.ratios else self.view.symbol

    @property
    def kind(self) -> str:
        return "ratio" if self.ratios else "beta" if self.view.scaled.standardized else "b"


ESTIMATES = ("b", "beta", "ratio")


def shown(view: View, show: Sequence[str]) -> list[Shown]:
    """What a model has of the figures asked for. Its own estimate stands in for one it lacks."""
    found: dict[tuple[bool, bool], Shown] = {}
    last, left_out = None, False
    for word in show if show[0] in ESTIMATES else ["b", *show]:
        if word in ESTIMATES:
            beta = word == "beta" and view.standard is not None
            ratios = word == "ratio" and view.outcome.ratios
            if left_out := not view.shares_rows and any(other != beta for other, _ in found):
                continue
            own = View(view.words, view.standard, view.level) if beta and view.standard else view
            last = found.setdefault((beta, ratios), Shown(own, ratios, []))
        elif last and word not in last.parts and not (left_out and word in ("se", "ci")):
            last.parts.append(word)
    first, *others = found.values()
    return [first, *map(_without_passes, others)]


def _without_passes(beside: Shown) -> Shown:
    """A beta's own error costs a pass over the rows, so it is found only to be shown."""
    needless = beside.kind == "beta" and not {"se", "ci"} & {*beside.parts}
    return replace(beside, view=replace(beside.view, wald=True)) if needless else beside
