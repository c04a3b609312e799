"""What every model from glm() shares, against logistic.R, counts.R and categories.R."""

import numpy as np
import pytest
from oracle.stored import DATA, INTERVAL, WALD, cases, close, columns, fitted

import slopewise as sw


@cases("fits")
def test_coefficients(case):
    table = fitted(case).coefficients(interval="wald")
    close(columns(table, *WALD), case["wald"], case, atol=1e-100)
    close(table["statistic"], np.divide(*case["wald"][:2]), case)


@cases("fits", "profile")
def test_profile_intervals(case):
    table = fitted(case).coefficients(interval="profile")
    close(columns(table, *INTERVAL), case["profile"], case, atol=1e-8)


@cases("fits")
def test_default_intervals_of_ratios(case):
    profiled = "profile" in case and case["family"] != "multinomial"
    ends = case["profile"] if profiled else case["wald"][3:]
    ratios = columns(fitted(case).coefficients(exponentiate=True), "estimate", *INTERVAL)
    close(ratios, np.exp([case["wald"][0], *ends]), case, rtol=1e-6)


@cases("fits", "statistics")
def test_fit_statistics(case):
    (found,), expected = fitted(case).fit_statistics(), case["statistics"]
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8)


@cases("fits", "text")
def test_summary_text(case):
    lines, text = (
        [line.rstrip() for line in each[each.index("Coefficients:") :]]
        for each in (fitted(case).summary().splitlines(), case["text"])
    )
    # After the AIC, R goes on to count its own iterations.
    end = next((i + 1 for i, line in enumerate(text) if line.startswith("AIC")), len(text))
    assert lines[:end] == text[:end]


@cases("predictions")
def test_predictions(case):
    table = fitted(case).predict(DATA[case["script"]][:6])
    close(columns(table, "estimate", *INTERVAL), case["expected"], case)


@cases("margins")
def test_means_contrasts_and_slopes(case):
    model, tukey = fitted(case), case["script"] == "counts"
    for name, table in {
        "means": model.means("g"),
        "differences": model.differences("g", adjust=None if tukey else "none"),
        "contrasts": model.contrasts("g", {"one": [2, -1, -1]}, adjust="none"),
        "slopes": model.slopes("x", by="g"),
    }.items():
        found = columns(table, "estimate", "std_error", *INTERVAL)
        # R finds the quantile of the studentised range to about four decimals.
        slack = 1e-4 * found[1].max() * (tukey and name == "differences")
        close(found[:2], case[name][:2], case, err_msg=name)
        close(found[2:], case[name][2:], case, atol=slack, err_msg=name)


@cases("effects")
def test_marginal_effects(case):
    table = fitted(case).marginal_effects()
    terms = list(dict.fromkeys(table["term"]))
    assert sorted(terms) == sorted(case["effects"])
    expected = np.hstack([case["effects"][term] for term in terms])
    close(columns(table, "estimate", "std_error"), expected, case, rtol=1e-5)


@cases("tests")
def test_terms_and_comparison(case):
    model = fitted(case)
    for number, name in (1, "first"), (2, "second"):
        close(columns(model.anova(number), "statistic", "p_value"), case[name], case, rtol=1e-6)
    smaller = fitted(case, formula=case["formula"].replace("x * g + z", "x"))
    step = columns(sw.compare(smaller, model), "statistic", "p_value")[:, 1]
    close(step, case["step"], case, rtol=1e-6)


@cases("betas")
def test_betas(case):
    close(fitted(case).betas()["beta"], case["betas"], case)
