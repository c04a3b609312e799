"""Every row of a file is either fitted or accounted for, and no summary is fitted as data."""

import csv
import re
from datetime import timedelta

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from journeys.reading_samples import cells, refusal, saved, stream_small_files

import slopewise as sw
from slopewise.cli import main

HEADER = ["id", "g", "x", "y"]
TOWNS = ["Bern", "Chur", "Sion", "Zug", "Biel", "Thun", "Olten"]
LABELS = ["Total (n=24)", "Gesamtergebnis", "合計", "Yhteensä", "All", ""]


def people(random, size):
    x = random.integers(18, 70, size)
    y = (20 + x / 2 + random.normal(0, 5, size)).round(1)
    groups = sorted(random.choice(list("abc"), size).tolist())
    rows = zip(groups, x.tolist(), y.tolist(), strict=True)
    return [[f"p{i}", *row] for i, row in enumerate(rows, 1)]


def summary(rows, statistic, labels=("", ""), decimals=2):
    columns = np.array([row[2:] for row in rows], float).T
    return [*labels, *(round(float(statistic(column)), decimals) for column in columns)]


def sd(column):
    return np.std(column, ddof=1)


def written(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(path)
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def said(data):
    return " ".join(str(sw.lm("y ~ x", data)).split())


def untidy(random, data):
    """A table as someone might keep it, and how many of its rows are not data."""
    rows, label = [], str(random.choice(LABELS))
    subtotals, spaced = random.random(2) < 0.4
    for g in "abc":
        group = [row for row in data if row[1] == g]
        rows += group
        if subtotals and group:
            rows.append(summary(group, np.sum, ("", f"{g} {label}".strip() if label else "")))
        rows += [[]] * int(spaced)
    foot = [[], [np.sum], [np.mean], [np.mean, sd], [np.sum, np.mean, sd, np.min, np.max]]
    for i, statistic in enumerate(foot[random.integers(len(foot))]):
        rows.append(
            summary(data, statistic, (label and label + "'" * i, ""), random.integers(1, 6))
        )
    notes = [[], ["Collected in May"], ["", "", "checked by AB"], ["n =", len(data)]]
    rows += notes * int(random.random() < 0.4)
    return rows, sum(map(bool, rows)) - len(data)


def rows_accounted_for(text):
    lists = re.findall(r"(?:Line|Row)s? ([\d, and]+) of the \w+ (?:is|are) left out", text)
    counts = re.findall(r"(\d+) (?:line|row)s \([^)]*\) of the \w+ are left out", text)
    return len(re.findall(r"\d+", " ".join(lists))) + sum(map(int, counts))


@pytest.fixture(params=["small.csv", "large.csv", "book.xlsx"])
def path(request, tmp_path, monkeypatch):
    if request.param == "large.csv":
        stream_small_files(monkeypatch)
    return tmp_path / request.param


@pytest.fixture
def data(path):
    return people(np.random.default_rng(1), 1500 if path.stem == "large" else 24)


@pytest.mark.parametrize("seed", range(25))
def test_every_row_is_fitted_or_accounted_for(path, seed):
    random = np.random.default_rng(seed)
    data = people(random, random.integers(15, 60) * (40 if path.stem == "large" else 1))
    rows, others = untidy(random, data)
    model = sw.lm("y ~ x", written(path, [HEADER, *rows]))
    x, y = np.array([row[2:] for row in data]).T
    assert model.coefficients()["estimate"] == pytest.approx(np.polyfit(x, y, 1)[::-1])
    text = " ".join(str(model).split())
    assert f"uses {'' if others else 'all '}{len(data):,} rows" in text
    assert rows_accounted_for(text) == others


@pytest.mark.parametrize("seed", range(30))
def test_a_clean_survey_is_neither_refused_nor_cut(path, seed):
    random = np.random.default_rng(seed)
    size = random.integers(8, 80) * (20 if path.stem == "large" else 1)
    answers = random.integers(seed % 2, 2 + 4 * (seed % 2), (size, random.integers(1, 7)))
    if seed % 4 == 1:  # many items, which each person answers much alike
        answers = (answers[:, :1] + random.normal(0, 0.5, (size, 20))).round().astype(int)
    labels = [[i, f"s{i}", random.choice(list("mmmfffx"))][seed % 3] for i in range(size)]
    rows = [[label, *row] for label, row in zip(labels, answers.tolist(), strict=True)]
    rows = [["" if random.random() < 0.08 else cell for cell in row] for row in rows]
    rows = [row for row in rows if set(row) != {""}]
    source = sw.read(written(path, [["who", *"abcdefghijklmnopqrst"[: answers.shape[1]]], *rows]))
    assert cells(source, ["a"])["a"] == [None if row[1] == "" else row[1] for row in rows]
    assert not source.omissions


@pytest.mark.parametrize(
    "last",
    [
        [["Minnesota", "c", 40, 50.2]],
        [["Total", "c", 61, 33.3]],
        [["", "a", 33, 37.3], ["", "b", 46, 36.5], ["", "c", 66, 48.2]],
    ],
)
def test_real_rows_after_a_blank_one_are_fitted(path, data, last):
    assert f"uses all {len(data + last):,} rows" in said(written(path, [HEADER, *data, [], *last]))


def test_a_total_is_found_among_names_at_either_end(path, data):
    letters = str.maketrans("0123456789", "abcdefghij")
    rows = [[row[0].translate(letters), *row[2:]] for row in data]
    total = summary(data, np.sum, ["World"])
    for table in ([*rows, total], [total, *rows]):
        assert cells(written(path, [["name", "x", "y"], *table]))["x"] == [r[1] for r in rows]


def test_a_blank_row_sets_bare_means_and_sds_apart(path, data):
    foot = [summary(data, statistic, ()) for statistic in (np.mean, sd)]
    rows = [HEADER[2:], *(row[2:] for row in data), [], *foot]
    assert cells(written(path, rows))["y"] == [row[3] for row in data]


def test_one_subtotal_in_the_middle_is_found(path, data):
    half = len(data) // 2
    rows = [HEADER, *data[:half], summary(data[:half], np.sum, ("So far", "")), *data[half:]]
    assert re.search(
        rf"(Line|Row) {half + 2} of the (file|sheet) is left out as a summary of other rows\.",
        said(written(path, rows)),
    )


@pytest.mark.parametrize("size", range(3, 8))
@pytest.mark.parametrize("statistic", [np.sum, np.mean])
def test_a_summary_of_a_few_names_is_found(tmp_path, size, statistic):
    numbers = np.random.default_rng(size).lognormal(4, 1, (size, 2)).round(2).tolist()
    rows = [[name, "", *row] for name, row in zip(TOWNS, numbers, strict=False)]
    table = [HEADER, *rows, summary(rows, statistic, ("Overall", ""))]
    path = written(tmp_path / "a.csv", [[row[0], *row[2:]] for row in table])
    assert cells(path)["x"] == [row[2] for row in rows]


@pytest.mark.parametrize("statistic", [np.sum, np.mean])
@pytest.mark.parametrize("label", ["{} together", ""])
def test_subtotals_of_one_to_three_rows_are_found(tmp_path, statistic, label):
    random, table, expected = np.random.default_rng(0), [HEADER], []
    for town, size in zip(TOWNS, [2, 1, 1, 3, 1, 2, 1], strict=True):
        rows = [["", town, *row] for row in random.integers(5, 90, (size, 2)).tolist()]
        table += [*rows, summary(rows, statistic, ("", label.format(town)))]
        expected += [row[2] for row in rows]
    assert cells(written(tmp_path / "a.csv", [row[1:] for row in table]))["x"] == expected


def test_subtotals_that_only_repeat_single_rows_are_in_doubt(tmp_path):
    data = people(np.random.default_rng(0), 12)
    rows = [each for row in data for each in (row, summary([row], np.sum, ("", row[1])))]
    assert f"drop_rows={[*range(3, 26, 2)]}" in refusal(
        written(tmp_path / "a.csv", [HEADER, *rows])
    )


def test_a_lone_row_of_means_is_found_at_the_top_or_in_the_middle(path, data):
    half = len(data) * 4 // 5
    top = [summary(data, np.mean, ("All", "")), *data]
    for rows in (top, [*data[:half], summary(data[:half], np.mean), *data[half:]]):
        assert cells(written(path, [HEADER, *rows]))["y"] == [row[3] for row in data]


def test_a_row_of_means_under_a_one_off_label_is_found_in_the_middle_of_a_large_file(tmp_path):
    random = np.random.default_rng(3)
    numbers = random.normal([50, 20], [10, 4], (30_000, 2)).round(2).tolist()
    rows = [["north" if i % 3 else "south", *row] for i, row in enumerate(numbers)]
    means = ["so far", *np.mean(numbers[:20_000], axis=0).round(4).tolist()]
    path = written(tmp_path / "a.csv", [["site", "x", "y"], *rows[:20_000], means, *rows[20_000:]])
    assert path.stat().st_size > 2**18
    assert "Line 20002 of the file is left out as a summary" in said(path)


def test_a_row_in_doubt_is_named_with_both_ways_out(path, data):
    stale = summary(data[:-2], np.sum, ("Sum", ""))
    line = len(data) + 2
    message = refusal(written(path, [HEADER, *data, stale]))
    assert re.match(rf"(Line|Row) {line} of .* could be data, or could sum up other rows", message)
    assert f"sw.read(..., drop_rows=[{line}]) or --drop-rows {line}" in message
    assert f"sw.read(..., keep_rows=[{line}]) or --keep-rows {line}" in message
    assert f"uses all {len(data) + 1:,} rows" in said(sw.read(path, keep_rows=line))
    dropped = sw.read(path, drop_rows=[line])
    assert cells(dropped)["y"] == [row[3] for row in data]
    assert dropped.read_options == {"drop_rows": [line]}
    for command in (["fit", str(path), "y ~ x"], ["describe", str(path)]):
        output = CliRunner().invoke(main, [*command, "--drop-rows", f"2,{line}"]).output
        assert "are left out as requested." in " ".join(output.split())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"drop_rows": [1]}, "where no row of data starts"),
        ({"drop_rows": [10**6]}, "where no row of data starts"),
        ({"keep_rows": [0]}, "keep_rows counts the rows of the file from 1"),
        ({"keep_rows": 3, "drop_rows": 3}, "Row 3 is in both"),
    ],
)
def test_rows_that_cannot_be_meant_are_refused(path, data, options, words):
    assert words in refusal(written(path, [HEADER, *data]), **options)


