"""Codes that look like numbers name the same groups as they do with a letter in front."""

import pickle

import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner
from journeys.reading_samples import lines, saved, stream_small_files

import slopewise as sw
from slopewise.cli import main

ROWS = 3000
CODES = {
    "decimals": ["1.1", "1.2", "2", "1.10"],
    "padded": ["1", "2", "3", "01"],
    "many": [*map(str, range(2000)), "007"],
}


def table(codes):
    """The last code comes late, so that the first blocks of a stream look clean."""
    random = np.random.default_rng(1)
    g = [*random.choice(codes[:-1], ROWS - 40).tolist(), *[codes[-1]] * 39, None]
    x = random.normal(size=ROWS).round(2)
    y = (x + random.normal(size=ROWS) + [code == codes[-1] for code in g]).round(2)
    return {"y": y.tolist(), "x": x.tolist(), "g": g}


def lettered(columns):
    return columns | {"g": [code and f"c{code}" for code in columns["g"]]}


@pytest.fixture(params=["csv", "stream", "kept", "xlsx", "frame", "lazy"])
def stored(request, tmp_path, monkeypatch):
    def store(columns):
        if request.param in ("frame", "lazy"):
            return (pl.DataFrame if request.param == "frame" else pl.LazyFrame)(columns)
        if request.param == "xlsx":
            book = openpyxl.Workbook()
            for row in (list(columns), *zip(*columns.values(), strict=True)):
                book.active.append(row)
            book.save(tmp_path / "a.xlsx")
            return sw.read(tmp_path / "a.xlsx")
        if request.param != "csv":
            stream_small_files(monkeypatch, 2**30 if request.param == "kept" else 0)
        return sw.read(saved(tmp_path / "a.csv", lines(columns)))

    return store


@pytest.mark.parametrize("codes", CODES)
def test_clusters_stay_apart(stored, codes):
    columns = table(CODES[codes])
    found, expected = (sw.lm("y ~ x", d, cluster="g") for d in (stored(columns), lettered(columns)))
    assert found.coefficients()["std_error"] == pytest.approx(expected.coefficients()["std_error"])


@pytest.mark.parametrize("codes", ["decimals", "padded"])
def test_levels_and_groups_stay_apart(stored, codes):
    columns, late = table(CODES[codes]), CODES[codes][-1]
    data, plain = stored(columns), lettered(columns)
    found, expected = (sw.lm("y ~ x + factor(g)", each) for each in (data, plain))
    assert found.fitted() == pytest.approx(expected.fitted())
    assert pickle.loads(pickle.dumps(found)).predict({"x": 0, "g": late})["estimate"] == (
        pytest.approx(expected.predict({"x": 0, "g": f"c{late}"})["estimate"])
    )
    assert found.predict()["estimate"] == pytest.approx(expected.predict()["estimate"])
    found, expected = (sw.lm_by("y ~ x", each, "g") for each in (data, plain))
    assert found[late].fitted() == pytest.approx(expected[f"c{late}"].fitted())


def test_the_same_column_is_still_numbers_before_and_after(stored):
    columns = table(CODES["decimals"])
    data, numbers = stored(columns), columns | {"g": [g and float(g) for g in columns["g"]]}
    expected, before = sw.lm("y ~ g", numbers).fitted(), sw.lm("y ~ g", data)
    both = sw.lm("y ~ g", data, cluster="g")
    assert len(sw.lm("y ~ factor(g)", data).coefficients()) == 4
    for model in (before, both, sw.lm("y ~ g", data)):
        assert model.fitted() == pytest.approx(expected)


def test_codes_that_cannot_merge_are_named_as_in_r(stored):
    model = sw.lm("y ~ factor(g)", stored(table(["1.0", "2.50", "10.0"])))
    assert model.coefficients()["term"][1:] == ["factor(g)[2.5]", "factor(g)[10]"]


def test_the_command_predicts_for_the_code_as_typed(tmp_path):
    columns = table(CODES["decimals"])
    path = saved(tmp_path / "a.csv", lines(columns))
    arguments = ["predict", str(path), "y ~ factor(g)", "--at", "g=1.10", "--format", "csv"]
    code, estimate, *_ = CliRunner().invoke(main, arguments).output.splitlines()[1].split(",")
    assert (code, float(estimate)) == ("1.10", pytest.approx(np.mean(columns["y"][-40:-1])))


@pytest.mark.parametrize("codes", ["decimals", "padded"])
def test_codes_in_the_names_of_folders_stay_apart(tmp_path, codes):
    frame = pl.DataFrame(table(CODES[codes])).drop_nulls()
    for (code,), rows in frame.group_by("g"):
        (tmp_path / f"g={code}").mkdir()
        rows.drop("g").write_parquet(tmp_path / f"g={code}" / "a.parquet")
    found, expected = (sw.lm("y ~ x + factor(g)", d).coefficients() for d in (tmp_path, frame))
    assert found["term"] == expected["term"]
    assert found["estimate"] == pytest.approx(expected["estimate"])
