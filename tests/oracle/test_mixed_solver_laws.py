"""The mixed-model solver against textbook formulas, and what must not change its answers."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle.mixed_cases import DATA, DISTRIBUTIONS, FIXED, columns, fit_of, name, rows_of

from slopewise.core.errors import SlopewiseError
from slopewise.models.mixed import solver
from slopewise.models.mixed.solver import pattern, pools

N = len(DATA["g"])
SLOPE = {"y": "y", "random": ["1 + x | g"], "weights": "w"}
NESTED = {"y": "y", "random": ["1 | innermost", "1 + x | g", "1 | inner"], "ml": True}
CROSSED = {"y": "y", "random": ["1 + x | g", "1 + v | inner", "1 + v | item", "1 | day"]}
SHARES = {"y": "share", "random": ["1 + x | g"], "weights": "trials", "family": "binomial"}
COUNTS = {"y": "count", "random": ["1 | g", "1 | inner"], "offset": "o", "family": "poisson"}


def each(*cases):
    return pytest.mark.parametrize("case", cases, ids=name)


def assert_same(fit, other, df=True):
    assert fit.log_likelihood == pytest.approx(other.log_likelihood, abs=1e-6)
    assert_allclose(fit.basis.values, other.basis.values, 1e-5, 2e-5)
    for term, wanted in zip(fit.terms, other.terms, strict=True):
        assert_allclose(term.covariance, wanted.covariance, 1e-4, 2e-5)
    if df:
        assert_allclose(fit.basis.errors(), other.basis.errors(), 1e-4)
        assert_allclose(fit.basis.df(), other.basis.df(), 2e-4)


def marginal(case, fit, data=DATA):
    """The covariance of the rows, written out."""
    whole = np.diag(fit.sigma**2 / data.get(case.get("weights"), np.ones(len(data["g"]))))
    for text, term in zip(case["random"], fit.terms, strict=True):
        own, group = text.split(" | ")
        z = term.root.T @ columns(data, own)
        whole += z.T @ z * (data[group][:, None] == data[group])
    return whole


def least_squares(x, y, covariance):
    return np.linalg.solve(x @ np.linalg.solve(covariance, x.T), x @ np.linalg.solve(covariance, y))


def taking(rows, data=DATA):
    return {key: values[rows] for key, values in data.items()}


def balanced(means, size, seed=0):
    """Groups with exactly these means, and a variance within of exactly 1."""
    noise = np.random.default_rng(seed).normal(size=(len(means), size))
    noise -= noise.mean(axis=1, keepdims=True)
    noise /= noise.std(ddof=len(means))
    return {"g": np.arange(noise.size) // size, "y": (noise + np.c_[means]).ravel()}


ONE_WAY = {"y": "y", "fixed": "1", "random": ["1 | g"]}


@each(NESTED, CROSSED | {"ml": True, "fixed": "0"})
def test_the_likelihood_is_the_normal_density_of_the_rows(case):
    fit = fit_of(case)
    residuals = DATA["y"] - fit.basis.values @ columns(DATA, case.get("fixed", FIXED))
    covariance = marginal(case, fit)
    deviance = np.linalg.slogdet(2 * math.pi * covariance)[1]
    deviance += residuals @ np.linalg.solve(covariance, residuals)
    assert fit.log_likelihood == pytest.approx(-deviance / 2, abs=1e-7)


@pytest.mark.parametrize("spread", [0.5, 30, 1e4])
def test_balanced_groups_give_the_analysis_of_variance(spread):
    means = spread * np.linspace(-2, 2, 9)
    fit = fit_of(ONE_WAY, balanced(means, 5))
    assert fit.sigma == pytest.approx(1, rel=1e-3)
    assert fit.terms[0].variance == pytest.approx(means.var(ddof=1) - 1 / 5, rel=1e-3)
    assert fit.basis.df()[0] == pytest.approx(8, rel=2e-3)


@pytest.mark.parametrize(("f", "singular"), [(0, True), (0.99, True), (1, True), (1.001, False)])
def test_the_variance_is_exactly_zero_unless_f_is_above_1(f, singular):
    means = np.linspace(-1, 1, 12)
    fit = fit_of(ONE_WAY, balanced(means * math.sqrt(f / 6) / means.std(ddof=1), 6))
    (term,) = fit.terms
    assert (fit.singular, not term.covariance.any(), not term.modes.any()) == (singular,) * 3
    assert fit.basis.df()[0] == pytest.approx(71 if singular else 11, rel=1e-2)


@each(SLOPE, CROSSED, SHARES, COUNTS)
def test_order_and_slabs_change_nothing(case):
    data = taking(np.random.default_rng(1).permutation(N))
    assert_same(fit_of(case, rows=rows_of(case, data, slab=70)), fit_of(case))
    assert_same(fit_of(case, rows=rows_of(case, slab=70, hold=True)), fit_of(case))


@each(SLOPE, SHARES)
def test_slabs_that_hold_few_of_the_groups_change_nothing(case, monkeypatch):
    wanted, copies = fit_of(case), np.ones(18)
    monkeypatch.setattr(pools, "_SMALL_TABLE", 0)
    assert_same(fit_of(case, rows=rows_of(case, slab=17), copies=copies, start=wanted), wanted)


@each(CROSSED, CROSSED | COUNTS | {"random": CROSSED["random"]})
def test_sparse_crossings_equal_dense_ones(case, monkeypatch):
    wanted = fit_of(case)
    monkeypatch.setattr(pattern, "_SPARSE", 0)
    assert_same(fit_of(case, quick=True), wanted, df=False)


@each(SLOPE | {"ml": True}, CROSSED | {"ml": True}, SHARES)
@pytest.mark.parametrize(("shift", "scale"), [(1e7, 1e3), (-2000, 1e-30)])
def test_the_units_and_origin_of_a_slope_change_nothing(case, shift, scale):
    wanted, fit = fit_of(case), fit_of(case, DATA | {"x": (DATA["x"] + shift) * scale})
    back = np.eye(4)
    back[:2, 1] = shift * scale, scale
    assert fit.log_likelihood == pytest.approx(wanted.log_likelihood, abs=1e-6)
    assert_allclose(fit.basis.errors(back), wanted.basis.errors(), 1e-4)
    assert_allclose(fit.basis.df(back), wanted.basis.df(), 1e-3)
    assert_allclose(back[:2, :2] @ fit.terms[0].modes, wanted.terms[0].modes, atol=1e-4)
    assert (fit.singular, fit.identified) == (wanted.singular, True)


def test_the_units_of_the_outcome_and_weights_change_nothing():
    wanted = fit_of(SLOPE)
    fit = fit_of(SLOPE, DATA | {"y": 1e60 * (DATA["y"] + 1e6), "w": DATA["w"] * 1e40})
    assert_allclose(fit.basis.errors(), 1e60 * wanted.basis.errors(), 1e-5)
    assert_allclose(fit.basis.df(), wanted.basis.df(), 1e-4)
    assert fit.residual_variance == pytest.approx(1e120 * wanted.residual_variance, rel=1e-5)


def test_uncorrelated_effects_far_from_zero_may_be_huge_and_cancel():
    """There is also a far lower maximum, which leaves the slopes' differences in the residual."""
    random = np.random.default_rng(4)
    y = 10 * random.normal(size=18)[DATA["g"]] * DATA["x"] + random.normal(size=N)
    fit = fit_of(
        {"y": "y", "random": ["1 | g", "0 + x | g"]}, DATA | {"x": DATA["x"] + 400, "y": y}
    )
    assert fit.sigma == pytest.approx(1, abs=0.15)


