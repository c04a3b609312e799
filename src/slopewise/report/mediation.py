"""A report of a mediation: a results section with its method, tables, figures, checks and call."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from slopewise.analyses.checks.gathering import checks_of
from slopewise.analyses.checks.words import check_grid, check_sentences
from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.view_words import View
from slopewise.analyses.describe import paper as descriptives
from slopewise.analyses.describe.variables import describe
from slopewise.analyses.mediation import changes, figures, grids, words
from slopewise.analyses.mediation.account import answer, meaning, paragraphs, route_differences
from slopewise.analyses.mediation.caution_words import interval_note, notices
from slopewise.analyses.mediation.effects import Leg, PathEffect, PathEffects, Resampled
from slopewise.analyses.mediation.naming_words import Telling
from slopewise.analyses.mediation.working_words import working_nodes
from slopewise.core.errors import SlopewiseError
from slopewise.core.estimates import Estimate
from slopewise.core.frozen import frozen
from slopewise.document.inline import Cell, Number, Text
from slopewise.document.nodes import Document, Figure, Grid, Heading, Node, Paragraph, Verbatim
from slopewise.document.numbers import with_limits
from slopewise.document.text import joined, say
from slopewise.formula.build import Choices
from slopewise.inference.places import Settings
from slopewise.inference.units import Scaled
from slopewise.models.fitting import fit_model
from slopewise.render.saving import DOCUMENT_SUFFIXES, check_destination, save
from slopewise.report import reproducing
from slopewise.report.callouts import callouts
from slopewise.report.follow_ups import or_say_why
from slopewise.report.methods import methods, terms_phrase
from slopewise.results.subject import Subject
from slopewise.version import VERSION
from slopewise.wording import apa
from slopewise.wording.phrases import confidence, sentence
from slopewise.wording.places import MOST_BULLETS, chosen_values

_WITHOUT_FIGURES = (".xlsx", ".txt")
_MOST_WIDE = 3
_CALLED_OUT = ("Descriptive statistics", "Equations", "Effects")


@frozen
class MediationReport:
    told: Telling
    x: str
    title: str | None
    at: Settings
    level: float
    figures: bool
    working: bool
    appendix: bool

    def write(self, path: str | os.PathLike[str]) -> Path:
        inputs = self.told.last.inputs
        if not isinstance(path, str | os.PathLike):
            raise SlopewiseError("report() takes the path to write, as in report('results.docx').")
        path = check_destination(path, DOCUMENT_SUFFIXES, inputs)
        if not isinstance(self.title, str | None):
            raise SlopewiseError("title= takes text.")
        if not isinstance(self.figures, bool):
            raise SlopewiseError("figures= takes True or False. For one figure, use plot().")
        return save(self._document(path), path, inputs=inputs)

    @cached_property
    def _found(self) -> PathEffects:
        return self.told.effects(self.at, self.level)

    @cached_property
    def _indices(self) -> list[changes.ModerationIndex]:
        return changes.moderation_indices(self.told.mediated, self._found.places, self.level)

    @cached_property
    def _whole(self) -> Subject:
        """A model with every equation's variables, which describes them all on the same rows."""
        last, fits = self.told.last, self.told.system.fits
        outcome = last.fit.design.outcome.name
        terms = {n.text: n for fit in fits for term in fit.design.terms for n in term.predictors}
        if terms.keys() <= {n.text for term in last.fit.design.terms for n in term.predictors}:
            return last
        choices = [fit.specification.choices for fit in fits]
        wanted = replace(
            last.fit.specification,
            formula=f"{outcome} ~ {' + '.join(terms)}",
            choices=Choices(
                {name: kind for own in choices for name, kind in own.coding.items()},
                {name: level for own in choices for name, level in own.reference.items()},
            ),
            also_complete=tuple(self.told.words.design.learned.variables),
        )
        fit = fit_model(wanted, last.fit.rows("a report").selection.source)
        return Subject(Scaled(fit), replace(self.told.words, design=fit.design))

    def _document(self, path: Path) -> Document:
        told, found, whole = self.told, self._found, self._whole
        cautions = notices(told, found)
        drawn = self.figures and path.suffix.lower() not in _WITHOUT_FIGURES
        gaps = route_differences(found)
        sections: dict[str, list[Node]] = {
            "Method": self._method(),
            "Results": [
                *paragraphs(*self._results()),
                Paragraph(words.assumptions(told, found)),
                *(Paragraph(notice.fact) for notice in cautions),
            ],
            "Descriptive statistics": [
                *descriptives.variables_table(whole.words, whole.fit, describe(whole.fit)),
                *descriptives.levels_table(whole.words, whole.fit),
            ],
            "Equations": [self._equations()],
            "Effects": [
                grids.effects_grid(told, found, f"Effects of {told.cause} on {told.outcome}"),
                *([grids.index_grid(told, found, self._indices)] if self._indices else []),
                *([grids.differences_grid(told, found, gaps)] if gaps else []),
            ],
            "Figures": self._figures() if drawn else [],
        }
        if self.appendix:
            sections |= {
                "Appendix A: What the numbers mean": [
                    *answer(told, found),
                    *words.legs(told, found),
                    *meaning(told, found),
                ],
                "Appendix B: Checks": [*(each.paragraph for each in cautions), *self._checks()],
            }
        if path.suffix.lower() != ".txt":  # Plain text numbers nothing.
            tables = {topic.lower(): len(sections[topic]) for topic in _CALLED_OUT}
            count = sum(isinstance(node, Figure) for node in sections["Figures"])
            sections["Results"].append(callouts(tables, count))
        nodes = [n for title, own in sections.items() if own for n in (Heading(title), *own)]
        nodes += working_nodes(told, found) if self.working else []
        nodes += self._call(path.name) if self.appendix else []
        return Document(nodes, self.title or told.title)

    def _method(self) -> list[Node]:
        told, system, whole = self.told, self.told.system, self._whole
        fit, spec = whole.fit, whole.fit.specification
        regressions = (
            say("{y} on {terms}", y=told.name(i), terms=terms_phrase(own, own.design.terms))
            for i in system.order[1:]
            for own in [told.subjects[i - 1].words]
        )
        weights = say(", with {name} as {kind} weights", name=spec.weights, kind=spec.weight_type)
        opening = say(
            "The link from {x} to {y} through {m} was analysed with {count:count} regressions, "
            "fitted to the same rows by {how} least squares{weights}: {regressions}.",
            x=told.cause,
            y=told.outcome,
            m=told.mediators,
            count=len(system.fits),
            how="weighted" if fit.weighted else "ordinary",
            weights=weights if spec.weights else None,
            regressions=joined(regressions, "; "),
        )
        scaled = "{x} and {y}" if system.first.sd else "{y} alone"
        intervals: list[Cell] = [
            "Each indirect effect is the product of the slopes along its route. For the indirect, "
            "direct and total effects,",
            _continued(interval_note(told, self.level)),
            say(
                "Standardised effects (β) use the *SD* of {scaled}, taken anew in each resample.",
                scaled=say(scaled, x=told.cause, y=told.outcome),
            ),
            chosen_values(told.words, self._found.places),
        ]
        return methods(
            [whole.words],
            [whole.scaled],
            None,
            self.level,
            joined(intervals),
            VERSION,
            None,
            opening,
        )

    def _results(self) -> Iterator[Text]:
        told, found = self.told, self._found
        yield joined(map(self._leg, words.spoken_legs(found)))
        if len(self._indices) <= MOST_BULLETS:
            yield joined(self._index(i) for i in self._indices if words.known(i.found.estimate))
        yield joined([*words.curved(told, found), words.moderated_direct(told, found)])
        effects = map(self._effect, words.spoken_effects(found))
        yield joined([*effects, words.parts_of_the_total(told, found)])

    def _leg(self, leg: Leg) -> Text:
        told, arrow, estimate = self.told, leg.arrow, leg.estimate
        when = [
            None if arrow.source else told.comparison(leg.move),
            told.where(self._found.places, leg.place, arrow.moderators),
        ]
        claim = say(
            "the slope of {target} on {source}{versus} was {sign}",
            target=told.name(arrow.target),
            source=told.name(arrow.source),
            versus=None if arrow.source else self._versus(),
            sign=_verdict(estimate),
        )
        p = apa.equals(say("*p*"), Number(estimate.p_value, "p"))
        return sentence(*when, claim, _figures(say("*b*"), estimate, leg.std_error), p)

    def _versus(self) -> Text:
        """What a two-level cause's effect is a difference of."""
        moves = self.told.system.first.moves
        return say(" ({c})", c=self.told.contrast(moves[0])) if moves[0] and not moves[1:] else ()

    def _effect(self, row: PathEffect) -> Text:
        told, pathway = self.told, row.pathway
        when = [
            told.comparison(row.move),
            told.where(self._found.places, row.place, pathway.moderators),
        ]
        claim = joined([told.term(pathway), "was", _verdict(row.raw.estimate)])
        beta = apa.equals(apa.BETA, Number(row.beta.estimate.value, "fixed"))
        return sentence(*when, claim, _resampled(say("*b*"), row.raw), beta)

    def _index(self, index: changes.ModerationIndex) -> Text:
        told, shift = self.told, index.shift
        when = [
            told.comparison(index.move),
            told.where(self._found.places, index.place, index.depends_on),
        ]
        levels = told.contrast(shift.move)
        claim = say(
            "the index of moderated mediation {through} for {w}{levels} was {sign}",
            through=told.through([index.route]),
            w=told.words.name(shift.unit),
            levels=levels and f" ({levels})",
            sign=_verdict(index.found.estimate),
        )
        return sentence(*when, claim, _resampled(("index",), index.found))

    def _equations(self) -> Grid:
        told, order = self.told, self.told.system.order[1:]
        views = [View(s.words, s.scaled, self.level) for s in (told.subjects[i - 1] for i in order)]
        names = [view.outcome.modelled for view in views]
        table = SideBySide(views, ["b", "se", "p"], names, statistics=None)
        if len(views) > _MOST_WIDE:
            table = replace(table, show=["b", "se"], stacked=True, stars=apa.STAR_LIMITS)
        return table.grid(f"Regressions of the mediator{'s' * (len(views) > 2)} and the outcome")

    def _figures(self) -> list[Node]:
        nodes: list[Node] = []
        with or_say_why(nodes, "the path diagram"):
            nodes.append(figures.path_diagram(self.told, self._found, standard=False))
        if self.told.system.moderators:
            with or_say_why(nodes, "the figure of conditional effects"):
                nodes.append(figures.conditional_effects(self.told, self._found, None))
        return nodes

    def _checks(self) -> Iterator[Node]:
        for i in self.told.system.order[1:]:
            subject, name = self.told.subjects[i - 1], self.told.name(i)
            own, fit = subject.words, subject.fit
            names = {text: own.label(node) for text, node in fit.design.inputs.items()}
            names |= {term.name: apa.term_name(own, term) for term in fit.design.terms}
            checks = [
                replace(check, term=names.get(check.term or "", check.term), formula=None)
                for check in checks_of(subject.scaled, self.level).checks
            ]
            yield Heading(f"The equation of {name}", 2)
            yield from check_sentences(fit, checks)
            if checks:
                yield replace(check_grid(fit, checks), title=f"Checks of the equation of {name}")

    def _call(self, name: str) -> list[Node]:
        plan = self.told.mediated.plan
        lines = reproducing.script(
            self.told.subjects,
            None,
            name,
            ("mediate", {"x": self.x, "draws": plan.draws, "seed": plan.seed}),
            title=self.title,
            at=self.at,
            level=None if self.level == 0.95 else self.level,
            figures=None if self.figures else False,
            working=self.working or None,
        )
        return [
            Heading("Appendix C: Reproducing this report"),
            Paragraph(say("Run this in Python, with slopewise {version}.", version=VERSION)),
            Verbatim([(line,) for line in lines]),
        ]


def _continued(text: Text) -> Text:
    """A sentence of ours, as the second half of another."""
    first, *rest = text
    return (first[0].lower() + first[1:] if isinstance(first, str) else first, *rest)


def _verdict(estimate: Estimate) -> str:
    if estimate.low > 0 or estimate.high < 0:
        return "positive" if estimate.low > 0 else "negative"
    return "estimated without an interval" if math.isnan(estimate.low) else "of uncertain sign"


def _figures(symbol: Text, estimate: Estimate, error: float) -> Text:
    """As in "b = 1.38, SE = 0.20, 95% CI [0.98, 1.78]"."""
    value, low, high = with_limits(estimate.value, estimate.low, estimate.high)
    interval = say("{ci} [{low}, {high}]", ci=confidence(estimate.level), low=low, high=high)
    parts = [apa.equals(symbol, value), apa.equals(apa.SE, Number(float(error)))]
    return joined([*parts, None if math.isnan(estimate.low) else interval], ", ")


def _resampled(symbol: Text, found: Resampled) -> Text:
    return _figures(symbol, found.estimate, found.std_error)
