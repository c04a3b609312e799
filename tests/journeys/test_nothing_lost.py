"""Saved tables are whole, inputs survive, and a failure or a signal leaves nothing behind."""

import csv
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main
from slopewise.core.errors import SlopewiseError

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
FORMULA = "score ~ hours"
COMMAND = [sys.executable, "-m", "slopewise"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits")


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STUDY, "in.csv")
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))


def run(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([*COMMAND, *arguments], encoding="utf-8", check=False, **streams)


def words_in(path):
    if path.suffix == ".xlsx":
        sheets = openpyxl.load_workbook(path)
        return " ".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    if path.suffix == ".docx":
        return " ".join(docx.Document(path).element.xpath("//w:t/text()"))
    return path.read_text("utf-8")


@pytest.mark.parametrize("route", ["library", "command", "report"])
@pytest.mark.parametrize("suffix", [".xlsx", ".docx", ".html", ".tex", ".md", ".txt"])
def test_a_saved_table_is_whole(suffix, route):
    path, hours = Path(f"out{suffix}"), list(range(1000, 1300))
    model = sw.lm(FORMULA, "in.csv")
    if route == "library":
        model.predict({"hours": hours}).save(path)
    elif route == "report":
        model.report(path, figures=False, predict={"new": {"hours": hours}})
    else:
        at = "hours=" + ",".join(map(str, hours))
        CliRunner().invoke(main, ["predict", "in.csv", FORMULA, "--at", at, "-o", str(path)])
    # Every one of these cases is extrapolated.
    assert len(re.findall(r"\byes\b", words_in(path))) == len(hours)
    assert "The first 20" not in words_in(path)


def test_a_report_holds_every_coefficient():
    rng = np.random.default_rng(1)
    groups = [f"g{i:03}" for i in range(260)]
    data = {"g": groups * 3, "x": rng.normal(size=780), "y": rng.normal(size=780)}
    text = sw.blocks(["y ~ g", "x"], data).report("r.txt").read_text("utf-8")
    assert text.count("g [g259]") == text.count("g [g100]") > 0


def test_saved_checks_hold_every_predictor():
    columns = np.random.default_rng(1).normal(size=(10, 200))
    checks = sw.lm("x0 ~ .", {f"x{i}": each for i, each in enumerate(columns)}).check()
    assert "Not shown" in str(checks)
    assert "Not shown" not in checks.save("checks.txt").read_text("utf-8")


def test_a_screen_shows_the_start_of_a_table_and_a_redirection_gets_it_all():
    Path("new.csv").write_text("hours\n" + "1000\n" * 300)
    assert "The first 20 of 300 rows." in str(sw.lm(FORMULA, "in.csv").predict("new.csv"))
    with Path("out.txt").open("w") as file:
        run("predict", "in.csv", FORMULA, "new.csv", stdout=file)
    assert Path("out.txt").read_text("utf-8").count("yes") == 300


@pytest.mark.parametrize(("suffix", "rows"), [(".xlsx", 2**20), (".docx", 2**15)])
def test_a_table_past_the_limit_of_a_format_is_refused(suffix, rows):
    table = sw.lm(FORMULA, "in.csv").predict({"hours": np.ones(rows)})
    with pytest.raises(SlopewiseError, match=f"{rows:,} rows.*Save it as CSV"):
        table.save(f"out{suffix}")
    assert not Path(f"out{suffix}").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["fit", "parts", FORMULA],
        ["fit", "parts/*.csv", FORMULA, "--by", "group"],
        ["describe", "parts"],
        ["predict", "in.csv", FORMULA, "parts"],
        ["predict", "in.csv", FORMULA, "par*/?.csv"],
        ["compare", "parts", FORMULA, "--add", "anxiety"],
    ],
)
def test_no_part_of_a_folder_or_pattern_is_overwritten(arguments):
    Path("parts").mkdir()
    for name in "ab":
        shutil.copy(STUDY, f"parts/{name}.csv")
    result = CliRunner().invoke(main, [*arguments, "-o", "parts/b.csv"])
    assert "that is the file the data came from" in result.stderr
    assert Path("parts/b.csv").read_bytes() == STUDY.read_bytes()


