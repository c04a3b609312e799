"""Poisson regression as it is used: exposures, awkward counts, figures, reports and the command."""

import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from journeys.reading_samples import stream_small_files
from journeys.test_streams_cluster import client  # noqa: F401
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli import main
from slopewise.report.figure_kinds import KINDS

FORMULA = "y ~ x * z + g + offset(log(years))"


def simulated(n=400, seed=1):
    random = np.random.default_rng(seed)
    (x, z), years, g = random.normal(size=(2, n)), random.uniform(1, 5, n), np.arange(n) % 3
    mean = years * np.exp(0.2 + 0.3 * x + 0.2 * x * z + 0.5 * (g == 1))
    columns = {"x": x, "z": z, "g": np.array(list("abc"))[g], "years": years}
    wide = random.poisson(mean * random.gamma(2, 0.5, n))
    return pl.DataFrame({"y": random.poisson(mean), "wide": wide, **columns})


DATA = simulated()


def poisson(formula=FORMULA, data=DATA, **options):
    return sw.glm(formula, data, "poisson", **options)


def numbers(table, *names):
    return np.array([table[name] for name in names or ("estimate", "std_error")], float)


def is_quasi(data, formula="y ~ x"):
    default, plain = (poisson(formula, data, se=se) for se in (None, "classical"))
    return default.fit_statistics()["statistic"] != plain.fit_statistics()["statistic"]


def test_an_offset_turns_counts_into_rates():
    model = poisson("y ~ g + offset(log(years))")
    rates = DATA.group_by("g").agg(rate=pl.sum("y") / pl.sum("years")).sort("g")["rate"].to_numpy()
    assert_allclose(model.means("g", at={"years": 1})["estimate"], rates)
    assert_allclose(model.means("g")["estimate"], rates * DATA["years"].mean())
    assert_allclose(model.coefficients(exponentiate=True)["estimate"][1:], rates[1:] / rates[0])
    assert_allclose(model.predict({"g": ["b"], "years": [10]})["estimate"], 10 * rates[1])
    with pytest.raises(sw.SlopewiseError, match="'years'"):
        model.predict({"g": ["b"]})


def test_the_unit_of_exposure_moves_only_the_intercept():
    years, days = poisson(), poisson(data=DATA.with_columns(pl.col("years") * 365))
    expected = numbers(years.coefficients())
    expected[0, 0] -= np.log(365)
    assert_allclose(numbers(days.coefficients()), expected, rtol=1e-7)
    assert_allclose(numbers(days.marginal_effects()), numbers(years.marginal_effects()), rtol=1e-7)


def test_pooling_rows_with_their_exposures_changes_no_estimate():
    pooled = DATA.group_by("g").agg(pl.sum("y", "years"))
    tables = (
        poisson("y ~ g + offset(log(years))", data, se="classical").coefficients()
        for data in (DATA, pooled)
    )
    assert_allclose(*(numbers(t, "estimate", "std_error", "conf_low") for t in tables), rtol=1e-6)


@pytest.mark.parametrize("level", "ab")
def test_a_level_with_only_zeros_is_named(level):
    with pytest.raises(sw.SlopewiseError, match=f"always 0 where 'g' is '{level}'"):
        poisson(data=DATA.with_columns(pl.col("y") * (pl.col("g") != level)))


def test_one_event_is_enough_for_a_level():
    data = DATA.with_columns(y=pl.when(pl.col("g") == "b").then(pl.row_index() == 1).otherwise("y"))
    means = poisson("y ~ g", data).means("g")["estimate"]
    assert means[1] == pytest.approx(1 / len(DATA.filter(g="b")))


def test_an_outcome_of_zeros_is_refused():
    with pytest.raises(sw.SlopewiseError, match="'y' is 0 in every row"):
        poisson(data=DATA.with_columns(y=0))


@pytest.mark.parametrize("wrong", [-1, 2.5, 1234567.5])
def test_an_impossible_count_is_shown_with_its_row(wrong):
    y = pl.when(pl.row_index() == 6).then(wrong).otherwise("y")
    with pytest.raises(sw.SlopewiseError, match=f"'y' is {wrong} in row 7.*negative or fractional"):
        poisson(data=DATA.with_columns(y=y))


@pytest.mark.parametrize("size", 10.0 ** np.arange(3, 12), ids="{:g}".format)
def test_huge_counts_get_intervals_that_near_walds(size):
    counts = np.random.default_rng(0).poisson(size * np.exp(DATA["x"].to_numpy() / 3))
    table = poisson("y ~ x + g", DATA.with_columns(y=counts), se="classical").coefficients()
    estimate, error, *ends = numbers(table, "estimate", "std_error", "conf_low", "conf_high")
    assert_allclose(np.abs(ends - estimate) / error, 1.96, atol=0.01)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: poisson(firth=True),
        lambda: poisson(weights="years", weight_type="precision"),
        lambda: poisson().classification(),
        lambda: poisson().standardize("latent"),
        lambda: poisson().predict(interval="prediction"),
        lambda: poisson().bootstrap(method="wild"),
    ],
)
def test_what_belongs_to_other_models_is_refused(ask):
    with pytest.raises(sw.SlopewiseError, match=r"linear|logistic|Poisson"):
        ask()


@pytest.mark.parametrize(("n", "mean", "slope"), [(300, 0.08, 1), (2000, 0.02, 0.5), (60, 5, 0.3)])
def test_sound_counts_are_seldom_called_overdispersed(n, mean, slope):
    # Pearson's test alone fires on over a tenth of the two sparse kinds.
    random = np.random.default_rng(0)
    x = random.normal(size=n)
    draws = random.poisson(mean * np.exp(slope * x), (400, n))
    assert 0.005 < np.mean([is_quasi({"x": x, "y": y}) for y in draws]) < 0.075


