"""The stored analysis: `slopewise run`, the Python and the commands all give the same results."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from app.driving import EXAMPLES
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main
from slopewise.stored.commands import commands
from slopewise.stored.description import checked
from slopewise.stored.python_code import python_code
from slopewise.stored.running import Runner

SAMPLE = Path(__file__).with_name("version_1.slopewise.json")
"""As the first release saved it. Never edit it: such files must always open."""


@pytest.fixture(autouse=True)
def _beside_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "work"))
    shutil.copy(SAMPLE, "saved.json")


def command(*words):
    return CliRunner().invoke(main, words)


def squeezed(text):
    return "".join(str(text).split())


def of_study(model, *results, **parts):
    calls = [{"call": each} if isinstance(each, str) else each for each in results]
    data = {} if model["call"] in ("power", "from_summary") else {"data": {"file": "study.csv"}}
    return {"slopewise_analysis": 1, **data, "model": model, "results": calls, **parts}


def test_a_file_of_the_first_version_gives_what_its_calls_give():
    data = (
        sw.read("survey.csv", na=-99)
        .filter("attention == 3", reason="inattentive")
        .score("stress", "s1:s5", reverse="s3", limits=(1, 5))
        .recode("year", {1: "first", 2: "later", 3: "later"})
        .derive(minutes="seconds / 60")
    )
    words = {"labels": {"mood_pm": "evening mood"}, "units": {"minutes": "minutes"}}
    formula = "mood_pm ~ stress * year + minutes"
    model = sw.lm(formula, data, se="HC3", reference={"year": "later"}, **words).center()
    expected = [
        model.overview(explain=True, level=0.9),
        model.slopes("stress", by="year", level=0.9),
        model.anova(3),
        model.predict(at={"stress": [2, 4], "year": ["first"], "minutes": [7]}, level=0.9),
        data.reliability(by_item=True),
    ]
    ran = command("run", "saved.json", "--figures", ".")
    assert squeezed(ran.stdout) == "".join(squeezed(each.to_text(width=99)) for each in expected)
    assert ran.stderr == "Wrote figure-1.png\n"


CASES = {
    "sample": json.loads(SAMPLE.read_text()),
    "glm": of_study(
        {"call": "glm", "formula": "passed ~ hours * anxiety + group", "family": "binomial"}
        | {"event": "no", "cluster": ["school"]},
        *("marginal_effects", "classification", "fit_statistics"),
        {"call": "differences", "variable": "group", "adjust": "holm"},
        {"call": "johnson_neyman", "variable": "hours", "moderator": "anxiety"},
        {"call": "test", "hypotheses": ["hours = 0"]},
    ),
    "standardised": of_study(
        {"call": "lm", "formula": "score ~ hours + anxiety", "weights": "motivation"},
        *("overview", "betas", "summary", "importance", "check"),
        {"call": "bootstrap", "draws": 200, "seed": 3, "method": "wild"},
        {"call": "compare", "formula": "score ~ hours"},
        scale={"call": "standardize", "method": "two_sd"},
    ),
    "mixed": of_study(
        {"call": "lm", "formula": "score ~ hours + (1 | school)", "reml": False},
        *("overview", "variances", "group_effects"),
    ),
    "ordinal": of_study(
        {"call": "glm", "formula": "year ~ s1", "family": "ordinal"},
        "thresholds",
        data={"file": "survey.csv"},
        level=0.9,
    ),
    "blocks": of_study({"call": "blocks", "blocks": ["score ~ hours", "group"]}, "comparison"),
    "groups": of_study({"call": "lm_by", "formula": "score ~ hours", "by": "group"}, "betas"),
    "mediation": of_study(
        {"call": "mediate", "formulas": ["hours ~ anxiety", "score ~ anxiety + hours"]}
        | {"x": "anxiety", "draws": 200},
        *("overview", "paths"),
    ),
    "summary": of_study(
        {"call": "from_summary", "outcome": "y", "predictors": ["x"], "n": 30}
        | {"sds": {"y": 10, "x": 2}, "correlations": [["y", "x", -0.5]]},
        {"call": "overview", "working": True},
    ),
    "power": of_study({"call": "power", "f_squared": 0.1, "predictors": 2, "n": 50}, "overview"),
}


@pytest.mark.parametrize("analysis", CASES.values(), ids=list(CASES))
def test_the_python_and_the_commands_repeat_the_analysis(analysis):
    texts = [each for each in analysis["results"] if each["call"] != "plot"]
    analysis = checked({**analysis, "results": texts})
    run = Runner(analysis, analysis.get("data", {}).get("file"))
    answers, printed = [run.answer(each) for each in texts], []
    exec(python_code(analysis), {"print": printed.append})
    assert list(map(str, printed)) == list(map(str, answers))
    *lines, _, _ = commands(analysis, "saved.json")
    for line, answer in zip(lines, answers, strict=True):
        shown = answer if isinstance(answer, str) else answer.to_text(width=99)
        assert squeezed(shown) in squeezed(command(*shlex.split(line)[1:]).output), line


def test_run_writes_the_report_and_says_when_the_data_have_changed():
    sw.read("survey.csv").filter("id != 1001").save("fewer.csv")
    ran = command("run", "saved.json", "--data", "fewer.csv", "-o", "report.xlsx")
    assert ran.stderr.startswith("Warning: The data have changed: 'fewer.csv' is not the file")
    assert Path("report.xlsx").stat().st_size > 0
    Path("survey.csv").unlink()
    assert "give their path with --data" in command("run", "saved.json").stderr


def test_run_spares_the_analysiss_own_data_while_it_uses_others():
    before = sw.read("study.csv").save("own.xlsx").read_bytes()
    analysis = CASES["groups"] | {"data": {"file": "own.xlsx"}}
    Path("saved.json").write_text(json.dumps(analysis))
    ran = command("run", "saved.json", "--data", "study.csv", "-o", "own.xlsx")
    assert (ran.exit_code, Path("own.xlsx").read_bytes()) == (2, before)


def test_a_null_in_a_step_is_left_out_and_figures_alone_are_results():
    step = {"step": "score", "name": "both", "items": ["hours", "anxiety"], "method": None}
    data = {"file": "study.csv", "steps": [step]}
    analysis = of_study({"call": "lm", "formula": "score ~ both"}, "plot", data=data)
    Path("saved.json").write_text(json.dumps(analysis))
    assert "Draw them with --figures" in command("run", "saved.json").stderr
    assert command("run", "saved.json", "--figures", ".").stderr == "Wrote figure-1.png\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"survey.csv",', b'"survey.csv"', "goes wrong at line 5, column 5"),
        (b'"se": "HC3"', b'"se": "HC3", "se": "HC0"', "gives 'se' twice"),
        (b"0.9", b"1e999", "'level' cannot be 'Infinity'"),
        (b"evening", b"soir\xe9e", "not text in UTF-8"),
    ],
)
def test_a_slip_in_editing_is_named(old, new, message):
    Path("saved.json").write_bytes(SAMPLE.read_bytes().replace(old, new))
    assert message in command("run", "saved.json").stderr


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"slopewise_analysis": 2, "new": 1}, "saved by a later slopewise, in version 2"),
        ({"slopewise_analysis": "1"}, "not an analysis"),
        ({"level": float("nan")}, "'level' cannot be 'NaN'"),
        ({"level": 95}, "between 0 and 1"),
        ({"data": {"file": ""}}, "'file' is empty"),
        ({"model": {"call": "lm", "formula": "y ~ x", "wieghts": None}}, "no keyword 'wieghts'"),
        ({"model": {"call": "eval"}}, "There is no call 'eval'"),
        ({"model": {"call": "lm"}}, "'formula' is missing"),
        ({"model": {"call": "lm", "formula": ["y ~ x"]}}, "'formula' cannot be"),
        ({"data": {"file": "survey.csv", "read": {"client": "a"}}}, "no keyword 'client'"),
        ({"results": [{"call": "save"}]}, "There is no call 'save'"),
        ({"results": [{"call": "curve"}]}, "has no 'curve'"),
    ],
)
def test_what_the_format_does_not_list_is_refused(parts, message):
    Path("saved.json").write_text(json.dumps(CASES["sample"] | parts))
    ran = command("run", "saved.json")
    assert (ran.exit_code, message in ran.stderr) == (2, True), ran.output
