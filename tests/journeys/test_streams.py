"""Large files, folders, globs and lazy frames give the answer of the same rows in memory."""

import gzip
import io
import os
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from journeys.reading_samples import cells, lines, refusal, saved, simulated, stream_small_files

import slopewise as sw
from slopewise.core import progress
from slopewise.sources.text import delimited

TABLE = simulated(9000)
TABLE["g"][-40:] = ["a late level"] * 40
FRAME = pl.DataFrame(TABLE)
FORMULA = "y ~ x * g + log(income)"


@pytest.fixture(autouse=True)
def _streamed(monkeypatch):
    stream_small_files(monkeypatch)


def in_parts(folder, extension, frames=None):
    """Eleven parts, so that their natural order is not that of the alphabet."""
    for i, part in enumerate(frames or FRAME.iter_slices(820)):
        getattr(part, f"write_{extension}")(folder / f"part{i}.{extension}")
    saved(folder / "_SUCCESS", "")
    saved(folder / "README.txt", "Simulated.")
    return folder


def one_file(folder, extension):
    getattr(FRAME, f"write_{extension}")(folder / f"all.{extension}")
    return folder / f"all.{extension}"


STREAMS = {
    "csv": lambda folder: one_file(folder, "csv"),
    "gzip": lambda folder: saved(folder / "a.csv.gz", gzip.compress(FRAME.write_csv().encode(), 1)),
    "parquet": lambda folder: one_file(folder, "parquet"),
    "csv folder": lambda folder: in_parts(folder, "csv"),
    "parquet glob": lambda folder: in_parts(folder, "parquet") / "part*",
    "lazy scan": lambda folder: pl.scan_parquet(one_file(folder, "parquet")),
    "lazy query": lambda folder: pl.scan_csv(one_file(folder, "csv")).filter(pl.col("y") > 0),
}


@pytest.mark.parametrize("make", STREAMS.values(), ids=STREAMS)
def test_a_stream_gives_the_fit_of_its_rows(tmp_path, make):
    data = make(tmp_path)
    assert cells(data) == TABLE
    streamed, whole = (sw.lm(FORMULA, rows, se="HC3").coefficients() for rows in (data, TABLE))
    assert streamed["term"] == whole["term"]
    for column in ("estimate", "std_error"):
        assert streamed[column] == pytest.approx(whole[column], rel=1e-9)


def test_betas_logistic_fits_and_descriptions_stream(tmp_path):
    def results(data):
        logistic = sw.glm("I(y > 50) ~ x + g", data).coefficients(interval="wald")
        return [*sw.lm("y ~ x + g", data).betas()["beta_se"], *logistic["estimate"]]

    folder = in_parts(tmp_path, "parquet")
    assert results(folder) == pytest.approx(results(TABLE), rel=1e-7)
    x = sw.read(folder).describe().to_dicts()[1]
    expected = [FRAME["x"].mean(), FRAME["x"].std(), FRAME["x"].null_count()]
    assert [x["mean"], x["sd"], x["missing"]] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kept_bytes", [0, 2**30])
def test_types_are_judged_from_all_rows(tmp_path, monkeypatch, kept_bytes):
    stream_small_files(monkeypatch, kept_bytes)
    rows = ["n\tcode\tlate\tcomma", *["2\t01\t\t1.000"] * 4000, *["2.6\t3+\t7\t2,5"] * 4000]
    source = sw.read(saved(tmp_path / "a.tsv", rows), decimal=",")
    found = cells(source, ["n", "late", "comma"])
    assert [set(column) for column in found.values()] == [{2, 2.6}, {None, 7}, {1000, 2.5}]
    assert "row 4001 holds '3+'" in source.variable("code").problem
    levels = source.fold(["code"], lambda chunk: set(chunk.columns["code"].levels), set.union)
    assert levels == {"01", "3+"}


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_parts_that_disagree_are_named(tmp_path, extension):
    first, second = FRAME.head(100), FRAME.tail(100)
    for odd in (second.rename({"x": "z"}), second.with_columns(x=pl.lit("none"))):
        folder = in_parts(tmp_path, extension, [first, odd, first])
        with pytest.raises(sw.SlopewiseError, match=f"part1.{extension}"):
            sw.lm("y ~ x", folder)
        assert sw.lm("y ~ income", folder).fit_statistics()["n"] == [300]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_parts_may_differ_in_harmless_ways(tmp_path, extension):
    frames = [
        pl.DataFrame({"x": [1, 2], "g": [None, None]}),
        pl.DataFrame({"g": ["a"], "x": [2.5]}),
        pl.DataFrame({"g": ["a"], "x": [2.5]}).clear(),
    ]
    assert cells(in_parts(tmp_path, extension, frames)) == {
        "x": [1, 2, 2.5],
        "g": [None, None, "a"],
    }


