"""Steps, reliability and descriptions against R, from a table in memory and from streams."""

import json
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from journeys.reading_samples import stream_small_files

import slopewise as sw

HERE = Path(__file__).parent
R = json.loads((HERE / "preparing.json").read_text())
SURVEY = HERE.parents[1] / "examples" / "survey.csv"
WORDS = ["Never", "Rarely", "Sometimes", "Often", "Always"]


@pytest.fixture(params=["file", "pandas", "dict", "stream", "folder", "lazy", "dask"])
def data(request, tmp_path, monkeypatch):
    frame = pl.read_csv(SURVEY)
    if request.param in ("stream", "folder"):
        stream_small_files(monkeypatch)
    for i, part in enumerate(frame.iter_slices(50)):
        part.write_parquet(tmp_path / f"part{i}.parquet")
    source = {
        "pandas": frame.to_pandas,
        "dict": lambda: frame.to_dict(as_series=False),
        "folder": lambda: tmp_path,
        "lazy": frame.lazy,
        "dask": lambda: dd.from_pandas(pd.read_csv(SURVEY), npartitions=3),
    }.get(request.param, lambda: SURVEY)()
    return (
        sw.read(source)
        .recode("age", {-99: None})
        .filter("age >= 18 & attention == 3")
        .score("stress", "s1:s5", reverse=["s3"], limits=(1, 5))
        .score("support", "f1:f4", levels=WORDS, min_items=3, method="sum")
        .score("unreversed", "s1:s5")
        .derive(z="scale(stress)", case="row()")
        .recode("year", {3: "three", 1: "one", 2: "two"})
    )


def assert_equal(table, expected, names, rel=1e-9):
    for name in names:
        wanted = expected[name] if isinstance(expected[name], list) else [expected[name]]
        assert table[name] == pytest.approx(wanted, rel=rel), name


def test_models_and_their_rows(data):
    long = data.longer(["mood_pm", "mood_am"], names_to="time", values_to="mood")
    for key, model in {
        "wide": sw.lm("mood_am ~ z + support + year", data),
        "long": sw.lm("mood ~ time * stress", long),
    }.items():
        assert_equal(model.coefficients(), R[key], ["estimate", "std_error"])
        assert_equal(model.observations(), R[key], ["row", "cooks_d"], 1e-8)
    assert long.filter("!is.na(stress)").to_polars("case")["case"].to_list() == R["long"]["row"]
    # Many passes have been made by now.
    counts = data.history().row("filter")
    assert (counts["excluded"], counts["missing"]) == (R["excluded"], R["missing"])


def test_reliability_and_descriptions(data):
    for name in ("stress", "support", "unreversed"):
        assert_equal(whole := data.reliability(name), R[name], ["n", "alpha"])
        assert_equal(whole, R[name], ["omega"], 1e-5)  # As far as lavaan converges.
    by_item = ["item_rest_r", "alpha_without", "mean", "sd"]
    assert_equal(data.reliability("stress", by_item=True), R["stress"], by_item)
    found = data.correlations(["stress", "support", "age", "s1"], level=0.9)
    pairs = ["first", "second"]
    assert [found[side] for side in pairs] == [R["correlations"][side] for side in pairs]
    assert_equal(found, R["correlations"], R["correlations"].keys() - pairs)
    groups = data.describe("stress", by="year")
    assert groups["year"] == ["one", "two", "three"]
    assert_equal(groups, R["by_year"], R["by_year"])


@pytest.mark.parametrize("expression", R["values"])
def test_missing_values_in_expressions(expression):
    made = sw.read(R["logic"]).derive(value=expression).to_polars()["value"]
    assert made.cast(float).to_list() == pytest.approx(R["values"][expression])
