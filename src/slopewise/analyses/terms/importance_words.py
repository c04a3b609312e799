"""What the terms' shares of R² say."""

from __future__ import annotations

import numpy as np

from slopewise.analyses.terms.importance import Importance
from slopewise.document.inline import Text
from slopewise.document.nodes import Node, Paragraph
from slopewise.document.text import joined, say, series
from slopewise.inference.units import Scaled
from slopewise.wording.outcome import lexicon, outcome_words
from slopewise.wording.phrases import plural, term_label
from slopewise.wording.vocabulary import Vocabulary

_MOST_NAMED = 6
_WORTH_SAYING = 0.1
"""The share of R² by which the order of entry must move a term's gain."""


def importance_notes(found: Importance) -> list[Text]:
    template = (
        "A share is what a term adds to {kind}*R*², averaged over every order of entry{limit}. The "
        "last two columns give what it adds when it enters as early, and as late, as it can."
    )
    kind = lexicon(found.fit).whose
    limit = " in which no product or power comes before its parts" if found.restricted else ""
    return [say(template, kind=kind, limit=limit)]


def importance_sentences(words: Vocabulary, found: Importance) -> list[Node]:
    names = [term_label(words, term) for term in words.design.terms]
    total = float(found.shares.sum())
    whole = say(
        "The model accounts for {total:percent} of {what}",
        total=total,
        what=outcome_words(words, Scaled(found.fit)).explained,
    )
    if len(names) == 1:
        return [Paragraph(say("{whole}, all through {name}.", whole=whole, name=names[0]))]
    ranked = np.argsort(-found.shares, kind="stable").tolist()
    shares = [
        say(
            "{share:percent} {to} {name}",
            share=found.shares[i],
            to="to" if rank else "goes to",
            name=names[i],
        )
        for rank, i in enumerate(ranked[:_MOST_NAMED])
    ]
    if rest := ranked[_MOST_NAMED:]:
        others = plural(len(rest), "other term")
        shares.append(
            say("{share:percent} to {others}", share=found.shares[rest].sum(), others=others)
        )
    ranking = say("{whole}: {shares}.", whole=whole, shares=series(shares))
    limits = say(
        "The shares describe this sample and this set of predictors. They have sampling error, so "
        "close ones could change places, and they do not say what changing a predictor would do."
    )
    return [Paragraph(joined([ranking, *_order_effects(found, names)])), Paragraph(limits)]


def _order_effects(found: Importance, names: list[str]) -> list[Text]:
    """The terms that lose most, and gain most, by entering late."""
    falls = found.when_first - found.when_last
    templates = {
        1: "The predictors overlap: {name} adds {first:percent} when it enters first, and "
        "{last:percent} when it enters last.",
        -1: "Other predictors mask {name} (suppression): it adds {first:percent} when it enters "
        "first, and {last:percent} when it enters last.",
    }
    return [
        say(template, name=names[i], first=found.when_first[i], last=found.when_last[i])
        for sign, template in templates.items()
        for i in [int(np.argmax(sign * falls))]
        if sign * falls[i] > max(_WORTH_SAYING * found.shares.sum(), 0.005)
    ]
