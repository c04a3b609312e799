"""Assemble a model's explanation, and the one-screen overview around it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from slopewise.analysis.cautions import about_the_estimates, cautions
from slopewise.analysis.coefficients import coefficients, in_standard_units
from slopewise.analysis.explain import explain
from slopewise.analysis.findings import Effect, Finding
from slopewise.analysis.standardize import Scaled, standardize
from slopewise.analysis.working import working as work_out
from slopewise.api.estimates import new_source
from slopewise.api.results import Table
from slopewise.api.subject import Subject
from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Heading, Node, Paragraph, Text
from slopewise.document.text import joined
from slopewise.narrate import model
from slopewise.narrate.cautions import caution_nodes
from slopewise.narrate.effects import Narrator
from slopewise.narrate.tables import overview_grids
from slopewise.narrate.working import working_nodes

Row = int | Mapping[str, Any] | None


@dataclass(frozen=True)
class Account:
    """The parts of what is said about a model, for the explanation, the overview and reports."""

    subject: Subject
    level: float
    standard: Scaled | None
    """The model in standard units, unless it has none."""

    @classmethod
    def of(cls, subject: Subject, level: float) -> Account:
        scaled = subject.scaled
        if scaled.standardized:
            return cls(subject, level, scaled)
        fit = scaled.fit
        constant = [text for text, spread in fit.spreads.items() if not spread.sd > 0]
        if not fit.design.terms or (fit.linear and fit.design.outcome.name in constant):
            return cls(subject, level, None)
        # A constant predictor has no beta, but that should not cost the others theirs.
        return cls(
            subject,
            level,
            standardize(fit, lenient=True) if constant else in_standard_units(scaled),
        )

    def rows(self) -> Text:
        return joined([model.rows_used(self.subject.fit), model.estimation(self.subject.fit)])

    @cached_property
    def findings(self) -> list[Finding]:
        return explain(self.subject.scaled, self.standard, self.level)

    def _spoken_betas(self) -> set[str]:
        effects = (found for found in self.findings if isinstance(found, Effect) and found.standard)
        return {self.subject.fit.design.names[effect.column or 0] for effect in effects}

    def fit(self, tabled: bool = False) -> Text:
        """Standard units are introduced only if a table or a sentence will use them."""
        words, scaled = self.subject.words, self.subject.scaled
        standard = self.standard if tabled or self._spoken_betas() or scaled.standardized else None
        goodness = model.goodness(
            words, scaled, "It" if self._follows_rows(tabled) else "The model"
        )
        return joined([goodness, model.units(words, scaled, standard)])

    def _follows_rows(self, tabled: bool) -> bool:
        """Whether the sentence before has the model as its subject."""
        fit = self.subject.fit
        return not (tabled or fit.omissions or model.estimation(fit))

    def tables(self) -> list[Node]:
        scaled, standard = self.subject.scaled, self.standard
        betas = coefficients(standard, self.level) if standard else None
        return [
            *overview_grids(
                self.subject.words, scaled, coefficients(scaled, self.level), standard, betas
            )
        ]

    def sentences(self) -> list[Node]:
        subject = self.subject
        nodes = Narrator(subject.words, subject.scaled, self.standard, self.level).nodes(
            self.findings
        )
        if subject.fit.design.has_products:
            from slopewise.api.probing import region_nodes

            nodes += region_nodes(subject, self.level)
        if not subject.fit.linear:
            from slopewise.api.logistic import average_effect_nodes

            nodes += average_effect_nodes(subject, self.level)
        return nodes

    def cautions(self, tabled: bool = False) -> list[Node]:
        spoken = None if tabled else self._spoken_betas()
        return [
            *caution_nodes(
                self.subject.words, cautions(self.subject.scaled, self.standard, self.level, spoken)
            )
        ]

    def working(self, wanted: bool, row: Row) -> list[Node]:
        if not wanted and row is None:
            return []
        if isinstance(row, bool) or not isinstance(row, Integral | Mapping | None):
            raise SlopewiseError(
                "row= takes a row's number, from 1, or a dict of predictor values."
            )
        fit = self.subject.fit
        found = work_out(fit, self.standard, new_source(row) if isinstance(row, Mapping) else row)
        return list(working_nodes(self.subject.words, found, fit.linear))


def explanation(subject: Subject, level: float, working: bool, row: Row) -> list[Node]:
    account = Account.of(subject, level)
    opening = Paragraph(joined([account.rows(), account.fit()]))
    return [opening, *account.sentences(), *account.cautions(), *account.working(working, row)]


def overview(subject: Subject, level: float, working: bool, row: Row) -> list[Node]:
    from slopewise.api.checking import warning_nodes

    account = Account.of(subject, level)
    return [
        Heading(model.title(subject.scaled)),
        Paragraph(account.rows()),
        *account.tables(),
        *([Paragraph(fit)] if (fit := account.fit(tabled=True)) else []),
        *account.sentences(),
        *warning_nodes(subject),
        *account.cautions(tabled=True),
        *account.working(working, row),
    ]


def overview_table(subject: Subject, level: float) -> Table:
    columns = coefficients(subject.scaled, level).columns()
    standard = Account.of(subject, level).standard
    if standard is not None and standard is not subject.scaled:
        betas = coefficients(standard, level)
        slopes = np.arange(len(betas)) >= subject.fit.design.intercept
        found = {
            "": betas.estimate,
            "_low": betas.conf_low,
            "_high": betas.conf_high,
            "_p_value": betas.p_value,
        }
        columns |= {f"beta{end}": np.where(slopes, values, np.nan) for end, values in found.items()}
    return subject.table(columns)


def brief(subject: Subject) -> list[Node]:
    """What a model shows of itself. It leaves out the betas, which cost a pass."""
    scaled, words = subject.scaled, subject.words
    own = coefficients(scaled)
    return [
        Heading(model.title(scaled)),
        *overview_grids(words, scaled, own, None, None),
        Paragraph(
            joined(
                [Account(subject, 0.95, None).rows(), model.goodness(words, scaled, "The model")]
            )
        ),
        *caution_nodes(words, about_the_estimates(subject.fit, None, own)),
    ]
