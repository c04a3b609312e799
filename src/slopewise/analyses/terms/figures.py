"""The figure of each term's share of R²."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from slopewise.analyses.drawing.scene import Scene, require_at_most
from slopewise.analyses.terms import importance as shares
from slopewise.document import figures as f
from slopewise.document.inline import Number
from slopewise.document.nodes import Figure
from slopewise.document.text import plain, say
from slopewise.wording.phrases import few


def importance(scene: Scene, names: Sequence[str]) -> Figure:
    require_at_most(0, names, "importance")
    fit, words = scene.fit, scene.words
    found = shares.importance(fit)
    order = np.argsort(-found.shares, kind="stable")
    terms = [" × ".join(map(words.label, fit.design.terms[i].predictors)) for i in order.tolist()]
    sizes = found.shares[order]
    labels = [plain(Number(size, "percent")) for size in sizes.tolist()]
    x = f.Axis(f"Share of {plain(scene.outcome.explained)}", percent=True)
    note = say(
        "A share is what a term adds to {kind}*R*², averaged over the orders in which terms can "
        "enter (LMG). The shares sum to {total:percent}.",
        kind=scene.outcome.whose,
        total=sizes.sum(),
    )
    spoken = [f"{label} for {term}" for label, term in zip(labels, terms, strict=True)]
    return Figure(
        [f.Panel(x, f.Axis(levels=terms), [f.Bars(sizes, labels)])],
        f"Relative importance of the predictors of {words.name(fit.design.outcome.node)}",
        f"Bar chart. {x.label}: {plain(few(spoken, 12))}.",
        note=note,
    )