def test_a_filled_column_with_no_header_gets_a_name(path, data):
    source = sw.read(written(path, [["id", "", "x", "y"], *data]))
    assert cells(source)["column_2"] == [row[1] for row in data]
    assert "Column 2 has no name, and is read as 'column_2'." in said(source)


@pytest.mark.parametrize(
    ("headings", "names"),
    [
        ([["id", "Pre", "", "Post", ""], ["", "x", "y", "x", "y"]], "Pre x,Pre y,Post x,Post y"),
        ([["", 2019, "", 2020, ""], ["id", "x", "y", "x", "y"]], "2019 x,2019 y,2020 x,2020 y"),
        ([["id", "a", "b", "Score", ""], ["", "", "", "x", "y"]], "a,b,Score x,Score y"),
    ],
)
def test_names_may_take_two_rows(path, data, headings, names):
    found = cells(written(path, [*headings, *([row[0], *row[2:] * 2] for row in data)]))
    assert list(found) == ["id", *names.split(",")]
    assert list(found.values())[-1] == [row[3] for row in data]


@pytest.mark.parametrize("above", [[], ["A line of the preamble"]])
def test_a_table_may_start_far_down(path, data, above):
    if path.stem == "large":
        data, path = data * 20, path.with_stem("larger")
    found = cells(written(path, [["Title"], *[above] * 1498, HEADER, *data]))
    assert found["y"] == [row[3] for row in data]