@each({"y": "y", "random": ["1 + x | g"]}, COUNTS)
def test_copies_of_rows_equal_the_rows_repeated(case):
    counted = case | {"weights": "trials", "copies": "trials"}
    assert_same(fit_of(counted), fit_of(case, taking(np.repeat(np.arange(N), DATA["trials"]))))


@each(SLOPE, NESTED, SHARES, COUNTS)
def test_copies_of_groups_equal_a_resample(case):
    drawn = np.random.default_rng(2).integers(18, size=18)
    rows = [np.flatnonzero(DATA["g"] == group) for group in drawn]
    data, draw = taking(np.concatenate(rows)), np.repeat(np.arange(18), [len(r) for r in rows])
    data |= {group: data[group] + N * draw for group in ("g", "inner", "innermost")}
    wanted, options = fit_of(case, data), {"copies": np.bincount(drawn, minlength=18) * 1.0}
    assert_same(fit_of(case, **options), wanted)
    quick = fit_of(case, start=fit_of(case), quick=True, **options)
    assert_same(quick, wanted, df=False)
    assert quick.evaluations < 16


@each(SLOPE, CROSSED | {"ml": True}, SHARES)
def test_a_restricted_model_equals_a_new_one(case):
    free, origin = np.array([[1, 0], [0, 1], [0, -2], [0, 0.0]]), np.array([0, 0, 0, 0.3])
    data = DATA | {"joined": DATA["x"] - 2 * DATA["v"], "known": 0.3 * DATA["b"]}
    wanted = fit_of(case | {"fixed": "1 + joined", "offset": "known"}, data)
    assert_same(fit_of(case, rows=rows_of(case).restricted(free, origin)), wanted)
    if "family" not in case:
        summary = solver.MixedSummary.of(rows_of(case)).restricted(free, origin)
        assert_same(solver.fit_linear(summary, reml="ml" not in case, start=fit_of(case)), wanted)


