"""Comparing models as users do: the command, awkward data, and what is said."""

import json
import re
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
ROW = pl.int_range(pl.len())
DATA = pl.read_csv(STUDY).with_columns(
    early=pl.when(ROW >= 10).then("anxiety"),
    late=pl.when(ROW < 140).then("motivation"),
    rank=pl.col("group").cast(pl.Enum(["workshop", "control", "tutoring"])),
    year=pl.col("school") + 2000,
    high=pl.col("anxiety") > 40,
    total=pl.col("hours") + pl.col("anxiety"),
)


def lm(formula, data=DATA, **options):
    return sw.lm(formula, data, **options)


def run(line, code=0):
    result = CliRunner().invoke(main, ["compare", str(STUDY), *shlex.split(line)])
    assert result.exit_code == code, result.output
    return result


def test_as_many_rows_are_not_the_same_rows():
    table = sw.compare(lm("score ~ early"), lm("score ~ late"))
    assert table["n"] == [130, 130]
    assert table["aic"][0] == pytest.approx(
        lm("score ~ early", DATA[10:140]).fit_statistics()["aic"][0]
    )
    assert table["p_value"] == table["delta_r_squared"] == [None, None]
    assert "refitted to the 130 rows" in table.explain()
    assert "not nested" in table.explain()


def test_a_refit_keeps_units_and_labels():
    first = lm("score ~ hours", labels={"hours": "study time"}).standardize()
    table = sw.compare(lm("score ~ hours + early").standardize(), first)
    beta = lm("score ~ hours", DATA[10:]).betas()["beta"][0]
    assert table.coefficients()["estimate_1"][1:] == [pytest.approx(beta), None]
    assert "with study time" in table.explain()


