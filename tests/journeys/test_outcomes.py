"""Negative binomial, ordinal and multinomial models as they are used, and awkward data for them."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from journeys.reading_samples import stream_small_files
from journeys.test_streams_cluster import client  # noqa: F401
from laws.test_invariances import DRAWS, simulated
from numpy.testing import assert_allclose
from scipy import optimize, special

import slopewise as sw
from slopewise.cli import main
from slopewise.models.likelihood import starting

KINDS = ["negative_binomial", "ordinal", "multinomial"]
DATA = {family: simulated(1, family) for family in KINDS}
RATINGS, FORMULA = DATA["ordinal"], "y ~ x * z + g"
kinds, of_categories = (pytest.mark.parametrize("family", each) for each in (KINDS, KINDS[1:]))


def said(result):
    return " ".join(str(result).split())


def numbers(table):
    return np.array([table["estimate"], table["std_error"]], float)


def with_y(y, data=RATINGS):
    return data.with_columns(y=y)


def where(condition, value):
    return with_y(pl.when(condition).then(value).otherwise("y"))


def warnings(model):
    return {row["check"] for row in model.check() if row["verdict"] in ("warning", "serious")}


@pytest.mark.parametrize(
    ("family", "data", "cause"),
    [
        ("ordinal", with_y(pl.col("x").floor() // 3), "Complete separation: 'x' predicts"),
        ("multinomial", with_y(pl.col("x").floor() // 3), "Complete separation: 'x' predicts"),
        ("ordinal", where(pl.col("g") == "c", 3), "always '3' where 'g' is 'c'"),
        ("multinomial", where((pl.col("g") == "c") & (pl.col("y") == 1), 2), "never '1' where"),
        ("negative_binomial", where(pl.col("g") == "c", 0), "always 0 where 'g' is 'c'"),
        ("ordinal", with_y("site"), r"none is declared. Write the outcome as factor\(y, levels"),
        ("ordinal", with_y("p"), "240 categories, and the limit is 30"),
        ("multinomial", with_y(1), "nothing to explain"),
        ("negative_binomial", with_y("p"), "cannot be negative or fractional"),
    ],
)
def test_what_has_no_fit_is_refused_with_its_cause(family, data, cause):
    with pytest.raises(sw.SlopewiseError, match=cause):
        sw.glm("y ~ x + g", data, family)


def test_an_empty_cell_in_the_middle_of_a_scale_is_no_separation():
    data = where((pl.col("g") == "c") & (pl.col("y") == 1), 2)
    assert np.abs(numbers(sw.glm("y ~ g", data, "ordinal").coefficients())).max() < 2


@of_categories
def test_a_declared_category_with_no_rows_is_left_out_and_named(family):
    declared = with_y(pl.col("y").cast(str).cast(pl.Enum(["0", "1", "odd", "2", "3"])))
    model, plain = (sw.glm("y ~ x", data, family) for data in (declared, RATINGS))
    assert_allclose(numbers(model.coefficients()), numbers(plain.coefficients()))
    assert "leaves out “odd”, which no row has" in said(model.overview())


@of_categories
def test_the_only_row_of_a_category_can_be_left_out(family):
    model = sw.glm("y ~ x", where(pl.int_range(240) == 7, 4), family)
    assert "row 8" in said(model.observations().explain())
    assert ("rarest category occurs 1 time" in said(model.overview())) == (family != "ordinal")
    assert min(model.bootstrap(draws=50)["draws"]) > 20


def test_a_level_of_one_row_costs_only_its_own_robust_error():
    lone = pl.int_range(240) == RATINGS["y"].to_list().index(1)
    data = RATINGS.with_columns(g=pl.when(lone).then(pl.lit("lone")).otherwise("g"))
    model = sw.glm("y ~ x + g", data, "ordinal")
    assert [error is None for error in model.betas()["beta_se"]] == [False] * 3 + [True]
    assert "tests and intervals of g[lone] are not" in said(
        sw.glm("y ~ x + g", data, "ordinal", se="HC1").overview()
    )


def test_an_ordinal_outcome_has_no_reference():
    with pytest.raises(sw.SlopewiseError, match=r"no reference category.*'multinomial'"):
        sw.glm(FORMULA, RATINGS, "ordinal", reference={"y": 2})


def test_a_caution_calls_thresholds_by_their_name():
    text = said(sw.glm("y ~ x + g", RATINGS, "ordinal", cluster="g").overview())
    assert "no standard error or test for the thresholds, g[b]" in text
    assert "Intercept" not in text


@kinds
def test_robust_errors_promise_nothing_about_unequal_variances(family):
    model = sw.glm(FORMULA, DATA[family], family, se="HC1")
    assert "Standard errors are robust (HC1)." in said(model.overview())


def test_a_group_that_lacks_a_category():
    data = where((pl.col("g") == "c") & (pl.col("y") == 1), 2)
    groups = sw.lm_by("y ~ x", data, "g", "ordinal")
    alone = sw.glm("y ~ x", data.filter(g="c"), "ordinal")
    assert_allclose(numbers(groups.coefficients())[:, 2:], numbers(alone.coefficients()))
    assert_allclose(numbers(groups["c"].thresholds()), numbers(alone.thresholds()))
    assert "runs 0 < 2 < 3" in said(groups["c"].overview())
    (failure,) = sw.lm_by("y ~ x", data, "g", "multinomial").failures()
    assert (failure["g"], failure["cause"][:16]) == ("c", "'y' is never '1'")


@of_categories
@pytest.mark.parametrize("count", [11, 30])
def test_many_categories(family, count):
    data = with_y(pl.int_range(600) % count, simulated(0, "ordinal", 600))
    model = sw.glm("y ~ x", data, family)
    assert_allclose(model.fitted().mean(axis=0), np.bincount(data["y"]) / 600, atol=1e-3)
    assert said(model.overview()).count("instead of") == 2
    assert "likeliest categories" in model.plot().note


def log_likelihood(y, mean, theta):
    ways = special.gammaln(y + theta) - special.gammaln(theta) - special.gammaln(y + 1)
    return np.sum(ways - theta * np.log1p(mean / theta) - y * np.log1p(theta / mean))


@pytest.mark.parametrize("theta", [0.01, 300])
def test_theta_near_its_limits_is_the_maximum(theta):
    random = np.random.default_rng(0)
    y = random.poisson(50 * random.gamma(theta, 1 / theta, 2000))
    best = optimize.minimize_scalar(lambda t: -log_likelihood(y, y.mean(), np.exp(t)), (-5, 5))
    (found,) = sw.glm("y ~ 1", {"y": y}, "negative_binomial").fit_statistics()
    assert found["theta"] == pytest.approx(np.exp(best.x), rel=1e-3)


def test_one_huge_count_does_not_hide_a_small_theta():
    x, y = np.r_[np.tile([0, 1], 9), 6], np.r_[np.tile([0, 0, 0, 0, 9, 30], 3), 5000]
    model = sw.glm("y ~ x", {"x": x, "y": y}, "negative_binomial")
    poisson = sw.glm("y ~ x", {"x": x, "y": y}, "poisson").fitted()
    assert np.sum((y - poisson) ** 2 - y) < 0
    assert model.fit_statistics()["theta"][0] < 1


def test_huge_counts_keep_the_digits_of_the_likelihood():
    y = np.round(1e13 * np.random.default_rng(0).gamma(3, 1 / 3, 240))
    model = sw.glm("y ~ x", with_y(y), "negative_binomial")
    (found,), ratio = model.fit_statistics(), y / model.fitted()
    # Such counts are as good as gamma variables.
    assert found["deviance"] == pytest.approx(
        2 * found["theta"] * np.sum(ratio - 1 - np.log(ratio))
    )


@of_categories
@pytest.mark.parametrize("order", ["as drawn", "sorted", "with a rare category"])
def test_a_large_fit_does_not_depend_on_its_pilot(family, order, monkeypatch):
    data = simulated(2, family, 130_000)
    if order == "with a rare category":
        data = with_y(
            pl.when(pl.int_range(130_000).is_in([1, 2, 3])).then(0.5).otherwise("y"), data
        )
    data = data.sort("y", "x") if order == "sorted" else data
    quick = sw.glm("y ~ x", data, family).coefficients()
    monkeypatch.setattr(starting, "pilot_slabs", lambda *_: ())
    assert_allclose(numbers(quick), numbers(sw.glm("y ~ x", data, family).coefficients()), 1e-5)


@kinds
@pytest.mark.parametrize("place", ["stream", "cluster"])
def test_streams_and_clusters_give_the_answers_of_memory(
    family, place, tmp_path, monkeypatch, request
):
    stream_small_files(monkeypatch)
    data = DATA[family].sort("y")  # So that each part lacks some categories.
    for i, part in enumerate(data.iter_slices(130)):
        part.write_parquet(tmp_path / f"part{i}.parquet")
    options = {"client": request.getfixturevalue("client")} if place == "cluster" else {}
    found = sw.glm("y ~ x + h", tmp_path, family, cluster="school", **options)
    whole = sw.glm("y ~ x + h", data, family, cluster="school")
    for name in "coefficients", "marginal_effects":
        assert_allclose(*(numbers(getattr(m, name)()) for m in (found, whole)), rtol=1e-7)
    assert found.check()["statistic"] == pytest.approx(whole.check()["statistic"], rel=1e-6)


def test_real_faults_are_found_and_sound_models_read_clean():
    random, data = np.random.default_rng(0), simulated(0, "ordinal", 600)
    x, wider = data["x"].to_numpy() - 4, np.where(data["h"] == "yes", 2.5, 1)
    for family in KINDS:
        sound, bent = (with_y(DRAWS[family](eta, random), data) for eta in (x, 2 - x**2))
        assert not warnings(model := sw.glm("y ~ x + h", sound, family))
        assert "Caution" not in model.overview()
        assert "curvature" in warnings(sw.glm("y ~ x + h", bent, family))
    uneven = with_y(np.digitize(x + wider * random.logistic(size=600), [-2, 0, 2]), data)
    checks = sw.glm("y ~ x + h", uneven, "ordinal").check().to_polars()
    own = checks.filter(check="proportional_odds").drop_nulls("term").sort("p_value")
    assert (own["term"][0], own["verdict"][0] in ("warning", "serious")) == ("h", True)
    aic = sw.compare(*(sw.glm("y ~ x + h", uneven, family) for family in KINDS[1:]))["aic"]
    assert aic[1] < aic[0]
    gappy = with_y(DRAWS[KINDS[0]](x + 2, random) * (random.random(600) > 0.2), data)
    assert "zeros" in warnings(sw.glm("y ~ x + h", gappy, KINDS[0]))


@pytest.mark.parametrize(
    ("draw", "family"),
    [
        (lambda r: r.integers(1, 6, 240), "ordinal"),
        (lambda r: r.negative_binomial(1, 0.25, 240), "negative_binomial"),
        (lambda r: r.poisson(0.8, 240), "poisson"),
        (lambda r: r.normal(50, 10, 240).round(), None),
        (lambda r: r.integers(0, 101, 240), None),
        (lambda r: r.integers(1, 6, (240, 4)).mean(axis=1), None),
        (lambda r: r.exponential(size=240), None),
    ],
)
def test_lm_names_the_family_that_suits_its_outcome(draw, family):
    text = said(sw.lm("y ~ x", with_y(draw(np.random.default_rng(0)))).overview())
    assert family in text if family else "family" not in text


@of_categories
def test_a_report_counts_the_categories_and_takes_no_mean_of_their_codes(family, tmp_path):
    model = sw.glm(FORMULA, DATA[family], family)
    text = model.report(tmp_path / "a.md", figures=False).read_text(encoding="utf-8")
    assert f"{'An' if family == 'ordinal' else 'A'} {family} regression of y" in text
    assert "1. x" in text
    assert "event" not in text.partition("Appendix")[0]
    for extension in "html", "docx", "tex", "xlsx":
        assert (
            model.report(tmp_path / f"a.{extension}", figures=False, appendix=False).stat().st_size
        )


@of_categories
@pytest.mark.parametrize("kind", [("probability", "x"), ("means", "g")])
def test_a_figure_tells_its_own_probabilities(family, kind):
    model, x = sw.glm("y ~ x + g", DATA[family], family), DATA[family]["x"]
    table = model.means(kind[1], at={"x": [x.min(), x.max()]} if "x" in kind else None)
    shown = model.plot(*kind).alt.partition("goes from ")[2].split("; ")
    for level, text in enumerate(shown):
        printed = [
            float(each) for each in text.partition(" for ")[0].replace("%", "").split(" to ")
        ]
        own = table.to_polars().filter(level=str(level))["estimate"]
        assert_allclose(printed, 100 * own, atol=0.5)


@kinds
@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (["fit"], lambda m: m.overview_table()),
        (["predict"], lambda m: m.predict()),
        (["anova"], lambda m: m.anova()),
        (["means", "g"], lambda m: m.means("g")),
        (["slopes", "x"], lambda m: m.slopes("x")),
        (["effects"], lambda m: m.marginal_effects()),
        (["test", "x = z"], lambda m: m.test("x = z")),
        (["check"], lambda m: m.check()),
    ],
    ids=lambda each: each[0] if isinstance(each, list) else "",
)
def test_the_command_gives_the_librarys_numbers(family, words, ask, tmp_path):
    DATA[family].write_csv(path := tmp_path / "a.csv")
    options = ["--family", family, "--format", "json"]
    result = CliRunner().invoke(main, [words[0], str(path), FORMULA, *words[1:], *options])
    table = ask(pickle.loads(pickle.dumps(sw.glm(FORMULA, DATA[family], family))))
    name = "estimate" if "estimate" in table else "statistic"
    assert [row[name] for row in json.loads(result.stdout)] == pytest.approx(table[name])
