"""The parts of what is said about a model, for the explanation, the overview and reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

from slopewise.analyses.checks.finding_words import gravest
from slopewise.analyses.checks.gathering import Checks
from slopewise.analyses.checks.influence_words import decisive_notice
from slopewise.analyses.checks.levels import missing_slopes, two_slopes
from slopewise.analyses.checks.repeats import repeats
from slopewise.analyses.checks.tables import serious_checks
from slopewise.analyses.coefficients.caution_words import caution_notices
from slopewise.analyses.coefficients.cautions import cautions
from slopewise.analyses.coefficients.topics import Caution
from slopewise.analyses.explain.answers import Answer, Pattern, answers
from slopewise.analyses.explain.findings import Curve, Effect, Finding
from slopewise.analyses.explain.interpreter import Interpreter
from slopewise.analyses.explain.lesson import explain
from slopewise.analyses.explain.words import Narrator
from slopewise.core.errors import SlopewiseError
from slopewise.core.frozen import frozen
from slopewise.document.inline import Text
from slopewise.document.nodes import Bullets, Node, Paragraph
from slopewise.document.text import joined, say
from slopewise.formula.design import Term, node_of
from slopewise.inference.conditions import node_moved
from slopewise.inference.units import Scaled, in_standard_units, standardize
from slopewise.results.subject import Subject
from slopewise.wording import model
from slopewise.wording.notices import Notice
from slopewise.wording.outcome import outcome_words
from slopewise.wording.phrases import capital, few

Row = int | Mapping[str, Any] | None

MOST_SLOPES = 8
_DOUBT = (
    "An uncertain direction does not mean that there is no association: the interval gives the "
    "sizes that the data still allow."
)


@frozen
class Account:
    subject: Subject
    level: float
    standard: Scaled | None
    """The model in standard units, unless it has none."""
    brief: bool = False
    """Whether to give the answers alone, without the lesson."""
    rewrites: bool = True
    """Whether advice may offer another formula."""

    @classmethod
    def of(cls, subject: Subject, level: float, brief: bool = False) -> Account:
        return cls(subject, level, _in_standard_units(subject.scaled), brief)

    @cached_property
    def _interpreter(self) -> Interpreter:
        scaled = self.subject.scaled
        # A dummy or a product has no SD step that anyone could take, so start from original units.
        return Interpreter(
            Scaled(scaled.fit) if scaled.method in ("columns", "level") else scaled, self.level
        )

    @cached_property
    def narrator(self) -> Narrator:
        return Narrator(self.subject.words, self._interpreter.scaled, self.standard, self.level)

    @property
    def _by_level(self) -> bool:
        return self.subject.scaled.method == "level"

    @cached_property
    def lesson(self) -> dict[Term, list[Finding]]:
        return explain(
            self._interpreter, None if self.brief and not self._by_level else self.standard
        )

    @cached_property
    def _answers(self) -> list[Answer]:
        return list(answers(self._interpreter, self.lesson))

    @property
    def _spoken_betas(self) -> set[str]:
        effects = (e for own in self.lesson.values() for e in own if isinstance(e, Effect))
        return {
            self.subject.fit.design.names[e.column or 0] for e in effects if self.narrator.beta(e)
        }

    def opening(self) -> Text:
        """The rows, the fit and the units. Standard ones come up only if a sentence uses them."""
        words, scaled, fit = self.subject.words, self.subject.scaled, self.subject.fit
        used = scaled.standardized or (not self.brief and self._spoken_betas)
        estimation = model.estimation(fit)
        subject = "The model" if fit.omissions or estimation else "It"
        goodness = outcome_words(words, scaled).goodness(subject, self.brief)
        units = model.units(words, scaled, self.standard if used else None)
        return joined([model.rows_used(fit), estimation, goodness, units])

    def findings(self) -> list[Node]:
        shown, others = _abridged(self._answers) if self.brief else (self._answers, [])
        ratios = (each for each in shown if isinstance(each, Effect) and each.responses)
        clearest = min(ratios, key=lambda effect: effect.estimate.p_value, default=None)
        told = (
            joined([self.narrator.text(each, self.brief, each is clearest), self._along(each)])
            for each in shown
        )
        texts = [text for text in told if text]
        if others:
            names = [self.subject.words.name(node_moved(each.moves[0])) for each in others]
            texts.append(say("For {names}, see the table.", names=few(list(dict.fromkeys(names)))))
        outcome = self.narrator.outcome
        lead = joined(
            [outcome.setting, "with the other predictors held constant" * self._holds], ", "
        )
        if not (lead and texts):
            return [Paragraph(text) for text in texts]
        return [Paragraph((*capital(lead), ":")), Bullets(texts)]

    def groups(self) -> list[Node]:
        return [Paragraph(text) for text in self.narrator.outcome.about_groups]

    def _along(self, answer: Answer) -> Text:
        """A curve or a simple slope follows its variable into every term, and so holds fewer."""
        if not isinstance(answer, Curve | Pattern):
            return ()
        node = answer.node if isinstance(answer, Curve) else node_of(answer.question.focal)
        others = [self.subject.words.name(other) for other in self._interpreter.sharing(node)]
        # A variable that enters only as `1/x` has that one term to itself.
        alone = len(others) < 1 + (node.text not in self._interpreter.all_subjects)
        return () if alone else say("That includes the change in {x}.", x=few(others))

    @property
    def _holds(self) -> bool:
        """Whether the findings are about several predictors, or sets of them, that can be apart."""
        subjects = self._interpreter.subjects.values()
        return bool(self._answers) and max(map(len, subjects)) < len(self._interpreter.all_subjects)

    def rows_of_the_table(self, asides: bool = True) -> list[Node]:
        """The intercept and, in a lesson, every coefficient that the findings did not read."""
        told = set(map(id, self._answers))
        rest = [
            finding
            for term, own in self.lesson.items()
            for finding in own
            if id(finding) not in told and not (self.brief and term.predictors)
        ]
        texts = [self.narrator.text(finding, self.brief) for finding in rest]
        if self.brief:
            # By level, the table's intercept is in other units than the sentences.
            return [Paragraph(text) for text in texts[:1] if not self._by_level]
        nodes: list[Node] = [Paragraph(text) for text in texts]
        if len(texts) > 1:
            held = ", with the other predictors held constant" * self._holds
            nodes = [Paragraph((f"The remaining coefficients{held}:",)), Bullets(texts)]
        fit, effects = self.subject.fit, [e for own in self.lesson.values() for e in own]
        if any(isinstance(e, Effect) and e.moves and e.estimate.uncertain for e in effects):
            nodes.append(Paragraph((_DOUBT,)))
        if asides and fit.design.has_products:
            from slopewise.analyses.slopes.tables import region_nodes

            nodes += region_nodes(self.subject, self.level)
        if asides and effects and not (fit.link.straight or fit.categories):
            from slopewise.analyses.effects.tables import average_effect_nodes

            nodes += average_effect_nodes(self.subject, self.level)
        return nodes

    @cached_property
    def _checks(self) -> Checks:
        return serious_checks(self.subject, self.level)

    @property
    def decisive(self) -> list[Notice]:
        found = self._checks.decisive
        return [decisive_notice(self.subject.words, found, self.subject.fit)] if found else []

    def notices(self, tabled: bool = False) -> list[Notice]:
        """In order of harm. Betas draw cautions only if they are spoken or `tabled`."""
        scaled, fit, words = self.subject.scaled, self.subject.fit, self.subject.words
        bracketed = None if scaled.standardized else self._spoken_betas
        standard = self.standard if tabled or bracketed is None or bracketed else None
        found = [
            *cautions(scaled, standard, self.level, bracketed),
            *repeats(fit),
            *two_slopes(fit),
            *missing_slopes(fit),
        ]
        found = found if self.rewrites else [replace(c, formulas=()) for c in found]
        topics = {caution.topic for caution in found}
        checks = [
            c if self.rewrites else replace(c, formula=None)
            for c in self._checks.checks
            if c.name != "durbin_watson" or not topics & {"repeated", "lengthened", "missing_slope"}
        ]
        # A linear model of a two-valued outcome has its own caution, which says it all.
        fault = None if "two_valued_outcome" in topics else gravest(fit, checks)
        if "square" in topics or (self.brief and (fault or self.decisive)):
            found = [caution for caution in found if caution.topic != "skewed"]
        found.sort(key=lambda caution: caution.rank)
        graver = sum(caution.rank < Caution("assumption").rank for caution in found)
        first, last = caution_notices(words, found[:graver]), caution_notices(words, found[graver:])
        return [*first, *filter(None, [fault]), *last]

    def working(self, wanted: bool, row: Row) -> list[Node]:
        if not wanted and row is None:
            return []
        if isinstance(row, bool) or not isinstance(row, Integral | Mapping | None):
            raise SlopewiseError(
                "row= takes a row's number, from 1, or a dict of predictor values."
            )
        # These bring in predictions and exercises, which would slow the start of every command.
        from slopewise.analyses.explain.working import working as work_out
        from slopewise.analyses.explain.working_words import working_nodes
        from slopewise.analyses.predict.tables import new_source

        fit = self.subject.fit
        found = work_out(fit, self.standard, new_source(row) if isinstance(row, Mapping) else row)
        return list(working_nodes(outcome_words(self.subject.words, Scaled(fit)), found))


def _in_standard_units(scaled: Scaled) -> Scaled | None:
    if scaled.standardized:
        return scaled
    fit = scaled.fit
    constant = [text for text, spread in fit.spreads.items() if not spread.sd > 0]
    if not fit.design.terms or (fit.design.outcome.name in constant and fit.link.straight):
        return None
    # A constant predictor has no beta, but that should not cost the others theirs.
    return standardize(fit, lenient=True) if constant else in_standard_units(scaled)


def _abridged(found: Sequence[Answer]) -> tuple[list[Answer], list[Effect]]:
    """Of very many plain slopes, the clearest get a sentence, and the others only their names."""
    slopes = [each for each in found if isinstance(each, Effect) and each.moves]
    if len(slopes) <= MOST_SLOPES + 1:
        return list(found), []
    clearest = set(map(id, sorted(slopes, key=lambda e: e.estimate.p_value)[:MOST_SLOPES]))
    others = {id(each): each for each in slopes if id(each) not in clearest}
    return [each for each in found if id(each) not in others], list(others.values())
