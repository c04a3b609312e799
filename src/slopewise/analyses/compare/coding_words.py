"""What the rows of a factor are compared with."""

from __future__ import annotations

from collections.abc import Sequence

from slopewise.document.inline import Text
from slopewise.document.text import joined, say
from slopewise.formula.design import Design, Factor
from slopewise.wording.phrases import few
from slopewise.wording.vocabulary import Vocabulary

_MOST_FACTORS = 6
_CODINGS = {
    "treatment": "dummy coded, with {first} as the reference level",
    "sum": "effect (sum) coded, so that each level but {last} is compared with the unweighted "
    "mean of all levels",
    "helmert": "Helmert coded, so that each level is set against those before it ({order})",
    "successive": "coded by successive differences ({order})",
    "polynomial": "coded by orthogonal polynomial trends over equally spaced levels ({order})",
}


def coding_phrase(design: Design, factor: Factor) -> Text:
    if not _contrasted(design, factor):
        return ("entered with an indicator for each of its levels",)
    labels = factor.levels.labels
    template = _CODINGS.get(factor.coding.kind, "coded by custom contrasts")
    return say(template, first=labels[0], last=labels[-1], order=few(labels, 8))


def reference_levels(models: Sequence[tuple[Vocabulary, Sequence[Factor]]]) -> list[list[Text]]:
    """Each model's notes on some factors. Those on which the models agree are in everyone's."""
    coded = [{f.name: (words, f) for f in factors} for words, factors in models]
    ways: dict[str, dict[Text, tuple[Vocabulary, Factor]]] = {}
    for name, (words, factor) in (item for own in coded for item in own.items()):
        ways.setdefault(name, {})[coding_phrase(words.design, factor)] = words, factor
    agreed = _references([pair for own in ways.values() if len(own) == 1 for pair in own.values()])
    return [
        [agreed, _references([pair for name, pair in own.items() if len(ways[name]) > 1])]
        for own in coded
    ]


def _references(factors: Sequence[tuple[Vocabulary, Factor]]) -> Text:
    named, others = [], []
    for words, factor in factors:
        name, how = words.name(factor.node), coding_phrase(words.design, factor)
        if factor.coding.kind == "treatment" and _contrasted(words.design, factor):
            named.append(say("{level} for {name}", level=factor.levels.labels[0], name=name))
        else:
            others.append(say("The factor {name} is {how}.", name=name, how=how))
    template = "The reference level is {x}." if len(named) == 1 else "Reference levels are {x}."
    return joined([say(template, x=few(named, 8)) if named else None, *others[:_MOST_FACTORS]])


def _contrasted(design: Design, factor: Factor) -> bool:
    return any(c.factor is factor and not c.dummy for k in design.columns for c in k.contrasts)
