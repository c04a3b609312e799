"""What figures show agrees with what the model predicts."""

import shlex
import shutil
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli import main
from slopewise.document import figures as f
from slopewise.report.figure_kinds import KINDS
from slopewise.report.plotting import figure

STUDY = Path(__file__).parents[2] / "examples" / "study.csv"


def simulated(n):
    rng = np.random.default_rng(5)
    x, z, g = rng.normal(10, 2, n), rng.normal(size=n), rng.choice(["a", "b", "c"], n)
    y = 30 + x * (0.3 + z / 2) + 2 * (g == "b") + rng.normal(size=n)
    e = rng.random(n) < 1 / (1 + np.exp(5 - x / 2 - z))
    day = np.datetime64("2020-01-01") + rng.integers(0, 400, n)
    return {"x": x, "z": z, "g": g, "y": y, "e": e, "w": rng.uniform(0.5, 2, n), "day": day}


DATA = simulated(120)
DATA["twice"] = 2 * DATA["x"]


def shown(model, kind=None, *variables, **options):
    return figure(model._subject, kind, variables, **options)


def layers(panel, kind):
    return [layer for layer in panel.layers if isinstance(layer, kind)]


def predicted(model, x, interval="confidence", **others):
    new = {"x": x, **{name: [value] * len(x) for name, value in others.items()}}
    table = model.predict(new, interval=interval)
    return np.array([table[name] for name in ("estimate", "conf_low", "conf_high")])


def test_a_line_has_the_models_bands_and_its_cases():
    model = sw.lm("y ~ x + I(x^2)", DATA).standardize()
    (panel,) = shown(model, "data", interval="prediction").panels
    (line,), (points,), (residuals,) = (layers(panel, k) for k in (f.Line, f.Points, f.Segments))
    for band, interval in zip(layers(panel, f.Band), ["prediction", "confidence"], strict=True):
        assert_allclose([line.y, band.low, band.high], predicted(model, line.x, interval))
    assert_allclose([points.x, points.y], [DATA["x"], DATA["y"]])
    assert_allclose(residuals.start, model.unstandardize().fitted())


def test_cases_are_adjusted_and_a_logarithm_is_undone():
    model = sw.lm("log(y) ~ x + z", DATA)
    drawn = shown(model, "data", "x")
    (points,) = layers(drawn.panels[0], f.Points)
    on_line = predicted(model, DATA["x"], z=DATA["z"].mean())[0]
    assert_allclose(points.y, np.exp(on_line + model.residuals()))
    assert drawn.panels[0].y.label == "y"


@pytest.mark.parametrize("model", [sw.lm("y ~ x * z * g", DATA), sw.glm("e ~ x * z * g", DATA)])
def test_each_line_is_the_prediction_at_its_moderators(model):
    drawn = shown(model, None, "x", "z", "g", at={"z": [-1, 2]})
    for panel, level in zip(drawn.panels, "abc", strict=True):
        lines = zip(layers(panel, f.Line), layers(panel, f.Band), [-1, 2], strict=True)
        for line, band, z in lines:
            assert (panel.title, line.series) == (f"g: {level}", str(z).replace("-", "−"))
            assert_allclose([line.y, band.low, band.high], predicted(model, line.x, z=z, g=level))


def test_a_levels_line_stays_within_its_own_cases():
    (panel,) = shown(sw.lm("y ~ x * g", DATA)).panels
    for line in layers(panel, f.Line):
        own = DATA["x"][DATA["g"] == line.series]
        assert_allclose([line.x[0], line.x[-1]], [own.min(), own.max()])


def test_the_plane_is_the_prediction():
    model = sw.lm("y ~ x * z", DATA)
    (surface,) = shown(model, "plane").panels
    assert_allclose(surface.z[:, 3], predicted(model, surface.x, z=surface.y[3])[0])
    assert_allclose(surface.cases[3], model.fitted())
    (surface,) = shown(sw.lm("y ~ x * z", simulated(2_000)), "plane").panels
    assert surface.cases.shape == (4, 500)


def test_an_added_variable_plot_shows_two_sets_of_residuals():
    (panel,) = shown(sw.lm("y ~ x + z + g", DATA, weights="w"), "added_variable", "x").panels
    (points,) = layers(panel, f.Points)
    left = [sw.lm(f"{name} ~ z + g", DATA, weights="w").residuals() for name in "xy"]
    assert_allclose([points.x, points.y], left)


def test_on_the_second_axes_the_slope_is_the_beta():
    model = sw.lm("y ~ log(x) + z", DATA)
    (panel,) = shown(model, "standardised", "x").panels
    (line,) = layers(panel, f.Line)
    slope = np.polyfit(line.x / panel.x.second.spread, line.y / panel.y.second.spread, 1)[0]
    assert slope == pytest.approx(model.betas()["beta"][0])


