"""Power analyses against R's noncentral F, pwr and simulated studies, and in their own words."""

import json
import math
import pickle
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main

R = json.loads(Path(__file__).with_name("power.json").read_text(encoding="utf-8"))
SLOPE = {"r_squared": 0.3, "delta_r_squared": 0.06, "predictors": 3, "tested": 1}


def said(plan):
    return " ".join(str(plan.explain()).split())


@pytest.mark.parametrize("case", R["cases"])
def test_each_of_the_three_is_solved_for(case):
    test = {name: case[name] for name in ("predictors", "tested", "alpha")}
    effect, n, target = case["f_squared"], case["n"], case["target"]
    [power] = sw.power(**test, f_squared=effect, n=n)["power"]
    # R sums its noncentral F to within 1e-9.
    assert power == pytest.approx(case["power"], abs=2e-9)
    assert case["pwr"] is None or power == pytest.approx(case["pwr"], abs=2e-9)
    [needed] = sw.power(**test, f_squared=effect, power=target)
    assert (needed["n"], needed["power"]) == (case["needed"], pytest.approx(case["achieved"]))
    assert sw.power(**test, n=n, power=target)["f_squared"] == pytest.approx([case["smallest"]])


def test_power_is_the_share_of_simulated_studies_that_reject():
    [power], simulated = sw.power(**SLOPE, n=60)["power"], R["simulated"]
    assert abs(power - simulated["rejected"]) < 3 * math.sqrt(0.25 / simulated["draws"])


def test_an_effect_is_the_same_in_every_form():
    whole = sw.power(r_squared=0.2, predictors=4, n=50).to_dicts()
    assert whole == [pytest.approx(sw.power(f_squared=0.25, predictors=4, n=50).to_dicts()[0])]
    [power] = sw.power(**SLOPE, n=60)["power"]
    back = sw.power(r_squared=0.3, predictors=3, tested=1, n=60, power=power)
    assert back["delta_r_squared"] == pytest.approx([0.06])
    assert sw.power(f_squared=0.1, predictors=3, tested=1, n=60)["delta_r_squared"] == [None]


def test_the_sentences_say_what_was_solved_for():
    [case] = (case for case in R["cases"] if case["predictors"] == 9)
    step = {"predictors": 9, "tested": 3, "alpha": 0.01}
    text = said(sw.power(**step, f_squared=0.08, power=0.9, dropout=0.2))
    assert text.startswith(
        f"A sample of {case['needed']} participants is needed for 90% power to detect an effect of "
        "f² = 0.08 (partial R² = .0741) in the F test of a step of 3 predictors in a linear "
        "regression with 9 predictors in all (α = .01). To allow for a dropout of 20%, "
        f"{math.ceil(case['needed'] / 0.8)} should be recruited. If the true effect is that size, "
        f"{case['achieved']:.1%} of such studies will find it significant."
    )
    weak = said(sw.power(**step, f_squared=0.08, n=120))
    assert f"120 participants gives {case['power']:.1%} power" in weak
    assert f"80% power would need {sw.power(**step, f_squared=0.08, power=0.8)['n'][0]} " in weak
    smallest = f"smallest effect that can be detected with 90% power is f² = {case['smallest']:.3g}"
    assert smallest in said(sw.power(**step, n=120, power=0.9))
    sure = said(sw.power(**SLOPE, n=10**6))
    assert "gives > 99.9% power" in sure
    assert "(ΔR² = .06 of a full R² of .30; partial r = ±.281) in the two-sided t test" in sure
    assert "usual aim" not in sure


def test_a_step_never_adds_more_than_the_full_model_has():
    plan = sw.power(r_squared=0.1, predictors=4, tested=2, n=20, power=0.9)
    assert plan["delta_r_squared"] == [None]
    assert "this sample is too small" in said(plan)


@pytest.mark.parametrize("given", [{"f_squared": 0.1}, {"f_squared": 50}, {"n": 40}])
def test_the_curve_rises_through_the_answer(given):
    plan = pickle.loads(pickle.dumps(sw.power(predictors=2, power=0.8, **given)))
    curve = plan.curve()
    assert curve["power"] == sorted(curve["power"])
    assert curve["power"][-1] >= 0.99
    assert {name: plan[name][0] for name in curve.columns} in curve.to_dicts()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("--f2 .1 --n 50 --power .8", "Leave out the one"),
        ("--r2 .1 --n 50 --power .8", "Leave out the one"),
        ("--f2 .1", "Add one of these: power= (--power); n= (--n)."),
        ("--n 50", "the effect, as f_squared= (--f-squared) or r_squared="),
        ("--tested 1 --r2 .3 --power .8", "or delta_r_squared="),
        ("--f2 .1 --r2 .3 --n 50", "both give the effect"),
        ("--f2 .1 --delta-r2 .1 --tested 1 --n 50", "both give the effect"),
        ("--r2 .3 --delta-r2 .1 --n 50", "needs tested="),
        ("--delta-r2 .1 --tested 1 --n 50", "needs r_squared="),
        ("--r2 .1 --delta-r2 .2 --tested 1 --n 50", "more than the full model's 0.1"),
        ("--f2 .1 --tested 4 --n 50", "from 1 to 3 (the predictors)"),
        ("--f2 .1 --n 4", "from 5 (the predictors plus 2)"),
        ("--f2 .1 --power 80", "such as 0.8"),
        ("--f2 .1 --power .04", "above alpha"),
        ("--f2 nan --power .8", "above 0"),
        ("--r2 1 --power .8", "below 1"),
        ("--f2 .1 --n 50 --alpha 5", "such as 0.05"),
        ("--f2 .1 --n 50 --dropout 1", "such as 0.15"),
        ("--f2 1e-12 --power .8", "more than 1,000,000,000 cases"),
        ("--n 5 --power .99 --alpha 1e-9", "Give a larger n"),
    ],
)
def test_a_mistake_names_its_cause(given, cause):
    result = CliRunner().invoke(main, shlex.split(f"power --predictors 3 {given}"))
    assert result.exit_code == 2
    assert cause in result.stderr


def test_the_command_gives_records_and_draws_the_curve(tmp_path):
    case = R["cases"][0]
    line = ["power", "--predictors", "6", "--f-squared", ".35", "--power", ".95"]
    [row] = json.loads(CliRunner().invoke(main, [*line, "--format", "json"]).stdout)
    assert row["n"] == case["needed"]
    drawn = CliRunner().invoke(main, [*line, "-o", str(tmp_path / "curve.svg")])
    assert f"At n = {case['needed']}, power is {case['achieved']:.1%}." in drawn.stdout
    assert (tmp_path / "curve.svg").stat().st_size
