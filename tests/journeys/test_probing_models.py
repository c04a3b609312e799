"""Probing awkward models: the numbers obey the model's predictions, and the words stay true."""

import numpy as np
import pytest
from scipy import special

import slopewise as sw
from slopewise.analyses.slopes.tables import region_nodes


def simulated(n=240):
    rng = np.random.default_rng(7)
    x, z, p = rng.normal(10, 2, n), rng.normal(0, 1, n), rng.lognormal(2, 0.5, n)
    g, h = rng.choice(["a", "b", "c"], n), rng.choice(["no", "yes"], n)
    signal = (x - 10) * (0.3 + z) + 2 * (h == "yes") * z + (g == "b")
    event = rng.random(n) < 1 / (1 + np.exp(-signal / 2))
    rest = {"b": 10 * rng.integers(0, 2, n), "twice": 2 * x, "w": rng.uniform(1, 3, n)}
    return {
        "y": rng.normal(30 + signal, 2),
        "e": event,
        "x": x,
        "z": z,
        "p": p,
        "g": g,
        "h": h,
    } | rest


DATA = simulated()


def lm(formula, **options):
    return sw.lm(formula, DATA, **options)


def says(text, words):
    return words in " ".join(str(text).split())


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ poly(x, 3) * z + p",
        "y ~ log(x) * z + sqrt(x) + p",
        "y ~ scale(x) * z + I(x^2) + offset(x / p)",
        "y ~ I(x / p) * z",
        "y ~ 0 + x:z + x * I(x > 10) + p",
    ],
)
def test_a_slope_is_the_rate_at_which_predictions_move(formula):
    model, step = lm(formula), 1e-4
    for row in model.slopes("x", at={"x": [8, 12], "z": [-1, 1], "p": 5}):
        case = {"x": [row["x"] - step, row["x"] + step], "z": row["z"], "p": 5}
        before, after = model.predict(case)["estimate"]
        assert row["estimate"] == pytest.approx((after - before) / (2 * step), rel=1e-6)


def test_a_ratio_can_be_probed_as_one_variable():
    ratio = sw.lm("y ~ r * z", DATA | {"r": DATA["x"] / DATA["p"]})
    model = lm("y ~ I(x / p) * z")
    assert model.slopes("I(x / p)")["estimate"] == pytest.approx(ratio.slopes("r")["estimate"])
    assert model.means("I(x/p)")["estimate"] == pytest.approx(ratio.means("r")["estimate"])
    assert says(model.slopes("I(x/p)"), "For each extra unit of x/p, y is")


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("focal", "terms"), [("x", "x * z"), ("h", "h * z"), ("x", "x * exp(z)")])
def test_the_slope_at_a_boundary_is_just_significant(family, focal, terms):
    model = sw.glm(f"{'y' if family == 'gaussian' else 'e'} ~ {terms}", DATA, family, se="HC1")
    found = model.johnson_neyman(focal, "z", level=0.8)
    assert found["cases_below"] == [(DATA["z"] < value).sum() for value in found["boundary"]]
    slopes = model.slopes(focal, at={"z": found["boundary"]})
    assert slopes["p_value"] == pytest.approx([0.2] * len(found), rel=1e-9)


def test_a_very_narrow_region_is_found():
    exact = DATA["x"] * (DATA["z"] - 0.3) + 1e-6 * DATA["y"]
    found = sw.lm("y ~ x * z", DATA | {"y": exact}).johnson_neyman("x", "z")
    assert found["boundary"] == pytest.approx([0.3, 0.3], abs=1e-5)
    assert found["slope_above"] == ["not significant", "positive"]


def test_a_slope_that_the_formula_fixes_has_no_boundary():
    assert len(lm("y ~ x:z:b").johnson_neyman("x", "z", at={"b": 0})) == 0


def test_percentage_points_are_the_change_in_predicted_probability():
    model = sw.glm("e ~ h * z", DATA)
    no, yes = model.predict({"h": ["no", "yes"], "z": 1})["estimate"]
    assert model.slopes("h", at={"z": 1})["points"] == pytest.approx([100 * (yes - no)])
    assert model.differences("h", at={"z": 1})["points"] == pytest.approx([100 * (no - yes)])


@pytest.mark.parametrize("method", ["variables", "two_sd", "x", "y", "columns"])
@pytest.mark.parametrize("name", ["x", "b", "log(p)"])
def test_a_standardised_slope_without_moderators_is_the_beta(method, name):
    model = lm("y ~ x + b + log(p)").standardize(method, interval="classical")
    (beta,) = (row["estimate"] for row in model.coefficients() if row["term"] == name)
    assert model.slopes(name)["estimate"] == pytest.approx([beta])


def test_effect_sizes_ignore_the_scale_of_the_weights():
    heavier = sw.lm("y ~ g", DATA | {"w": 100 * DATA["w"]}, weights="w")
    expected = lm("y ~ g", weights="w").differences("g")["cohens_d"]
    assert heavier.differences("g")["cohens_d"] == pytest.approx(expected)


def test_a_model_from_summary_statistics_gives_what_the_rows_give():
    names = ["y", "x", "z"]
    figures = sw.from_summary(
        "y",
        means={name: DATA[name].mean() for name in names},
        sds={name: DATA[name].std(ddof=1) for name in names},
        correlations=np.corrcoef([DATA[name] for name in names]),
        n=len(DATA["y"]),
    )
    expected = lm("y ~ x + z").differences("x")
    for column in ("estimate", "conf_low", "cohens_d", "in_sds"):
        assert figures.differences("x")[column] == pytest.approx(expected[column])


