"""The words of absorbed effects: every comparison is within the same group."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from slopewise.document.inline import Text
from slopewise.document.text import joined, say, series
from slopewise.models.goodness import overall_test, r_squared
from slopewise.wording.outcome import CheckWords, OutcomeWords
from slopewise.wording.phrases import plural, test_phrase


class AbsorbedWords(OutcomeWords):
    whose = "within "
    measures: ClassVar[Mapping[str, Text]] = {"r_squared": say("*R*² with the effects")}
    checks: ClassVar[Mapping[str, CheckWords]] = {}

    @property
    def _names(self) -> list[str]:
        return list(map(self.words.group, self.words.design.absorbed))

    @property
    def definition(self) -> Text:
        sizes = [
            say("{name} ({levels})", name=name, levels=plural(len(each), "level"))
            for name, each in zip(self._names, self.words.design.absorbed, strict=True)
        ]
        return say("Fixed effects of {x} are absorbed.", x=series(sizes))

    @property
    def explained(self) -> Text:
        return say(
            "the variance in {y} that {x} {leave}",
            y=self.name,
            x=series(self._names),
            leave="leave" if self._names[1:] else "leaves",
        )

    def goodness(self, subject: str, brief: bool = False) -> Text:
        fit = self.scaled.fit
        share = fit.statistics(1.0)["r_squared"]
        whole = say("*R*² {r2:=bounded} with the effects", r2=share)
        if not fit.df_model:
            template = "They account for {r2:percent} of the variance in {y} (*R*² {r2:=bounded})."
            return joined([self.definition, say(template, r2=share, y=self.name)])
        claim = say(
            "The predictors account for {share:percent} of {what} (within *R*² {share:=bounded}, "
            "{test}; {whole}).",
            share=r_squared(fit),
            what=self.explained,
            test=test_phrase(overall_test(fit)) or "with no joint test",
            whole=whole,
        )
        return joined([self.definition, claim])

    @property
    def setting(self) -> Text:
        first, *others = self._names
        rest = others and say(" and allowing for {x}", x=series(others))
        return say("comparing within the same {first}{rest}", first=first, rest=rest or ())

    @property
    def for_which_group(self) -> Text:
        return say("Predictions take the average effect of {x}.", x=series(self._names))

    def about_predictions(self, looked_up: Sequence[str], unseen: int, single: bool) -> Text:
        pairs = list(zip(self._names, self.words.design.absorbed, strict=True))
        own, rest = (
            [n for n, g in pairs if (g.name in looked_up) == side] for side in (True, False)
        )
        parts = [
            own
            and say(
                "They include each row's own {x}, whose effect has no interval.", x=series(own)
            ),
            rest and say("They take the average effect of {x}.", x=series(rest)),
            unseen
            and say(
                "There is none for {rows} in a group that was not fitted.",
                rows=plural(unseen, "row"),
            ),
        ]
        return joined(part for part in parts if isinstance(part, tuple))


WORDS = AbsorbedWords
