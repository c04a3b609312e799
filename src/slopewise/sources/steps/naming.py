"""The condition of a filter that would drop some particular rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import prod
from operator import or_

from slopewise.core import pasting
from slopewise.core.data import Chunk, Coded, Source
from slopewise.core.rows import part_starts
from slopewise.sources.steps.lengthening import Lengthening
from slopewise.sources.steps.prepared import steps_of

_Key = tuple[str | None, int]
"""A row's part, and its serial number there."""


def condition_without(source: Source, rows: Sequence[_Key]) -> str:
    """It holds when it is added after all the source's steps."""
    longer = steps_of(source, Lengthening)
    names = [step.names_to for step in longer if step.names_to in source.names]
    copies, starts = (
        prod(len(step.columns) for step in longer),
        part_starts(source, source.names[:1]),
    )
    # One of the user's rows may have become several, of which only one is to go.
    others = source.fold(names, partial(_other_copies, rows), or_) if names else {}
    tests = [
        " | ".join(
            [
                f"row() != {starts.get(part, 0) + serial // copies + 1}",
                *others.get((part, serial), ()),
            ]
        )
        for part, serial in rows
    ]
    return " & ".join(f"({test})" if names and tests[1:] else test for test in tests)


def _other_copies(rows: Sequence[_Key], chunk: Chunk) -> dict[_Key, list[str]]:
    def test(name: str, index: int) -> str:
        values, column = chunk.columns[name], pasting.column(name)
        if isinstance(values, Coded) and values.codes[index] >= 0:
            return f"{column} != {pasting.level(values.levels[values.codes[index]])}"
        if isinstance(values, Coded) or values[index] != values[index]:
            return f"!is.na({column})"
        return f"{column} != {float(values[index])!r}".removesuffix(".0")

    found = {row: chunk.find(*row) for row in rows}
    return {row: [test(n, i) for n in chunk.columns] for row, i in found.items() if i is not None}
