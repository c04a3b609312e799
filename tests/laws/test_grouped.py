"""What must hold of any model with groups, whatever the data. The data are simulated."""

import pickle
from functools import cache
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from journeys.reading_samples import stream_small_files
from numpy.testing import assert_allclose
from scipy import special

import slopewise as sw

FILE = Path(__file__).parents[1] / "oracle" / "grouped.csv"
DATA = pl.read_csv(FILE)
MODELS = {
    "slopes": ("y ~ x * age + g + (x | id)", "gaussian", {}),
    "weighted": ("y ~ x + g + (1 | id)", "gaussian", {"weights": "v"}),
    "nested": ("y ~ x + g + (1 | school/id)", "gaussian", {}),
    "crossed": ("y ~ ns(x, 2) + g + (1 | id) + (1 | item)", "gaussian", {}),
    "two levels": ("y ~ within(x, id) + between(x, id) + g + (1 | id)", "gaussian", {}),
    "logistic": ("event ~ x + g + (1 | id)", "binomial", {}),
    "poisson": ("count ~ x + g + (1 | id)", "poisson", {}),
    "absorbed": ("y ~ x * age + g | id", "gaussian", {}),
    "absorbed twice": ("y ~ x + g | id + item", "gaussian", {"cluster": "school"}),
    "singletons": ("y ~ x + g | id^wave + item", "gaussian", {"se": "HC1"}),
}
every_model = pytest.mark.parametrize("name", MODELS)


def fitted(name, data=DATA, **more):
    formula, family, options = MODELS[name]
    return sw.glm(formula, data, family, **options | more)


def numbers(table):
    found = table.to_polars()
    return found.select(pl.selectors.numeric()).cast(float).to_numpy()


def answers(model):
    return {
        "coefficients": numbers(model.coefficients()),
        "betas": numbers(model.betas()),
        "statistics": numbers(model.fit_statistics()),
        "tests": numbers(model.anova(3)),
        "means": numbers(model.means("g")),
        "differences": numbers(model.differences("g")),
        "effects": np.sort(numbers(model.group_effects())[:, 0]),
    }


@cache
def usual(name):
    return answers(fitted(name))


def assert_same(found, expected):
    for key, values in expected.items():
        assert_allclose(found[key], values, rtol=2e-5, atol=1e-7, err_msg=key)


def columns(table, *names):
    return np.array([table[name] for name in names], float)


@every_model
def test_the_order_of_rows_changes_nothing(name):
    assert_same(answers(fitted(name, DATA.sample(fraction=1, shuffle=True, seed=1))), usual(name))


@every_model
@pytest.mark.parametrize(
    "label",
    [pl.format("p {}", 100 - pl.col("id")), 9 * 10**14 + 7919 * pl.col("id"), -pl.col("id") / 8],
    ids=["text", "huge", "fractions"],
)
def test_the_labels_of_groups_change_nothing(name, label):
    assert_same(answers(fitted(name, DATA.with_columns(id=label))), usual(name))


@pytest.mark.parametrize("formula", ["y ~ x + (1 | id)", "y ~ x | id"])
def test_identifiers_too_long_for_a_float_are_never_merged(formula):
    with pytest.raises(sw.SlopewiseError, match="'id' holds numbers too long to tell apart"):
        sw.lm(formula, DATA.with_columns(pl.col("id") + 2**60))


@every_model
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e5, 1e9)])
def test_units_and_origins_change_no_beta_or_test(name, scale, shift):
    model = fitted(name, DATA.with_columns(pl.col("x") * scale + shift, pl.col("y") / scale + 1e3))
    for ask, names in [
        (lambda m: m.betas(), ("beta", "conf_low", "conf_high", "p_value")),
        (lambda m: m.anova(3), ("statistic", "p_value")),
        (lambda m: m.differences("g"), ("statistic", "p_value")),
    ]:
        assert_allclose(columns(ask(model), *names), columns(ask(fitted(name)), *names), 1e-4, 1e-7)


