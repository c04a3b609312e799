"""Plain text, CSV and JSON."""

import csv
import io
import json

import numpy as np
import pytest
from journeys import render_samples as samples

from slopewise.document.inline import Code, Number
from slopewise.document.nodes import Document, Grid, GridColumn, Paragraph
from slopewise.document.text import say
from slopewise.render.records import as_csv, as_json
from slopewise.render.text import as_text


def lines(*nodes, width=88):
    return as_text(Document(nodes), width).splitlines()


@pytest.mark.parametrize("width", range(14, 40))
def test_statistics_and_code_never_break(width):
    text = (*say("It is a clear effect, *p* {p:=p}, so type ", p=1e-9), Code("y ~ a + b"), " now.")
    wrapped = lines(Paragraph(text, "caution"), width=width)
    assert " ".join(wrapped) == "Caution: It is a clear effect, p < .001, so type y ~ a + b now."
    assert any("p < .001" in line for line in wrapped)
    assert any("y ~ a + b" in line for line in wrapped)
    assert max(map(len, wrapped)) <= width


def test_points_line_up_beside_wide_and_combining_characters():
    names = GridColumn(("Term",), ["学习", "e\u0301", "\x1b[2J", "none"], "left")
    slopes = GridColumn(
        ("b",), [Number(-12.5), (Number(0.0042), "**"), Number(1500), None], group="One"
    )
    assert lines(Grid([names, slopes], notes=[("A note.",)])) == [
        "             One",
        "         ────────────",
        "Term                b",
        "─────────────────────",
        "学习       -12.50",
        "e\u0301            0.0042**",
        "\\x1b[2J  1,500",
        "none",
        "A note.",
    ]


def test_long_labels_wrap_so_that_a_table_fits():
    table = lines(samples.correlations(samples.LONG), width=60)
    assert max(map(len, table)) <= 60
    assert set(samples.LONG.split()) <= set(" ".join(table).split())


def test_csv_keeps_numbers_and_neutralises_formulas():
    levels = [
        "=1+1",
        "@SUM(A1)",
        " -2+3",
        "\t+cmd|x",
        "-1",
        "+2.5e3",
        "-",
        'a,"b"\nc',
        "\x1b[m",
        None,
    ]
    values = np.array([0.1 + 0.2, -1e-300, np.nan, *range(7)])
    header, *rows = csv.reader(io.StringIO(as_csv({"=name": levels, "^x$": values})))
    assert header == ["'=name", "^x$"]
    assert [row[0] for row in rows] == [
        *("'" + level for level in levels[:4]),
        *levels[4:8],
        "\\x1b[m",
        "",
    ]
    np.testing.assert_array_equal([float(row[1] or "nan") for row in rows], values)
    assert rows[2][1] == ""


def test_json_is_strict_and_exact():
    columns = {
        "term": ["=a", None, "é\x1b"],
        "estimate": np.array([0.1 + 0.2, np.nan, np.inf]),
        "df": [np.int64(2), 2.5, None],
        "n": np.array([1, 2, 2**60]),
        "empty": [None] * 3,
    }
    assert json.loads(as_json(columns), parse_constant=pytest.fail) == [
        {"term": "=a", "estimate": 0.1 + 0.2, "df": 2, "n": 1, "empty": None},
        {"term": None, "estimate": None, "df": 2.5, "n": 2, "empty": None},
        {"term": "é\x1b", "estimate": None, "df": None, "n": 2**60, "empty": None},
    ]


def test_a_table_without_rows():
    assert as_csv({"a": [], "b": np.array([])}) == "a,b\n"
    assert json.loads(as_json({"a": []})) == []
