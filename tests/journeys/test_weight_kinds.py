"""Choosing a kind of weight, two kinds of cluster, and what the output says of each."""

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scipy.special import expit

import slopewise as sw
from slopewise.cli import main

RANDOM = np.random.default_rng(4)
X = RANDOM.normal(size=60)
DATA = pl.DataFrame(
    {
        "x": X,
        "y": X + RANDOM.normal(size=60),
        "e": RANDOM.binomial(1, expit(X)),
        "count": np.arange(60) % 3 + 1,
        "survey": RANDOM.uniform(200, 900, 60),
        "firm": np.arange(60) % 12,
        "year": np.arange(60) // 12,
    }
)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ x", {"weights": "count"}, "all 60 rows. Rows are weighted by count, as precision"),
        (
            "y ~ x",
            {"weights": "count", "weight_type": "frequency"},
            "all 60 rows (120 cases). Rows are weighted by count, as frequency weights",
        ),
        (
            "e ~ x",
            {"weights": "survey"},
            "(survey) weights. Means and SDs are weighted too. Standard errors are robust",
        ),
        ("e ~ x", {"weights": "count", "se": "HC3"}, "sampling (survey) weights"),
        ("e ~ x", {"weights": "count", "cluster": "firm"}, "sampling (survey) weights"),
        ("y ~ x", {"cluster": ["firm", "year"]}, "by firm and year (CR1, 12 and 5 clusters)"),
    ],
)
def test_the_first_lines_and_the_script_say_what_was_used(formula, options, words, tmp_path):
    model = (sw.lm if formula.startswith("y") else sw.glm)(formula, DATA, **options)
    assert words in " ".join(str(model.overview()).split("\n\n")[1].split())
    report = model.report(tmp_path / "report.md", figures=False).read_text(encoding="utf-8")
    script = report[report.index("import slopewise") :].split("model.report(")[0]
    exec(script, names := {"data": DATA})
    assert names["model"].coefficients().to_dicts() == model.coefficients().to_dicts()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": "count"}, "whole numbers.*'frequency'.*'sampling'"),
        ({"weights": "count", "weight_type": "precision"}, "for linear models"),
        ({"weights": "survey", "weight_type": "frequency"}, "must be whole.* in row 1"),
        ({"weights": "survey", "firth": True}, "sampling weights.*firth=True"),
        ({"weights": "survey", "se": "classical"}, "sampling weights.*se='classical'"),
        ({"weights": "count", "weight_type": "counts"}, "no kind of weight 'counts'"),
        ({"weight_type": "frequency"}, "needs the column of weights"),
        ({"cluster": ["firm", "year", "count"]}, "or a list of two"),
    ],
)
def test_weights_that_could_mean_two_things_or_none_are_refused(options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.glm("e ~ x", DATA, **options)


def test_the_command_takes_both_clusters_and_the_kind_of_weight(tmp_path):
    DATA.write_csv(path := tmp_path / "data.csv")
    options = "--cluster firm --cluster year --weights count --weight-type frequency --format csv"
    result = CliRunner().invoke(main, ["fit", str(path), "y ~ x", *options.split()])
    expected = sw.lm(
        "y ~ x", DATA, cluster=["firm", "year"], weights="count", weight_type="frequency"
    )
    found = pl.read_csv(result.stdout.encode())["std_error"].to_list()
    assert found == pytest.approx(expected.coefficients()["std_error"])


def test_the_bootstrap_refuses_two_kinds_of_cluster():
    with pytest.raises(sw.SlopewiseError, match="one kind of cluster"):
        sw.lm("y ~ x", DATA, cluster=["firm", "year"]).bootstrap()


@pytest.mark.parametrize(("trials", "chance"), [(2, 0.04), (4, 0.02), (20, 0.3)])
def test_sound_counts_are_called_overdispersed_about_one_time_in_twenty(trials, chance):
    random, x = np.random.default_rng(1), np.linspace(-1.7, 1.7, 400)
    alarms = 0
    for _ in range(300):
        s = random.binomial(trials, expit(np.log(chance / (1 - chance)) + 0.8 * x))
        alarms += "overdispersed" in str(
            sw.glm(f"cbind(s, {trials} - s) ~ x", {"s": s, "x": x}).anova(1)
        )
    # 24 is the 99th percentile of a binomial count of 300 at 5%.
    assert alarms <= 24


def test_one_trial_rows_are_never_overdispersed():
    counts, rows = sw.glm("cbind(e, 1 - e) ~ x", DATA), sw.glm("e ~ x", DATA)
    assert counts.coefficients()["p_value"] == pytest.approx(rows.coefficients()["p_value"])
    assert "overdispersion" not in counts.check()["check"]


def test_uneven_sampling_weights_are_not_taken_for_outliers_or_heavy_tails():
    random, warned = np.random.default_rng(2), 0
    for _ in range(20):
        x, e, w = random.normal(size=(3, 400))
        model = sw.lm(
            "y ~ x", {"x": x, "y": x + e, "w": np.exp(w)}, weights="w", weight_type="sampling"
        )
        warned += any(row["advice"] for row in model.check() if row["check"] != "influence")
    assert warned <= 2