@each(SLOPE, SHARES)
def test_a_dependent_column_is_null(case):
    fit = fit_of(case | {"fixed": "1 + x + twice + v + b"}, DATA | {"twice": 2 * DATA["x"]})
    wanted, kept = fit_of(case), [True, True, False, True, True]
    assert fit.basis.kept.tolist() == kept
    assert fit.log_likelihood == pytest.approx(wanted.log_likelihood, abs=1e-6)
    assert_allclose(fit.basis.errors()[kept], wanted.basis.errors(), 1e-4)


@pytest.mark.parametrize("random", [["1 | g", "1 | g"], ["1 | g", "1 | same"], ["1 + two | g"]])
def test_terms_that_do_the_same_job_are_flagged(random):
    data = DATA | {"same": -DATA["g"], "two": np.full(N, 2.0)}
    fit, wanted = (
        fit_of({"y": "y", "random": random}, data),
        fit_of({"y": "y", "random": ["1 | g"]}),
    )
    assert not fit.identified
    assert sum(term.variance for term in fit.terms) == pytest.approx(wanted.terms[0].variance, 1e-4)
    assert_allclose(fit.basis.df(), wanted.basis.df(), 1e-3)


@each(SLOPE, NESTED)
def test_influence_equals_leaving_a_group_out(case):
    fit, summary = fit_of(case), solver.MixedSummary.of(rows_of(case), by_group=True)
    found, covariance = solver.group_influence(summary, fit), marginal(case, fit)
    for group in range(18):
        rest = DATA["g"] != group
        x, y = columns(DATA, FIXED)[:, rest], DATA["y"][rest]
        change = fit.basis.values - least_squares(x, y, covariance[np.ix_(rest, rest)])
        assert_allclose(found.changes[group], change, atol=1e-8)
        distance = (np.linalg.solve(fit.basis.root, change) ** 2).mean()
        assert found.cooks_distance[group] == pytest.approx(distance)
    assert_allclose(found.pulls.sum(axis=0), 0, atol=1e-9)


@each(SHARES, COUNTS)
def test_laplace_influence_is_close_to_leaving_a_group_out(case):
    fit = fit_of(case)
    summary = solver.linearised(rows_of(case), DISTRIBUTIONS[case["family"]], fit)
    refits = [fit_of(case, start=fit, copies=c, quick=True).basis.values for c in 1 - np.eye(18)]
    # The refits estimate the variances anew, so the two are alike and not equal.
    changes, wanted = solver.group_influence(summary, fit).changes, fit.basis.values - refits
    assert np.linalg.norm(changes - wanted) < np.linalg.norm(wanted) / 5


def test_a_group_that_decides_a_coefficient_cannot_be_left_out():
    case, data = SLOPE | {"fixed": "1 + first"}, DATA | {"first": DATA["g"] == 0}
    fit, summary = fit_of(case, data), solver.MixedSummary.of(rows_of(case, data), by_group=True)
    assert np.isnan(solver.group_influence(summary, fit).cooks_distance).tolist() == [1] + [0] * 17
    for each in (case, SHARES | {"fixed": "1 + first"}):
        with pytest.raises(solver.MixedFailure, match="cannot determine"):
            fit_of(each, data, copies=1 - np.eye(18)[0])


