"""A journal table shows each model's own numbers in the right cells, and notes that are true."""

import pickle
import re
import shlex
from dataclasses import replace
from pathlib import Path

import docx
import openpyxl
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

import slopewise as sw
from slopewise.analyses.compare.grids import SideBySide
from slopewise.analyses.compare.view_words import View
from slopewise.cli import main
from slopewise.core.estimates import COLUMNS
from slopewise.document.text import plain

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDY = EXAMPLES / "study.csv"
BASE = sw.lm("score ~ hours", STUDY)
FULL = sw.lm("score ~ motivation + hours + group", STUDY, cluster="school")
PASSED = sw.glm("passed ~ hours + group", STUDY)
VISITS = sw.glm("visits ~ age", EXAMPLES / "visits.csv", "poisson")


def lines(table):
    rows = BeautifulSoup(table._repr_html_(), "html.parser").select("tr")
    return [[" ".join(c.text.split()).replace("−", "-") for c in r.select("th, td")] for r in rows]


def cells(table, name, beneath=0):
    found = lines(table)
    return found[[line[0] for line in found].index(name) + beneath][1:]


def stub(table):
    return [line[0] for line in lines(table)[1:] if line[0]]


def said(table):
    return " ".join(str(table).split())


def test_estimates_errors_and_fit_stand_under_their_own_model():
    table = sw.side_by_side({"Base": BASE, "Full": FULL, "Pass": PASSED}, digits=3)
    own = [model.coefficients().row("hours") for model in (BASE, FULL, PASSED)]
    assert cells(table, "Predictor") == ["Base", "Full", "Pass"]
    assert lines(table)[0] == ["", "score", "passed = yes"]
    assert cells(table, "hours") == [f"{row['estimate']:.3f}" for row in own]
    assert cells(table, "hours", 1) == [f"({row['std_error']:.3f})" for row in own]
    assert [bool(cell) for cell in cells(table, "motivation")] == [False, True, False]
    share = PASSED.fit_statistics()["mcfadden_r_squared"][0]
    assert cells(table, "McFadden's R²") == ["", "", f"{share:.3f}"[1:]]
    assert cells(table, "Clusters (school)") == ["", "29", ""]
    assert cells(table, "Standard errors") == ["Classical", "Clustered", "Classical"]
    assert "In Full: Standard errors are clustered by school" in said(table)
    assert "In Base and Full: b is in units of score" in said(table)
    assert "In Pass: b is in the log-odds of passed = yes" in said(table)


def test_ratios_come_where_a_model_has_them():
    table = sw.side_by_side(BASE, PASSED, VISITS, show=["ratio", "ci"], level=0.9, digits=2)
    assert cells(table, "Predictor") == ["Model 1 (b)", "Model 2 (OR)", "Model 3 (RR)"]
    assert cells(table, "N") == ["150", "150", "200"]
    own = [BASE.coefficients(level=0.9), PASSED.coefficients(level=0.9, exponentiate=True)]
    limits = ["[{conf_low:.2f}, {conf_high:.2f}]".format(**each.row("hours")) for each in own]
    assert cells(table, "hours", 1) == [*limits, ""]
    assert "90% CIs in brackets" in said(table)
    record = table.row("Model 2", "hours")
    assert (record["scale"], record["outcome"], record["n"]) == ("ratio", "passed = yes", 150)
    assert {name: record[name] for name in ("term", *COLUMNS)} == own[1].row("hours")


def test_a_beta_has_its_own_error_and_the_intercept_keeps_its_test():
    table = sw.side_by_side(FULL, show=["b", "beta", "se", "p"], layout="wide", digits=4)
    beta = FULL.betas().row("hours")
    assert cells(table, "hours")[1:3] == [f"{beta['beta']:.4f}", f"{beta['beta_se']:.4f}"]
    assert cells(table, "Intercept")[1:] == ["", "", "< .001"]
    assert table.to_dicts()[2]["beta_low"] == beta["conf_low"]


