"""The English of mixed models, absorbed effects and splines, on simulated data."""

import re

import numpy as np
import pandas as pd
import pytest

import slopewise as sw

N = r"(-?[\d,]*\.?\d+)"
PEOPLE, WAVES = 120, 8


@pytest.fixture(scope="module")
def data():
    """Each person's y is 50 (SD 4) at age 13.5, and rises by 2 a year (SD 0.5)."""
    rng = np.random.default_rng(16)
    who = np.repeat(np.arange(PEOPLE), WAVES)
    age = np.tile(np.arange(10.0, 10 + WAVES), PEOPLE)
    level, slope, trait, tilt = rng.normal(size=(4, PEOPLE))[:, who]
    state, z, noise = rng.normal(size=(3, len(who)))
    school = who // 6
    task = np.where(age % 2, "new", "old")
    return pd.DataFrame(
        {
            "person": who,
            "school": school,
            "pupil": who % 6,
            "age": age,
            "task": task,
            "z": z,
            "stress": trait + state,
            "y": 50 + 4 * level + (2 + 0.5 * slope) * (age - 13.5) + noise,
            "mood": 3 * trait - state + level + noise,
            "time": level + (task == "old") * (-5 + 1.5 * tilt) + noise / 2,
            "mark": 3 * rng.normal(size=PEOPLE)[school] + level + noise,
            "arch": -((age - 13) ** 2) + level + noise,
            "hit": (rng.logistic(size=len(who)) < level - z).astype(int),
            "count": rng.poisson(np.exp(1 + level / 2 + (0.4 + 0.15 * slope) * z)),
            "wild": rng.poisson(np.exp(2 + level / 2 + z / 4 + 0.7 * noise)),
        }
    )


def flat(text):
    return " ".join(str(text).split())


def figures(pattern, text):
    found = re.search(pattern.replace("#", N), flat(text))
    assert found, flat(text)
    return [float(each.replace(",", "")) for each in found.groups()]


def reported(model, tmp_path):
    model.report(tmp_path / "report.txt")
    return flat((tmp_path / "report.txt").read_text(encoding="utf-8"))


def offered(text):
    return re.search(r'[Tt]ry "(.+?)"', flat(text))[1]


@pytest.mark.parametrize("age", ["age", "scale(age)", "I(-age / 10)"])
def test_people_differ_as_simulated_whatever_the_units(data, age):
    text = sw.lm(f"y ~ {age} + ({age} | person)", data).overview()
    level = r"where age is # \(the mean\), mean y varies from one person to another with an SD of #"
    at, sd, reach = figures(level + ", so about 95% of them lie within #", text)
    assert (at, sd, reach) == (13.5, pytest.approx(4, abs=0.6), pytest.approx(1.96 * sd, abs=0.02))
    slopes = (
        r"slope of age varies by person \(SD #\): for about 95% of them it lies between # and #"
    )
    assert figures(slopes, text) == pytest.approx([0.5, 1.02, 2.98], abs=0.2)
    assert "Caution" not in flat(text)


def test_a_random_difference_names_its_two_sides(data):
    text = sw.lm("time ~ task + (task | person)", data).overview()
    pattern = r"difference for task \(old against new\) varies .*? between # and #"
    assert figures(pattern, text) == pytest.approx([-7.94, -2.06], abs=0.6)
    assert figures("where task is new, mean time varies .*? SD of #", text)[0] < 1.3


def test_each_level_can_have_a_spread_of_its_own(data):
    text = sw.lm("time ~ task + (0 + task | person)", data).variances().explain()
    sds = figures("task is new, .*? SD of #.*task is old, .*? SD of #", text)
    assert sds == pytest.approx([1, 1.8], abs=0.3)


def test_counts_vary_in_ratios(data):
    text = sw.glm("count ~ z + (z | person)", data, family="poisson").overview()
    pattern = "rate ratio for each unit of z varies .*? between # and #"
    assert figures(pattern, text) == pytest.approx(np.exp([0.106, 0.694]), abs=0.15)
    levels = figures("count of count is between # and # times the typical", text)
    assert levels == pytest.approx(np.exp([-0.98, 0.98]), rel=0.2)


def test_odds_are_for_a_typical_person(data, tmp_path):
    model = sw.glm("hit ~ z + (1 | person)", data, family="binomial")
    text = model.overview()
    assert figures("For a typical person: .*? are # times as high", text)[0] < 0.5
    assert "log-odds of hit = 1 for a typical person, where z is 0" in flat(text)
    assert "The results are for a typical person." in reported(model, tmp_path)


@pytest.mark.parametrize(
    ("random", "inner"),
    [("(1 | school/pupil)", "pupil × school"), ("(1 | person) + (1 | school)", "person")],
)
def test_nested_groups_are_told_within_their_own(data, random, inner):
    text = sw.lm(f"mark ~ 1 + {random}", data).overview()
    pattern = f"Within the same school, mean mark varies from one {inner} to another .*? SD of #"
    assert figures(pattern, text) == pytest.approx([1], abs=0.25)
    assert figures("#% for school", text)[0] > 60 > 20 > figures(f"#% for {inner}", text)[0]
    assert "predictors" not in flat(text)


def test_a_variance_of_zero_is_no_claim_that_groups_are_alike(data):
    alike = data.assign(z=data.z - data.groupby("person").z.transform("mean"))
    text = flat(sw.lm("z ~ 1 + (1 | person)", alike).overview())
    assert "differ no more than chance" in text
    assert "a variance is estimated as zero (for person)" in text