def test_repeated_headers_are_all_counted(path, data):
    description = sw.read(written(path, [["id", "g", "x", "x"], *data])).describe()
    assert "4 columns" in str(description)
    assert str(description).count("is duplicated") == 1


@pytest.mark.parametrize("path", ["small.csv", "large.csv"], indirect=True)
class TestText:
    def test_rows_may_omit_their_last_empty_cells(self, path, data):
        rows = [row[::-1][: 2 + i % 3] for i, row in enumerate(data)]
        text = said(written(path, [HEADER[::-1], *rows]))
        assert f"{len(data) * 2 // 3:,} lines (2, 3, 5 and so on) of the file end before" in text
        assert cells(path)["g"] == [row[2] if row[2:] else None for row in rows]

    def test_a_file_that_is_short_only_at_its_end_is_refused(self, path, data):
        message = refusal(written(path, [HEADER, *data, ["p0", "a", 5]]))
        assert f"line {len(data) + 2} has 3 cells" in message
        assert "truncated" in message

    @pytest.mark.parametrize(
        "marks", [('"', '"'), ('"big', 'small"'), ('"big', '5" x'), ('"', "a")]
    )
    @pytest.mark.parametrize("distance", [1, 3])
    def test_stray_quotes_swallow_no_rows(self, path, data, marks, distance):
        first = len(data) // 2
        data[first][1], data[first + distance][1] = marks
        saved(path, ["\t".join(map(str, row)) for row in [HEADER, *data]])
        assert cells(path)["g"] == [row[1] for row in data]
        assert re.search(rf"A stray quotation mark on lines? {first + 2}\b", said(path))

    def test_latin_1_can_be_named(self, path, data):
        data[-1][1] = "Zürich"
        text = "\n".join(",".join(map(str, row)) for row in [HEADER, *data])
        source = sw.read(saved(path, text.encode("latin-1")), encoding="latin-1")
        assert cells(source)["g"] == [row[1] for row in data]

    @pytest.mark.parametrize("start", ["", "x,y\n" + "1,2\n" * 5000])
    def test_an_endless_line_is_refused(self, path, start):
        assert "a line of more than 64 MB" in refusal(
            saved(path, start + "1," * 2**25 + "1" * 2**19)
        )


