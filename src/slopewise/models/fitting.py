"""From a specification and a source to a fit."""

from __future__ import annotations

import math
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from slopewise.core.arrays import Floats
from slopewise.core.data import Source
from slopewise.core.errors import SlopewiseError, quoted
from slopewise.core.rows import Rows, Screen, Selection
from slopewise.core.threads import ONE_BLAS_THREAD
from slopewise.formula.build import Plan, build_design, plan, source_for
from slopewise.formula.evaluate import Learned, Scope
from slopewise.formula.grammar.bars import group_name
from slopewise.formula.learned.groupings import find_groupings
from slopewise.formula.syntax import Expression, is_call
from slopewise.models.fit import Fit
from slopewise.models.kinds import kind_for, kind_of_model
from slopewise.models.passes.first_pass import first_pass
from slopewise.models.passes.sample import Sample
from slopewise.models.passes.slabs import Layout
from slopewise.models.robust.sandwich import with_robust_errors
from slopewise.models.specification import Specification
from slopewise.models.weights import settled

_TALL, _THIN = 131_072, 200


def fit_model(specification: Specification, source: Source) -> Fit:
    return fit_sample(*prepare(specification, source))


def fit_sample(specification: Specification, sample: Sample) -> Fit:
    if sample.layout.absorb:  # A refit finds the effects anew.
        sample = sample.with_design(sample.layout.design)
    first = first_pass(sample)
    design = sample.layout.design
    # Woken between passes, BLAS's threads would spin on into the next, and take a core from ours.
    thin = first.tally.used > _TALL and len(design.columns) <= _THIN and len(design.random) < 2
    with ONE_BLAS_THREAD if thin else nullcontext():
        return finished(kind_for(specification, design).fitted(specification, sample, first))


def finished(fit: Fit) -> Fit:
    """With what the weights and errors that were asked for change in any kind of model."""
    if fit.specification.weight_type == "sampling":
        fit = replace(fit, log_likelihood=math.nan)
    return with_robust_errors(fit) if fit.robust else fit


def prepare(
    specification: Specification, source: Source, by: str | None = None
) -> tuple[Specification, Sample]:
    """Match the specification to the source's columns, and learn the design from its rows."""
    reserved = [*specification.reserved, *([] if by is None else [by])]
    also = specification.also_complete
    groups = [name for name in reserved if name != specification.weights]
    source = source_for(specification.formula, source, groups, [*reserved, *also])
    planned = plan(specification.formula, source, reserved)
    if by is not None and planned.groups:
        raise SlopewiseError(
            "A formula with groups in it cannot also be fitted by= (--by). Fit each part of "
            "the data with filter() (--where), or add that column as an interaction."
        )
    weights = None if specification.weights is None else _weights(specification.weights, source)
    cluster = tuple(dict.fromkeys(source.variable(name).name for name in specification.cluster))
    specification = replace(specification, weights=weights, cluster=cluster)
    names = [*planned.variables, *(source.variable(name).name for name in reserved), *also]
    screen = Screen(
        tuple(dict.fromkeys(names)), weights, counted=specification.weight_type == "frequency"
    )
    kind = kind_of_model(specification.family)
    if kind.outcome_kind == "event" and is_call(planned.formula.outcome, "cbind"):
        screen = replace(screen, trials=partial(_trials, planned.formula.outcome, planned))
    selection = Selection(source, screen)
    groupings = find_groupings(planned.groups, selection) if planned.groups else {}
    if planned.bars.absorbed:
        from slopewise.models.absorbed.singletons import without_singletons

        absorbed = dict.fromkeys(map(group_name, planned.bars.absorbed))
        selection = without_singletons(selection, [groupings[name] for name in absorbed])
        if selection.screen.alone:
            groupings = find_groupings(planned.groups, selection)
    specification, mean_weight = settled(specification, selection)
    learned = Learned(planned.variables, groupings=groupings)
    design = build_design(planned, selection, specification.choices, kind.outcome_kind, learned)
    layout = Layout.of(design, None if screen.counted else weights, mean_weight)
    return specification, Sample(selection, layout, kind.family)


def _weights(name: str, source: Source) -> str:
    variable = source.variable(name)
    if variable.kind == "text":
        raise SlopewiseError(variable.problem or f"The weights {quoted(name)} are not numbers.")
    return variable.name


def _trials(outcome: Expression, planned: Plan, rows: Rows) -> Floats:
    scope = Scope(Learned(planned.variables), rows)
    successes, failures = (np.abs(scope.numbers(node)) for node in outcome.children)
    return successes + failures
