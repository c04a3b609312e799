"""The tables about a set of data, which need no model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from slopewise.analyses.describe.by_group import break_down
from slopewise.analyses.describe.correlation_words import matrix, pair_nodes
from slopewise.analyses.describe.correlations import correlate
from slopewise.analyses.describe.reliability import reliabilities
from slopewise.analyses.describe.scale_words import reliability_nodes
from slopewise.analyses.describe.step_words import step_sentences
from slopewise.analyses.describe.words import (
    column_records,
    description,
    group_description,
    group_records,
    history_nodes,
)
from slopewise.core.errors import SlopewiseError, quoted, unknown
from slopewise.document.inline import Style
from slopewise.document.text import plain
from slopewise.results.table import Table
from slopewise.sources.base import BaseSource
from slopewise.sources.inventory import inventory, unfilled
from slopewise.sources.steps.prepared import PreparedSource, records_of, steps_of
from slopewise.sources.steps.scoring import Scoring


def columns_table(source: BaseSource, names: Sequence[str] | None, by: Sequence[str]) -> Table:
    shown = [name for name in (source.names if names is None else names) if name not in by]
    if by and not shown:
        raise SlopewiseError("Name some columns to describe besides those that make the groups.")
    if by:
        groups = break_down(source, shown, by)
        table = Table(group_records(groups, shown), inputs=source.files)
        return table._showing(partial(group_description, groups, shown, _remarks(source)))
    found = inventory(source, shown)
    notes = (*source.provenance.notes, *_remarks(source))
    words = partial(
        description, found, shown, source.origin, len(source.names), notes, bool(records_of(source))
    )
    return Table(column_records(found, shown), inputs=source.files)._showing(words)


def _remarks(source: BaseSource) -> list[str]:
    unweighted = f"The file's weight, {source.weight}, is not used here."
    return [*source.omissions, *[unweighted] * bool(source.weight)]


def correlations_table(source: BaseSource, names: Sequence[str] | None, level: float) -> Table:
    if names is None:
        source.expect(source.names)
        variables = unfilled(source, source.names).variables.values()
        names = [v.name for v in variables if v.kind == "number" and not v.problem]
    found, remarks = correlate(source, names, level), _remarks(source)
    first, second = ([names[i] for i in side] for side in zip(*found.pairs, strict=True))
    columns = {"first": first, "second": second, "n": found.counts, **found.estimates.columns()}
    table = Table(columns, sentences=partial(pair_nodes, found), inputs=source.files)
    return table._showing(lambda: matrix(found, remarks))


def reliability_table(source: PreparedSource, name: str | None, by_item: bool) -> Table:
    scales = {scale.name: scale for scale in steps_of(source, Scoring)}
    if not scales:
        raise SlopewiseError(
            "Reliability needs a scale. Score one first, as in score('calm', ['c1', 'c2', 'c3']) "
            "or --score calm=c1,c2,c3."
        )
    if name is not None and name not in scales:
        raise unknown("scale", name, scales)
    wanted = [own for own in scales.values() if name in (None, own.name) and own.items[1:]]
    if not wanted:
        raise SlopewiseError(
            f"{quoted(name or next(iter(scales)))} has one item, and reliability needs two."
        )
    found = reliabilities(source, wanted)
    rows: list[dict[str, Any]] = []
    for each in found:
        scale = each.scale
        whole = {"scale": scale.name, "items": len(scale.items), "n": each.n}
        if not by_item:
            rows.append(whole | {"alpha": each.alpha, "omega": each.omega})
            continue
        rows += [
            {
                "item": item,
                "scale": scale.name,
                "reversed": item in scale.reverse,
                "mean": float(each.means[i]),
                "sd": float(each.sds[i]),
                "item_rest_r": float(each.item_rest_r[i]),
                "alpha_without": float(each.alpha_without[i]),
            }
            for i, item in enumerate(scale.items)
        ]
    shares = ("alpha", "omega", "item_rest_r", "alpha_without")
    styles: dict[str, Style] = dict.fromkeys(shares, "bounded")
    return Table(
        {column: [row[column] for row in rows] for column in rows[0]},
        "Reliability",
        partial(list, [(" ".join(_remarks(source)),)] if _remarks(source) else []),
        partial(reliability_nodes, found, by_item),
        styles,
        source.files,
    )


def history_table(source: PreparedSource) -> Table:
    """Every step is run, so any error in one shows."""
    made = {name for step in source.steps for name in step.makes}
    size = source.run([name for name in source.headers if name in made])
    origin = source.origin if source.origin not in (None, "-") else "the data"
    rows: list[tuple[str, int, int, int, tuple[Any, ...]]] = [
        ("read", size, 0, 0, (f"The rows of {origin}.",))
    ]
    for step, counts in source.counted():
        own = counts if counts and step.changes_rows else {}
        size = own.get("after", size)
        lost = own.get("false", 0), own.get("missing", 0)
        rows.append((step.record["step"], size, *lost, step_sentences(step)))
    kinds, sizes, excluded, missing, texts = map(list, zip(*rows, strict=True))
    columns = {"step": kinds, "rows": sizes, "excluded": excluded, "missing": missing}
    table = Table({**columns, "description": [*map(plain, texts)]}, inputs=source.files)
    weight = f"A saved copy has {source.weight} as a plain column, and not as its weight."
    notes = [*source.base.omissions, *[weight] * bool(source.weight)]
    return table._showing(partial(history_nodes, sizes, excluded, missing, texts, notes))
