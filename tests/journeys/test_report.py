"""Reports of real models: what they say, in every format, and that their call makes them again."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from markdown_it import MarkdownIt

import slopewise as sw
from slopewise.cli import main

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
WORDS = {"labels": {"hours": "study time"}, "units": {"hours": "hours", "score": "points"}}
SUMMARY = {"means": {"y": 70, "a b": 5, "c": 2}, "sds": {"y": 10, "a b": 2, "c": 0.3}}


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STUDY, tmp_path)


def simulated(n=90):
    rng = np.random.default_rng(3)
    x, z, g = rng.normal(10, 2, n), rng.normal(size=n), rng.choice(["a", "b", "c"], n)
    return {
        "x": x,
        "z": z,
        "g": g,
        "y": 20 + x * (1 + z / 2) + 2 * (g == "b") + rng.normal(size=n),
        "e": np.where(rng.random(n) < 1 / (1 + np.exp(5 - x / 2)), "yes", "no"),
        "w": rng.uniform(0.5, 2, n),
        "site": rng.integers(0, 15, n),
        "gappy": np.where(np.arange(n) % 9, rng.normal(size=n), np.nan),
        "twice": 2 * x,
        "one": np.ones(n),
        **{f"v{i}": rng.normal(size=n) for i in range(45)},
    }


DATA = simulated()


def said(model, **options):
    return " ".join(model.report("r.txt", **options).read_text(encoding="utf-8").split())


def page(model, **options):
    return BeautifulSoup(model.report("r.html", **options).read_text("utf-8"), "html.parser")


def table(soup, title):
    """The first table whose title has these words, as a dict of rows by their first cell."""
    found = next(f for f in soup.select("figure:has(table)") if title in f.figcaption.text)
    rows = [
        [" ".join(c.text.split()).replace("−", "-") for c in r.select("th, td")]
        for r in found.select("tr")
    ]
    return {first: rest for first, *rest in rows}


def near(cell, *values):
    """Whether the numbers in a cell are these values, to the digits shown."""
    shown = re.findall(r"-?[\d,]*\.?\d+", cell.replace(", ", " "))
    slack = [0.51 * 10 ** -len(text.partition(".")[2]) for text in shown]
    pairs = zip(shown, values, slack, strict=True)
    return all(abs(float(text.replace(",", "")) - value) <= gap for text, value, gap in pairs)


def test_the_regression_table_holds_the_coefficients_and_betas():
    model = sw.lm("score ~ hours + group", "study.csv", **WORDS)
    rows = table(page(model, figures=False, level=0.9), "in original units")
    assert rows["Predictor"] == ["b", "SE", "90% CI", "β", "t", "p"]
    own, beta = model.coefficients(level=0.9).to_dicts()[1], model.betas()["beta"][0]
    wanted = [own["estimate"], own["std_error"], own["conf_low"], own["conf_high"], beta]
    assert near(" ".join(rows["study time (hours)"][:5]), *wanted, own["statistic"])


def test_b_and_beta_share_a_row_only_where_they_apply_at_one_point():
    model = sw.lm("score ~ hours * anxiety", "study.csv")
    assert "β" not in table(page(model, figures=False), "in original units")["Predictor"]
    assert "β" in table(page(model.center(), figures=False), "in original units")["Predictor"]


def test_a_moderation_is_probed_and_drawn():
    model = sw.lm("score ~ hours * anxiety + group", "study.csv", **WORDS)
    soup = page(model)
    rows = list(table(soup, "Simple slopes of study time").values())[1:]
    assert near(" ".join(row[0] for row in rows), *model.slopes("hours")["estimate"])
    rows = list(table(soup, "Differences").values())[1:]
    assert near(" ".join(row[0] for row in rows), *model.differences("group")["estimate"])
    assert f"{model.johnson_neyman('hours', 'anxiety')['boundary'][0]:.2f}" in soup.text
    assert len([image for image in soup.select("img") if len(image["alt"]) > 40]) == 4
    assert Path("r.html").stat().st_size < 1_000_000


def test_a_logistic_report_gives_odds_ratios_and_marginal_effects():
    model = sw.glm("passed ~ hours + group", "study.csv")
    soup, own = page(model, figures=False), model.coefficients(exponentiate=True).to_dicts()[1]
    row = table(soup, "in original units")["hours"]
    assert near(" ".join(row[2:4]), own["estimate"], own["conf_low"], own["conf_high"])
    assert near(
        table(soup, "marginal effects")["hours"][0], model.marginal_effects()["estimate"][0]
    )
    assert "The event is passed = yes" in " ".join(soup.text.split())


def test_blocks_stand_side_by_side_with_their_changes():
    steps = sw.blocks(["score ~ group", "hours", "anxiety"], "study.csv")
    rows, compared = table(page(steps, figures=False), "Hierarchical"), steps.comparison()
    assert near(" ".join(rows["R²"]), *compared["r_squared"])
    assert near(" ".join(rows["ΔR²"]), *compared["delta_r_squared"][1:])
    assert near(" ".join(rows["ΔF"]), *compared["step_statistic"][1:])


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x:z", "y ~ x + z + offset(w)"])
def test_correlations_are_those_of_the_weighted_rows(formula):
    rows = table(page(sw.lm(formula, DATA, weights="w"), figures=False), "correlations")
    covariance = np.cov([DATA[name] for name in "yxz"], aweights=DATA["w"])
    r = covariance[2, :2] / np.sqrt(covariance[2, 2] * covariance.diagonal()[:2])
    assert near(rows["3. z"][0], np.average(DATA["z"], weights=DATA["w"]))
    assert near(" ".join(rows["3. z"][4:6]), *r)


def test_a_logistic_outcome_is_correlated_as_zeros_and_ones():
    rows = table(page(sw.glm("e ~ x", DATA), figures=False), "correlations")
    assert near(rows["2. x"][-1], np.corrcoef(DATA["x"], DATA["e"] == "yes")[0, 1])


def test_half_a_difference_is_not_called_the_difference():
    model = sw.lm("y ~ e", DATA, coding={"e": "sum"})
    soup = page(model, figures=False)
    assert "The coefficient of e [no] was" in soup.text
    assert near(table(soup, "Differences")["no - yes"][0], 2 * model.coefficients()["estimate"][1])


def test_the_method_says_what_was_done():
    model = sw.lm("y ~ gappy + g", DATA, weights="w", cluster="site", reference={"g": "b"})
    text = said(model.standardize("two_sd"))
    for words in (
        "weighted least squares",
        "Of 90 rows, 80 were analysed",
        "(gappy in 10)",
        "with b as the reference level",
        "divided by two SDs",
        "clustered by site (CR1, 15 clusters)",
    ):
        assert words in text


def test_the_method_names_what_summaries_lack_and_labels_what_was_missing():
    slopes = sw.from_summary("y", **SUMMARY, slopes={"a b": 2, "c": 1}, n=80)
    assert "would need the correlations of all the variables. " in said(slopes)
    uncounted = sw.from_summary("y", **SUMMARY, correlations=[[0.3], [0.2, 0.1]])
    assert "would need the sample size. " in said(uncounted)
    columns = pd.DataFrame({name: DATA[name] for name in ("y", "gappy")})
    pyreadstat.write_sav(columns, "labelled.sav", column_labels={"gappy": "sleep"})
    assert "(sleep in 10)" in said(sw.lm("y ~ gappy", "labelled.sav"))


def test_tests_and_intervals_of_another_kind_say_so():
    text = said(sw.lm("y ~ x * z", DATA).standardize())
    assert "simple slopes, means and differences treat the standard units as known" in text
    assert "not of β/SE" in text
    text = said(sw.glm("e ~ x + g", DATA, firth=True))
    assert "penalised likelihood-ratio χ²(2)" in text
    assert "signed root" in text


def test_an_intercept_that_standardising_makes_zero_has_no_row():
    for model in (sw.lm("y ~ x + z", DATA), sw.blocks(["y ~ x", "z"], DATA)):
        assert "Intercept" not in table(page(model, figures=False), "in standard units")
    assert "Intercept" in table(page(sw.lm("y ~ x + g", DATA), figures=False), "in standard units")


def test_logistic_steps_agree_with_the_final_table_and_define_only_what_they_show():
    soup = page(sw.blocks(["passed ~ anxiety", "hours"], "study.csv", "binomial"), figures=False)
    assert table(soup, "Hierarchical")["anxiety"][-1] == table(soup, "(model 2)")["anxiety"][2]
    assert "odds ratio" not in soup.select_one(".sw-standard figure").text


def results(model):
    return said(model).partition(" Results ")[2].partition("Descriptive statistics")[0]


def test_a_step_that_adds_the_intercept_says_so_and_has_no_gain():
    text = results(sw.blocks(["y ~ 0 + x", "y ~ x + z"], DATA))
    assert "added the intercept and z" in text
    assert "of the variance in y" in text.partition("The final model")[2]
    assert "ΔR²" not in text


def test_simple_slopes_of_a_curve_say_where_they_apply():
    assert "slope of a tangent. Held at its mean: x" in results(sw.lm("y ~ poly(x, 2) * z", DATA))


def test_the_results_call_out_the_tables_and_figures_by_their_numbers():
    soup = page(sw.lm("y ~ x + g", DATA), figures="forest")
    assert (
        "See Tables 1 to 3 for the descriptive statistics, Tables 4 and 5 for the coefficients "
        "and Tables 6 to 8 for the follow-up analyses. The model is illustrated in Figure 1."
    ) in soup.text
    titles = dict(caption.stripped_strings for caption in soup.select("figcaption"))
    assert titles["Table 4"].startswith("Regression")
    assert titles["Table 9"] == "Checks of assumptions"
    assert "Switch to standard units for Table 5." in soup.select_one(".sw-original").text


def awkward_file():
    rows = STUDY.read_text().replace(",", ";").replace(".", ",").splitlines()
    Path("it's odd.csv").write_text("\n".join(["A title", *rows]), encoding="utf-8")
    return sw.read("it's odd.csv", header_row=2, decimal=",", na=[35], separator=";")


REPRODUCED = {
    "options": lambda: sw.lm(
        "score ~ hours * anxiety + group",
        awkward_file(),
        weights="motivation",
        se="hc3",
        coding={"group": "sum"},
        reference={"group": "workshop"},
        labels={"hours": 'the "real" time\\', "anxiety": "it's “fear”"},
        units={"score": "points"},
    ).standardize("two_sd", interval="classical"),
    "logistic": lambda: sw.glm(
        "passed ~ hours", "study.csv", event="no", cluster="school"
    ).center(),
    "firth": lambda: sw.glm("e ~ x + g", DATA, firth=True, coding={"g": np.eye(3)[:, :2]}),
    "blocks": lambda: sw.blocks(["e ~ x", "g + gappy"], DATA, "binomial", coding={"g": "helmert"}),
    "first step": lambda: sw.blocks(["y ~ x", "gappy"], DATA).standardize().models[0],
    "one group": lambda: sw.lm_by("y ~ x", DATA, "g")["b"],
    "slopes": lambda: sw.from_summary("y", **SUMMARY, betas={"a b": 0.3, "c": 0.2}),
    "correlations": lambda: sw.from_summary("y", **SUMMARY, correlations=[[0.3], [0.2, 0.1]], n=50),
}


@pytest.mark.parametrize("name", REPRODUCED)
def test_the_call_in_a_report_writes_the_same_report(name):
    first = page(REPRODUCED[name](), title="Study 1", level=0.9, figures=False)
    Path("r.html").unlink()
    exec(first.select("pre")[-1].text, {"data": DATA})
    assert BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser").text == first.text


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ 1", "no slopes to estimate"),
        ("y ~ x + twice", "twice could not be estimated"),
        ("twice ~ x", "fits every row exactly"),
        ("one ~ x", "The coefficient of x was b = 0.00"),
        ("y ~ 0 + g", "without an intercept"),
        ("y ~ site + factor(site)", "Left out: the probing of site"),
        ("y ~ factor(site) * g", "For brevity"),
        ("y ~ " + " + ".join(f"v{i}" for i in range(45)), "33 further terms"),
    ],
)
def test_an_odd_model_gets_the_parts_that_it_allows(formula, words):
    assert words in said(sw.lm(formula, DATA))


def cells(path):
    """Every table cell of a report, in order."""
    if path.suffix == ".docx":
        return [c.text for t in docx.Document(path).tables for r in t.rows for c in r.cells]
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        text = MarkdownIt().enable("table").render(text)
    return [cell.text for cell in BeautifulSoup(text, "html.parser").select("td, th")]


def decimals(texts):
    return re.findall(r"-?\d*\.\d+", " ".join(texts).replace("−", "-").replace(",", ""))


def as_excel_shows(cell):
    form = cell.number_format.split(";")[-1]
    if "<" in cell.number_format and not 0.001 <= cell.value <= 0.999:
        return ".001" if cell.value < 0.001 else ".999"
    places = len(re.search(r"\.(0+)|$", form)[1] or "")
    text = f"{cell.value * (100 if '%' in form else 1):z.{places}f}"
    return text if "0." in form or not places else text.replace("0.", ".")


def test_every_format_carries_the_same_numbers():
    steps = sw.blocks(["score ~ group", "hours * anxiety"], "study.csv", **WORDS)
    paths = {
        s: steps.report(f"r.{s}", figures=False) for s in ("html", "docx", "md", "tex", "xlsx")
    }
    wanted = decimals(cells(paths["html"]))
    assert len(wanted) > 150
    assert decimals(cells(paths["docx"])) == decimals(cells(paths["md"])) == wanted
    typeset = re.sub(r"[{},&]|\\[a-z]+", "", paths["tex"].read_text())
    assert all(number.lstrip("-") in typeset for number in wanted)
    book = openpyxl.load_workbook(paths["xlsx"])
    numbers = [
        c
        for sheet in book
        for row in sheet.rows
        for c in row
        if c.data_type == "n" and c.value is not None
    ]
    body = BeautifulSoup(paths["html"].read_text("utf-8"), "html.parser").select("td")
    assert decimals(map(as_excel_shows, numbers)) == decimals(cell.text for cell in body)
    stored = [value for sheet in book for row in sheet.values for value in row]
    for estimate in steps.models[-1].coefficients()["estimate"]:
        assert pytest.approx(estimate, rel=1e-12) in [v for v in stored if isinstance(v, float)]


MARKUP = ["=1+1", "<script>alert(1)</script>", r"\input{x} $a_1^$ 5% #1", "[a](b) **c** | {d}"]


@pytest.fixture
def marked_up():
    name, level, label, unit = MARKUP
    levels = np.array([level, name, label])[np.unique(DATA["g"], return_inverse=True)[1]]
    data = {"y": DATA["y"], name: DATA["x"], "z": DATA["z"], "g": levels}
    words = {"labels": {"y": label, "z": level, "g": unit}, "units": {"y": unit, "z": name}}
    return sw.lm(f"y ~ `{name}` * z + g", data, **words)


def test_markup_in_names_labels_and_levels_stays_text(marked_up):
    for suffix in ("html", "md", "docx"):
        path = marked_up.report(f"r.{suffix}", title=MARKUP[1], figures=suffix == "html")
        shown = " ".join(" ".join(cells(path)).split())
        assert all(text in shown for text in MARKUP)
    assert not BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser").select("script, a")
    book = openpyxl.load_workbook(marked_up.report("r.xlsx"))
    found = [cell for sheet in book for row in sheet.rows for cell in row]
    assert "=1+1" in [cell.value for cell in found]
    assert not any(cell.data_type == "f" for cell in found)


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
def test_a_report_full_of_markup_compiles(marked_up):
    marked_up.report("r.tex", figures="forest")
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "r.tex"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize(
    ("path", "options", "words"),
    [
        ("r.rtf", {}, "no known format"),
        ("nowhere/r.html", {}, "folder does not exist"),
        ("study.txt", {}, "the data came from"),
        ("r.html", {"level": 95}, "between 0 and 1"),
        ("r.html", {"figures": ["forrest"]}, "Did you mean 'forest'"),
        ("r.html", {"figures": [("data", "nothing")]}, "no variable 'nothing'"),
    ],
)
def test_a_bad_request_writes_nothing(path, options, words):
    model = sw.lm("score ~ hours", shutil.copy(STUDY, "study.txt"))
    with pytest.raises(sw.SlopewiseError, match=words):
        model.report(path, **options)
    assert {p.name for p in Path().iterdir()} == {"study.csv", "study.txt"}
    assert Path("study.txt").read_bytes() == STUDY.read_bytes()


CONVERT = "convert y --means y=70,x=5 --sds y=10,x=2 --slopes x=3 --n 50"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit study.csv 'score ~ hours' --level 0.9 --row 3 -o r.md", ["90% CI", "Working"]),
        (f"{CONVERT} -o r.md", ["derived from summary statistics"]),
        (f"{CONVERT} --at x=7 -o r.md", ["Predictions", "76.00"]),
    ],
)
def test_commands_write_the_whole_report(line, words):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    text = " ".join(Path("r.md").read_text(encoding="utf-8").split())
    assert result.exit_code == 0
    assert all(each in text for each in ["Method", *words])
    first = Path("r.md").rename("first.md").read_text(encoding="utf-8")
    exec(MarkdownIt().parse(first)[-1].content, {})
    again = Path("r.md").read_text(encoding="utf-8")
    assert re.sub(r"\w+\.png", "", again) == re.sub(r"\w+\.png", "", first)