def test_many_nested_groups_need_little_memory():
    random, pupil = np.random.default_rng(3), np.arange(100_000) // 2
    data = {"pupil": pupil, "class": pupil // 25, "g": pupil // 250}
    data["y"] = sum(random.normal(size=50_000)[codes] for codes in data.values())
    data["y"] += random.normal(size=len(pupil))
    tracemalloc.start()
    fit = fit_of(ONE_WAY | {"random": ["1 | g", "1 | class", "1 | pupil"]}, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert fit.basis.df()[0] == pytest.approx(199, rel=1e-4)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"y": "y", "random": ["1 | zero"]}, "'zero' has only one group"),
        ({"y": "y", "random": ["1 | row"]}, "Each group of 'row' has one row"),
        ({"y": "event", "random": ["1 | row"], "family": "binomial"}, "has one row"),
        ({"y": "y", "random": ["1 + x + v | pair"]}, "3 for each of"),
        ({"y": "y", "random": ["1 + zero | g"]}, "is 0 in every row"),
        ({"y": "x", "random": ["1 | g"]}, "no residual variance"),
        ({"y": "item", "random": ["1 | item", "1 | g"]}, "no residual variance"),
        ({"y": "v", "random": ["1 | g"], "family": "binomial"}, "grows without limit"),
        ({"y": "rare", "random": ["1 | g"], "family": "poisson"}, "grows without limit"),
    ],
)
def test_what_cannot_be_fitted_is_refused_by_its_cause(case, message):
    rows, rare = np.arange(N), DATA["count"] * DATA["v"]
    with pytest.raises(SlopewiseError, match=message):
        fit_of(case, DATA | {"zero": 0 * rows, "row": rows, "pair": rows // 2, "rare": rare})


def test_crossed_groups_cannot_be_weighted():
    with pytest.raises(SlopewiseError, match="not nested"):
        solver.MixedSummary.of(rows_of(CROSSED), by_group=True)


@pytest.mark.parametrize(
    ("term", "message"),
    [(("g", 10**9, 1), "sums, and the limit"), (("g", 99, 30), "465 variances")],
)
def test_too_large_a_model_is_refused_before_any_pass(term, message):
    with pytest.raises(SlopewiseError, match=message):
        solver.MixedRows.of(pytest.fail, [solver.RandomTerm(*term)], np.eye(2))


def test_too_many_crossed_effects_are_refused():
    rows = np.arange(20_000)
    data = {"g": rows % 7000, "item": rows % 5001, "y": np.sin(rows)}
    with pytest.raises(SlopewiseError, match="'item', crossed with 'g', would need 5,001 random"):
        rows_of(ONE_WAY | {"random": ["1 | item", "1 | g"]}, data)


def test_crossed_groups_may_differ_a_thousand_times_as_much_as_rows():
    random, (g, item) = np.random.default_rng(5), np.divmod(np.arange(600), 20)
    table = 1e3 * (random.normal(size=(30, 1)) + random.normal(size=20))
    table += random.normal(size=table.shape)
    data = {"g": g, "item": item, "y": table.ravel()}
    fit = fit_of(ONE_WAY | {"random": ["1 | g", "1 | item"]}, data)
    wanted = [table.mean(axis=1).var(ddof=1), table.mean(axis=0).var(ddof=1)]
    assert_allclose([term.variance for term in fit.terms], wanted, 1e-3)


def test_a_residual_variance_that_is_best_at_zero_is_a_result():
    """The second measure depends on the first more than this model can allow."""
    random = np.random.default_rng(6)
    first = random.normal(size=30)
    y = np.column_stack([first, 1.5 * first + random.normal(size=30)])
    data = {"g": np.arange(60) // 2, "x": np.arange(60) % 2, "y": y.ravel()}
    fit = fit_of({"y": "y", "fixed": "1 + x", "random": ["1 | g", "0 + x | g"]}, data)
    assert fit.sigma < 1e-3
    assert not fit.identified
    assert fit.basis.errors()[1] == pytest.approx(np.diff(y).std(ddof=1) / math.sqrt(30), 1e-3)
    assert fit.basis.df()[1] == pytest.approx(29, 1e-2)