def test_a_skewed_moderator_is_probed_at_percentiles():
    skewed = DATA | {"p": DATA["p"] ** 3}
    table = sw.lm("y ~ x * p", skewed).slopes("x")
    assert table["p"] == pytest.approx(np.percentile(skewed["p"], [16, 50, 84]))
    assert says(table, "percentiles")


def test_an_empty_cell_is_named():
    kept = (DATA["g"] != "c") | (DATA["h"] != "yes")
    model = sw.glm("e ~ g * h", {name: column[kept] for name, column in DATA.items()})
    for table in model.means("g"), model.differences("h"), model.slopes("h"):
        assert table["estimate"][-1] is None
        assert says(table, "no cases where g is c and h is yes")
    assert None not in model.contrasts("g", [1 / 3, -1 / 3, 0])["points"]


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: lm("y ~ x + twice").slopes("x"), "slope of 'x', because 'twice'"),
        (lambda: lm("y ~ x * log(p)").slopes("x", at={"p": 0}), "'p' is 0"),
        (lambda: lm("y ~ x * log(p)").slopes("x", at={"log(p)": 1}), "original units"),
        (lambda: lm("y ~ x + log(x)").slopes("log(x)"), "slope of 'x'"),
        (lambda: lm("y ~ I(x / p)").slopes("x", by="I(x/p)"), "only one of them"),
        (lambda: lm("y ~ x + offset(z)").slopes("z"), "offset"),
        (lambda: lm("y ~ x * h").johnson_neyman("x", "h"), "numeric moderator"),
        (lambda: lm("y ~ x + g").means("g", at=["x"]), "by variable"),
        (lambda: lm("y ~ x + g").means("g", at={"x": range(10**12)}), "10,000"),
        (lambda: lm("y ~ x + z").differences("x", at={"x": range(5000)}), "limit is 10,000"),
    ],
)
def test_a_request_with_no_answer_is_refused(ask, cause):
    with pytest.raises(sw.SlopewiseError, match=cause):
        ask()


def test_significance_in_one_row_only_is_not_called_moderation():
    table = lm("y ~ x * z + x * p").slopes("x", at={"z": 1, "p": [8, 2000]})
    assert table["p_value"][0] < 0.05 < table["p_value"][1]
    assert says(table, "does not show that they differ")
    assert says(table, "At p = 2,000 the model extrapolates")


@pytest.mark.parametrize(
    ("terms", "count"),
    [
        ("x * z", 1),
        ("x * z + h * z", 2),
        ("x * p", 0),
        ("x * z * h", 0),
        ("x * g + h * b", 0),
        ("x * z + twice", 0),
        ("1", 0),
    ],
)
def test_only_clear_two_way_interactions_get_regions_in_an_explanation(terms, count):
    assert len(region_nodes(lm(f"y ~ {terms}")._subject, 0.95)) == count


def test_too_few_clusters_give_no_omnibus_test():
    data = DATA | {"site": np.arange(240) % 3}
    table = sw.lm("y ~ g * h", data, cluster="site").differences(["g", "h"], adjust="scheffe")
    assert set(table["omnibus_p_value"]) == {None}
    assert says(table.explain(), "too few clusters")
    t = table["statistic"][0]
    assert table["p_value"][0] == pytest.approx(special.fdtrc(5, 2, t**2 / 5))


def test_an_empty_cell_is_named_once_and_for_slopes_too():
    kept = (DATA["g"] != "a") | (DATA["h"] != "no")
    data = {name: values[kept] for name, values in DATA.items()}
    cause = "because there are no cases where g is a and h is no."
    model = sw.lm("y ~ x * g * h + x * z", data)
    assert says(model.slopes("x", by="h"), cause)
    assert says(sw.lm("y ~ g * h * factor(b)", data).means(["g", "h", "b"]), cause)
    regions = model.johnson_neyman("x", "z")
    assert says(regions, cause)
    assert not says(regions, "no boundary")


def test_a_logarithm_is_no_evidence_of_a_curve():
    model = lm("y ~ log(p) + h")
    assert says(model.slopes("p"), "The formula itself makes the slope of p change")
    assert not says(model.slopes("p"), "F(")
    assert says(model.slopes("log(p)", by="p"), "lets the slope of log(p) change with p")
    beta = model.standardize().coefficients()["estimate"][1]
    assert model.standardize().slopes("p")["estimate"] == [pytest.approx(beta)]


def test_significance_is_contrasted_only_for_the_same_pair():
    g, h = np.tile(["a", "b", "c"], 40), np.repeat(["no", "yes"], 60)
    data = {"g": g, "h": h, "y": 9 * (g == "c") + np.arange(120) % 4}
    said = sw.lm("y ~ g * h", data).differences("g", by="h").explain()
    assert says(said, "is uncertain")
    assert not says(said, "That one is significant")


def test_standard_units_are_mentioned_only_where_they_apply():
    model = sw.glm("e ~ x * h", DATA).standardize()
    assert not says(model.means("h"), "standard units")
    assert says(model.slopes("x"), "standard units")