def test_the_two_levels_of_a_predictor_are_apart(data):
    assert figures(
        "is # within groups of person, but # between",
        sw.lm("mood ~ stress + (1 | person)", data).overview(),
    ) == pytest.approx([-1, 2.55], abs=0.3)
    for sign in "+*":
        formula = f"mood ~ within(stress, person) {sign} between(stress, person) + (1 | person)"
        text = flat(sw.lm(formula, data).overview())
        assert re.search(rf"stress within person, mood is {N} lower", text)
        assert re.search(rf"mood is {N} higher", text)
        assert not re.search("share a variable|includes the change", text)


def test_betas_by_level_give_both_sds(data):
    text = sw.lm("mark ~ within(z, person) + (1 | person)", data).standardize("level").overview()
    within, between = figures("is # units within groups, and # units between", text)
    assert within == pytest.approx(1, abs=0.1)
    assert between == pytest.approx(data.groupby("person").mark.mean().std(), rel=0.03)


def test_a_missing_slope_draws_advice_that_cures_it(data):
    text = sw.lm("y ~ age + (1 | person)", data).overview()
    assert figures("association with age differs .*? grows # times", text)[0] > 1.5
    assert "Caution" not in flat(sw.lm(offered(text), data).overview())
    assert "Caution" not in flat(sw.lm("mark ~ age + z + (1 | person)", data).overview())


def test_overdispersion_draws_advice_that_cures_it(data):
    text = flat(sw.glm("wild ~ z + (1 | person)", data, family="poisson").check().explain())
    assert "derive(row_id='row()')" in text
    assert "negative_binomial" not in text
    cured = sw.glm(offered(text), data.assign(row_id=data.index), family="poisson")
    assert "Dispersion" not in flat(cured.check().explain())


def test_no_bootstrap_is_offered_that_would_be_refused(data):
    tailed = data.assign(y=data.mark + np.random.default_rng(1).standard_t(2, len(data)))
    texts = [
        flat(sw.lm(formula, tailed).check().explain())
        for formula in ("y ~ z + (1 | person) + (1 | age)", "y ~ z | person")
    ]
    assert all("Normality (" in text for text in texts)
    assert "bootstrap" not in texts[0]
    assert "cluster='person' (--cluster person) and take intervals" in texts[1]
    assert "Prediction intervals" not in texts[1]


def test_absorbed_effects_compare_within_groups(data):
    model = sw.lm("mood ~ stress | person + age", data)
    lead = "Comparing within the same person and allowing for age"
    assert figures(lead + ": .*? mood is # lower", model.overview()) == pytest.approx([1], abs=0.1)
    assert lead in flat(model.slopes("stress").explain())
    dummies = sw.lm("mood ~ stress + factor(person) + factor(age)", data).summary()
    whole = "Multiple R-squared: #"
    assert figures(whole, model.summary()) == figures(whole, dummies)


def test_a_report_of_absorbed_effects_gives_each_slope_its_own_beta(data, tmp_path):
    text = reported(sw.lm("mood ~ stress + z | person", data), tmp_path)
    for name in ("stress", "z"):
        b, beta = figures(f"association of {name} with mood .*? b = #.*? β = #", text)
        assert beta == pytest.approx(b * data[name].std() / data.mood.std(), abs=0.01)
    assert "***" not in text


def test_a_spline_is_one_curve(data):
    model = sw.lm("arch ~ ns(age, 3)", data)
    text = model.overview()
    course = "rises from # where age is 10 to a peak of # at #, then falls to # at 17"
    assert figures(course, text) == pytest.approx([-9, 0, 13, -16], abs=0.6)
    assert "The intercept is the predicted arch where age is 10." in flat(text)
    assert "mean nothing one by one" in flat(text)


def test_a_random_curve_is_told_once(data):
    text = flat(sw.lm("arch ~ ns(age, 2) + (ns(age, 2) | person)", data).variances().explain())
    assert text.count("has its own curve for age") == 1
    assert "spline" not in text


def test_a_slope_that_is_only_random_is_named(data):
    text = flat(sw.lm("y ~ 1 + (age | person)", data).overview())
    assert "Where age is 13.5 (the mean), mean y varies" in text
    assert "The slope of age is only in the random part" in text


@pytest.mark.parametrize(("shape", "cautioned"), [(3, True), (1e9, False)])
def test_the_overview_says_when_a_mixed_count_model_has_errors_that_are_too_small(shape, cautioned):
    # At a mean of 3, counts with a gamma shape of 3 vary twice as much as Poisson's.
    random, group = np.random.default_rng(0), np.arange(600) % 30
    mean = 3 * np.exp(random.normal(0, 0.3, 30))[group] * random.gamma(shape, 1 / shape, 600)
    data = {"y": random.poisson(mean), "x": random.normal(size=600), "g": group}
    text = " ".join(str(sw.glm("y ~ x + (1 | g)", data, "poisson").overview()).split())
    assert ("events would. The standard errors are too small." in text) == cautioned
    assert ("(1 | row_id)" in text) == cautioned


def test_a_count_given_to_a_logistic_model_is_sent_to_poisson():
    for values, counts in ([0, 1, 2, 5], True), ([0.5, 1, 2, 5], False):
        with pytest.raises(sw.SlopewiseError) as refusal:
            sw.glm("y ~ x", {"y": values, "x": [1, 2, 3, 4]})
        assert ("'poisson'" in str(refusal.value)) == counts