@pytest.mark.parametrize("data", [DATA.reverse(), DATA.select("score", "hours")])
def test_the_same_rows_may_come_in_another_table(data):
    larger = lm("score ~ hours + early")
    expected = sw.compare(lm("score ~ hours"), larger)["statistic"][1]
    assert sw.compare(lm("score ~ hours", data), larger)["statistic"][1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda: lm("log(score) ~ hours"), "different outcomes"),
        (lambda: lm("score ~ hours", weights="school"), "different weights"),
        (lambda: lm("score ~ hours", cluster="school"), "different standard errors"),
        (lambda: lm("score ~ hours", DATA[5:]), "150 rows and another has 145"),
        (lambda: lm("score ~ anxiety", DATA.with_columns(pl.col("score") + 1)), "'score' differ"),
        (lambda: lm("score ~ hours", DATA.with_columns(pl.col("hours").reverse())), "row to row"),
        (lambda: "score ~ anxiety", "two or more fitted models"),
    ],
)
def test_what_cannot_be_compared_is_refused(other, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.compare(lm("score ~ hours"), other())


@pytest.mark.parametrize(
    ("first", "second", "df"),
    [
        ("hours", "scale(hours)", 0),
        ("as.numeric(rank)", "rank", 1),
        ("high", "as.numeric(high) + hours", 1),
        ("poly(year, 2)", "year + I(year^2) + I(year^3)", 1),
        ("I(school > 9)", "factor(school)", DATA["school"].n_unique() - 2),
        ("group:high", "high * relevel(group, 'workshop') + hours", 1),
        ("hours + anxiety + total", "hours + anxiety + motivation", 1),
        ("0 + group", "group + hours", 1),
        ("log(year)", "year + hours", None),
        ("I(hours > 9)", "hours + anxiety", None),
        ("hours", "0 + hours + anxiety + motivation", None),
        ("hours + offset(anxiety)", "hours + motivation", None),
        ("hours:anxiety", "hours + anxiety", None),
    ],
)
def test_nesting_is_judged_by_the_designs(first, second, df):
    assert sw.compare(lm(f"score ~ {first}"), lm(f"score ~ {second}"))["df"] == [None, df]


@pytest.mark.parametrize("options", [{}, {"weights": "school"}, {"cluster": "school"}])
@pytest.mark.parametrize(
    ("stored", "spelt", "larger"),
    [
        (pl.col("total") / 2, "I(hours + anxiety)", "hours + motivation + anxiety"),
        (pl.col("hours") - pl.col("anxiety"), "I(hours - anxiety)", "hours + anxiety"),
        (1.0 * (pl.col("group") == "control"), "I(group == 'control')", "group + hours"),
        (pl.col("hours") * pl.col("anxiety"), "hours:anxiety", "hours * anxiety"),
    ],
)
def test_a_stored_column_is_nested_like_its_formula(stored, spelt, larger, options):
    data = DATA.with_columns(stored=stored)
    whole = lm(f"score ~ {larger}", **options)
    found = sw.compare(whole, lm("score ~ stored", data, **options)).to_dicts()[1]
    expected = sw.compare(lm(f"score ~ {spelt}", **options), whole).to_dicts()[1]
    assert expected["p_value"] is not None
    assert found == pytest.approx(expected)


def test_a_column_that_only_resembles_another_is_not_nested():
    data = {"y": [1, 1, 2, 4, 4, 7], "a": [1, 0, 0, 1, 0, 0], "b": [0, 1, 0, 0, 1, 0]}
    data["c"] = [3, 1, 4, 1, 5, 9]
    assert sw.compare(lm("y ~ a", data), lm("y ~ b + c", data))["df"] == [None, None]


def test_a_stored_combination_is_nested_only_if_it_holds_in_every_row():
    random = np.random.default_rng(0)
    a, b, y = random.normal(size=(3, 9000))
    data = {"a": a, "b": b, "y": y, "mix": 0.3 * a - 1.7 * b, "slip": 0.3 * a - 1.7 * b}
    data["slip"][4001] += 1
    whole = sw.lm("y ~ a + b", data)
    assert sw.compare(sw.lm("y ~ mix", data), whole)["df"] == [None, 1]
    assert "not nested" in str(sw.compare(sw.lm("y ~ slip", data), whole))


def test_what_a_step_may_still_add_does_not_depend_on_later_steps():
    data = DATA.with_columns(noise=(ROW * 7 % 11).cast(float))
    limits = [
        re.findall(r"up\s+to\s+(\S+)%", str(sw.blocks(["score ~ high", "noise", *rest], data)))
        for rest in ([], ["hours + motivation"])
    ]
    assert limits[0] == limits[1] != []


def test_summary_statistics_can_be_compared():
    def summarised(*names, n=150):
        part = DATA.select("score", *names)
        means, sds = part.mean().row(0, named=True), part.std().row(0, named=True)
        return sw.from_summary(
            "score", means=means, sds=sds, correlations=part.corr().to_numpy(), n=n
        )

    found = sw.compare(summarised("hours"), summarised("hours", "anxiety"))
    expected = sw.blocks(["score ~ hours", "anxiety"], DATA).comparison()
    assert found["statistic"][1] == pytest.approx(expected["statistic"][1])
    with pytest.raises(sw.SlopewiseError, match="different figures"):
        sw.compare(summarised("hours", n=90), summarised("hours", "anxiety"))


def test_linear_blocks_and_their_questions_cost_no_more_passes_than_one_fit(monkeypatch):
    passes, fold = [], MemorySource.fold
    monkeypatch.setattr(MemorySource, "fold", lambda *given: passes.append(1) or fold(*given))
    curve = lm("score ~ poly(hours, 2) + early")
    passes.clear()
    lm("score ~ hours + group + early + hours:group")
    one_fit = len(passes)
    passes.clear()
    steps = sw.blocks(["score ~ hours", "group + early", "hours:group"], DATA)
    last = steps.models[-1]
    for result in steps, last.anova(3), last.importance(), last.test("hours = early"):
        assert str(result)
    assert sw.compare(steps.models[0], curve)["df"] == [None, 2]
    assert len(passes) == one_fit


def test_blocks_may_be_written_in_several_ways():
    given = ["score ~ hours", ["anxiety", "motivation"], ". ~ . + group", "+ high"]
    steps = sw.blocks(given, DATA, reference={"group": "workshop"})
    assert steps.models[-1].formula == "score ~ hours + anxiety + motivation + group + high"
    assert "group[control]" in steps.coefficients()["term"]
    assert "Model 3 adds group" in steps.explain()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("score ~ hours", "list of two or more"),
        (["score ~ hours", " "], "Block 2 is empty"),
        (["score ~ hours", "hours"], "not already in the model"),
        (["score ~ hours", "anxiety ~ hours + high"], "different outcomes"),
        (["score ~ hours", "anxeity"], "Did you mean 'anxiety'"),
    ],
)
def test_bad_blocks_are_named(given, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.blocks(given, DATA)


@pytest.mark.parametrize(
    "steps",
    [
        "'score ~ hours' --add 'anxiety + group'",
        "'score ~ hours' 'anxiety + group'",
        "'score ~ hours + anxiety + group' 'score ~ hours'",
    ],
)
def test_the_command_gives_the_librarys_numbers(steps):
    options = {"se": "HC3", "coding": {"group": "sum"}}
    expected = sw.blocks(["score ~ hours", "anxiety + group"], STUDY, **options).comparison()
    rows = json.loads(run(f"{steps} --se HC3 --coding group=sum --format json").stdout)
    assert rows[1] == pytest.approx(expected.to_dicts()[1])


def test_the_command_prints_coefficients_and_names_mistakes():
    line = "'passed ~ hours' motivation --family binomial --standardize --coefficients --format csv"
    assert run(line).stdout.startswith("term,estimate_1,std_error_1,p_value_1,estimate_2")
    assert "second formula" in run("'score ~ hours'", 2).stderr
    assert "different outcomes" in run("'score ~ hours' 'anxiety ~ hours'", 2).stderr
