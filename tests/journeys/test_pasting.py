"""Advice works when it is pasted, and runs none of the data's text."""

import ast
import csv
import re
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from markdown_it import MarkdownIt

import slopewise as sw
from slopewise.cli import main
from slopewise.core import pasting
from slopewise.core.errors import SlopewiseError
from slopewise.formula.grammar.parser import parse
from slopewise.wording.phrases import typed_formula

AWKWARD = [
    "don't know",
    'said "no"',
    "$(touch ran)",
    "`touch ran`",
    "'; touch ran; '",
    'it\'s "$HOME" & *more*! <b> 50% \\ 10%',
    "would rather not say, " * 8 + "ever",
    "не знаю",
]
UNSEEN = ["two  spaces", "two\nlines", "\x1b[2J", "-a\u202eb\u00a0c", "ends in \\"]
SHELLS = [shell for shell in ("sh", "bash", "zsh") if shutil.which(shell)]
NUMBERS = {"y": [1, 3, 2, 5, 4, 7], "x": [1, 2, 3, 4, 5, 6], "a": [2, 1, 2, 4, 3, 1]}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not (tmp_path / "ran").exists()


def received(typed, shell="sh"):
    """The arguments that a real shell makes of what was typed."""
    if shell not in SHELLS or sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    done = subprocess.run([shell, "-c", rf"printf '%s\0' {typed}"], capture_output=True, check=True)
    return done.stdout.decode().split("\0")[:-1]


def survey(stray):
    with open("survey.csv", "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        csv.writer(file).writerows([("y", "x"), *((i % 7, i) for i in range(30)), (3, stray)])
    return "survey.csv"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("value", AWKWARD + UNSEEN)
def test_a_shell_passes_on_the_value(value, shell):
    typed = f"--na {pasting.word(value)}"
    assert typed.isprintable()
    assert received(typed, shell) == ["--na", value]


@pytest.mark.parametrize("form", ["error", ".txt", ".md", ".html"])
@pytest.mark.parametrize("stray", AWKWARD)
def test_the_advice_for_a_stray_cell_works_wherever_it_is_read(stray, form):
    path = survey(stray)
    if form == "error":
        text = CliRunner().invoke(main, ["fit", path, "y ~ x"]).stderr
    else:
        text = sw.read(path).describe().save(f"described{form}").read_text("utf-8")
        text = MarkdownIt().render(text) if form == ".md" else text
        text = text if form == ".txt" else BeautifulSoup(text, "html.parser").text
    python, shell = re.search(r"na=(\[.*\])\)\s+or\s+(--na .*),\s+or\s+write", text).groups()
    assert sw.lm("y ~ x", sw.read(path, na=ast.literal_eval(python))).fit_statistics()["n"] == [30]
    assert CliRunner().invoke(main, ["fit", path, "y ~ x", *received(shell)]).exit_code == 0


@pytest.mark.parametrize("name", [*AWKWARD, *UNSEEN, "TRUE", ".5", "a.b"])
def test_a_name_can_be_pasted_into_a_quoted_formula(name):
    (formula,) = received(f"'y ~ factor({pasting.column(name)})'")
    assert parse(formula).predictors.variables == [name]
    (formula,) = received(f"'y ~ I(g == {pasting.level(name)})'")
    assert parse(formula).predictors.argument.children[1].value == name


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ `a b`", 'y ~ `don\'t` + I(g == "$(touch ran)")', r"y ~ `a\\b`"]
)
def test_a_suggested_formula_suits_python_and_the_shell(formula):
    codes = [part.text for part in typed_formula(formula) if not isinstance(part, str)]
    assert ast.literal_eval(codes[0]) == formula
    assert received(codes[-1]) == [formula]


@pytest.mark.parametrize(
    ("value", "cmd", "powershell"),
    [
        ("don't & won't", "\"don't & won't\"", "\"don't & won't\""),
        ("$(calc) `x`", '"$(calc) `x`"', '"`$(calc) ``x``"'),
        ('a" & calc', '"a"" & calc"', '"a"" & calc"'),
        ("50%", '"50"^%""', '"50%"'),
        ("“no”", '"“no”"', '"`“no`”"'),
    ],
)
def test_windows_gets_the_quotes_of_its_shell(monkeypatch, value, cmd, powershell):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("MSYSTEM", raising=False)
    monkeypatch.setenv("PROMPT", "$P$G")
    monkeypatch.setenv("PSMODULEPATH", "program files;system")
    assert pasting.argument(value) == cmd
    monkeypatch.setenv("PSMODULEPATH", "documents;program files;system")
    assert pasting.argument(value) == powershell


def test_the_hint_about_backticks_survives_a_shell():
    with pytest.raises(SlopewiseError, match="goes in backticks") as caught:
        parse("score ~ study time")
    assert received(re.search(r"as in (.*)\.", str(caught.value))[1]) == ["score ~ `study time`"]


@pytest.mark.parametrize(
    "formula",
    ["y ~ + x", "y ~ a + + x", "y ~ a * + x", "y ~ a + - x", "y ~ - x", "y ~ ( + x)^2", "y ~ x + "],
)
def test_an_operator_that_has_lost_a_term_is_refused(formula):
    with pytest.raises(SlopewiseError, match=r"term is missing.*a shell may remove backticks"):
        sw.lm(formula, NUMBERS)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [("y ~ -1 + x", ["x"]), ("y ~ x + -1", ["x"]), ("y ~ 0 + I(-x + +a)", ["I(-x + +a)"])],
)
def test_signs_that_mean_something_are_kept(formula, terms):
    assert sw.lm(formula, NUMBERS).coefficients()["term"] == terms


def test_a_hypothesis_that_has_lost_a_name_is_refused():
    model = sw.lm("y ~ x + a", NUMBERS)
    assert model.test("-x = 0")["estimate"] == pytest.approx([-model.coefficients()["estimate"][1]])
    with pytest.raises(SlopewiseError, match="a number is missing before '-'"):
        model.test(" - x = 0")


@pytest.mark.parametrize(
    "hypothesis", ["1e308*x = 1e308", "1e-320*x = 1", "x = 1e308", "1e308*x = -1e308*x"]
)
def test_numbers_beyond_a_test_are_refused(hypothesis):
    with pytest.raises(SlopewiseError, match="too large or too small"):
        sw.lm("y ~ x", NUMBERS).test(hypothesis)


@pytest.mark.parametrize("size", ["1e50", "1e-50"])
def test_scaling_a_hypothesis_changes_no_test(size):
    model = sw.lm("y ~ x", NUMBERS)
    assert model.test(f"{size}*x = {size}")["p_value"] == pytest.approx(
        model.test("x = 1")["p_value"]
    )
    assert "count against" in model.test(f"{size}*x = 1e100").explain()
    assert model.test("x = 1e-300")["p_value"] == pytest.approx(model.test("x = 0")["p_value"])


def test_the_advice_to_name_an_event_can_be_pasted():
    data = {"the answer": ["a", "b", 'won\'t "say"'] * 2, "x": NUMBERS["x"]}
    with pytest.raises(SlopewiseError, match="in single quotes") as caught:
        sw.glm("`the answer` ~ x", data)
    (formula,) = received("'" + re.search(r"as in (I.*?\))", str(caught.value))[1] + " ~ 1'")
    assert sw.glm(formula, data).fitted() == pytest.approx(1 / 3)
