"""Frequency weights equal the rows that they count, and other laws of weights and clusters."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import slopewise as sw
from slopewise.models.kinds import HOMES


def simulated(n=90, seed=3):
    random = np.random.default_rng(seed)
    x, z = random.normal(5, 2, n), random.exponential(2, n) ** 2 + 0.1
    g = np.array(["a", "b", "c"])[random.permutation(n) % 3]
    signal = 0.4 * (x - 5) + 0.03 * (x - 5) * z + 0.8 * (g == "c")
    columns = {"x": x, "z": z, "g": g, "w": random.integers(0, 6, n), "v": random.normal(size=n)}
    columns |= {"y": 20 + signal + random.normal(size=n), "site": random.permutation(n) % 15}
    columns |= {"e": random.binomial(1, expit(signal)), "half": np.arange(n) % 2}
    columns |= {"s": random.binomial(9, expit(signal + random.normal(size=n)))}
    columns |= {"k": random.poisson(np.exp(1 + signal / 3))}
    columns |= {"wide": random.poisson(np.exp(1 + signal / 3) * random.gamma(2, size=n))}
    columns |= {"rating": np.digitize(signal + random.logistic(size=n), [-0.5, 0.5, 1.5])}
    utilities = np.outer([0, 0.4, -0.3], signal) + random.gumbel(size=(3, n))
    return pl.DataFrame(columns | {"mode": np.array(["bus", "car", "walk"])[utilities.argmax(0)]})


DATA = simulated()
EXPANDED = DATA[np.repeat(np.arange(len(DATA)), DATA["w"])]
COUNTED = {"weights": "w", "weight_type": "frequency"}
OUTCOMES = {"y": "gaussian", "e": "binomial", "cbind(s, 9 - s)": "binomial"}
OUTCOMES |= {"k": "poisson", "wide": "poisson", "I(wide)": "negative_binomial"}
OUTCOMES |= {"rating": "ordinal", "mode": "multinomial"}
ERRORS = [{}, {"se": "HC1"}, {"se": "HC3"}, {"cluster": "site"}, {"cluster": ["site", "g"]}]
ANALYSES = {
    "coefficients": lambda m: m.coefficients(),
    "fit_statistics": lambda m: m.fit_statistics(),
    "betas": lambda m: m.betas(),
    "columns": lambda m: m.standardize("columns").coefficients(),
    "median_mad": lambda m: m.standardize("median_mad").coefficients(),
    "centred": lambda m: m.center().coefficients(),
    "predict": lambda m: m.predict(DATA[:5]),
    "anova 1": lambda m: m.anova(1),
    "anova 3": lambda m: m.anova(3),
    "importance": lambda m: m.importance(),
    "test": lambda m: m.test("g[b] = g[c]"),
    "means": lambda m: m.means("g"),
    "differences": lambda m: m.differences("g"),
    "slopes": lambda m: m.slopes("x"),
    "regions": lambda m: m.johnson_neyman("x", "z"),
    "marginal_effects": lambda m: m.marginal_effects(),
    "leave_one_out": lambda m: m.leave_one_out(),
    "check": lambda m: m.check(),
    "bootstrap": lambda m: m.bootstrap(draws=60, method="case", interval="bca", of="betas"),
}


def test_every_kind_of_model_is_under_these_laws():
    assert set(OUTCOMES.values()) == set(HOMES)


def pair(formula, family="gaussian", **options):
    return (
        sw.glm(formula, DATA, family, **COUNTED, **options),
        sw.glm(formula, EXPANDED, family, **options),
    )


def same(first, second):
    assert first.columns == second.columns
    numeric = [
        n for n in first.columns if not any(isinstance(v, str) for v in first[n] + second[n])
    ]
    assert numeric
    for name in numeric:
        found, expected = (np.array(table[name], float) for table in (first, second))
        assert_allclose(found, expected, rtol=1e-6, atol=1e-9, err_msg=name)


# Models of categories cost the most, and HC1 and one-way clusters are parts of the other errors.
CASES = [(y, e) for y in OUTCOMES for e in ERRORS[:: 2 if y in ("rating", "mode") else 1]]


@pytest.mark.parametrize(("outcome", "errors"), CASES, ids=str)
def test_frequency_weights_equal_the_expanded_rows(outcome, errors):
    terms = "x * z + g + scale(v)" if "cluster" in errors else "x * z + g + poly(v, 2)"
    counted, expanded = pair(f"{outcome} ~ {terms}", OUTCOMES[outcome], **errors)
    for name, analysis in ANALYSES.items():
        if name != "regions" or errors.get("cluster") != ["site", "g"]:
            same(analysis(counted), analysis(expanded))
    firsts = np.cumsum(DATA["w"].to_numpy())[DATA["w"].to_numpy() > 0] - 1
    own, all_rows = (m.observations(dfbetas=True).to_polars() for m in (counted, expanded))
    assert_allclose(own.drop("row").to_numpy(), all_rows.drop("row")[firsts].to_numpy(), 1e-6, 1e-9)


def test_the_other_tables_of_counted_rows_equal_those_of_the_expanded_rows():
    counted, expanded = pair("y ~ x + g", cluster="site")
    for method in ("cluster", "wild"):
        same(*(m.bootstrap(draws=60, method=method) for m in (counted, expanded)))
    same(*(m.predict(DATA[:5], interval="prediction") for m in pair("y ~ x + g")))
    same(*(m.classification() for m in pair("e ~ x", "binomial")))
    same(*(m.coefficients() for m in pair("e ~ x + g", "binomial", firth=True)))
    same(*(sw.compare(*ms) for ms in zip(pair("y ~ x"), pair("y ~ x + g"), strict=True)))
    blocks = ["y ~ x", "g", "z"]
    same(sw.blocks(blocks, DATA, **COUNTED).comparison(), sw.blocks(blocks, EXPANDED).comparison())
    own, expected = (m.summary().splitlines() for m in pair("y ~ x + g"))
    assert own[2 : len(expected)] == expected[2:]


@pytest.mark.parametrize("errors", ERRORS[:3], ids=str)
def test_counted_groups_equal_the_expanded_groups(errors):
    counted = sw.lm_by("y ~ x + z", DATA, "half", **COUNTED, **errors)
    expanded = sw.lm_by("y ~ x + z", EXPANDED, "half", **errors)
    same(counted.coefficients(), expanded.coefficients())
    same(counted.fit_statistics(), expanded.fit_statistics())
    same(counted[1].betas(), expanded[1].betas())


def test_the_sentences_of_counted_rows_differ_only_in_what_they_count():
    counted, expanded = (str(m.explain()).split("\n\n")[1:] for m in pair("y ~ x * z + g"))
    # Copies of a row stand together, which the checks take for dependence.
    assert counted == [part for part in expanded if "Neighbouring" not in part]


def test_huge_counts_cost_no_more_than_their_rows():
    small = sw.glm("e ~ x + g", DATA, **COUNTED)
    huge = sw.glm("e ~ x + g", DATA.with_columns(pl.col("w") * 10**10), **COUNTED)
    assert_allclose(
        huge.coefficients()["std_error"], np.divide(small.coefficients()["std_error"], 1e5)
    )
    assert huge.fit_statistics()["n"] == [len(EXPANDED) * 10**10]
    assert f"({len(EXPANDED) * 10**10:,} cases)" in huge.overview()


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_scale_of_sampling_weights_does_not_matter(outcome):
    first, second = (
        sw.glm(
            f"{outcome} ~ x * z + g",
            DATA.with_columns(pl.col("w") * scale),
            OUTCOMES[outcome],
            weights="w",
            weight_type="sampling",
        )
        for scale in (1e-4, 3000)
    )
    for analysis in ANALYSES.values():
        same(analysis(first), analysis(second))


def test_a_group_rescales_its_own_sampling_weights():
    options = {"weights": "w", "weight_type": "sampling"}
    groups = sw.lm_by("y ~ x", DATA, "half", **options)
    alone = sw.lm("y ~ x", DATA.filter(half=1), **options).fit_statistics()
    same(groups[1].fit_statistics(), alone)
    assert groups.fit_statistics()["sigma"][1] == pytest.approx(alone["sigma"][0])


def test_clusters_nested_in_others_add_nothing():
    data = DATA.with_columns(desk=pl.col("site") * 2 + pl.col("half"))
    both, outer = (sw.lm("y ~ x + z", data, cluster=c) for c in (["desk", "site"], "site"))
    same(both.betas(), outer.betas())


PANEL = simulated(240, 8).with_columns(
    region=pl.col("site") // 4,
    lone=pl.col("site") == 3,
    shared=pl.col("site").is_in([3, 4]),
    own=pl.col("x") * (pl.col("site") == 7),
)


@pytest.mark.parametrize("outcome", ["y", "e", "k"])
@pytest.mark.parametrize(
    "terms",
    [
        "x + factor(site)",
        "x + 0 + factor(site)",
        "x + lone + g",
        "x + shared",
        "x + own + z",
        "x + factor(region)",
        "x * lone + shared",
        "factor(site)",
    ],
)
def test_an_error_is_null_just_where_deleting_a_cluster_loses_the_estimate(terms, outcome):
    formula = f"{outcome} ~ {terms}"
    table = sw.glm(formula, PANEL, OUTCOMES[outcome], cluster="site").coefficients()
    names = table["term"]
    columns = [_column(name) for name in names]
    lost = np.zeros(len(names), bool)
    for site in range(15):
        x = np.array(columns).T[PANEL["site"].to_numpy() != site]
        lost |= ~np.isclose(np.diag(np.linalg.pinv(x) @ x), 1)
    assert [error is None for error in table["std_error"]] == lost.tolist()
    assert [p is None for p in table["p_value"]] == lost.tolist()


def _column(name):
    values = np.ones(len(PANEL))
    for part in name.split(":") if name != "(Intercept)" else ():
        variable, _, level = part.rstrip("]").partition("[")
        column = PANEL[variable.removeprefix("factor(").removesuffix(")")]
        values = (
            values
            * (column.cast(str).str.to_lowercase() == level.lower() if level else column).to_numpy()
        )
    return values


def test_no_test_rests_on_the_dummies_of_the_clustered_unit():
    model = sw.lm("y ~ x + factor(site)", PANEL, cluster="site")
    assert model.fit_statistics()["statistic"] == [None]
    assert [p is None for p in model.anova()["p_value"]] == [False, True, True]
    assert set(model.differences("site")["p_value"]) == {None}
    assert [se is None for se in model.betas()["beta_se"]] == [False] + [True] * 14
    assert [se is None for se in model.bootstrap(draws=50)["std_error"][1:3]] == [False, True]
    assert model.test("factor(site)[1] = 0")["p_value"] == [None]
    assert "within a single cluster" in model.overview()


@pytest.mark.parametrize(
    ("formula", "method"),
    [
        ("y ~ center(x) + center(x):z", "variables"),
        ("y ~ I(scale(x) + scale(z)) + v", "variables"),
        ("y ~ center(x) * center(z)", "columns"),
        ("y ~ scale(x) + z", "y"),
        ("scale(y) ~ x + z", "x"),
        ("y ~ I(center(x)^2) + z", "variables"),
    ],
)
def test_beta_errors_allow_for_what_the_formula_estimates(formula, method):
    data = simulated(400, 5).with_columns(z=pl.col("z") ** 0.25)
    data = data.with_columns(y=pl.col("y") + 3 * pl.col("x") * pl.col("z"))
    refits = (sw.lm(formula, data.filter(np.arange(400) != row)) for row in range(400))
    left_out = [m.standardize(method, interval="classical").betas()["beta"] for m in refits]
    jackknife = np.sqrt(399 * np.var(left_out, axis=0))
    errors = sw.lm(formula, data).standardize(method).betas()["beta_se"]
    assert errors == pytest.approx(jackknife, rel=0.05)


@pytest.mark.parametrize("ratio", ["I(z/x)", "log(z/x)", "scale(z/x)"])
def test_at_the_means_is_where_centring_puts_a_ratio(ratio):
    data = DATA.filter(pl.col("x") > 1)
    model = sw.lm(f"y ~ v + {ratio} * g", data)
    centred = model.center().coefficients()["estimate"]
    assert model.means("g")["estimate"][0] == pytest.approx(centred[0])
    assert model.differences("g")["estimate"][0] == pytest.approx(-centred[3])
    plain = sw.lm(f"y ~ x + {ratio}", data)
    assert f"the predicted y is {data['y'].mean():.2f}" in plain.explain()
