"""What sentences, tables and figures call the parts of a mediation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from slopewise.analyses.mediation.arrows import Arrow, Route, System
from slopewise.analyses.mediation.draws import Mediated
from slopewise.analyses.mediation.effects import PathEffects, Pathway, only
from slopewise.core.frozen import frozen
from slopewise.document.inline import Text
from slopewise.document.text import joined, plain, say, series
from slopewise.formula.design import node_of
from slopewise.inference.conditions import Move, Versus
from slopewise.inference.places import Places, Settings
from slopewise.results.subject import Subject
from slopewise.wording.outcome import OutcomeWords, outcome_words
from slopewise.wording.phrases import few, for_move, sides, where
from slopewise.wording.vocabulary import Vocabulary


@frozen(eq=False)
class Telling:
    """A mediation, with the user's words for each of its equations."""

    mediated: Mediated
    subjects: Sequence[Subject]

    @property
    def system(self) -> System:
        return self.mediated.system

    @property
    def last(self) -> Subject:
        return self.subjects[-1]

    @cached_property
    def words(self) -> Vocabulary:
        """For the variables of every equation."""
        every, design = [subject.words for subject in self.subjects], self.last.words.design
        variables = {n: v for own in every for n, v in own.design.learned.variables.items()}
        return Vocabulary(
            replace(design, learned=replace(design.learned, variables=variables)),
            {name: label for own in every for name, label in own.labels.items()},
            {name: unit for own in every for name, unit in own.units.items()},
            {text: spread for own in every for text, spread in own.spreads.items()},
        )

    def effects(self, at: Settings, level: float) -> PathEffects:
        return PathEffects.of(self.mediated, at, level)

    def name(self, variable: int) -> str:
        return self.words.name(self.system.nodes[variable])

    def label(self, variable: int) -> str:
        return self.words.label(self.system.nodes[variable])

    def moderator(self, text: str) -> str:
        return self.words.name(node_of(self.system.moderators[text].moderators[text]))

    @property
    def cause(self) -> str:
        return self.name(0)

    @property
    def outcome(self) -> str:
        return self.name(self.system.last)

    @property
    def mediators(self) -> Text:
        return few([self.name(i) for i in self.system.mediators])

    def outcome_of(self, variable: int) -> OutcomeWords:
        subject = self.subjects[variable - 1]
        return outcome_words(subject.words, subject.scaled)

    @property
    def title(self) -> str:
        moderated = any(arrow.moderators for route in self.system.routes for arrow in route)
        kind = "Moderated mediation" if moderated else "Mediation"
        return plain(say("{kind} from {x} to {y}", kind=kind, x=self.cause, y=self.outcome))

    def stops(self, route: Route) -> Text:
        return joined([self.name(arrow.target) for arrow in route[:-1]], " and then ")

    def through(self, routes: Iterable[Route]) -> Text:
        return series(say("through {stops}", stops=self.stops(route)) for route in routes)

    def way(self, pathway: Pathway) -> Text:
        """As in "through sleep", to follow an amount."""
        several = len(self.system.mediators) > 1
        match pathway.name:
            case "total":
                return ("in all",)
            case "direct":
                held = "the mediators" if several else self.mediators
                return say("with {held} held constant", held=held)
            case "indirect" if len(pathway.routes) > 1:
                return ("through the mediators together",)
        return self.through(pathway.routes)

    def term(self, pathway: Pathway) -> Text:
        """As in "the indirect effect through sleep"."""
        if pathway.name in ("direct", "total"):
            return (f"the {pathway.name} effect",)
        if len(pathway.routes) > 1:
            return ("the sum of the indirect effects",)
        return say("the indirect effect {through}", through=self.through(pathway.routes))

    def row_name(self, pathway: Pathway) -> str:
        if pathway.name in ("direct", "total"):
            return pathway.name.capitalize()
        if len(pathway.routes) > 1:
            return "Sum of indirect"
        return "Through " + ", then ".join(self.label(a.target) for a in pathway.routes[0][:-1])

    def symbol(self, arrow: Arrow) -> str:
        """The letters of the textbooks: a to a mediator, b from it, d between two, c' direct."""
        mediators = self.system.mediators
        ends = [end for end in (arrow.target, arrow.source) if end in mediators]
        numbers = "".join(str(mediators.index(end) + 1) for end in ends if mediators[1:])
        return ["c'", "b" if arrow.source else "a", "d"][len(ends)] + numbers

    def where(self, places: Places, place: int, moderators: Iterable[str]) -> Text:
        return where(self.words, only(places, place, moderators))

    def contrast(self, move: Move | None) -> str | None:
        """As in "tutoring - control"."""
        return plain(joined(sides(self.words, move), " - ")) if isinstance(move, Versus) else None

    def comparison(self, move: int) -> Text:
        """Which of the cause's comparisons is meant, if it has several."""
        moves = self.system.first.moves
        return for_move(self.words, own) if moves[1:] and (own := moves[move]) else ()
