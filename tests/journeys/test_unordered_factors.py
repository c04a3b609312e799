"""A factor's default order, the alphabet's, is never taken for the order of an ordinal outcome."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import slopewise as sw

RNG = np.random.default_rng(2)
X = RNG.normal(size=90)
WORDS = np.array(["high", "low", "mid"])[np.digitize(X + RNG.logistic(size=90), [-1, 1])]


def frame(ordered, levels=("high", "low", "mid")):
    y = pd.Categorical(WORDS, levels, ordered)
    return pd.DataFrame({"x": X, "y": y, "other": y})


def written(write, name):
    def made(table, folder):
        write(table, folder / name)
        return folder / name

    return made


def parts(table, folder):
    table[:40].to_parquet(folder / "1.parquet")
    table[40:].to_parquet(folder / "2.parquet")
    return folder


FORMS = {
    "pandas": lambda table, _: table,
    "pandas on arrow": lambda table, _: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": lambda table, _: pa.table(table),
    "dask": lambda table, _: dd.from_pandas(table, 2),
    "dask, levels unknown": lambda table, _: dd.from_pandas(table, 2).assign(
        y=lambda own: own.y.cat.as_unknown()
    ),
    "parquet": written(pd.DataFrame.to_parquet, "a.parquet"),
    "parquet in parts": parts,
    "feather": written(pd.DataFrame.to_feather, "a.feather"),
}


def order(data, outcome="y"):
    cuts = sw.glm(f"{outcome} ~ x", data, family="ordinal").thresholds()
    return [*cuts["first"], cuts["second"][-1]]


def refused(data, outcome="y"):
    with pytest.raises(sw.SlopewiseError, match="needs the order of the categories"):
        order(data, outcome)


@pytest.mark.parametrize("form", FORMS)
def test_the_alphabet_is_an_order_only_where_the_data_say_so(form, tmp_path):
    refused(FORMS[form](frame(False), tmp_path))
    (tmp_path / "again").mkdir()
    assert order(FORMS[form](frame(True), tmp_path / "again")) == ["high", "low", "mid"]


def test_an_r_factor_must_be_ordered():
    path = Path(__file__).parent / "reading_fixtures" / "factors.rds"
    refused(path, "plain")
    assert order(path, "ranked") == ["high", "low", "mid"]


def test_an_enum_and_an_order_that_was_chosen_are_taken():
    enum = pl.DataFrame({"x": X, "y": pl.Series(WORDS, dtype=pl.Enum(["high", "low", "mid"]))})
    assert order(enum) == order(enum.lazy()) == ["high", "low", "mid"]
    assert order(frame(False, ["low", "mid", "high"])) == ["low", "mid", "high"]


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        (lambda d: d.filter("x > -2"), "y"),
        (lambda d: d.derive(z="y"), "z"),
        (lambda d: d.derive(z="factor(y)"), "z"),
        (lambda d: d.recode("y", {"high": "top"}), "y"),
        (lambda d: d.recode("y", {"mid": None}), "y"),
        (lambda d: d.longer(["y", "other"]), "value"),
        (lambda d: d.to_pandas(), "y"),
        (lambda d: d.to_polars(), "y"),
    ],
)
def test_no_step_makes_an_order_of_it(step, outcome):
    refused(step(sw.read(frame(False))), outcome)
    assert order(step(sw.read(frame(True))), outcome)[1] == "low"


@pytest.mark.parametrize("suffix", [".parquet", ".sav"])
def test_nor_does_saving(suffix, tmp_path):
    refused(sw.read(frame(False)).save(tmp_path / f"a{suffix}"))


def test_a_step_can_declare_the_order():
    data = sw.read(frame(False)).derive(z="factor(y, levels = c('high', 'low', 'mid'))")
    assert order(data, "z") == ["high", "low", "mid"]