def test_a_partitioned_folder_has_a_column_in_its_paths(tmp_path):
    pl.DataFrame({"year": [2023, 2024], "x": [1.0, 2.0]}).to_pandas().to_parquet(
        tmp_path, partition_cols=["year"]
    )
    assert cells(tmp_path) == {"x": [1, 2], "year": [2023, 2024]}


def test_folders_and_globs_that_cannot_be_read(tmp_path):
    assert "holds no CSV" in refusal(tmp_path)
    assert "no file that matches" in refusal(tmp_path / "*.csv")
    one_file(tmp_path, "csv"), one_file(tmp_path, "parquet")
    assert "all.parquet" in refusal(tmp_path)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_file_that_changes_between_passes_is_refused(tmp_path, extension):
    path = one_file(tmp_path, extension)
    source = sw.read(path)
    assert source.files == (path,)
    cells(source)
    os.utime(path, (0, 0))
    assert "has changed" in refusal(source)
    path.unlink()
    assert "can no longer be read" in refusal(source)


def test_columns_that_fit_in_memory_are_read_once_and_alone(tmp_path, monkeypatch):
    stream_small_files(monkeypatch, 2**30)
    passes, batches = [], delimited.TextFile.batches

    def recorded(self, names, as_text):
        passes.append(set(names))
        return batches(self, names, as_text)

    monkeypatch.setattr(delimited.TextFile, "batches", recorded)
    sw.lm("y ~ x + g", one_file(tmp_path, "csv"), se="HC3").betas()
    assert passes == [{"y", "x", "g"}]


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(copies):
        header, *rows = lines(simulated(2000))
        path = saved(tmp_path / "a.csv", [header, *rows * copies])
        tracemalloc.start()
        sw.lm("y ~ x + g", path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    sw.lm("y ~ x + g", one_file(tmp_path, "csv"))  # Imports take memory too.
    assert peak(25) < 1.5 * peak(3)


def test_a_model_of_a_stream_can_be_pickled(tmp_path):
    for data in (one_file(tmp_path, "csv"), one_file(tmp_path, "parquet"), FRAME.lazy(), FRAME):
        model = sw.lm("y ~ x + g", data)
        copy = pickle.loads(pickle.dumps(model))
        assert copy.betas()["beta_se"] == pytest.approx(model.betas()["beta_se"])


def test_threads_can_share_a_source(tmp_path, monkeypatch):
    stream_small_files(monkeypatch, 2**30)
    source, formulas = sw.read(one_file(tmp_path, "csv")), ["y ~ x", "y ~ g", "x ~ income"] * 2
    with ThreadPoolExecutor(6) as threads:
        models = threads.map(lambda formula: sw.lm(formula, source), formulas)
    for formula, model in zip(formulas, models, strict=True):
        expected = sw.lm(formula, TABLE).coefficients()["estimate"]
        np.testing.assert_allclose(model.coefficients()["estimate"], expected, rtol=1e-9)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_on_a_terminal(tmp_path, monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    cells(one_file(tmp_path, "parquet"))
    assert ("Reading" in screen.getvalue()) == terminal