@every_model
@pytest.mark.parametrize("way", ["file", "stream", "dask"])
def test_the_way_in_changes_nothing(name, way, monkeypatch):
    if way != "file":
        stream_small_files(monkeypatch)
    data = dd.from_pandas(DATA.to_pandas(), npartitions=3) if way == "dask" else FILE
    assert_same(answers(fitted(name, data)), usual(name))


@every_model
def test_a_pickled_model_answers_the_same(name):
    model = pickle.loads(pickle.dumps(fitted(name)))
    assert_same(answers(model), usual(name))
    assert model.predict(DATA[:9]).to_dicts() == fitted(name).predict(DATA[:9]).to_dicts()


@pytest.mark.parametrize("name", [name for name in MODELS if name != "weighted"])
def test_frequency_weights_are_copies_of_rows(name):
    copies = DATA[np.repeat(np.arange(len(DATA)), DATA["w"])]
    weighted = fitted(name, weights="w", weight_type="frequency")
    assert_same(answers(weighted), answers(fitted(name, copies)))


def test_the_scale_of_precision_weights_changes_no_answer():
    found = answers(fitted("weighted", DATA.with_columns(pl.col("v") * 1000)))
    assert_same(found, {k: v for k, v in usual("weighted").items() if k != "statistics"})


@pytest.mark.parametrize(
    "options", [{}, {"weights": "v"}, {"se": "HC1"}, {"cluster": "wave"}], ids=str
)
@pytest.mark.parametrize("factors", [["id"], ["id", "item"]], ids=str)
def test_absorbed_effects_are_dummies(factors, options):
    data = DATA.filter(pl.len().over("id") > 1)
    absorbed = sw.lm(f"y ~ x * z + g | {' + '.join(factors)}", data, **options)
    dummies = sw.lm("y ~ x * z + g" + "".join(f" + factor({f})" for f in factors), data, **options)
    for ask, names in [
        (lambda m: m.coefficients(), ("estimate", "std_error", "p_value")),
        (lambda m: m.betas(), ("beta", "p_value")),
        (lambda m: m.anova(), ("df", "statistic", "p_value")),
    ]:
        for term in ("x", "z", "x:z"):
            own, theirs = (ask(model).row(term) for model in (absorbed, dummies))
            assert [own[n] for n in names] == pytest.approx([theirs[n] for n in names], rel=1e-6)
    for ask in (lambda m: m.differences("g"), lambda m: m.slopes("x", by="z")):
        names = ("estimate", "std_error", "p_value")
        assert_allclose(columns(ask(absorbed), *names), columns(ask(dummies), *names), 1e-6)
    assert_allclose(absorbed.residuals(), dummies.residuals(), atol=1e-7)
    for name in ("n", "r_squared", "adj_r_squared", "sigma", "aic"):
        assert absorbed.fit_statistics()[name] == pytest.approx(dummies.fit_statistics()[name])


def test_one_absorbed_factor_has_the_leverages_of_its_dummies():
    data = DATA.filter(pl.len().over("id") > 1)
    absorbed, dummies = (sw.lm(f"y ~ x {id}", data, se="HC3") for id in ("| id", "+ factor(id)"))
    own, theirs = (model.coefficients().row("x") for model in (absorbed, dummies))
    assert own["std_error"] == pytest.approx(theirs["std_error"])
    names = ("leverage", "student_residual")
    assert_allclose(
        columns(absorbed.observations(), *names), columns(dummies.observations(), *names)
    )


@pytest.mark.parametrize("effects", ["id", "id + item"])
def test_an_absorbed_predictor_predicts_only_at_its_groups_own_value(effects):
    # Its mean is 0, and so is the value of some groups, which leaves no size to judge rounding by.
    data = DATA.filter(pl.col("id") < 13).group_by("id").head(6).filter(pl.len().over("id") == 6)
    data = pl.concat(data.with_columns(pl.col("id") + 20 * k, dose=0.1 * k) for k in (-1, 0, 1))
    model = sw.lm(f"y ~ x + dose | {effects}", data)
    assert model.coefficients().row("dose")["estimate"] is None
    assert_allclose(model.predict(data)["estimate"], model.fitted())
    assert set(model.predict(data.with_columns(dose=5))["estimate"]) == {None}


