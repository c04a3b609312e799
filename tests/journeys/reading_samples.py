"""Simulated tables, and a plain view of what a source makes of them."""

import numpy as np
import pytest

import slopewise as sw
from slopewise.core.data import Coded
from slopewise.sources.columnar import lazy
from slopewise.sources.opening import as_source
from slopewise.sources.streaming import passes
from slopewise.sources.text import delimited, stream


def simulated(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows).round(3)
    group = random.choice(["control", "None", "Übung"], rows)
    y = (50 + 4 * x + 3 * (group == "None") + random.normal(0, 5, rows)).round(1)
    income = random.integers(900, 2_000_000, rows).astype(float)
    table = {"y": y.tolist(), "x": x.tolist(), "income": income.tolist(), "g": group.tolist()}
    table["x"][4::50] = [None] * len(table["x"][4::50])
    return table


def lines(table, separator=",", missing="", number="{:.15g}".format):
    def spelt(cell):
        text = missing if cell is None else cell if isinstance(cell, str) else number(cell)
        return f'"{text}"' if separator in text else text

    rows = [list(table), *zip(*table.values(), strict=True)]
    return [separator.join(map(spelt, row)) for row in rows]


def saved(path, content):
    if isinstance(content, list):
        content = "\n".join(content) + "\n"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def cells(data, names=None):
    """The columns as lists, with None for missing. A column with a problem raises it."""
    source = as_source(data)
    names = names or source.names
    for name in names:
        if problem := source.variable(name).problem:
            raise sw.SlopewiseError(problem)
    return source.fold(names, _as_lists, lambda a, b: {name: a[name] + b[name] for name in a})


def _as_lists(chunk):
    def as_list(values):
        if isinstance(values, Coded):
            return [values.levels[code] if code >= 0 else None for code in values.codes]
        assert values.dtype == np.float64
        return [None if value != value else value for value in values.tolist()]

    return {name: as_list(values) for name, values in chunk.columns.items()}


def refusal(data, **options):
    with pytest.raises(sw.SlopewiseError) as raised:
        cells(sw.read(data, **options) if options else data)
    return str(raised.value)


def stream_small_files(monkeypatch, kept_bytes=0):
    """Make a few thousand rows take the way that many millions do."""
    monkeypatch.setattr(delimited, "SMALL_BYTES", 2048)
    monkeypatch.setattr(delimited, "PORTION_BYTES", 4096)
    monkeypatch.setattr(lazy, "SMALL_CELLS", 0)
    monkeypatch.setattr(stream, "TASK_BYTES", 2**14)
    monkeypatch.setattr(lazy, "BATCH_CELLS", 0)
    monkeypatch.setattr(passes, "KEPT_BYTES", kept_bytes)