def test_a_beta_at_the_means_never_shares_a_row_with_b_at_zero():
    product = sw.lm("score ~ hours * anxiety", STUDY)
    table = sw.side_by_side(product, product.center(), show=["b", "beta"])
    assert cells(table, "Predictor") == ["b", "b", "β"]
    assert "In Model 1: β can apply at another point" in said(table)
    assert sw.side_by_side(product, show="beta")["estimate"][1:] == product.betas()["beta"]


@pytest.mark.parametrize(
    ("stars", "limits"), [(True, [0.05, 0.01, 0.001]), ([0.01, 0.7], [0.7, 0.01]), (False, [])]
)
def test_stars_follow_p_and_their_key(stars, limits):
    table = sw.side_by_side(FULL, show="b", stars=stars, statistics=[])
    counts = [sum(p < limit for limit in limits) for p in FULL.coefficients()["p_value"]]
    assert [line[1].count("*") for line in lines(table)[1:]] == counts
    key = re.findall(r"(\*+)p < (\.\d+)", said(table))
    assert [(len(marks), float(limit)) for marks, limit in key] == list(enumerate(limits, 1))


def test_terms_are_chosen_ordered_and_renamed_and_the_rest_are_owned_up_to():
    labels = {"group[tutoring]": "Tutored", "hours": "Study time"}
    table = sw.side_by_side(BASE, FULL, terms=["group", "hours"], labels=labels, statistics=[])
    assert stub(table) == ["Tutored", "group [workshop]", "Study time"]
    assert said(table).endswith("Also fitted, but not shown: motivation.")
    options = {"drop": "Intercept", "indicate": {"Controls": ["motivation", "group"]}}
    table = sw.side_by_side(BASE, FULL, statistics="n", **options)
    assert stub(table) == ["hours", "Controls", "N"]
    assert cells(table, "Controls") == ["No", "Yes"]
    assert "not shown" not in said(table)


def test_one_product_or_one_label_is_one_row():
    models = sw.lm("score ~ hours * anxiety", STUDY), sw.lm("score ~ motivation * hours", STUDY)
    labels = {"anxiety": "Mood", "motivation": "Mood"}
    table = sw.side_by_side(*models, labels=labels, statistics=[])
    assert stub(table) == ["Intercept", "hours", "Mood", "hours × Mood"]
    assert all(cells(table, "hours × Mood"))


def test_references_that_differ_are_told_apart():
    other = sw.lm("score ~ group", STUDY, reference={"group": "workshop"})
    assert "In Model 2: The reference level is workshop" in said(sw.side_by_side(FULL, other))
    assert "score. The reference level is control" in said(sw.side_by_side(BASE, FULL))


def test_what_compares_only_within_a_sample_says_so():
    groups = sw.lm_by("score ~ hours", STUDY, "group")
    assert "AIC" in stub(sw.side_by_side(BASE, FULL))
    assert "AIC" not in stub(sw.side_by_side(groups))
    assert "compare only models of one outcome" in said(sw.side_by_side(groups, statistics="aic"))
    assert "own sample's SDs" in said(sw.side_by_side(groups, show="beta"))
    assert "own sample's SDs" not in said(sw.side_by_side(BASE, FULL, show="beta"))


def test_steps_bring_their_changes():
    steps = sw.blocks(["score ~ hours", "group"], STUDY)
    table, change = sw.side_by_side(steps), steps.comparison().to_dicts()[1]
    assert cells(table, "ΔF") == ["", f"{change['statistic']:.2f}"]
    assert cells(table, "p of the change") == ["", f"{change['p_value']:.3f}"[1:]]
    assert "ΔF" not in stub(sw.side_by_side(steps, PASSED))


def test_estimates_with_a_further_key_stand_in_panels():
    class ByLevel(View):
        def tabled(self, ratios=False):
            keys = {"level": ["low", "low", "high", "high"], "term": ["(Intercept)", "hours"] * 2}
            return replace(self.estimates, keys=keys)

    plain_view, by_level = (
        kind(model._subject.words, model._subject.scaled, 0.95)
        for kind, model in ((View, BASE), (ByLevel, PASSED))
    )
    names, _, values = SideBySide([plain_view, by_level], ["b"]).grid(None).columns
    assert [plain(name).rpartition("= ")[2] for name in names.cells] == [
        *("Intercept", "hours", "low", "Intercept", "hours", "high", "Intercept", "hours")
    ]
    assert [cell.value for cell in values.cells if cell] == PASSED.coefficients()["estimate"]