def test_the_report_says_what_was_left_out_and_repeats_the_choice(tmp_path):
    data = people(np.random.default_rng(0), 24)
    path = written(tmp_path / "a.csv", [HEADER, *data, summary(data[1:], np.sum)])
    report = tmp_path / "report.md"
    sw.lm("y ~ x", sw.read(path, drop_rows=2)).report(report)
    text = " ".join(report.read_text(encoding="utf-8").split())
    assert "Line 26 of the file is left out as a summary of other rows." in text
    assert "drop_rows=[2]" in text


def test_each_file_of_a_folder_accounts_for_its_rows(tmp_path):
    parts = [people(np.random.default_rng(seed), 20) for seed in range(3)]
    for i, rows in enumerate(parts):
        written(tmp_path / f"{i}.csv", [HEADER, *rows, summary(rows, np.sum, ("All", ""))])
    text = said(tmp_path)
    assert "uses 60 rows" in text
    assert rows_accounted_for(text) == 3


@pytest.mark.parametrize("path", ["book.xlsx"], indirect=True)
class TestWorkbook:
    def test_hidden_rows_and_formulas_without_values_are_mentioned(self, path, data):
        book = openpyxl.load_workbook(written(path, [HEADER, *data]))
        book.active.row_dimensions[5].hidden = book.active.row_dimensions[7].hidden = True
        book.active["D9"] = "=C9/2"
        book.save(path)
        text = said(path)
        assert "uses 23 of 24 rows" in text
        assert "Rows 5 and 7 of the sheet are hidden, and are read like the rest." in text
        assert "The formula in D9 has no stored value, and is read as missing." in text

    def test_durations_of_more_than_a_day_are_seconds(self, path):
        spans = [timedelta(hours=hours, minutes=5) for hours in range(0, 60, 7)]
        found = cells(written(path, [["t", "i"], *([t, i] for i, t in enumerate(spans))]))
        assert found["t"] == [span.total_seconds() for span in spans]

    def test_a_cell_in_the_far_corner_is_named(self, path, data):
        book = openpyxl.load_workbook(written(path, [HEADER, *data]))
        book.active["XFD1048576"] = "x"
        book.save(path)
        assert "The cell XFD1048576 in the sheet 'Sheet'" in refusal(path)

    def test_a_password_is_not_called_damage(self, path):
        container = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1016)
        message = refusal(saved(path, container + "EncryptedPackage".encode("utf-16-le")))
        assert "is protected by a password" in message
        assert "damaged" not in message
        assert "damaged" in refusal(saved(path, container))
