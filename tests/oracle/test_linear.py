"""Linear models against R, on simulated data. linear.R makes the data and the stored results."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw

DATA = pl.read_csv(Path(__file__).with_name("linear.csv"))
R = json.loads(Path(__file__).with_name("linear.json").read_text(encoding="utf-8"))
NEW = DATA[R["new_rows"]]
ESTIMATES = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
PREDICTED = ["estimate", "conf_low", "conf_high"]


def cases(topic):
    def name(case):
        keys = ("formula", "method", "weights", "coding", "reference")
        return " ".join(str(case[key]) for key in keys if key in case)

    return pytest.mark.parametrize("case", R[topic], ids=name)


def fitted(case):
    data = DATA.select(case.get("columns", DATA.columns))[: case.get("rows")]
    options = {key: case[key] for key in ("weights", "coding", "reference") if key in case}
    return sw.lm(case["formula"], data, **options)


def agree(table, columns, expected):
    """Nulls become NaN, and must be in the same places."""
    found = np.array([table[column] for column in columns], float)
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-8, atol=1e-11)


@cases("fits")
def test_fit(case):
    model = fitted(case)
    assert model.coefficients()["term"] == case["terms"]
    agree(model.coefficients(), ESTIMATES, case["coefficients"])
    agree(model.fit_statistics(), case["statistics"], [[v] for v in case["statistics"].values()])
    assert model.fitted()[:6] == pytest.approx(case["fitted"], rel=1e-9)
    assert model.residuals()[:6] == pytest.approx(case["residuals"], abs=1e-9)
    for interval, expected in (case["predictions"] or {}).items():
        agree(model.predict(NEW, interval=interval, level=0.9), PREDICTED, expected)


@cases("summaries")
def test_summary_text(case):
    assert fitted(case).summary() == "\n".join(case["text"]).strip()


@cases("standardised")
def test_standardising_equals_a_refit(case):
    table = fitted(case).standardize(case["method"], interval="classical").coefficients()
    agree(table, ["estimate", "std_error", "conf_low", "conf_high"], case["coefficients"])


@cases("betas")
def test_betas(case):
    agree(sw.lm(case["formula"], DATA).betas(), case["columns"], list(case["columns"].values()))


class TestFromSummary:
    case = next(case for case in R["fits"] if case["formula"] == "y ~ x + z + p")
    means, sds, correlations = R["paper"].values()

    def model(self, **figures):
        return sw.from_summary("y", means=self.means, sds=self.sds, **figures)

    @pytest.mark.parametrize("triangle", [False, True])
    def test_correlations_and_n_give_full_inference(self, triangle):
        matrix = [row[: i + 1] if triangle else row for i, row in enumerate(self.correlations)]
        model, expected = self.model(correlations=matrix, n=len(DATA)), self.case
        agree(model.coefficients(), ESTIMATES, expected["coefficients"])
        statistics = expected["statistics"]
        agree(model.fit_statistics(), statistics, [[value] for value in statistics.values()])
        for interval, predicted in expected["predictions"].items():
            agree(model.predict(NEW, interval=interval, level=0.9), PREDICTED, predicted)

    @pytest.mark.parametrize("kind", ["slopes", "betas"])
    def test_slopes_or_betas_give_estimates_and_invent_nothing(self, kind):
        b, unknown = self.case["coefficients"][0], [None] * 4
        slopes = dict(zip("xzp", b[1:], strict=True))
        betas = {name: slope * self.sds[name] / self.sds["y"] for name, slope in slopes.items()}
        model = self.model(**{kind: slopes if kind == "slopes" else betas}, n=len(DATA))
        agree(model.coefficients(), ESTIMATES, [b, *[unknown] * 5])
        agree(model.betas(), ["beta", "r", "vif"], [list(betas.values()), *[unknown[1:]] * 2])
        predicted = self.case["predictions"]["confidence"][0]
        agree(model.predict(NEW), PREDICTED, [predicted, unknown, unknown])
        assert model.fit_statistics()["r_squared"] == [None]


def test_one_slope_helpers():
    [case] = (case["columns"] for case in R["betas"] if case["formula"] == "y ~ x")
    (b,), (beta,), sds = case["estimate"], case["beta"], R["paper"]["sds"]
    assert sw.b_to_beta(b, sds["x"], sds["y"]) == pytest.approx(beta)
    assert sw.beta_to_b(beta, sds["x"], sds["y"]) == pytest.approx(b)
    back = sw.from_z_score(sw.z_score(DATA["x"]), R["paper"]["means"]["x"], sds["x"])
    assert back == pytest.approx(DATA["x"].to_numpy())