def test_estimates_are_those_of_the_tables():
    linear, logistic = sw.lm("y ~ x + g", DATA), sw.glm("e ~ x + g", DATA)
    for drawn, table, column, first in (
        (shown(linear, "forest"), linear.betas(), "beta", 0),
        (shown(logistic, "forest"), logistic.coefficients(exponentiate=True), "estimate", 1),
        (shown(linear.standardize(), "means"), linear.means("g"), "estimate", 0),
        (shown(logistic, "means", level=0.8), logistic.means("g", level=0.8), "estimate", 0),
    ):
        (bars,) = layers(drawn.panels[0], f.Intervals)
        wanted = [table[name][first:] for name in (column, "conf_low", "conf_high")]
        assert_allclose([bars.estimate, bars.low, bars.high], wanted)
    (bars,) = layers(shown(linear, "importance").panels[0], f.Bars)
    assert_allclose(bars.size, sorted(linear.importance()["r_squared_share"], reverse=True))


def test_the_band_of_a_slope_leaves_zero_where_the_shading_starts():
    model = sw.lm("y ~ x * z", DATA)
    (panel,) = shown(model, "Johnson-Neyman").panels
    (band,), (strip,) = layers(panel, f.Band), layers(panel, f.Histogram)
    assert_allclose(band.low, model.slopes("x", at={"z": band.x})["conf_low"])
    shaded = [any(s.start <= z <= s.end for s in layers(panel, f.Span)) for z in band.x]
    assert shaded == list((band.low > 0) | (band.high < 0))
    assert 0 < sum(shaded) < len(shaded)
    assert strip.counts.sum() == 120


def test_a_shade_means_the_same_in_every_panel():
    side = np.where(DATA["g"] == "a", 1, -1)
    data = DATA | {"y": DATA["y"] + 20 * side * DATA["x"]}
    drawn = sw.lm("y ~ x * z * g", data).plot("johnson_neyman", "x", "z", at={"g": ["a", "b"]})
    rising, falling = ({p.get_facecolor() for p in axes.patches} for axes in drawn.axes)
    assert rising != falling


def test_large_data_are_thinned_but_keep_their_worst_row():
    data = simulated(150_000)
    data["y"][77_776] += 500
    drawn = shown(sw.lm("y ~ x * z", data), "checks")
    (points,), (labels,) = (layers(drawn.panels[-1], kind) for kind in (f.Points, f.Labels))
    assert 45_000 < len(points.x) < 55_000
    assert "row 77777" in labels.texts
    assert len(layers(drawn.panels[2], f.Points)[0].x) < 600
    assert "pseudo-random" in "".join(part for part in drawn.note if isinstance(part, str))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn_with_its_words_and_no_global_change(kind):
    fit = sw.glm if kind == "probability" else sw.lm
    last = "(1 | g)" if kind in ("groups", "caterpillar") else "g"
    formula = f"{'e' if kind == 'probability' else 'y'} ~ x * z + {last}"
    model = fit(formula, DATA, labels={"x": "$\\bad$"})
    before = dict(mpl.rcParams.items())
    drawn = model.plot(kind)
    drawn.canvas.draw()
    assert all([drawn.axes, drawn.caption, drawn.note, drawn.alt])
    assert dict(mpl.rcParams.items()) == before


def test_dates_are_labelled_as_dates():
    labels = sw.lm("y ~ day", DATA).plot().axes[0].get_xticklabels()
    assert len(labels) > 1
    assert all(label.get_text().startswith("202") for label in labels)


@pytest.mark.parametrize(
    ("formula", "request_", "words"),
    [
        ("y ~ x", ["probability"], "need an outcome with categories"),
        ("y ~ x", ["plane"], "two numeric predictors"),
        ("y ~ x + z", ["slopes"], "interacts with another"),
        ("y ~ x * g", ["johnson_neyman"], "numeric moderator"),
        ("y ~ x", ["means"], "needs a factor"),
        ("y ~ g", ["data"], "needs a numeric predictor"),
        ("y ~ x + g", ["data", "g"], "is a factor"),
        ("y ~ x", ["data", "x", "x"], "only once"),
        ("y ~ x", ["forest", "x"], "takes no variables"),
        ("y ~ x + twice", ["data"], "redundant"),
        ("y ~ x", ["pie"], "no kind of figure"),
        ("y ~ x * factor(day)", ["slopes"], "the limit is 7"),
    ],
)
def test_a_kind_that_does_not_suit_says_why(formula, request_, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.lm(formula, DATA).plot(*request_)


def test_summaries_give_a_line_but_no_checks():
    model = sw.from_summary("y", means={"y": 70, "x": 5}, sds={"y": 10, "x": 2}, slopes={"x": 3})
    (line,) = layers(shown(model).panels[0], f.Line)
    assert_allclose([line.y[0], line.y[-1]], [70 - 12, 70 + 12])
    with pytest.raises(sw.SlopewiseError, match="summary statistics"):
        model.plot("checks")


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("plot study.csv 'score ~ hours * anxiety' --at anxiety=30,50 -o f.png", b"\x89PNG"),
        ("plot study.csv 'score ~ hours + group' --kind means --variable group -o f.svg", b"<?xml"),
        ("fit study.csv 'passed ~ hours' --family binomial -o f.pdf", b"%PDF"),
    ],
)
def test_commands_write_a_figure_and_print_its_caption(line, start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STUDY, tmp_path)
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert Path(line.split()[-1]).read_bytes().startswith(start)
    assert "95% confidence intervals" in result.stdout