def test_every_format_holds_the_numbers_and_keeps_text_as_text(tmp_path):
    name = r"<b>=A&B_\x"
    table = pickle.loads(pickle.dumps(sw.side_by_side({name: BASE, "Full": FULL}, stars=True)))
    words = docx.Document(table.save(tmp_path / "t.docx")).tables[0]
    assert [[cell.text for cell in row.cells] for row in words.rows] == lines(table)
    assert lines(table)[0][1] == name
    sheet = openpyxl.load_workbook(table.save(tmp_path / "t.xlsx"))["Table 1"]
    own = BASE.coefficients().row("hours")
    assert [sheet[cell].value for cell in ("B6", "B7")] == pytest.approx(
        [own["estimate"], own["std_error"]]
    )
    latex = table.save(tmp_path / "t.tex").read_text()
    assert re.search(r"\nhours & .*1\.63\*\*\*.* \\\\\*\n & .*\(0\.17\)", latex)
    assert r"=A\&B\_\textbackslash{}x" in latex
    assert re.search(r"\| +\(0\.17\) \|", table.save(tmp_path / "t.md").read_text("utf-8"))


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([], {}, "from 1 to 100 models"),
        (["score ~ hours"], {}, "takes fitted models"),
        ([{"A": BASE}, {"A": FULL}], {}, "Two models are called 'A'"),
        ([BASE], {"terms": "hour"}, "Did you mean 'hours'"),
        ([BASE], {"terms": "hours", "drop": "hours"}, "No term is left"),
        ([BASE], {"labels": {"age": "Age"}}, "no variable or coefficient 'age'"),
        ([FULL], {"labels": {"hours": "x", "motivation": "x"}}, "the same label"),
        ([BASE], {"show": "ratio"}, "none of these models has any"),
        ([BASE], {"statistics": "auc"}, "no statistic 'auc'"),
        ([BASE], {"stars": [5]}, "limits for p"),
        ([BASE], {"digits": 2.5}, "whole number"),
        ([BASE], {"star": True}, "Did you mean 'stars'"),
    ],
)
def test_bad_requests_are_named(models, options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.side_by_side(*models, **options)


def run(line, data=STUDY, **options):
    return CliRunner().invoke(main, ["table", str(data), *shlex.split(line)], **options)


def test_the_command_gives_each_model_its_own_options():
    other = shlex.quote(f"--family poisson --file '{EXAMPLES / 'visits.csv'}'")
    line = (
        "'score ~ hours' 'passed ~ hours + group' 'visits ~ age' --name A --name B --name C "
        f"--model B '--family binomial' --model 3 {other} --show ratio,ci --star-limits .1,.05 "
        "--drop Intercept --rename hours=Time --indicate Arm=group --statistics n,errors"
    )
    expected = sw.side_by_side(
        {"A": BASE, "B": PASSED, "C": VISITS},
        show=["ratio", "ci"],
        stars=[0.1, 0.05],
        drop="Intercept",
        labels={"hours": "Time"},
        indicate={"Arm": "group"},
        statistics=["n", "errors"],
    )
    assert said(run(line, "-", input=STUDY.read_bytes()).stdout) == said(expected)
    groups = sw.lm_by("score ~ hours", STUDY, "group", se="HC3").standardize()
    printed = run("'score ~ hours' --by group --se HC3 --standardize --format csv").stdout
    assert printed == sw.side_by_side(groups).to_csv()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("'score ~ hour'", "In model 2: There is no column 'hour'"),
        ("--model 2 '--se HC3'", "no model '2'"),
        ("--model 1 '--famly poisson'", "--family"),
        ("--name A --name B", "--name to each"),
        ("--star-limits many", "limits for p"),
        (f"-o '{STUDY}'", "the file the data came from"),
    ],
)
def test_the_command_names_mistakes(line, message):
    result = run(f"'score ~ hours' {line}")
    assert result.exit_code == 2
    assert message in result.stderr
