"""The commands fit, convert and predict, as a user types them."""

import csv
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
FORMULA = "score ~ hours + group"
FIT, PREDICT = (f"{command} study.csv '{FORMULA}'" for command in ("fit", "predict"))
CONVERT = "convert score --means score=70,hours=5 --sds score=10,hours=2"


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STUDY, tmp_path)


def run(line, code=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(line), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def records(line, **options):
    return json.loads(run(f"{line} --format json", **options).stdout)


def column(rows, name="estimate"):
    return [row[name] for row in rows]


def python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_fit_prints_rows_fit_findings_and_table_in_order():
    result = run(f"{FIT} --label hours='study time' --unit hours=hours --unit score=points")
    text = " ".join(result.stdout.split())
    places = [
        text.index(part)
        for part in ("rows", "R²", "each extra hour of study time", "beta", "The intercept")
    ]
    assert places == sorted(places)
    assert result.stderr == ""


def test_with_products_the_table_says_where_the_betas_apply():
    said = "with numeric predictors at their means"
    for terms in ("hours * motivation", "hours + motivation"):
        text = " ".join(run(f"fit study.csv 'score ~ {terms}'").stdout.split())
        assert (said in text) == ("*" in terms)


@pytest.mark.parametrize(
    ("options", "keywords", "view"),
    [
        ("", {}, None),
        ("--weights anxiety --se hc3", {"weights": "anxiety", "se": "HC3"}, None),
        ("--cluster school", {"cluster": "school"}, None),
        ("--coding group=sum", {"coding": {"group": "sum"}}, None),
        ("--reference group=tutoring", {"reference": {"group": "tutoring"}}, None),
        ("--standardize", {}, lambda model: model.standardize()),
        ("--method two_sd", {}, lambda model: model.standardize("two_sd")),
        ("--beta-interval classical", {}, lambda model: model.standardize(interval="classical")),
        ("--center", {}, lambda model: model.center()),
    ],
)
def test_options_mirror_the_keywords_at_full_precision(options, keywords, view):
    model = sw.lm(FORMULA, STUDY, **keywords)
    expected = (view(model) if view else model).coefficients(level=0.9)
    found = records(f"{FIT} --level 0.9 {options}")
    assert [{name: row[name] for name in expected.columns} for row in found] == expected.to_dicts()


def test_logistic_fit():
    found = records("fit study.csv 'passed ~ hours' --family binomial --event no")
    expected = sw.glm("passed ~ hours", STUDY).coefficients()["estimate"]
    assert column(found) == pytest.approx([-value for value in expected])


def test_csv_standard_input_and_files_give_the_same_numbers():
    expected = records(FIT)
    assert records(f"fit - '{FORMULA}'", stdin=STUDY.read_bytes()) == expected
    rows = csv.DictReader(run(f"{FIT} --format csv").stdout.splitlines())
    assert list(map(float, column(rows))) == column(expected)
    assert run(f"{FIT} -o out.json").stdout == ""
    assert json.loads(Path("out.json").read_text(encoding="utf-8")) == expected


@pytest.mark.parametrize("line", [f"{FIT} --working", f"{FIT} --summary", PREDICT])
def test_text_goes_to_a_file(line):
    printed, result = run(line).stdout, run(f"{line} -o out.txt")
    assert (result.stdout, result.stderr) == ("", "Wrote out.txt\n")
    assert Path("out.txt").read_text(encoding="utf-8").split() == printed.split()


def test_predict_from_options_a_file_or_the_data():
    model = sw.lm(FORMULA, STUDY)
    expected = model.predict({"hours": [2, 4.5], "group": "tutoring"}, interval="prediction")
    Path("new.csv").write_text("hours,group\n2,tutoring\n,tutoring\n4.5,tutoring\n")
    low = expected["conf_low"]
    at = records(f"{PREDICT} --at hours=2,4.5 --at group=tutoring --interval prediction")
    assert column(at, "conf_low") == low
    assert column(at, "hours") == [2, 4.5]
    from_file = records(f"{PREDICT} new.csv --interval prediction")
    assert column(from_file, "conf_low") == pytest.approx([low[0], None, low[1]])
    assert column(records(PREDICT)) == model.predict()["estimate"]


@pytest.mark.parametrize("figures", ["--slopes hours=3", "--betas hours=.6", "--r score:hours=.6"])
def test_convert(figures):
    line = f"{CONVERT} {figures}"
    assert column(records(line)) == pytest.approx([70 - 3 * 5, 3])
    assert column(records(f"{line} --standardize")) == pytest.approx([0, 0.6])
    assert column(records(f"{line} --at hours=7,1")) == pytest.approx([76, 58])
    assert column(records(f"{line} --at hours=7 --scale standardized")) == pytest.approx([0.6])
    assert column(records(line), "p_value") == [None, None]
    assert records(f"{line} --n 27")[1]["statistic"] == pytest.approx(0.6 * 5 / 0.8)
    working = "3 × 2 / 10 = 0.6" if "slopes" in figures else "0.6 × 10 / 2 = 3"
    assert working in run(f"{line} --working").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit study.csv 'score ~ huors'", "Did you mean 'hours'"),
        ("fit stuyd.csv 'score ~ hours'", "stuyd.csv"),
        ("fit 'score ~ hours' study.csv", "file comes first"),
        ("fit study.csv score ~ hours", "quotes"),
        ("fit - 'score ~ hours'", "empty"),
        (f"{FIT} --level 95", "0.95"),
        (f"{FIT} --label hours", "NAME=VALUE"),
        (f"{FIT} --row 999", "no row 999"),
        (f"{FIT} --standardize --center", "--center"),
        (f"{FIT} -o out.xyz", ".xyz"),
        (f"{FIT} -o nowhere/out.html", "nowhere"),
        (f"{PREDICT} --at hours=2", "'group'"),
        (f"{PREDICT} --at hours=two --at group=tutoring", "'two'"),
        (f"{PREDICT} --at hours=2 --at group=tutoring --at huors=3", "'huors'"),
        (f"{PREDICT} study.csv --at hours=2", "not both"),
        (CONVERT, "slopes"),
        (f"{CONVERT} --slopes hours=much", "not a number"),
        (f"{CONVERT} --slopes hours=30", "±1"),
        (f"{CONVERT} --r hours=.5", "two variables"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(line, cause):
    result = run(line, code=2)
    assert result.stdout == ""
    assert cause in " ".join(result.stderr.split())


@pytest.mark.parametrize("target", ["study.csv", "./study.csv", "link.csv", "new.csv"])
def test_output_never_replaces_an_input(target):
    shutil.copy(STUDY, "new.csv")
    Path("link.csv").symlink_to("study.csv")
    run(f"{PREDICT} new.csv -o {target}", code=2)
    assert Path(target).read_bytes() == STUDY.read_bytes()


def test_a_real_process_shows_no_traceback():
    result = python("-m", "slopewise", "fit", "study.csv", "score ~ (hours")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: ")
    assert "Traceback" not in result.stderr


def test_help_loads_every_command_but_not_numpy():
    result = python("-X", "importtime", "-m", "slopewise", "--help")
    assert all(command in result.stdout for command in ("fit", "convert", "predict"))
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


def test_a_small_fit_loads_no_library_that_it_does_not_need(tmp_path):
    (path := tmp_path / "few.csv").write_text("y,x\n1,1\n3,2\n2,3\n5,4\n4,6\n")
    result = python("-X", "importtime", "-m", "slopewise", "fit", str(path), "y ~ x")
    assert "scipy.special" in result.stderr
    unneeded = "polars", "pandas", "matplotlib", "scipy.stats", "soupsieve.", "numpy.f2py."
    assert not [name for name in unneeded if name in result.stderr]


@pytest.mark.parametrize(
    "options",
    ["--weights hours --weights anxiety", "--level=0.9 --level 0.8", "-o a.txt --output b.txt"],
)
@pytest.mark.parametrize("line", [FIT, PREDICT])
def test_an_option_of_one_value_cannot_be_repeated(line, options):
    assert "takes one value" in run(f"{line} {options}", code=2).stderr


def test_flags_lists_and_values_that_look_like_options_may_repeat():
    assert records(f"{FIT} --center --center --na --level --na --level") == records(
        f"{FIT} --center"
    )


@pytest.mark.parametrize(
    ("data", "joins", "apart"),
    [
        ("waves", "waves/out.csv", "waves/out.html"),
        ("waves", "waves/../waves/late/out.CSV", "waves/out.txt"),
        ("waves", "link/out.csv", "waves/_out.csv"),
        ("waves/*.csv", "waves/out.csv", "waves/late/out.csv"),
        ("waves/*", "waves/out.json", "out.json"),
        ("waves/**/*.csv", "waves/late/out.csv", "waves/out.json"),
    ],
)
def test_output_never_joins_the_data(data, joins, apart):
    Path("waves").mkdir()
    Path("link").symlink_to("waves")
    Path("waves/late").mkdir()
    shutil.copy(STUDY, "waves")
    line = f"fit '{data}' '{FORMULA}'"
    assert "part of the data" in run(f"{line} -o {joins}", code=2).stderr
    with pytest.raises(sw.SlopewiseError, match="part of the data"):
        sw.lm(FORMULA, data).coefficients().save(joins)
    run(f"{line} -o {apart}")
    assert records(line) == records(FIT)


def test_a_block_may_start_with_a_plus_as_in_update():
    line = "compare study.csv 'score ~ hours' --coefficients --add"
    found = column(records(f"{line} ' + group'"), "estimate_2")
    assert found == pytest.approx(sw.lm(FORMULA, STUDY).coefficients()["estimate"])
    assert "missing before '+'" in run(f"{line} '+ + group'", code=2).stderr
