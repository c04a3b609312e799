"""A real cluster of worker processes on loopback gives the answer of one machine."""

import os
from datetime import date

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from journeys.reading_samples import cells, lines, refusal, saved, simulated, stream_small_files

import slopewise as sw

TABLE = simulated(4000)
TABLE["g"][-40:] = ["a late level"] * 40
FORMULA = "y ~ x * g"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def folder(tmp_path):
    frame = pd.DataFrame(TABLE)
    for start in range(0, len(frame), 500):
        frame[start : start + 500].to_parquet(tmp_path / f"part{start}.parquet")
    return tmp_path


def assert_as_on_one_machine(data, client, table=TABLE):
    spread = sw.lm(FORMULA, data, se="HC3", client=client).coefficients()
    alone = sw.lm(FORMULA, table, se="HC3").coefficients()
    assert spread["term"] == alone["term"]
    for column in ("estimate", "std_error"):
        assert spread[column] == pytest.approx(alone[column], rel=1e-9)


def test_summaries_are_left_out_and_no_worker_logs_a_failure(tmp_path, monkeypatch, client):
    stream_small_files(monkeypatch)
    rows, y = lines({name: TABLE[name] for name in ("g", "y", "income")}), TABLE["y"]
    total = f",{sum(y[:2000]):.1f},{sum(TABLE['income'][:2000])}"
    source = sw.read(saved(tmp_path / "a.csv", [*rows[:2001], total, *rows[2001:]]), client=client)
    assert cells(source, ["y"])["y"] == y
    assert source.omissions == ("Line 2002 of the file is left out as a summary of other rows.",)
    assert "Compute Failed" not in str(client.get_worker_logs())


def test_one_large_text_file_is_shared_out(tmp_path, monkeypatch, client):
    stream_small_files(monkeypatch)
    path = saved(tmp_path / "a.csv", ["A title", *lines(TABLE, missing="?"), "", "Source: none"])
    assert_as_on_one_machine(sw.read(path, na="?"), client.scheduler.address)
    source = sw.read(path, client=client)
    assert "row 5 of" in source.variable("x").problem
    readers = source.fold(["y"], lambda chunk: [(chunk.part, os.getpid())], list.__add__)
    assert len({part for part, _ in readers}) > 2
    assert os.getpid() not in {process for _, process in readers}


def test_a_dask_frame_is_folded_where_it_is(folder, client):
    assert_as_on_one_machine(dd.read_parquet(folder), client)
    in_threads = dd.from_pandas(pd.DataFrame(TABLE), npartitions=3).astype({"g": "category"})
    assert_as_on_one_machine(in_threads, None, pd.DataFrame(TABLE).astype({"g": "category"}))


def test_the_rows_of_a_dask_frame_are_told_apart():
    frame = pd.DataFrame(TABLE).assign(w=1.0)
    frame.loc[2500, "w"] = -1
    parts = dd.from_pandas(frame, npartitions=2)
    working = sw.lm("y ~ x", parts).explain(working=True, row=2501)
    assert str(working) == str(sw.lm("y ~ x", frame).explain(working=True, row=2501))
    with pytest.raises(sw.SlopewiseError, match="row 501 of partition 1"):
        sw.lm("y ~ x", parts, weights="w")


def test_a_dask_frame_keeps_its_dates_and_logicals():
    frame = pd.DataFrame(TABLE).assign(
        day=pd.array([date(2024, 1, 1), date(2024, 1, 2)] * 2000, "date32[pyarrow]"),
        late=pd.array([False] * 3000 + [True] * 1000, "boolean"),
    )
    table = sw.lm_by("y ~ late", dd.from_pandas(frame, npartitions=2), "day").coefficients()
    assert table["day"] == ["2024-01-01"] * 2 + ["2024-01-02"] * 2
    assert table["term"][:2] == ["(Intercept)", "late[TRUE]"]


def test_errors_come_back_from_the_workers(folder, client):
    source = sw.read(folder, client=client)
    os.utime(folder / "part500.parquet", (0, 0))
    assert "part500.parquet' has changed" in refusal(source)
    with pytest.raises(sw.SlopewiseError, match="reads files or a Dask data frame"):
        sw.lm(FORMULA, TABLE, client=client)


def test_a_worker_can_die_in_the_middle_of_a_fit(folder, client):
    mark = folder / "_died"

    class Killer(WorkerPlugin):
        """The first worker to finish a third task exits, holding results that are still needed."""

        finished = 0

        def transition(self, key, start, finish, **details):
            self.finished += (start, finish) == ("executing", "memory")
            if self.finished == 3 and not mark.exists():
                mark.touch()
                os._exit(1)

    client.register_plugin(Killer())
    assert_as_on_one_machine(folder, client)
    assert mark.exists()


def test_steps_run_on_the_workers_and_follow_the_data_there(folder, tmp_path_factory, client):
    def prepared(data):
        rows = sw.read(data).filter("row() > 700 & y > mean(y)").recode("g", {"None": "none"})
        return rows.score("s", ["x", "y"]).derive(z="scale(s)")

    assert_as_on_one_machine(prepared(folder), client, prepared(TABLE))
    remote, local = prepared(sw.read(folder, client=client)), prepared(TABLE)
    assert remote.history()["rows"] == local.history()["rows"]
    assert remote.reliability()["alpha"] == pytest.approx(local.reliability()["alpha"])
    path = remote.save(tmp_path_factory.mktemp("out") / "a.csv")
    assert cells(path)["z"] == pytest.approx(cells(local)["z"])