@pytest.mark.parametrize("cluster", ["id", "school"])
def test_a_clustered_mean_has_the_error_of_the_groups_drawn(cluster):
    # x has no part between groups, so both models have one slope and one mean.
    data = DATA.filter(pl.len().over("id") > 1).with_columns(
        pl.col("x") - pl.col("x").mean().over("id")
    )
    absorbed, plain = (
        sw.lm(f, data, cluster=cluster).means("x", at={"x": 0}) for f in ("y ~ x | id", "y ~ x")
    )
    names = ("estimate", "std_error")
    assert_allclose(columns(absorbed, *names), columns(plain, *names))


@pytest.mark.parametrize("rows", [len(DATA), 120_000])
@pytest.mark.parametrize("formula", ["y ~ x + treated:after", "y ~ x + treated * after"])
def test_a_treatment_of_one_cluster_has_no_clustered_error(formula, rows):
    data = DATA.sample(rows, with_replacement=rows > len(DATA), seed=1)
    data = data.with_columns(after=1 * (pl.col("wave") > 2003))
    for treated, has_error in ([3], False), ([3, 5, 8], True):
        own = data.with_columns(
            treated=1 * pl.col("id").is_in(treated), y=np.random.default_rng(0).normal(size=rows)
        )
        model = sw.lm(f"{formula} | id + wave", own, cluster="id")
        table = model.coefficients()
        assert "(Intercept)" not in str(model)
        assert (table.row("treated:after")["std_error"] is not None) == has_error
        assert table.row("x")["std_error"] > 0


@pytest.mark.parametrize(("family", "outcome"), [("gaussian", "y"), ("poisson", "count")])
def test_one_slope_lies_inside_its_within_and_between_parts(family, outcome):
    first, second = (
        sw.glm(f"{outcome} ~ {terms} + (1 | id)", DATA, family, reml=False)
        for terms in ("x", "within(x, id) + between(x, id)")
    )
    step = sw.compare(first, second).to_dicts()[1]
    low, high = (model.fit_statistics()["log_likelihood"][0] for model in (first, second))
    assert (step["df"], step["statistic"]) == (1, pytest.approx(2 * (high - low)))


def test_an_absorbed_predictor_changes_no_test_of_equal_variance(monkeypatch):
    stream_small_files(monkeypatch)
    first, second = (sw.lm(f"y ~ {terms} | id", FILE).check() for terms in ("x", "x + age + arm"))
    assert first.row("breusch_pagan")["p_value"] == pytest.approx(
        second.row("breusch_pagan")["p_value"]
    )


def test_a_logistic_betas_interval_counts_the_groups():
    beta = fitted("logistic").betas().row("x")
    half = (beta["conf_high"] - beta["conf_low"]) / 2
    assert half / beta["beta_se"] == pytest.approx(
        special.stdtrit(DATA["id"].n_unique() - 1, 0.975)
    )


def test_the_within_slope_is_the_absorbed_one():
    within = sw.lm("y ~ within(x, id) + between(x, id) + (1 | id)", DATA).coefficients()
    assert within["estimate"][1] == pytest.approx(
        sw.lm("y ~ x | id", DATA).coefficients().row("x")["estimate"]
    )


def test_level_betas_use_the_sds_of_their_own_level():
    model = sw.lm("y ~ within(x, id) + age + (1 | id)", DATA)
    between, within = sw.lm("y ~ 1 + (1 | id)", DATA).variances()["sd"]
    x = DATA.select(pl.col("x") - pl.col("x").mean().over("id"))["x"]
    ratios = np.array([x.std() / within, DATA.unique("id")["age"].std() / between])
    found = model.standardize("level").coefficients()
    assert_allclose(found["estimate"][1:], model.coefficients()["estimate"][1:] * ratios, 1e-6)
    assert_allclose(found["p_value"][1:], model.coefficients()["p_value"][1:], 1e-6)


