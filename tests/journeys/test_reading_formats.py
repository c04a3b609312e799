"""Workbooks, and the files of SPSS, Stata, SAS, R and Arrow."""

import json
import struct
import sys
import zipfile
from datetime import date, time
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from click.testing import CliRunner
from journeys.reading_samples import cells, lines, refusal, saved, simulated, stream_small_files

import slopewise as sw
from slopewise.cli import main

FIXTURES = Path(__file__).with_name("reading_fixtures")
TABLE = simulated(30)
ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]


def workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def binary_workbook(path):
    """The least that makes an .xlsb file, which no Python library writes."""

    def record(kind, body=b""):
        number = bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
        return number + bytes([len(body)]) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(0x94, struct.pack("<4I", 0, len(ROWS) - 1, 0, 3)) + record(0x91)
    for i, row in enumerate(ROWS):
        sheet += record(0, struct.pack("<I21x", i))
        for j, cell in enumerate(row):
            if isinstance(cell, str):
                sheet += record(6, struct.pack("<I4x", j) + wide(cell))
            elif cell is not None:
                sheet += record(5, struct.pack("<I4xd", j, cell))
    book = record(0x9C, struct.pack("<2I", 0, 1) + wide("rId1") + wide("data"))
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "_rels/.rels", link.format("rId1", kind + "officeDocument", "xl/workbook.bin")
        )
        archive.writestr("xl/workbook.bin", book + record(0x90) + record(0x84))
        archive.writestr(
            "xl/_rels/workbook.bin.rels",
            link.format("rId1", kind + "worksheet", "worksheets/sheet1.bin"),
        )
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(0x92))


