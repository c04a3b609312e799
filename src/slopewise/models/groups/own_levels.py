"""The design of one group that is looked at by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from slopewise.core.data import merge_each
from slopewise.core.rows import Rows
from slopewise.formula.build import Choices, build_design, plan
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.levels import Levels
from slopewise.formula.syntax import Expression
from slopewise.models.kinds import kind_of_model
from slopewise.models.passes.sample import Sample
from slopewise.models.specification import Specification


def with_own_levels(specification: Specification, sample: Sample, by: str) -> Sample:
    """Each factor has the group's levels and counts, so no row is named for an absent reference.

    Their order, and all else that was learned, is still that of all the groups.
    """
    design, choices = sample.layout.design, specification.choices
    learned, coding = replace(design.learned, levels={**design.learned.levels}), {**choices.coding}
    nodes = [factor.node for factor in design.factors.values()]
    nodes += [design.outcome.node] if design.outcome.levels else []
    if not nodes:
        return sample
    for text, own in sample.selection.fold(partial(_census, learned, nodes), merge_each)[0].items():
        every = learned.levels[text]
        if len(own) > 1:
            learned.levels[text] = own.ordered(every.labels)
        elif text in design.factors:
            # A factor needs two levels, so the others stay, as columns with no estimate.
            absent = {label: (0, every.number(i)) for i, label in enumerate(every.labels)}
            learned.levels[text] = Levels(text, absent).merge(own).starting_with(own.labels[0])
            coding[text] = "treatment"
    planned = plan(specification.formula, sample.selection.source, [*specification.reserved, by])
    kind = kind_of_model(specification.family).outcome_kind
    chosen = Choices(coding, event=choices.event)
    return sample.with_design(build_design(planned, None, chosen, kind, learned=learned))


def _census(learned: Learned, nodes: Sequence[Expression], rows: Rows) -> dict[str, Levels]:
    scope = Scope(learned, rows)
    return {node.text: Levels.of(scope.categories(node), node.text, rows.copies) for node in nodes}
