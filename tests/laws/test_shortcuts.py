"""The shortcuts that large data take must change no result, and hide no fault."""

import multiprocessing
from operator import add
from threading import Barrier, Event, Thread

import numpy as np
import polars as pl
import pytest
from laws.test_invariances import DRAWS, families, simulated
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import slopewise as sw
from slopewise.analyses.bootstrap import cases, measures
from slopewise.core.arrays import banded_dot, set_bits
from slopewise.core.moments import crossed_rows, upper_root, weighted_products
from slopewise.core.threads import fold_in_threads
from slopewise.models.likelihood import starting
from slopewise.sources.cells.conventions import Conventions
from slopewise.sources.cells.fields import ALL, encode
from slopewise.sources.cells.judging import judge, judged
from slopewise.sources.cells.survey import survey

LONG = 130_000
by_likelihood = pytest.mark.parametrize("family", [each for each in DRAWS if each != "gaussian"])


def numbers(model):
    table = model.coefficients()
    return np.array([table["estimate"], table["std_error"]], float)


def changed(data, name, rows, value):
    return data.with_columns(data[name].cast(float).scatter(rows, value))


@pytest.fixture(scope="module")
def long():
    return simulated(1, "gaussian", LONG)


@pytest.mark.parametrize("name", ["y", "x", "p", "w"])
@pytest.mark.parametrize("row", [0, LONG - 1])
def test_one_gap_among_many_rows_is_found(long, name, row):
    formula, holed = "y ~ x * z + log(p)", changed(long, name, row, np.nan)
    model = sw.lm(formula, holed, weights="w")
    assert model.fit_statistics()["n"] == [LONG - 1]
    assert_allclose(numbers(model), numbers(sw.lm(formula, holed.drop_nans(), weights="w")), 1e-9)


@pytest.mark.parametrize(("name", "value"), [("w", -1), ("p", -1), ("z", np.inf)])
def test_a_bad_value_is_a_fault_only_in_a_row_that_is_used(long, name, value):
    formula, bad = "y ~ x + z + log(p)", changed(long, name, LONG - 1, value)
    with pytest.raises(sw.SlopewiseError, match=f"row {LONG}"):
        sw.lm(formula, bad, weights="w")
    model = sw.lm(formula, changed(bad, "x", LONG - 1, np.nan), weights="w")
    assert model.fit_statistics()["n"] == [LONG - 1]


def test_a_gap_counts_under_its_variable_in_a_row_of_no_weight(long):
    model = sw.lm("y ~ x", changed(changed(long, "w", 5, 0), "x", 5, np.nan), weights="w")
    tally = model._subject.fit.tally
    assert (tally.incomplete, tally.weightless, dict(tally.missing)) == (1, 0, {"x": 1})


@by_likelihood
@pytest.mark.parametrize("terms", ["x * z", "x * z + g * site"])
def test_a_pilot_fit_changes_no_estimate_or_error(family, terms, monkeypatch):
    data = simulated(3, family, LONG)
    quick = numbers(sw.glm(f"y ~ {terms}", data, family))
    monkeypatch.setattr(starting, "pilot_slabs", lambda *_: ())
    plain = numbers(sw.glm(f"y ~ {terms}", data, family))
    assert_allclose(quick[1], plain[1], 1e-6)
    assert_allclose((quick[0] - plain[0]) / plain[1], 0, atol=1e-5)


@by_likelihood
@pytest.mark.parametrize("rows", [[1, 2, 3], list(range(200))])
def test_separation_is_found_whether_or_not_the_pilot_sees_it(family, rows):
    data = changed(simulated(3, family, LONG).with_columns(rare=0), "rare", rows, 1)
    with pytest.raises(sw.SlopewiseError, match="rare"):
        sw.glm("y ~ x + rare", changed(data, "y", rows, 0), family)


@pytest.mark.parametrize("family", ["binomial", "poisson", "ordinal", "multinomial"])
def test_a_term_test_is_the_gap_between_two_fits(family):
    data, terms = simulated(4, family, 20_000), ["x", "z", "g", "h"]

    def deviance(used):
        return sw.glm(f"y ~ {' + '.join(used)}", data, family).fit_statistics()["deviance"][0]

    table = sw.glm(f"y ~ {' + '.join(terms)}", data, family, se="classical").anova()
    gaps = [deviance([t for t in terms if t != term]) - deviance(terms) for term in terms]
    assert_allclose(table["statistic"], gaps, 1e-9, 1e-7)


@families
def test_rows_can_be_left_out_of_a_fit_that_has_a_pilot(family):
    model = sw.glm("y ~ x * z + g * site", sw.read(simulated(5, family, LONG)), family)
    table = model.observations()
    farthest = table["row"][int(np.argmax(table["cooks_d"]))]
    assert f"row {farthest}" in " ".join(str(table.explain()).lower().split())


