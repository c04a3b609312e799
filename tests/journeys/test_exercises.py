"""Textbook exercises, from the library and from the command. The answers are worked by hand."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import slopewise as sw
from slopewise.cli import main

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
PAIRS = {("y", "a"): 0.5, ("y", "b"): 0.3, ("a", "b"): 0.2}
MATRIX = np.array([[1, 0.5, 0.3], [0.5, 1, 0.2], [0.3, 0.2, 1]])
BETAS = [0.44 / 0.96, 0.2 / 0.96]
R = "--r y:a=.5,y:b=.3,a:b=.2"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return " ".join(result.output.split())


def column(line, name):
    return [row[name] for row in json.loads(run(f"{line} --format json"))]


@pytest.mark.parametrize(
    ("figures", "name", "answer"),
    [
        ("--sds y=12,x=3 --slopes x=2", "beta", [None, 0.5]),
        ("--sds y=12,x=3 --betas x=-.25", "estimate", [None, -1]),
        ("--sds y=12,x=3 --means y=40,x=10 --r y:x=.5", "estimate", [20, 2]),
        (R, "beta", [None, *BETAS]),
        (f"{R} --sds y=9.6,a=2", "estimate", [None, 2.2, None]),
        ("--r y:x=.6 --n 27", "statistic", [None, 0.6 * 5 / 0.8]),
        ("--r y:a=.5,y:b=.2,a:b=.4 --n 30", "beta", [None, 0.5, 0]),
        ("--r y:a=.5,y:b=.2,a:b=.4 --n 30", "p_value", [None, pytest.approx(0.011, abs=1e-3), 1]),
        ("--sds y=10,a=2,b=5 --slopes a=3 --betas b=-.25", "estimate", [None, 3, -0.5]),
        ("--slopes x=-2 --r2 .49", "beta", [None, -0.7]),
        ("--betas x=0", "estimate", [None, 0]),
        ("--means y=50,x=20 --intercept 14", "estimate", [14, 1.8]),
        ("--intercept 10 --slopes a=2,b=-1 --at a=3,b=4,5", "estimate", [12, 11]),
        ("--intercept 0 --slopes x=.1 --r y:x=.3 --at x=0,10", "estimate", [0, 1]),
        ("--r y:x=.6 --z x=2,0", "standardized", [1.2, 0]),
        ("--r y:x=.6 --z x=2,0", "estimate", [None, None]),
        ("--r y:x=.6 --z x=2,0 --means y=100 --sds y=15", "estimate", [118, 100]),
        ("--betas a=.4,b=.2 --means a=5 --sds a=2 --at a=8 --z b=-1", "standardized", [0.4]),
    ],
)
def test_an_exercise_has_its_answer(figures, name, answer):
    expected = [pytest.approx(x, abs=1e-12) if isinstance(x, int | float) else x for x in answer]
    assert column(f"convert y {figures}", name) == expected


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ("--slopes x=-2", "For each extra unit of x, y is 2.00 lower. Term"),
        ("--slopes x=-2", "For the beta, give the SDs of y and x."),
        ("--betas x=-.4", "For one standard deviation (SD) more of x, y is 0.40 SD lower."),
        ("--betas x=.4 --sds x=3 --unit x=days", "more of x (3 days), y is 0.40 SD higher."),
        ("--betas x=.4 --sds x=3", "For the slope, give the SD of y."),
        ("--slopes x=3 --betas x=.6 --sds x=2", "the SD of y is 10"),
        ("--betas a=.4,b=.3", "For R², give the correlation of a with b."),
        (
            "--betas a=.4,b=.3 --r2 .4 --n 33",
            "(R² = .40, adjusted .36, F(2, 30) = 10.00, p < .001)",
        ),
        ("--slopes a=1 --r y:b=.3", "determine neither the slope of b nor its beta"),
        ("--sds y=3.51,x=2.14 --slopes x=1.38 --betas x=.84", "make it 0.84137, which agrees"),
        ("--sds y=10,x=2 --betas x=.6 --working", "= 0.6 × 10 / 2 = 3"),
        (f"{R} --working", "beta(b) = (0.3 - 0.5 × 0.2) / (1 - 0.2²) = 0.20833"),
        (f"{R} --means y=0,a=0,b=0 --sds y=1,a=1,b=1 --working", "0.5 = beta(a) + 0.2 × beta(b)"),
        ("--r y:x=.6 --z x=-2 --means y=100 --sds y=15 --working", "100 + (-1.2) × 15 = 82"),
        ("--r y:x=.6 --n 27 --working", "F = (0.36 / 1) / ((1 - 0.36) / 25) = 14.06"),
    ],
)
def test_the_words(figures, words):
    assert words in run(f"convert y {figures}")


def test_every_line_of_the_working_adds_up():
    figures = "--r y:a=.6,y:b=.45,y:c=-.3,a:b=.2,a:c=-.1,b:c=-.25 --n 80 --sds y=.6,a=15,b=4,c=2"
    line = f"convert y {figures} --means y=3,a=100,b=9 --intercept 1.5 --at a=110,b=6 --z c=1"
    run(f"{line} --working --no-appendix -o r.md")
    blocks = [
        t.content for t in MarkdownIt().parse(Path("r.md").read_text("utf-8")) if t.tag == "code"
    ]
    sums = [line.split(" = ")[-2:] for block in blocks for line in block.splitlines()]
    sums = [
        (a.replace("×", "*"), b) for a, b in sums if not any(map(str.isalpha, a + b)) and a.strip()
    ]
    assert len(sums) >= 14
    for arithmetic, result in sums:
        assert eval(arithmetic) == pytest.approx(float(result), rel=1e-3)


@pytest.mark.parametrize(
    ("figures", "cause"),
    [
        (
            "--sds y=10,x=2 --slopes x=3 --betas x=.5",
            "beta of 'x' is given as 0.5, but it comes to",
        ),
        (f"{R} --betas a=.6", "the beta of 'a' is given as 0.6, but it comes to 0.4583"),
        (
            "--means y=5,x=2 --slopes x=1 --intercept 4",
            "intercept is given as 4, but it comes to 3",
        ),
        ("--r y:x=.5 --r2 .5", "R² is given as 0.5, but it comes to 0.25"),
        ("--r y:a=.5,y:b=.3 --betas a=.1", "contradict"),
        ("--slopes x=3 --betas x=-.5", "share their sign"),
        ("--slopes x=3 --r y:x=-.5 --sds x=1", "share their sign"),
        ("--betas a=.9,b=.9 --r a:b=.5", "cannot pass ±1"),
        ("--betas a=2,b=.1", "a beta of 2"),
        ("--betas a=.1 --r y:b=.8 --r2 .3", "must lie from 0.64 to 1"),
        ("--betas a=.9 --r a:b=0.1 --r2 .3", "no regression has the beta"),
        ("--slopes c=1 --r y:a=.9,y:b=.9,a:b=-.5", "no data could give these correlations"),
        ("--r y:a=.5,a:y=.4", "given twice"),
        ("--r y:a=.5,y:b=.3", "Give slopes, betas or the correlation of 'a' with 'b'."),
        ("--r Y:a=.5", "Did you mean 'Y'?"),
        ("--sds y=1,huors=2 --slopes hours=1", "no SD for 'hours', but there is for 'huors'"),
        ("--slopes a=1,b=2 --predictors a", "cannot leave out 'b'"),
        (f"{R} --predictors c", "no figure for 'c'"),
        ("--slopes x=2 --at x=1", "Give the means of 'y' and 'x'."),
        (f"{R} --at a=1,b=2", "Or give the case as z-scores"),
        (f"{R} --z a=1", "needs 'b', or its z-score"),
        (f"{R} --z a=1,b=1 --at a=2", "not both"),
        (f"{R} --z a=high,b=1", "must be numbers"),
        (f"{R} --no-appendix", "for a report"),
        (f"--r {STUDY.as_posix()}", "one row for each variable"),
        ("--slopes x=2 -o line.png", "do not determine this figure. Give the SDs"),
    ],
)
def test_a_refusal_names_its_cause(figures, cause):
    assert cause in run(f"convert y {figures}", code=2)


def written(text):
    Path("r.csv").write_text(text, encoding="utf-8")
    return "r.csv"


FRAME = pd.DataFrame(MATRIX, list("yab"), list("yab"))
FORMS = {
    "pairs": lambda: PAIRS,
    "nested": lambda: {"y": {"a": 0.5, "b": 0.3}, "b": {"a": 0.2}},
    "array": lambda: MATRIX,
    "triangle": lambda: [[0.5], [0.3, 0.2]],
    "pandas": lambda: FRAME.loc[["b", "y", "a"], ["a", "b", "y"]],
    "unnamed pandas": lambda: pd.DataFrame(MATRIX),
    "polars": lambda: pl.DataFrame(MATRIX[::-1, ::-1], schema=list("bay")),
    "from R": lambda: written(FRAME.to_csv()),
    "rows reordered": lambda: written(FRAME.iloc[::-1].to_csv(index_label="name")),
    "upper, with commas": lambda: written(";y;a;b\ny;1;0,5;0,3\na;;1;0,2\nb;;;1\n"),
    "read": lambda: sw.read(written("y,a,b\n1\n.5,1\n.3,.2,1\n")),
    "paper": lambda: written("Variable,1,2\n1. y,(.81),\n2. a,.50**,—\n3. b,.30*,.20\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_correlations_in_any_form(form):
    model = sw.from_summary("y", correlations=FORMS[form](), predictors=["a", "b"])
    assert model.betas()["beta"] == pytest.approx(BETAS)


def test_a_papers_table_gives_means_and_is_never_written_over():
    name = written("Variable,M,SD,1,2\n1. y,70,10,—,\n2. x,5,2,−.60**,—\nNote. N = 120.\n")
    model = sw.from_summary("y", correlations=name)
    assert model.coefficients()["estimate"] == pytest.approx([85, -3])
    for table in model.betas(), model.standardize().coefficients(), model.predict({"x": 1}):
        with pytest.raises(sw.SlopewiseError, match=r"data|input"):
            table.save(name)
    run("convert y --r r.csv -o r.csv", code=2)
    assert "table of correlations has 70" in run("convert y --r r.csv --means y=7", code=2)


def test_a_correlation_that_is_known_by_itself_is_in_the_table():
    betas = sw.from_summary(
        "y", betas={"a": 0.4, "b": 0.3, "c": 0.1}, correlations={("y", "b"): 0.5}
    )
    assert betas.betas()["r"] == [None, 0.5, None]


def test_what_needs_the_whole_model_says_so():
    model = sw.from_summary("y", correlations=PAIRS, n=50)
    for ask in model.summary, lambda: sw.compare(model, model), lambda: model.plot("data", "a"):
        with pytest.raises(sw.SlopewiseError, match=r"do not determine.*SDs? of 'y'"):
            ask()
    with pytest.raises(sw.SlopewiseError, match="rows themselves"):
        model.check()
    assert "0.46 for a and 0.21 for b" in model.plot().alt


@pytest.mark.parametrize("more", ["", "--means y=1,a=2,b=3 --sds y=1,a=1,b=1"])
def test_a_report_reproduces_itself_and_takes_its_options(more):
    line = f"convert y {R} {more} --n 50 --z a=1,b=0 --working -o r.md"
    run(f"{line} --anova-type 1")
    first = Path("r.md").rename("first.md").read_text("utf-8")
    assert all(words in first for words in ["Type I ", "z(a)", "Working", "0.46 for a"])
    exec(MarkdownIt().parse(first)[-1].content, {})
    assert Path("r.md").read_text("utf-8") == first
    run(f"{line} --no-appendix")
    assert "Appendix" not in Path("r.md").read_text("utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "predict study.csv 'score ~ hours * anxiety'",
        "means study.csv 'score ~ hours * anxiety + group' group",
        "slopes study.csv 'score ~ motivation * (hours + anxiety)' motivation",
        "plot study.csv 'score ~ motivation * hours * anxiety' -o a.svg --kind slopes "
        "--variable motivation --variable hours --variable anxiety",
    ],
)
def test_at_takes_several_variables(command):
    shutil.copy(STUDY, ".")
    apart = run(f"{command} --at hours=2,4 --at anxiety=40")
    assert run(f"{command} --at 'hours=2,4, anxiety=40'") == apart


def test_at_keeps_levels_that_hold_an_equals_sign():
    levels = ["1=low", "2=high", "age<=30", "k=1,j=2"]
    pl.DataFrame({"y": np.arange(8.0), "g": levels * 2}).write_csv("d.csv")
    at = """--at 'g=1=low,2=high,age<=30,"k=1,j=2"'"""
    assert column(f"predict d.csv 'y ~ g' {at}", "estimate") == pytest.approx([2, 3, 4, 5])