def test_predictions_do_not_overwrite_their_new_cases():
    pl.DataFrame({"hours": [1.0, 2.0]}).write_excel("new.xlsx")
    before, model = Path("new.xlsx").read_bytes(), sw.lm(FORMULA, "in.csv")
    for new in "new.xlsx", sw.read("new.xlsx"):
        with pytest.raises(SlopewiseError, match="the data came from"):
            model.predict(new).save("new.xlsx")
    assert Path("new.xlsx").read_bytes() == before


@pytest.mark.parametrize("piped", [False, True])
def test_the_file_behind_standard_input_is_not_overwritten(piped):
    with Path("in.csv").open(newline="") as file:
        streams = {"input": file.read()} if piped else {"stdin": file}
        result = run("fit", "-", FORMULA, "-o", "in.csv", **streams)
    assert "that is the file the data came from" in result.stderr
    assert Path("in.csv").read_bytes() == STUDY.read_bytes()


@pytest.mark.parametrize(("name", "marked"), [("age", False), ("âge", True), ("ID", True)])
def test_a_csv_file_has_a_byte_order_mark_where_excel_needs_one(name, marked):
    Path("in.csv").write_text(STUDY.read_text().replace("group", name), "utf-8")
    CliRunner().invoke(main, ["fit", "in.csv", FORMULA, "--by", name, "-o", "out.csv"])
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf") == marked
    assert next(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()))[0] == name
    assert sw.read("out.csv").names[0] == name


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["fit", "in.csv", FORMULA], ["--help"]])
def test_a_full_standard_output_is_one_error(arguments):
    with Path("/dev/full").open("w") as full:
        result = run(*arguments, stdout=full)
    assert result.returncode == 2
    assert result.stderr == (
        "Error: The output is incomplete: no space left on device. Make room, and rerun.\n"
    )


@posix
def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = run("fit", "in.csv", FORMULA, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


@posix
def test_no_room_to_copy_standard_input_is_explained():
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run("fit", "-", FORMULA, input=STUDY.read_text(), preexec_fn=limit)
    assert result.stderr.startswith("Error: A temporary copy of standard input could not be made")
    assert not list(Path("temporary").iterdir())


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_no_copy_of_standard_input_outlives_a_signal(name):
    stop = signal.Signals[name]
    with subprocess.Popen([*COMMAND, "fit", "-", FORMULA], stdin=subprocess.PIPE) as process:
        while not list(Path("temporary").glob(".slopewise*")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
        assert process.wait(60) == -stop
    assert not list(Path("temporary").iterdir())


@posix
def test_no_half_written_file_outlives_a_signal():
    program = """
import os, signal
from slopewise.render.saving import write_atomically
write_atomically("temporary/out.txt", b"old")
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
os.fsync = lambda file: signal.raise_signal(signal.SIGTERM)
write_atomically("temporary/out.txt", b"new")
"""
    assert (
        subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGTERM
    )
    assert [path.read_bytes() for path in Path("temporary").iterdir()] == [b"old"]


def test_a_report_checks_the_keywords_of_its_prediction():
    model = sw.lm(FORMULA, "in.csv")
    with pytest.raises(SlopewiseError, match="Did you mean 'interval'"):
        model.report("r.txt", predict={"new": {"hours": [5]}, "intervals": "prediction"})
    path = model.report("r.txt", predict={"new": {"hours": 5}, "level": 0.8})
    assert "80%" in path.read_text("utf-8")


def test_an_unknown_keyword_is_answered_with_the_choices():
    model, steps = sw.lm(FORMULA, "in.csv"), sw.blocks([FORMULA, "anxiety"], "in.csv")
    for method in model.report, steps.report, model.plot:
        with pytest.raises(SlopewiseError, match=r"no keyword 'levels'.*Did you mean 'level'"):
            method("r.txt", levels=0.9)
