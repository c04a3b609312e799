"""Term tests, importance and hypotheses as users ask for them, and their mistakes."""

import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main
from slopewise.sources.memory import MemorySource

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"
DATA = pl.read_csv(STUDY)
FORMULA = "score ~ hours * anxiety + group"
MODEL = sw.lm(FORMULA, DATA)


@pytest.mark.parametrize(
    ("command", "rest", "table"),
    [
        ("anova", "--type III", lambda: MODEL.anova(3)),
        ("importance", "", MODEL.importance),
        (
            "test",
            "'hours = anxiety' --standardize",
            lambda: MODEL.standardize().test("hours = anxiety"),
        ),
        ("test", "group hours --joint", lambda: MODEL.test("group", "hours").joint),
    ],
)
def test_commands_give_the_librarys_tables(command, rest, table):
    words = [command, str(STUDY), FORMULA, *shlex.split(rest)]
    rows = json.loads(CliRunner().invoke(main, [*words, "--format", "json"]).stdout)
    assert rows == [pytest.approx(row) for row in table().to_dicts()]
    assert CliRunner().invoke(main, words).stdout.split() == str(table()).split()


def test_type_three_depends_on_neither_coding_nor_centring():
    formula = "score ~ hours * group * passed"
    shifted = DATA.with_columns(pl.col("hours") + 100)
    other = sw.lm(formula, shifted, coding={"group": "helmert"}, reference={"passed": "yes"})
    assert other.anova(3)["sum_sq"] == pytest.approx(sw.lm(formula, DATA).anova(3)["sum_sq"])


def test_sentences_say_where_a_test_applies_and_what_it_leaves_open():
    assert "varies with hours at the mean of anxiety" in MODEL.anova(3).explain()
    assert "one test of hours or anxiety blends" in MODEL.anova().explain()
    curved = sw.lm("score ~ school + I(school^2)", DATA)
    assert "where school is 0" in curved.anova().explain()
    assert "still allows a partial η² up to" in curved.anova().explain()


def test_too_few_clusters_give_no_test():
    model = sw.lm("score ~ hours + group", DATA, cluster="passed")
    assert model.anova()["p_value"][1] is None
    assert model.test("group").joint["p_value"] == [None]
    assert "too few clusters" in model.anova().explain()


@pytest.mark.parametrize(
    "spelling",
    [
        "2 * anxiety:hours - group[workshop] = 1",
        "2hours:anxiety == 1 + GROUP [workshop]",
        "(4*hours:anxiety − 2) / 2 = --group[workshop]",
    ],
)
def test_a_hypothesis_has_many_spellings(spelling):
    b = dict(zip(*(MODEL.coefficients()[c] for c in ("term", "estimate")), strict=True))
    expected = 2 * b["hours:anxiety"] - b["group[workshop]"] - 1
    assert MODEL.test(spelling)["estimate"] == [pytest.approx(expected)]


def test_names_may_hold_spaces_and_signs():
    data = {
        "y": DATA["score"],
        "study time": DATA["hours"],
        "age": ["0 = a", "18-25", "(65+]"] * 50,
    }
    model = sw.lm("y ~ `study time` + age", data, reference={"age": "0 = a"})
    _, time, old, young = model.coefficients()["estimate"]
    found = model.test("age[18-25]-age[(65+]] = study time")["estimate"]
    assert found == [pytest.approx(young - old - time)]


def test_a_redundant_hypothesis_costs_no_df_and_a_contradiction_has_no_test():
    model = sw.lm("score ~ hours + anxiety + motivation", DATA).standardize()
    chain = model.test("hours = anxiety = motivation").joint.to_dicts()
    redundant = model.test("hours = anxiety = motivation; hours = motivation").joint.to_dicts()
    assert redundant == [pytest.approx(chain[0])]
    assert "contradict" in model.test("hours = 0", "hours = 1").explain()


@pytest.mark.parametrize(
    ("hypothesis", "message"),
    [
        ("huors = 0", "Did you mean 'hours'"),
        ("group[control] = group[workshop]", "reference level"),
        ("group = hours", "several coefficients"),
        ("hours > 0", "two-sided"),
        ("hours * anxiety", "must be linear"),
        ("hours / 0", "divides by zero"),
        ("1 = 2", "nothing about a coefficient"),
        ("hours =", "is missing"),
        ("(" * 60 + "hours" + ")" * 60, "nested deeper"),
        ("print(1)", "no coefficient"),
        ([], "at least one"),
        (3, "as text"),
    ],
)
def test_a_bad_hypothesis_is_named(hypothesis, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        MODEL.test(hypothesis)


def test_an_inestimable_hypothesis_is_named():
    model = sw.lm("score ~ hours + anxiety + I(hours + anxiety)", DATA)
    with pytest.raises(sw.SlopewiseError, match=r"'hours = 0' cannot be tested.*told apart"):
        model.test("hours")
    expected = sw.lm("score ~ hours + anxiety", DATA).test("hours = anxiety")["p_value"]
    assert model.test("hours = anxiety")["p_value"] == pytest.approx(expected)


def test_limits_are_stated():
    rng = np.random.default_rng(0)
    data = {"y": rng.integers(0, 2, 300)} | {f"x{j}": rng.normal(size=300) for j in range(21)}
    with pytest.raises(sw.SlopewiseError, match=r"21 terms, and the limit .* is 20"):
        sw.lm("y ~ .", data).importance()
    with pytest.raises(sw.SlopewiseError, match="logistic model is 12"):
        sw.glm("y ~ .", data).importance()
    with pytest.raises(sw.SlopewiseError, match="type of test '4'"):
        MODEL.anova(4)
    slopes = sw.from_summary("y", means={"y": 1, "a": 0}, sds={"y": 2, "a": 1}, slopes={"a": 1})
    with pytest.raises(sw.SlopewiseError, match="and n"):
        slopes.anova()


def test_a_slope_near_zero_does_not_rule_out_what_its_interval_allows():
    x = np.tile([-1.0, 0, 1], 10)
    model = sw.lm("y ~ x", {"x": x, "y": x**2 + 0.004 * x})
    slope = model.coefficients().to_dicts()[1]
    t = slope["conf_high"] / slope["std_error"]
    limit = float(" ".join(str(model.anova().explain()).split()).split("up to ")[1].rstrip("."))
    assert limit == pytest.approx(t**2 / (t**2 + 28), abs=0.05)


def test_an_interaction_on_a_curve_says_where_it_is_tested():
    model = sw.lm("score ~ (hours + I(hours^2)) * group", DATA)
    for type, place in (2, "where hours is 0"), (3, "at the mean of hours"):
        assert f"depends on group {place}" in " ".join(str(model.anova(type)).split())


def test_logistic_term_tests_read_small_data_once(monkeypatch):
    model, passes, fold = sw.glm("passed ~ hours * group", DATA), [], MemorySource.fold
    monkeypatch.setattr(MemorySource, "fold", lambda *given: passes.append(1) or fold(*given))
    model.anova()
    assert len(passes) == 1