@pytest.mark.parametrize("events", [0, 1])
def test_each_resample_of_many_rows_solves_its_own_score_equations(events):
    # With one event among its 400 rows, a level is separated in a third of the resamples.
    data = simulated(6, "binomial", 6_000).with_columns(rare=pl.int_range(6_000) < 400)
    data = changed(changed(data, "y", range(400), 0), "y", 0, 1) if events else data
    scaled = sw.glm("y ~ x + z + rare", data)._subject.scaled
    batch = next(cases.drawn(cases.Cases.of(scaled, False), 30, seed=1))
    found = measures.estimates(scaled, batch)
    separated = (batch.counts[:, 0] == 0) & bool(events)
    assert_array_equal(np.isnan(found[-1]), separated)
    x = data.select(pl.lit(1), "x", "z", "rare").cast(pl.Float64).to_numpy()
    misses = data["y"].to_numpy() - special.expit(found.T[~separated] @ x.T)
    assert_allclose((batch.counts[~separated] * misses) @ x, 0, atol=1e-3)


def test_each_equation_has_the_median_mad_errors_of_its_own_pair_of_levels():
    data = simulated(7, "multinomial", 300)
    errors = [
        sw.glm("y ~ x + z", own, "multinomial").standardize("median_mad").betas()["beta_se"]
        for own in (data, data.with_columns(pl.col("y").replace({1: 2, 2: 1})))
    ]
    first, second = np.split(np.array(errors[0], float), 2)
    assert_allclose(np.array(errors[1], float), [*second, *first], 1e-6)
    assert not np.allclose(first, second, equal_nan=True)


@pytest.mark.parametrize("shape", [np.tril, np.triu, np.zeros_like, np.copy])
def test_skipping_zeros_changes_no_product_or_root(shape):
    random = np.random.default_rng(0)
    left, right = shape(random.normal(size=(200, 210))), random.normal(size=(210, 7))
    assert_allclose(banded_dot(left, right), left @ right, atol=1e-12)
    assert_allclose(upper_root(left), np.linalg.qr(left, mode="r"), atol=1e-12)


@pytest.mark.parametrize("width", [1, 3, 4, 7, 60])
@pytest.mark.parametrize("batch", [(), (2,), (5, 4)])
def test_weighted_products_are_the_sums_that_they_stand_for(width, batch):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(width, 50)), random.random((*batch, 50))
    expected = np.einsum("in,jn,...n->...ij", x, x, weights)
    assert_allclose(weighted_products(x, weights), expected, atol=1e-12)


@pytest.mark.parametrize("count", [0, 1, 3, 11, 12, 15])
@pytest.mark.parametrize("length", [5, 10_000])
def test_the_last_rows_are_crossed_whatever_their_shape(count, length):
    block = np.random.default_rng(0).integers(-9, 9, (15, length))
    own = block[15 - count :]
    assert_array_equal(crossed_rows(block.astype(float), count), own @ own.T)


@pytest.mark.parametrize("share", [0, 0.03, 1])
def test_set_bits_are_found(share):
    flags = np.random.default_rng(0).random(1_003) < share
    assert_array_equal(set_bits(np.packbits(flags, bitorder="little")), np.flatnonzero(flags))


def test_a_caller_does_not_wait_for_the_threads_of_another(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    busy, freed, found = Barrier(3), Event(), []

    def blocked(_):
        busy.wait(10)
        return freed.wait(10)

    other = Thread(target=lambda: found.append(fold_in_threads(range(2), blocked, min)))
    other.start()
    busy.wait(10)
    assert _nested_total() == 8 * 28
    freed.set()
    other.join()
    assert found == [True]


def _nested_total():
    return fold_in_threads(range(8), lambda _: fold_in_threads(range(8), abs, add), add)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_neither_wait_for_each_other_nor_for_a_parent_process(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert _nested_total() == 8 * 28
    child = multiprocessing.get_context("fork").Process(target=_nested_total, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


@pytest.mark.parametrize("decimal", [None, ".", ","])
@pytest.mark.parametrize("na", [(), ("-99", "none")])
def test_plain_numbers_are_read_as_a_survey_would_read_them(decimal, na):
    spellings = "7 07 +7 -0 0 -99 1e3 1000 1.5 1.50 .5 1.234 1,5 ,5 1,234 1,5e2 -99.0 NA . none 5%"
    pool, random = [*spellings.split(), "", " 7", "1 2", "1e999"], np.random.default_rng(0)
    conventions = Conventions(na, decimal, doubt_points=not decimal, typed=False)
    for _ in range(1500):
        cells = encode(random.choice(pool, 3).tolist())
        careful = judge("x", survey(cells, conventions), conventions).column(cells)
        quick = judged("x", cells, conventions)
        assert quick.variable == careful.variable, cells
        if careful.variable.kind == "number":
            assert_array_equal(quick.rows(ALL), careful.rows(ALL), str(cells))