def test_level_betas_are_weighted_but_ignore_the_weights_scale():
    formula = "y ~ within(x, id) + age + (1 | id)"
    model, larger = (
        sw.lm(formula, DATA.with_columns(pl.col("v") * k), weights="v") for k in (1, 50)
    )
    betas = model.standardize("level").coefficients()["estimate"][1:]
    assert_allclose(larger.standardize("level").coefficients()["estimate"][1:], betas, 1e-5)
    x, v = pl.col("x"), pl.col("v")
    x, v = DATA.select(x - ((x * v).sum() / v.sum()).over("id"), v).to_numpy().T
    residual = sw.lm("y ~ 1 + (1 | id)", DATA, weights="v").variances()["variance"][-1] / v.mean()
    ratio = np.sqrt(np.average(x**2, weights=v) * len(x) / (len(x) - 1) / residual)
    assert betas[0] == pytest.approx(model.coefficients()["estimate"][1] * ratio, rel=1e-5)


@pytest.mark.parametrize("name", ["slopes", "absorbed"])
def test_a_slope_is_just_significant_at_a_johnson_neyman_boundary(name):
    model = fitted(name)
    ends = [end for end in model.johnson_neyman("x", "age")["boundary"] if end is not None]
    assert ends
    assert_allclose(model.slopes("x", by="age", at={"age": ends})["p_value"], 0.05, 1e-5)


@pytest.mark.parametrize("name", ["slopes", "nested", "logistic"])
def test_a_bootstrap_of_groups_has_about_the_models_own_errors(name):
    model = fitted(name)
    errors = np.divide(model.bootstrap(draws=150)["std_error"], model.coefficients()["std_error"])
    assert ((errors > 0.7) & (errors < 1.9)).all(), errors


def test_a_bootstrap_of_balanced_groups_resamples_their_means():
    random = np.random.default_rng(2)
    y = 3 * random.normal(size=(12, 1)) + random.normal(size=(12, 5))
    model = sw.lm("y ~ 1 + (1 | id)", {"y": y.ravel(), "id": np.repeat(np.arange(12), 5)})
    # The SE of a mean of 12 groups. Resampled rows would give less than half of it.
    expected = y.mean(axis=1).std() / np.sqrt(12)
    assert model.bootstrap(draws=400)["std_error"][0] == pytest.approx(expected, rel=0.1)


def test_a_wide_file_gives_the_classical_repeated_measures_tests(tmp_path):
    random, (arms, people, times) = np.random.default_rng(3), (2, 9, 3)
    y = random.normal(size=(arms, people, times)) + 2 * random.normal(size=(arms, people, 1))
    y += np.arange(arms)[:, None, None] * np.arange(times) / 2
    wide = pl.DataFrame(y.reshape(-1, times), ["pre", "mid", "post"]).with_columns(
        id=pl.row_index(), arm=np.repeat(["a", "b"], people)
    )
    wide.write_csv(tmp_path / "wide.csv")
    long = sw.read(tmp_path / "wide.csv").longer(["pre", "mid", "post"], names_to="time")
    model = sw.lm("value ~ arm * time + (1 | id)", long)

    arm, time, cell, person = (y.mean(over, keepdims=True) for over in [(1, 2), (0, 1), 1, 2])
    df = np.array([arms - 1, times - 1, (arms - 1) * (times - 1)])
    error_df = arms * (people - 1) * np.array([1, times - 1, times - 1])
    effects = [arm - y.mean(), time - y.mean(), cell - arm - time + y.mean()]
    errors = [person - arm, *[y - person - cell + arm] * 2]
    effect, error = ([np.mean(each**2) for each in own] for own in (effects, errors))
    expected = [df, error_df, effect / df / (error / error_df)]
    for kind in (1, 2, 3):
        found = columns(model.anova(kind), "df", "df_denominator", "statistic")
        assert_allclose(found, expected, 1e-5)
