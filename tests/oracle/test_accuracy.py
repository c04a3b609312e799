"""Ill-conditioned problems, against the exact rational solution of their float64 data."""

import math
from fractions import Fraction

import numpy as np
import pytest

import slopewise as sw


def whole(column):
    """A float64 column as integers, and the denominator that they share."""
    ratios = [value.as_integer_ratio() for value in map(float, column)]
    denominator = max(below for _, below in ratios)
    return np.array([a * (denominator // b) for a, b in ratios], object), denominator


def exact(columns, y, weights):
    """Coefficients and standard errors, by Gauss-Jordan elimination of the normal equations."""
    parts, (w, scale), size = [whole(c) for c in (*columns, y)], whole(weights), len(columns)
    products = [[Fraction((a * w) @ b, c * d * scale) for b, d in parts] for a, c in parts]
    table = np.hstack([np.array(products[:size], object), np.eye(size, dtype=int)])
    for j in range(size):
        pivot = table[j] / table[j, j]
        table -= np.outer(table[:, j], pivot)
        table[j] = pivot
    b = table[:, size]
    variance = (products[-1][-1] - b @ products[-1][:size]) / (len(y) - size)
    return b.astype(float), [math.sqrt(variance * v) for v in table[:, size + 1 :].diagonal()]


def powers(x, degree):
    return [x**power for power in range(1, degree + 1)]


def wampler(noise):
    """A quintic with coefficients of 1, plus noise that is orthogonal to every quintic."""
    x = np.arange(21.0)
    sixth_difference = np.convolve(np.arange(15) % 4 - 1.5, [1, -6, 15, -20, 15, -6, 1])
    return powers(x, 5), 1 + sum(powers(x, 5)) + noise * sixth_difference


def problem(name):
    random = np.random.default_rng(3)
    n = 40_000 if name.startswith("long") else 80
    u, v, noise = random.normal(size=(3, n))
    year, stamp = random.integers(1990, 2025, n) * 1.0, 1.7e9 + random.uniform(0, 3600, n)
    return {
        "wampler, small noise": wampler(1),
        "wampler, huge noise": wampler(1e6),
        "tenth degree": (powers(x := random.uniform(-9, -3, n), 10), np.sin(x) + noise / 300),
        "cubic in year": (powers(year, 3), np.sin(year / 9) + noise),
        "timestamps": ([stamp, u], stamp / 1000 + u + noise),
        "product with a timestamp": ([stamp, u, stamp * u], stamp / 1000 + u + noise),
        "nearly collinear": ([u, u + 1e-6 * v], u + noise),
        "nearly perfect": ([u, v], 3 + u - v + 1e-10 * noise),
        "far apart in scale": ([u * 1e-30, v * 1e30], 1 + u + v + noise),
        "outcome far from zero": ([u, v], 1e12 + u + v + noise),
    }[name.removeprefix("long ")]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "digits", "error_digits"),
    [
        ("wampler, small noise", 14, 11),
        ("wampler, huge noise", 14, 11),
        ("tenth degree", 11, 6),
        ("cubic in year", 13, 7),
        ("timestamps", 12, 9),
        ("product with a timestamp", 13, 9),
        ("nearly collinear", 13, 9),
        ("nearly perfect", 14, 11),
        ("far apart in scale", 13, 13),
        ("outcome far from zero", 13, 11),
        # Many blocks, where cross-products serve unless they would lose more than six digits.
        ("long cubic in year", 12, 7),
        ("long timestamps", 10, 9),
        ("long nearly collinear", 12, 9),
        ("long outcome far from zero", 10, 10),
    ],
)
def test_digits(name, digits, error_digits, weighted):
    columns, y = problem(name)
    weights = 2.0 ** (np.arange(len(y)) % 3 * weighted)
    data = {"y": y, "w": weights, **{f"x{j}": column for j, column in enumerate(columns)}}
    table = sw.lm("y ~ . - w", data, weights="w" if weighted else None).coefficients()
    b, errors = exact([np.ones(len(y)), *columns], y, weights)
    np.testing.assert_allclose(np.array(table["estimate"], float), b, rtol=10.0**-digits)
    np.testing.assert_allclose(table["std_error"], errors, rtol=10.0**-error_digits)


def test_a_dependent_column_is_null_even_among_badly_scaled_ones():
    (stamp, u), y = problem("timestamps")
    data = {"y": y, "start": stamp, "length": u, "end": stamp + u}
    *kept, lost = sw.lm("y ~ start + length + end", data).coefficients()["estimate"]
    assert lost is None
    assert kept == pytest.approx(exact([np.ones(80), stamp, u], y, np.ones(80))[0], rel=1e-9)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("n", [200, 40_000])
@pytest.mark.parametrize("value", [0.1, 1, 2020])
def test_rounding_in_the_mean_of_a_constant_is_not_variation(value, n, weights):
    random = np.random.default_rng(0)
    data = {"site": np.char.add("s", random.integers(0, 40, n).astype(str))}
    data |= {"y": random.normal(size=n), "w": random.lognormal(size=n), "flat": np.full(n, value)}
    fitted = sw.lm("y ~ site", data, weights=weights).fitted()
    for formula in "y ~ flat + site", "y ~ 0 + flat + site":
        model = sw.lm(formula, data, weights=weights)
        assert model.coefficients()["estimate"].count(None) == 1
        np.testing.assert_allclose(model.fitted(), fitted, atol=1e-9)
    assert sw.lm("flat ~ y", data, weights=weights).fit_statistics()["r_squared"] == [None]


@pytest.mark.parametrize(("noise", "dependent"), [(0, True), (1e-6, False)])
def test_large_data_tell_dependence_from_near_dependence(noise, dependent):
    x, z, e, y = np.random.default_rng(0).normal(size=(4, 30_000))
    data = {"x": x, "z": z, "e": e, "y": y, "u": 0.1 * x + 0.7 * z + noise * e}
    found = sw.lm("y ~ x + z + u", data).coefficients()["estimate"]
    if dependent:
        assert found == pytest.approx([*sw.lm("y ~ x + z", data).coefficients()["estimate"], None])
    else:
        on_noise = sw.lm("y ~ x + z + e", data).coefficients()["estimate"][-1]
        assert found[-1] * noise == pytest.approx(on_noise, rel=1e-7)
