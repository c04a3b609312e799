"""Results go back into the user's tables, and into other processes."""

import json
import multiprocessing
import pickle
from datetime import date

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from journeys.reading_samples import lines, saved, simulated, stream_small_files

import slopewise as sw
from slopewise.cli import main

TABLE = simulated(60)
FRAME = pd.DataFrame(TABLE).sort_values("y")
RESULTS = {
    "coefficients": lambda m: m.coefficients(),
    "betas": lambda m: m.betas(),
    "predict": lambda m: m.predict(),
    "explain": lambda m: m.explain(working=True),
    "summary": lambda m: m.summary(),
    "anova": lambda m: m.anova(),
    "sentences": lambda m: m.anova().explain(),
    "check": lambda m: m.check(),
    "observations": lambda m: m.observations(),
    "differences": lambda m: m.differences("g"),
    "slopes": lambda m: m.slopes("x", by="g"),
    "bootstrap": lambda m: m.bootstrap(draws=200),
    "standardize": lambda m: m.standardize(),
    "compare": lambda m: sw.compare(sw.lm("y ~ x", FRAME), m),
    "blocks": lambda m: sw.blocks(["y ~ x", "g"], FRAME),
    "groups": lambda m: sw.lm_by("y ~ x", FRAME, "g"),
    "logistic": lambda m: sw.glm("I(y > 50) ~ x", FRAME).marginal_effects(),
    "lazy": lambda m: sw.lm("y ~ x", pl.LazyFrame(TABLE)),
    "dask": lambda m: sw.lm("y ~ x", dd.from_pandas(FRAME, 2).map_partitions(lambda part: part)),
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=RESULTS)
def test_every_result_can_be_pickled(make):
    result = make(sw.lm("y ~ x * g", FRAME))
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert (type(copy), str(copy)) == (type(result), str(result))
    if isinstance(result, sw.Table):
        assert copy.to_pandas().equals(result.to_pandas())
        assert str(copy.explain()) == str(result.explain())


@pytest.mark.parametrize("make", [pd.DataFrame, dict])
def test_predictions_keep_the_index_of_their_rows(make):
    model = sw.lm("y ~ x", make(FRAME))
    intercept, slope = model.coefficients()["estimate"]
    for table, rows in ((model.predict(), FRAME), (model.predict(make(FRAME[9:20])), FRAME[9:20])):
        expected = intercept + slope * rows.x
        pd.testing.assert_series_equal(table.to_pandas().estimate, expected, check_names=False)


def test_observations_go_back_to_their_own_rows(tmp_path):
    path = saved(tmp_path / "a.csv", lines(TABLE))
    for data, rows in ((FRAME, FRAME), (path, pd.read_csv(path))):
        model = sw.lm("y ~ x", data)
        intercept, slope = model.coefficients()["estimate"]
        rows = rows.assign(e=model.observations().to_pandas().residual)
        pd.testing.assert_series_equal(rows.e, (rows.y - intercept - slope * rows.x).rename("e"))


@pytest.mark.parametrize(
    ("new", "words"),
    [
        ({"x": date(2024, 1, 2)}, "as a number, but the new data hold '2024-01-02'. Give numbers."),
        ({"x": "2024-01-02"}, "as a number, but the new data hold '2024-01-02'"),
        ({"day": 19_000}, "as a date, but the new data hold '19000'. Give dates, such as"),
        ({"day": "2024"}, "as a date, but the new data hold '2024'"),
    ],
)
def test_dates_and_numbers_do_not_stand_in_for_each_other(new, words):
    model = sw.lm("y ~ x + day", TABLE | {"day": pd.date_range("2024-01-01", periods=60)})
    assert model.predict({"x": 1, "day": None})["estimate"] == [None]
    with pytest.raises(sw.SlopewiseError, match=words):
        model.predict({"x": 1, "day": "2024-01-02"} | new)


def test_single_numpy_dates_and_times_keep_their_meaning():
    days, spans = pd.date_range("2024-01-01", periods=60), pd.to_timedelta(np.arange(60) ** 2, "s")
    model = sw.lm("y ~ day + span", TABLE | {"day": days, "span": spans})
    new = {"day": np.datetime64("2024-01-04", "ns"), "span": np.timedelta64(9 * 10**9, "ns")}
    assert model.predict(new)["estimate"] == pytest.approx([model.fitted()[3]])