WRITERS = {
    "xlsb": lambda frame, path: binary_workbook(path),
    "xlsx": lambda frame, path: workbook(path, data=ROWS),
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "arrows": pl.DataFrame.write_ipc_stream,
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("extension", WRITERS)
def test_each_format_is_read_by_its_content_and_refused_when_damaged(tmp_path, extension):
    path = tmp_path / f"study.{extension}"
    WRITERS[extension](pl.DataFrame(TABLE), path)
    content = path.read_bytes()
    assert cells(path) == TABLE
    assert cells(saved(tmp_path / "no extension", content)) == TABLE
    assert "mislabelled" in refusal(saved(tmp_path / "study.csv", content))
    assert "truncated" in refusal(saved(path, content[: len(content) * 3 // 4 - 1]))
    assert "mislabelled" in refusal(saved(path, lines(TABLE)))


@pytest.mark.parametrize("name", ["study.ods", "study.xls", "study.sas7bdat"])
def test_files_from_other_programs(name):
    assert cells(FIXTURES / name) == {"score": [1.5, None, 3.25, 4], "count": [1, 2, None, 4]}


def test_spss_portable_files(tmp_path):
    frame, path = pl.DataFrame({"Y": TABLE["y"], "G": [1.0, 2.0] * 15}), tmp_path / "study.por"
    pyreadstat.write_por(frame, path, column_labels={"Y": "Score"})
    assert cells(path)["Y"] == pytest.approx(TABLE["y"], rel=1e-12)
    assert sw.read(path).variable("y").label == "Score"
    assert "truncated" in refusal(saved(path, path.read_bytes()[:-150]))


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_pandas_categorical_keeps_its_order(tmp_path, monkeypatch, form, streamed):
    if streamed:
        stream_small_files(monkeypatch)
    doses = ["mid", "high", None, "low", "mid", "low"]
    frame = pd.DataFrame(
        {"y": range(6), "dose": pd.Categorical(doses, ["none", "low", "mid", "high"])}
    )
    for name in "ab":
        getattr(frame, f"to_{form}")(tmp_path / f"{name}.{form}")
    assert cells(tmp_path / f"a.{form}")["dose"] == doses
    for data in (tmp_path / f"a.{form}", tmp_path):
        assert sw.lm("y ~ dose", data).coefficients()["term"][1:] == ["dose[mid]", "dose[high]"]


def test_parts_that_lack_a_level_keep_the_order_of_the_others(tmp_path):
    for i, doses in enumerate((["low", "high"], ["low", "mid", "high"])):
        frame = pd.DataFrame({"y": range(2 * len(doses)), "dose": pd.Categorical(doses * 2, doses)})
        frame.to_parquet(tmp_path / f"part{i}.parquet")
    (tmp_path / "_SUCCESS").touch()
    terms = sw.lm("y ~ dose", tmp_path / "*").coefficients()["term"]
    assert terms[1:] == ["dose[mid]", "dose[high]"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("extension", ["parquet", "arrow", "dta", "sav", "xpt"])
def test_missing_codes_are_found_in_single_precision(tmp_path, monkeypatch, extension, streamed):
    if streamed:
        stream_small_files(monkeypatch)
    path = tmp_path / f"a.{extension}"
    frame = pl.DataFrame({"x": pl.Series([1.5, 99.9], dtype=pl.Float32), "big": [1e8, 99_999_999]})
    WRITERS[extension](frame, path)
    assert cells(sw.read(path, na=[99.9, 99_999_999])) == {"x": [1.5, None], "big": [1e8, None]}


@pytest.mark.parametrize("form", ["parquet", "stata"])
def test_a_long_code_is_found_though_single_precision_rounded_it(tmp_path, form):
    frame = pd.DataFrame({"x": [2, 99_999_999]}, dtype="float32")
    getattr(frame, f"to_{form}")(tmp_path / "a")
    assert cells(sw.read(tmp_path / "a", na=[99_999_999]))["x"] == [2, None]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_offsets_and_names_like_patterns_are_no_damage(tmp_path, monkeypatch, form, streamed):
    if streamed:
        stream_small_files(monkeypatch)
    moments = pd.to_datetime(["1970-01-02T06:00+05:30", None])
    frame = pd.DataFrame({"at": moments, "^a.*$": ["u", None], "^.*$": pd.Categorical(["v", "w"])})
    getattr(frame, f"to_{form}")(tmp_path / f"a.{form}")
    expected = {"at": [1.25, None], "^a.*$": ["u", None], "^.*$": ["v", "w"]}
    assert cells(tmp_path / f"a.{form}") == expected


def test_folders_supply_columns_but_replace_none(tmp_path):
    for site, year in (("New%20York", "2023"), ("__HIVE_DEFAULT_PARTITION__", "2024")):
        folder = tmp_path / "n=100" / "data" / f"site={site}" / f"year={year}"
        folder.mkdir(parents=True)
        pl.DataFrame({"n": [7]}).write_parquet(folder / "part.parquet")
    expected = {"n": [7, 7], "site": ["New York", None], "year": [2023, 2024]}
    data = (tmp_path / "n=100").rename(tmp_path / "run=3") / "data"
    assert cells(data) == cells(data / "site=*/*/*") == cells(sorted(data.iterdir())) == expected
    assert cells(data.parent.rename(tmp_path / "n=100") / "data") == expected


def test_a_polars_categorical_has_no_order(tmp_path):
    frame = pl.DataFrame({"y": [1, 2, 4], "g": pl.Series(["b", "a", "b"], dtype=pl.Categorical)})
    frame.write_parquet(tmp_path / "a.parquet")
    assert sw.lm("y ~ g", tmp_path / "a.parquet").coefficients()["term"][1] == "g[b]"


def test_sums_beside_a_table_do_not_hide_its_header(tmp_path):
    rows = [[*row[:2], None] for row in ROWS]
    rows[1] += ["mean", 50.1, 0.1]
    rows[2] += ["SD", 5.2, 1.1]
    assert cells(workbook(tmp_path / "a.xlsx", data=rows)) == {"y": TABLE["y"], "x": TABLE["x"]}


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        ([["y", "Background", None, None], [None, "x", "income", "g"]], list(TABLE)),
        ([["y", "About", None, "g"], [None, "x", "pay", None]], ["y", "About x", "About pay", "g"]),
    ],
)
def test_merged_headings_lose_no_column(tmp_path, headings, names):
    found = cells(workbook(tmp_path / "a.xlsx", data=[*headings, *ROWS[1:]]))
    assert found == dict(zip(names, TABLE.values(), strict=True))


def test_a_table_is_found_among_titles_gaps_and_notes(tmp_path):
    rows = [
        [],
        ["Sleep study"],
        [],
        *ROWS[:9],
        [],
        *ROWS[9:],
        ["Mean", round(pl.Series(TABLE["x"]).mean(), 3)],
        [],
        ["Note", "Ours"],
    ]
    path = workbook(tmp_path / "a.xlsx", data=[[None, *row] for row in rows])
    assert cells(path) == cells(sw.read(path, header_row=4)) == TABLE


def test_late_text_in_a_sheet_is_kept_and_costs_no_digits(tmp_path):
    numbers = [1e-12, 1 / 3, *range(1200)]
    path = workbook(tmp_path / "a.xlsx", data=[["x", "y"], *([n, 1] for n in [*numbers, "lost"])])
    assert "row 1203 holds 'lost'" in refusal(path)
    assert cells(sw.read(path, na=["lost"]))["x"] == [*numbers, None]


def test_cells_of_a_sheet_keep_their_types(tmp_path):
    rows = [
        ["ok", "day", "typed", "stored", "clock"],
        [True, date(1970, 1, 11), "2,5", 1.234, time(9, 30)],
        [False, date(1970, 1, 12), "1.234", "2,5", time(9, 45)],
    ]
    path = workbook(tmp_path / "a.xlsx", data=rows)
    expected = {
        "ok": ["TRUE", "FALSE"],
        "day": [10, 11],
        "typed": [2.5, 1234],
        "stored": [1.234, 2.5],
        "clock": [34_200, 35_100],
    }
    assert cells(path, list(expected)) == expected


def test_a_sheet_is_chosen_only_when_one_alone_holds_data(tmp_path):
    notes = [["name", "meaning"], ["y", "the score"], ["x", "hours"]]
    path = workbook(tmp_path / "a.xlsx", ["old"], notes=notes, data=ROWS, blank=[], old=ROWS[:5])
    assert cells(path) == TABLE
    path = workbook(tmp_path / "b.xlsx", pilot=ROWS[:5], Main=ROWS)
    assert "'pilot', 'Main'" in refusal(path)
    assert cells(sw.read(path, sheet="main")) == cells(sw.read(path, sheet=2)) == TABLE
    assert "Did you mean 'Main'?" in refusal(path, sheet="Mian")


@pytest.fixture
def survey(tmp_path):
    frame = pl.DataFrame(
        {
            "mood": [3.0, 1, 2, 9, 3, 1, 2],
            "scale": [1.0, 2, 3, 4, 5, 5, 2],
            "twins": [1.0, 2, 1, 2, 1, 2, 1],
            "sex": ["m", "f", "f", "m", "", "m", "f"],
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "survey.sav",
        column_labels={"mood": "Mood today"},
        variable_value_labels={
            "mood": {1: "low", 2: "fair", 3: "high", 9: "refused"},
            "scale": {1: "never", 2: "2", 3: "3", 4: "4", 5: "always"},
            "twins": {1: "same", 2: "same"},
            "sex": {"f": "woman", "m": "man"},
        },
        missing_ranges={"mood": [9]},
    )
    return tmp_path / "survey.sav"


def test_labels_make_factors_only_when_every_value_has_a_word(survey):
    source = sw.read(survey)
    mood = source.variable("mood")
    assert (mood.kind, mood.label, mood.levels) == (
        "labelled",
        "Mood today",
        ("low", "fair", "high"),
    )
    assert cells(source)["mood"][:4] == ["high", "low", "fair", None]
    assert source.variable("scale").kind == "number"
    assert source.variable("twins").levels == ("same (1)", "same (2)")
    assert cells(source)["sex"][3:] == ["man", None, "man", "woman"]
    assert sw.read(survey, na=[2]).variable("mood").levels == ("low", "high")


def test_a_label_or_its_code_can_be_declared_missing(survey):
    assert cells(sw.read(survey, na="always"))["scale"] == [1, 2, 3, 4, None, None, 2]
    for word in ("m", "man"):
        assert set(cells(sw.read(survey, na=word))["sex"]) == {"woman", None}


def test_labels_reach_the_model(survey):
    model = sw.lm("scale ~ mood", survey)
    assert model.coefficients()["term"] == ["(Intercept)", "mood[fair]", "mood[high]"]
    assert "Mood today" in model.explain()
    codes = sw.lm("scale ~ mood", {"scale": [1, 2, 3, 5, 5, 2], "mood": [3, 1, 2, 3, 1, 2]})
    as_codes = sw.lm("scale ~ as.numeric(mood)", survey)
    assert as_codes.coefficients()["estimate"] == pytest.approx(codes.coefficients()["estimate"])


@pytest.mark.parametrize("name", ["study.rds", "study.RData"])
def test_r_files(name):
    source = sw.read(FIXTURES / name)
    expected = {
        "score": [1.5, None, 3.25, 4],
        "count": [1, 2, None, 4],
        "dose": ["low", "high", None, "low"],
        "town": ["Zürich", None, "Bern", "Bern"],
        "passed": ["TRUE", None, "FALSE", "TRUE"],
        "day": [10, 11, 12, 13],
        "sex": ["female", "male", None, "female"],
        "hand": ["right", None, "left", "left"],
        "noon": [10.5, 11.5, None, 13.5],
    }
    assert cells(source, list(expected)) == expected
    assert source.variable("score").label == "Test score"
    assert source.variable("dose").levels == ("low", "high")
    assert "'nested'" in refusal(source)


@pytest.mark.parametrize(("library", "extra"), [("rdata", "r"), ("distributed", "dask")])
def test_an_extra_is_installed_from_the_clone(tmp_path, monkeypatch, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    if extra == "r":
        message = refusal(FIXTURES / "study.rds")
    else:
        message = refusal(saved(tmp_path / "a.csv", lines(TABLE)), client=object())
    assert f'pip install ".[{extra}]"' in message


def test_an_r_file_must_point_to_one_data_frame():
    assert "'other', 'study'" in refusal(FIXTURES / "two.RData")
    assert cells(sw.read(FIXTURES / "two.RData", sheet="other")) == {"x": [1, 2]}
    assert "no data frame" in refusal(FIXTURES / "vector.rds")


def test_describe_shows_how_the_file_was_read(tmp_path):
    content = "Pilot\n\nx;g;age;d;d\n1,5;b;4o;1;1\n2,5;a;20;1;1\n;b;30;1;1\n5;b;40;1;1\n"
    table = sw.read(saved(tmp_path / "pilot.csv", content)).describe()
    assert table["type"] == ["number", "factor", "ambiguous", "unusable", "unusable"]
    x = table.to_dicts()[0]
    assert [x[key] for key in ("missing", "mean", "min", "max")] == [1, 3, 1.5, 5]
    assert x["sd"] == pytest.approx(3.25**0.5)
    for words in ("4 rows", "semicolon", "decimal comma", "row 3", "a (1), b (3)", "'4o'"):
        assert words in table.save(tmp_path / "out.txt").read_text(encoding="utf-8").replace(
            "\n", " "
        )


def test_describe_shows_no_rounding_noise(tmp_path):
    table = sw.read(saved(tmp_path / "a.csv", "z\n0.1\n0.2\n-0.3\n")).describe()
    assert "e-" not in table.save(tmp_path / "out.txt").read_text(encoding="utf-8")


def test_the_describe_command_reads_standard_input(survey):
    shown = CliRunner().invoke(main, ["describe", "-"], input=survey.read_bytes())
    assert "Mood today" in shown.stdout
    assert "as.numeric(mood)" in shown.stdout
    records = CliRunner().invoke(main, ["describe", "-", "--format", "json"], input="x\n1\n2\n")
    assert json.loads(records.stdout)[0]["mean"] == 1.5
    refused = CliRunner().invoke(main, ["describe", "-"], input="")
    assert (refused.exit_code, "empty" in refused.stderr) == (2, True)
