"""Tables that are already in memory."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from journeys.reading_samples import cells, refusal

import slopewise as sw
from slopewise.sources.opening import as_source

COLUMNS = {
    "x": [1.5, None, 3.0],
    "n": [1, None, 127],
    "g": ["b", None, "a"],
    "ok": [True, None, False],
    "day": [date(1970, 1, 3), None, date(1970, 1, 5)],
    "^a$": [1.0, 2.0, 3.0],
    "^g.*$": ["u", None, "v"],
    "^o.*$": [False, None, True],
    "clock": [time(9, 30), None, time(0, 0, 1, 500_000)],
    "span": [timedelta(days=2), None, timedelta(seconds=-3)],
}
EXPECTED = COLUMNS | {
    "ok": ["TRUE", None, "FALSE"],
    "day": [2, None, 4],
    "^o.*$": ["FALSE", None, "TRUE"],
    "clock": [34_200, None, 1.5],
    "span": [172_800, None, -3],
}
TABLES = {
    "lists": dict,
    "pandas": pd.DataFrame,
    "pandas objects": lambda c: pd.DataFrame(c, dtype=object),
    "pandas nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "pandas on arrow": lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas series": lambda c: dict(pd.DataFrame(c)),
    "polars": pl.DataFrame,
    "polars series": lambda c: pl.DataFrame(c).to_dict(),
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow reader": lambda c: pa.table(c).to_reader(),
    "arrow arrays": lambda c: {name: pa.array(values) for name, values in c.items()},
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_cells(make):
    assert cells(make(COLUMNS)) == EXPECTED
    assert as_source(make(COLUMNS)).fold([], lambda chunk: chunk.size, int.__add__) == 3


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (range(2), [0, 1]),
        (np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        (np.ma.array(["a", "b"], mask=[0, 1]), ["a", None]),
        (np.arange(4, dtype=">i2").reshape(2, 2)[:, 1], [1, 3]),
        (np.array(["1970-01-02T12", "NaT"], "datetime64[h]"), [1.5, None]),
        ([Decimal("1.5"), float("nan"), pd.NA], [1.5, None, None]),
        (pd.Series([datetime(1970, 1, 2, tzinfo=UTC)]), [1]),
        (["1.5", "NA", "2"], [1.5, None, 2]),
        (["1", "NA", "2"], [1, None, 2]),
        (["4", "6", "4"], ["4", "6", "4"]),
        (pd.Categorical(["1", "NA", "x"]), ["1", "NA", "x"]),
        (pd.Categorical([4.0, 6.0, None]), ["4", "6", None]),
        (["9:30:00", "NA", "1:00 pm"], [34_200, None, 46_800]),
        (pa.array([9 * 3600 + 1800], pa.timestamp("s", "-03:30")), [0.25]),
        ([], []),
    ],
)
def test_kinds_of_column(column, expected):
    assert cells({"x": column}) == {"x": expected}


@pytest.mark.parametrize("levels", [3, 5000])
def test_long_arrays_of_strings(levels):
    column = np.random.default_rng(0).choice([f"level {i}" for i in range(levels)], 20_000)
    assert cells({"g": column}) == {"g": column.tolist()}


def test_declared_level_order_is_kept():
    order, values = ("low", "mid", "high"), ["high", "low"]
    frame = pd.DataFrame({"g": pd.Categorical(values, order)})
    on_arrow = pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)
    for table in (
        frame,
        on_arrow,
        pa.table(frame),
        pa.table(frame).to_reader(),
        pl.DataFrame({"g": values}, {"g": pl.Enum(order)}),
        dd.from_pandas(frame, 2),
        dd.from_pandas(on_arrow, 2),
        dd.from_pandas(frame, 2).assign(g=lambda d: d.g.cat.as_unknown()),
    ):
        assert as_source(table).variable("g").levels == order
    assert (
        as_source(pl.DataFrame({"g": values}, {"g": pl.Categorical})).variable("g").levels is None
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pd.DataFrame({"age": [22, 30, "4o"]}), "row 3 holds '4o'"),
        ({"age": [str(n) for n in range(30)] * 2}, "stored as text"),
        ({"x": [1, 2], "y": [1]}, "differ in length"),
        ({"x": 1}, "must be a list"),
        ({"x": np.ones((2, 2))}, "one-dimensional"),
        ({"x": [[1], [2]]}, "cannot use"),
        ({"x": [1j]}, "cannot use"),
        (pl.DataFrame({"x": [[1], [2]]}), "cannot use"),
        ({"x": np.array([1], "timedelta64[M]")}, "cannot use"),
        ({"x": ["10:30", "10:30:15"]}, "holds times"),
        ({"x": pd.Series([1, 2], [0, 0]), "y": pd.Series([1, 2])}, "'x' repeats a label"),
        ({"x": pd.Series([1, 2], [1, 0]), "y": pd.Series([1, 2]), "z": [1, 2]}, "'z' has no index"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "duplicated"),
        (pa.table([[1], [2]], ["x", "x"]), "duplicated"),
        (pl.LazyFrame({"x": ["a"]}).cast(pl.Int8), "cannot be computed"),
        (np.ones((2, 2)), "dict of columns"),
        (None, "dict of columns"),
    ],
)
def test_unusable_data_get_a_message(data, words):
    assert words in refusal(data)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_dask_partitions_that_lack_a_level_keep_the_order_of_the_others(tmp_path, backend):
    for i, doses in enumerate((["mid", "high"], ["low", "mid"])):
        frame = pd.DataFrame({"y": [1, 2, 4, 9], "dose": pd.Categorical(doses * 2, doses, True)})
        frame.to_parquet(tmp_path / f"part{i}.parquet")
    model = sw.lm("y ~ dose", dd.read_parquet(tmp_path, dtype_backend=backend))
    assert model.coefficients()["term"][1:] == ["dose[mid]", "dose[high]"]


def test_series_in_a_dict_are_matched_by_their_index():
    frame = pd.DataFrame({"y": [1.0, 2, 3], "x": [9, None, 7], "g": list("bca")}, list("qrp"))
    mixed = {"y": frame.y, "x": frame.x.dropna(), "g": frame.g.sort_values()}
    assert cells(mixed) == cells(frame)


def test_names_match_across_case_and_unicode_form_if_only_one_fits():
    source = as_source({"Größe": [1], "caf\xe9": [1], "ab": [1], "AB": [1]})
    assert [source.variable(n).name for n in ("größe", "cafe\u0301", "AB")] == [
        "Größe",
        "café",
        "AB",
    ]
    with pytest.raises(sw.SlopewiseError, match="'ab', 'AB'"):
        source.variable("Ab")
    with pytest.raises(sw.SlopewiseError, match="Did you mean 'Größe'"):
        source.variable("Gröse")


def test_small_data_are_safe_from_later_changes():
    x = np.array([1.0, 2.0])
    source = as_source({"x": x})
    source.variable("x")
    x[0] = 9
    assert cells(source) == {"x": [1, 2]}


def test_large_columns_of_floats_are_not_copied():
    x = np.zeros(1_100_000)
    for table in ({"x": x}, pd.DataFrame({"x": x}, copy=False), pl.DataFrame({"x": x})):
        shared = as_source(table).fold(
            ["x"], lambda chunk: [np.shares_memory(chunk.columns["x"], x)], list.__add__
        )
        assert len(shared) > 1
        assert all(shared)