def test_a_vast_grid_is_refused_before_it_is_made(tmp_path):
    path = saved(tmp_path / "a.csv", lines(TABLE))
    values = ",".join(map(str, range(40_000)))
    grid = ["--at", f"x={values}", "--at", f"income={values}"]
    result = CliRunner().invoke(main, ["predict", str(path), "y ~ x + income", *grid])
    assert "make 1,600,000,000 combinations, and the limit is 1,000,000" in result.output


def slope_or_error(data):
    try:
        return sw.lm("y ~ x + g", data).coefficients()["estimate"][1]
    except sw.SlopewiseError as error:
        return str(error)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_fits_or_says_why_not(tmp_path, monkeypatch):
    pl.DataFrame(TABLE).write_parquet(path := tmp_path / "a.parquet")
    FRAME.to_excel(book := tmp_path / "a.xlsx", index=False)
    text = saved(tmp_path / "a.csv", lines({name: TABLE[name] * 10 for name in TABLE}))
    stream_small_files(monkeypatch)
    expected = slope_or_error(path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.map_async(slope_or_error, [FRAME, text, path, book]).get(60)
    assert found[:2] == pytest.approx([expected] * 2)
    for message in found[2:]:
        assert "Start the workers with multiprocessing.get_context('spawn')" in message


def test_a_table_is_saved_with_every_digit(tmp_path):
    table = sw.lm("y ~ x + I(2 * x)", FRAME).coefficients()
    assert pl.read_csv(table.save(tmp_path / "a.CSV")).to_dicts() == table.to_dicts()
    for path in table.save(tmp_path / "a.json"), table.save(tmp_path / "a.dat", format="json"):
        assert json.loads(path.read_bytes()) == table.to_dicts()
    with pytest.raises(sw.SlopewiseError, match=r"'\.csv', '\.json'"):
        table.save(tmp_path / "a.dat")


def test_only_csv_disarms_text_that_a_spreadsheet_would_run():
    table = sw.lm("y ~ g", {"y": [-1, -2, -3, -5], "g": ["-ve", "@home"] * 2}).means("g")
    assert pl.read_csv(table.to_csv().encode())["g"].to_list() == ["'-ve", "'@home"]
    assert pl.read_csv(table.to_csv().encode())["estimate"].to_list() == pytest.approx([-2, -3.5])
    assert [row["g"] for row in json.loads(table.to_json())] == ["-ve", "@home"]


def test_a_row_is_found_by_its_term():
    table = sw.lm("y ~ x + income", FRAME, labels={"x": "dose"}).coefficients()
    assert table.row("income") == table.to_dicts()[2]
    with pytest.raises(sw.SlopewiseError, match="Did you mean 'income'"):
        table.row("incmoe")
    with pytest.raises(sw.SlopewiseError, match=r"use row\('income'\)"):
        table["income"]


def test_a_row_of_a_group_needs_the_group_and_the_term():
    groups = sw.lm_by("y ~ x", FRAME, "g")
    table, last = groups.coefficients(), list(groups)[-1]
    assert table.row(last, "x") == table.to_dicts()[-1]
    with pytest.raises(sw.SlopewiseError, match="2 start with those given"):
        table.row(last)


def test_at_predicts_for_every_combination():
    model = sw.lm("y ~ x + income", FRAME)
    table, cases = (
        model.predict(at={"X": [1, 2], "income": (3, 4)}),
        {"x": [1, 1, 2, 2], "income": [3, 4, 3, 4]},
    )
    assert {name: table[name] for name in cases} == cases
    assert table["estimate"] == model.predict(cases)["estimate"]
    for wrong in {"at": {}}, {"at": {"x": []}}, {"at": [1]}, {"at": cases, "new": cases}:
        with pytest.raises(sw.SlopewiseError, match="at="):
            model.predict(**wrong)


def test_at_names_what_it_lacks_and_takes_a_group():
    with pytest.raises(sw.SlopewiseError, match="needs 'income' too, in at="):
        sw.lm("y ~ x + income", FRAME).predict(at={"x": [1]})
    diary = {"id": [1, 1, 2, 2, 3, 3], "day": [0, 1] * 3, "mood": [1, 2.2, 5, 5.7, 9, 10.4]}
    model = sw.lm("mood ~ day + (1 | id)", diary)
    table = model.predict(at={"id": ["1", "2", "3"], "day": [0, 1]})
    assert table["estimate"] == pytest.approx(model.fitted())
