"""Text files as people save them give the clean file's cells, or a message that names the cause."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from journeys.reading_samples import cells, lines, refusal, saved, simulated, stream_small_files

import slopewise as sw

GERMAN = str.maketrans(",.", ".,")


def text(rows, end="\n"):
    return end.join(rows) + end


def with_comma(number):
    return f"{number:.15g}".translate(GERMAN)


def qualtrics(table):
    header, *rows = lines(table)
    questions = ",".join(f'"Tell us,\nplease: {name}"' for name in table)
    ids = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(len(table)))
    return [header, questions, ids, *rows]


def r_table(table):
    header, *rows = lines(table, " ", "NA")
    return [header, *(f'"{i}" {row}' for i, row in enumerate(rows, 1))]


def with_gaps(table):
    return [row + "\n\n,,," * (i % 700 == 9) for i, row in enumerate(lines(table))]


def summary(table, statistic):
    return ",".join(f"{statistic(np.array(table[name], float)):.2f}" for name in ("x", "income"))


WAYS = {
    "clean": lines,
    "no final line end": lambda t: "\n".join(lines(t)),
    "windows line ends": lambda t: text(lines(t), "\r\n"),
    "doubled returns": lambda t: text(lines(t), "\r\r\n"),
    "old mac line ends": lambda t: text(lines(t), "\r"),
    "byte-order mark": lambda t: text(lines(t)).encode("utf-8-sig"),
    "utf-16 with tabs": lambda t: text(lines(t, "\t"), "\r\n").encode("utf-16"),
    "windows-1252": lambda t: text(lines(t)).encode("cp1252"),
    "decomposed accents": lambda t: text(lines(t)).replace("Ü", "U\u0308"),
    "gzip": lambda t: gzip.compress(text(lines(t)).encode()),
    "bars": lambda t: lines(t, "|"),
    "decimal commas": lambda t: lines(t, ";", number=with_comma),
    "quoted decimal commas": lambda t: lines(t, ",", number=with_comma),
    "spaces and decimal commas": lambda t: lines(t, " ", "NA", number=with_comma),
    "thousands": lambda t: lines(t, number="{:,.15g}".format),
    "german thousands": lambda t: lines(t, ";", number=lambda n: f"{n:,.15g}".translate(GERMAN)),
    "swiss thousands": lambda t: lines(t, ";", number=lambda n: f"{n:,.15g}".replace(",", "'")),
    "true minus": lambda t: text(lines(t)).replace("-", "\u2212"),
    "percentages": lambda t: lines(t, number="{:.15g}%".format),
    "dollars": lambda t: lines(t, number="${:,.15g}".format),
    "euros": lambda t: lines(t, ";", number=lambda n: f"{with_comma(n)}\xa0€"),
    "sep line": lambda t: ["sep=;", *lines(t, ";")],
    "titles": lambda t: ["Sleep study, wave 2", "Exported:,2024-03-01", "", *lines(t)],
    "padded titles": lambda t: ["Sleep study,,,", ",,,", "Outcome,,Background,", *lines(t)],
    "comments": lambda t: ["# one, two, three, four", *lines(t)],
    "units row": lambda t: [lines(t)[0], "points,hours,EUR,", *lines(t)[1:]],
    "footnotes": lambda t: [*lines(t), "", "Source: Smith, 2020", "* simulated,,,", "END"],
    "footnote with no gap": lambda t: [*lines(t), "Scores are out of 100"],
    "totals": lambda t: [*lines(t), f"Total,{summary(t, np.nansum)},"],
    "mean and sd": lambda t: [
        *lines(t),
        f"M,{summary(t, np.nanmean)},",
        f"SD,{summary(t, np.nanstd)},",
    ],
    "totals with no label": lambda t: [*lines(t), f",,{sum(t['income']):.0f},"],
    "means after a gap": lambda t: [
        *lines(t),
        ",,,",
        *(f",{summary(t, f)}," for f in (np.nanmean, np.nanstd)),
    ],
    "foreign totals": lambda t: [*lines(t), "", f"Keskiarvo,{summary(t, np.nanmean)},"],
    "blank rows": with_gaps,
    "blank columns": lambda t: [f",{row.replace(',', ',,', 1)},," for row in lines(t)],
    "trailing separator": lambda t: [lines(t)[0], *(f"{row}," for row in lines(t)[1:])],
    "spaces around cells": lambda t: [row.replace(",", " , ") for row in lines(t)],
    "spaces before quotes": lambda t: ['"' + row.replace(",", '", "') + '"' for row in lines(t)],
    "aligned columns": lambda t: ["  " + row.replace("|", " \t  ") for row in lines(t, "|", ".")],
    "row names": lambda t: [f'"{i or ""}",{row}' for i, row in enumerate(lines(t, missing="NA"))],
    "write.table": r_table,
    "qualtrics": qualtrics,
    **{
        f"missing as {m}": lambda t, m=m: lines(t, missing=m)
        for m in ("N/A", ".", "#N/A", "NaN", "#DIV/0!")
    },
}


@pytest.fixture(params=["in memory", "streamed", "streamed and kept"])
def table(request, monkeypatch):
    if request.param == "in memory":
        return simulated(30)
    stream_small_files(monkeypatch, 2**30 * ("kept" in request.param))
    return simulated(1800)


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_cells(tmp_path, table, way):
    assert cells(saved(tmp_path / "study.csv", WAYS[way](table))) == table


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,2,3,a,b", "has 5 cells and the header has 4"),
        ('1,2,"open', "never closed"),
    ],
)
def test_a_broken_row_is_named_by_its_line(tmp_path, table, row, words):
    rows = lines(table)
    place = len(rows) // 2
    rows[place] = row
    message = refusal(saved(tmp_path / "study.csv", rows))
    assert words in message
    assert f"line {place + 1} " in message


def test_a_file_cut_short_is_called_truncated(tmp_path, table):
    whole = text(lines(table))
    assert "truncated" in refusal(saved(tmp_path / "a.csv", whole[: whole.rindex(",") - 9]))
    assert "truncated" in refusal(saved(tmp_path / "a.csv.gz", gzip.compress(whole.encode())[:-40]))


def test_a_stray_value_is_found_wherever_it_is_and_stops_only_its_column(tmp_path, table):
    place = len(table["y"]) * 2 // 3
    table["income"][place] = "4o"
    path = saved(tmp_path / "study.csv", lines(table))
    message = refusal(path)
    for words in ("'income'", f"row {place + 1} ", "'4o'", "na=['4o']", "factor(income)"):
        assert words in message
    assert cells(path, ["y", "x"]) == {"y": table["y"], "x": table["x"]}
    table["income"][place] = None
    assert cells(sw.read(path, na="4o")) == table


def test_an_inch_mark_is_just_text(tmp_path, table):
    table["g"][12] = '5" disk'
    assert cells(saved(tmp_path / "study.csv", lines(table))) == table


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("level", ['said "no", twice', 'a "b"', '5"'])
def test_r_escapes_quotes_with_a_backslash(tmp_path, table, separator, level):
    table["g"][2] = table["g"][-9] = level
    escaped = (g.replace('"', '\\"') for g in table["g"])
    rows = [f'{y}{separator}"{g}"' for y, g in zip(table["y"], escaped, strict=True)]
    path = saved(tmp_path / "study.txt", [f'"y"{separator}"g"', *rows])
    assert cells(path) == {"y": table["y"], "g": table["g"]}


def test_an_accent_late_in_a_windows_file_is_read(tmp_path, table):
    table["g"] = ["plain"] * (len(table["g"]) - 1) + ["Übung"]
    assert cells(saved(tmp_path / "study.csv", text(lines(table)).encode("cp1252"))) == table


def test_a_last_row_with_no_first_cell_is_data(tmp_path, table):
    table["y"][-1] = table["g"][-1] = None
    assert cells(saved(tmp_path / "study.csv", lines(table))) == table


def test_surveymonkey_names_its_columns_in_two_rows(tmp_path):
    content = "Respondent ID,Sex?,Rate,\n,Response,Speed,Price\n1,f,good,bad\n2,m,bad,bad\n"
    assert cells(saved(tmp_path / "study.csv", content)) == {
        "Respondent ID": [1, 2],
        "Sex?": ["f", "m"],
        "Rate Speed": ["good", "bad"],
        "Rate Price": ["bad", "bad"],
    }


def test_line_breaks_become_spaces(tmp_path, table):
    broken = {**table, "g": [f'"{level}\nand, more"' for level in table["g"]]}
    rows = [f"{y},{g}" for y, g in zip(broken["y"], broken["g"], strict=True)]
    found = cells(saved(tmp_path / "study.csv", ['"test\r\nscore",g', *rows]))
    assert found == {"test score": table["y"], "g": [f"{g} and, more" for g in table["g"]]}


def test_numbers_can_be_declared_missing(tmp_path, table):
    path = saved(tmp_path / "study.csv", lines(table, missing="-99.0"))
    assert cells(sw.read(path, na=[-99])) == table


def test_qualtrics_questions_become_labels(tmp_path, table):
    source = sw.read(saved(tmp_path / "study.csv", qualtrics(table)))
    assert source.variable("x").label == "Tell us, please: x"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("test score\n1\n\n3\n", {"test score": [1, None, 3]}),
        ("g\nlow dose\nhigh dose\n", {"g": ["low dose", "high dose"]}),
        (
            "a,b\nyes,low\nno,\nmaybe,average\n",
            {"a": ["yes", "no", "maybe"], "b": ["low", None, "average"]},
        ),
        ("g,x\nlow,1\naverage,2\n", {"g": ["low", "average"], "x": [1, 2]}),
        (
            "town,2019,2020\nBern,1,2\nChur,3,4\n",
            {"town": ["Bern", "Chur"], "2019": [1, 3], "2020": [2, 4]},
        ),
        (",x\n0,5\n1,6\n", {"x": [5, 6]}),
        ("x,likes\n1,tea;milk\n2,tea;jam\n", {"x": [1, 2], "likes": ["tea;milk", "tea;jam"]}),
        ("x;g\n1,5;a\n2,5;b\n", {"x": [1.5, 2.5], "g": ["a", "b"]}),
        ("g\tx\n1\t234\n2\t345\n", {"g": [1, 2], "x": [234, 345]}),
        ('x,path\n1,"C:\\"\n2,b\n', {"x": [1, 2], "path": ["C:\\", "b"]}),
        ("x,g\n1,Set 1\n2,Set 2\n", {"x": [1, 2], "g": ["Set 1", "Set 2"]}),
        ("x,dose\n1,5 mg\n2,10 mg\n", {"x": [1, 2], "dose": ["5 mg", "10 mg"]}),
        ("# x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("x,y\n1.234,1\n2.345,2\n", {"x": [1.234, 2.345], "y": [1, 2]}),
        ("x;y\n1.234;1,5\n2.345;2\n", {"x": [1234, 2345], "y": [1.5, 2]}),
        ("x,y\n(1.50),1e-3\n2.5-,null\n", {"x": [-1.5, -2.5], "y": [0.001, None]}),
        ("g,ok\nnull,True\nInf,false\n", {"g": ["null", "Inf"], "ok": ["TRUE", "FALSE"]}),
        ("Study,Sleep\nN,3\n\nx,y\n1,2\n3,4\n5,6\n", {"x": [1, 3, 5], "y": [2, 4, 6]}),
        (",PA,NA\nann,NA,NA\nbo,1,2\ncy,3,4\n", {"PA": [None, 1, 3], "NA": [None, 2, 4]}),
        ("x,y\n7,1,2\n9,3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("state,x\n" + "ND,1\n" * 6 + "SD,2\n", {"state": ["ND"] * 6 + ["SD"], "x": [1] * 6 + [2]}),
        ("id,x\n" + "a,1\na,2\n" * 3 + "Mean,1.5\nSD,0.55\n", {"id": ["a"] * 6, "x": [1, 2] * 3}),
    ],
)
def test_small_tables_are_not_mistaken_for_something_else(tmp_path, content, expected):
    assert cells(saved(tmp_path / "small.txt", content)) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('x,y\n"1,234",1\n"2,345",2\n', ["'x'", "row 1", "'1,234'", "decimal='.'"]),
        ("x;y\n987;1\n2.345;2\n", ["'x'", "row 2", "'2.345'", "--decimal"]),
        ("x;y\n1,5;1\n2.5;2\n", ["decimal points and decimal commas"]),
        ('x,y\n"1,2",1.5\n3,2.5\n', ["'1,2'", "factor(x)"]),
        ("x,y\n45%,1\n0.5,2\n", ["mixes units", "'45%'", "'0.5'"]),
        ("x,y\n$4,1\n€5,2\n", ["mixes units"]),
        ("g,y\nMale,1\nmale,2\n", ["only in case", "'Male'", "'male'", "row 2"]),
        ("d,y\n01/02/2024,1\n03/04/2024,2\n", ["'01/02/2024'", "date_order"]),
        ("d,y\n13/02/2024,1\n02/13/2024,2\n", ["two orders"]),
        ("d,y\n2024-01-01,1\nsoon,2\n2024-01-03,3\n", ["dates and text", "'soon'"]),
        ("t,y\n10:30,1\n11:45,2\n", ["holds times"]),
        ("d,y\n3-Jan,1\n4-Jan,2\n", ["no year", "'3-Jan'", "factor(d)"]),
        ("w,y\n" + "".join(f"{60 + i} kg,1\n" for i in range(30)), ["'60 kg'", "factor(w)"]),
        ("g,y\n男性,1\n女性,2\n".encode("cp932"), ["'g'", "could not be read", "encoding="]),
        ("x,x,y\n1,2,3\n", ["'x' is duplicated", "1 and 2"]),
        ("x,y\n2,5,3\n1,7,4\n", ["ragged"]),
        ("1.5,2\n3.5,4\n", ["no header", "header_row"]),
        ("", ["empty"]),
        ("\n \n", ["empty"]),
        ("x,y\n", ["no rows"]),
        ("x,y\n1,2\n".encode("utf-16-le"), ["UTF-16", "encoding="]),
        ("<!DOCTYPE html><html>", ["web page"]),
        ('[{"x": 1}]', ["JSON"]),
    ],
)
def test_ambiguity_gets_a_message(tmp_path, content, words):
    message = refusal(saved(tmp_path / "small.csv", content))
    assert [word for word in words if word not in message] == []


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('x,y\n"1,234",1\n', {"decimal": "."}, 1234),
        ('x,y\n"1,234",1\n', {"decimal": ","}, 1.234),
        ("x,y\n01/02/1970,1\n", {"date_order": "dmy"}, 31),
        ("x,y\n01/02/1970,1\n", {"date_order": "mdy"}, 1),
        ("a,b\nc,d\n\nx,y\n7,1\n", {"header_row": 4}, 7),
        ("x:y\n7:1\n", {"separator": ":"}, 7),
        ("x\ty\n7\t1\n", {"separator": "\t"}, 7),
        ("x,y\nŁódź,1\n".encode("cp1250"), {"encoding": "cp1250"}, "Łódź"),
    ],
)
def test_a_keyword_settles_it(tmp_path, content, options, expected):
    source = sw.read(saved(tmp_path / "small.csv", content), **options)
    assert cells(source, ["x"]) == {"x": [expected]}
    assert source.read_options == options


@pytest.mark.parametrize(
    "options",
    [
        {"decimal": ";"},
        {"separator": "ab"},
        {"encoding": "klingon"},
        {"header_row": 0},
        {"header_row": 9},
        {"sheet": "a"},
        {"date_order": "ymd"},
        {"encoding": "ascii"},
    ],
)
def test_a_bad_keyword_is_named(tmp_path, options):
    [keyword] = options
    message = refusal(saved(tmp_path / "small.csv", "x,y\nü,2\n"), **options)
    assert keyword.split("_")[0] in message


@pytest.mark.parametrize(
    "spelt",
    [
        "1970-02-13",
        "1970/2/13",
        "13.02.1970",
        "13/02/70",
        "2/13/1970",
        "13 Feb 1970",
        "13feb1970",
        "February 13, 1970",
        "1970-02-13T00:00:00Z",
        "2/13/1970 12:00 AM",
        "1970/02/13 12:00:00 AM GMT+1",
        "1970/02/13 12:00:00 a.m. EST",
        "13. Februar 1970",
        "13 févr. 1970",
        "13 de febrero de 1970",
    ],
)
def test_dates_are_days_since_1970(tmp_path, spelt):
    source = sw.read(saved(tmp_path / "small.csv", f'day,y\n"{spelt}",1\n'))
    assert source.variable("day").kind == "date"
    assert cells(source)["day"] == [43]


def test_a_missing_file_gets_a_suggestion(tmp_path):
    saved(tmp_path / "study.csv", "x\n1\n")
    assert "Did you mean 'study.csv'?" in refusal(tmp_path / "stduy.csv")


def test_a_small_file_needs_no_heavy_library(tmp_path):
    path = saved(tmp_path / "small [1].csv", "y,g\n1,a\n2,b\n")
    script = (
        "import sys, numpy, slopewise as sw; from slopewise.sources.opening import as_source\n"
        "sw.read(sys.argv[1]).variable('g'); as_source({'g': numpy.array(['a'])}).variable('g')\n"
        "print(*{'polars', 'pandas', 'pyarrow', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path]).strip() == b""