def test_a_few_large_counts_among_small_ones_do_not_hide_overdispersion():
    random = np.random.default_rng(0)
    x, g = np.linspace(-4, 4, 40), np.tile(list("abcdefgh"), 5)
    draws = random.poisson(random.gamma(np.exp(x) / 2, 2, (100, 40)))
    assert np.mean([is_quasi({"x": x, "g": g, "y": y}, "y ~ x + g") for y in draws]) > 0.6


def test_overdispersion_widens_the_errors_and_is_said():
    model, plain = (poisson(FORMULA.replace("y", "wide", 1), se=se) for se in (None, "classical"))
    widening = np.sqrt(model.fit_statistics()["dispersion"][0])
    assert_allclose(
        numbers(model.coefficients()), numbers(plain.coefficients()) * [[1], [widening]]
    )
    assert "quasi-Poisson" in str(model.explain())
    verdicts = [{row["check"]: row["verdict"] for row in m.check()} for m in (model, plain)]
    assert [each["overdispersion"] for each in verdicts] == ["handled", "serious"]


@pytest.mark.parametrize("outcome", ["y", "wide"])
def test_the_bootstrap_agrees_with_refitting_resampled_rows(outcome):
    formula = FORMULA.replace("y", outcome, 1)
    picks = np.random.default_rng(0).integers(len(DATA), size=(400, len(DATA)))
    refits = [poisson(formula, DATA[rows], se="classical") for rows in picks]
    for of, units in ("coefficients", sw.Model.unstandardize), ("betas", sw.Model.standardize):
        draws = [units(m).coefficients(interval="wald")["estimate"][1:] for m in refits]
        errors = poisson(formula).bootstrap(draws=2000, of=of)["std_error"][-5:]
        # The Monte Carlo error of this ratio is about 4%.
        assert_allclose(errors, np.std(draws, axis=0), rtol=0.12)


@pytest.mark.parametrize("kind", KINDS)
def test_every_figure_is_drawn_or_refused(kind):
    if kind in ("added_variable", "standardized", "probability"):
        with pytest.raises(sw.SlopewiseError, match=r"linear|categories"):
            poisson().plot(kind)
    elif kind in ("groups", "caterpillar"):
        with pytest.raises(sw.SlopewiseError, match="needs a mixed model"):
            poisson().plot(kind)
    else:
        assert all(axes.has_data() for axes in poisson().plot(kind).axes)


@pytest.mark.parametrize("extension", ["html", "docx", "tex", "md", "xlsx"])
def test_a_report_is_written(tmp_path, extension):
    path = poisson().report(tmp_path / f"a.{extension}", figures=extension == "html", working=True)
    assert path.stat().st_size > 5000
    if extension in ("html", "tex", "md"):
        text = path.read_text(encoding="utf-8")
        assert "rate ratio" in text
        assert " odds" not in text


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (["fit"], lambda model: model.coefficients()),
        (["anova"], lambda model: model.anova()),
        (["means", "g"], lambda model: model.means("g")),
        (["slopes", "x"], lambda model: model.slopes("x")),
        (["effects"], lambda model: model.marginal_effects()),
        (["check"], lambda model: model.check()),
    ],
)
def test_the_command_gives_the_librarys_numbers(tmp_path, words, ask):
    DATA.write_csv(path := tmp_path / "a.csv")
    line = [words[0], str(path), FORMULA, *words[1:], "--family", "poisson", "--format", "json"]
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    found = [row["p_value"] for row in json.loads(result.stdout)]
    assert found == pytest.approx(ask(poisson())["p_value"])


@pytest.mark.parametrize("outcome", ["y", "wide"])
@pytest.mark.parametrize("where", ["streamed", "on Dask"])
def test_large_data_give_the_answers_of_memory(tmp_path, monkeypatch, request, where, outcome):
    stream_small_files(monkeypatch)
    data, formula = simulated(3000), FORMULA.replace("y", outcome, 1)
    for number, part in enumerate(data.sort("g").iter_slices(1000)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    options = {"client": request.getfixturevalue("client")} if where == "on Dask" else {}
    spread, whole = poisson(formula, tmp_path, **options), poisson(formula, data)
    for ask in ("coefficients", "betas", "marginal_effects"):
        tables = (getattr(model, ask)() for model in (spread, whole))
        assert_allclose(*(numbers(t, "estimate", "conf_low") for t in tables), rtol=1e-6)
    assert spread.fit_statistics().to_dicts()[0] == pytest.approx(
        whole.fit_statistics().to_dicts()[0]
    )


def test_a_large_fit_that_starts_from_a_few_rows_solves_the_score_equations():
    data = simulated(150_000)
    residuals = poisson(data=data).residuals()
    columns = data.select("x", "z", pl.col("g") == "b", one=pl.col("years") > 0).to_numpy()
    assert_allclose(residuals @ columns, 0, atol=1e-4)


def test_a_far_prediction_is_the_exponential_of_its_linear_predictor():
    model = sw.glm("k ~ x", {"x": [0, 1, 2, 3, 4], "k": [1, 3, 4, 9, 15]}, "poisson")
    [eta] = model.predict({"x": [700]}, scale="link")["estimate"]
    assert eta > 400
    assert np.log(model.predict({"x": [700]})["estimate"]) == pytest.approx([eta])
