"""The words and the printed arithmetic, with figures worked out here from the data."""

import re

import numpy as np
import pytest

import slopewise as sw

RANDOM = np.random.default_rng(8)
X, Z, NOISE, IDLE = RANDOM.normal([[10], [3], [0], [0]], [[2], [1], [1], [1]], (4, 200))
P, G = RANDOM.lognormal(10, 0.5, 200), RANDOM.choice(["a", "b", "c"], 200)
Y = 20 + 1.5 * X - 2 * Z + 3 * np.log(P) + 4 * (G == "c") + NOISE
DATA = {"y": Y, "x": X, "z": Z, "p": P, "g": G, "idle": IDLE, "arch": NOISE / 9 - (X - 11) ** 2}
DATA |= {"won": np.where(X + 3 * NOISE > 10, "yes", "no"), "gap": np.where(X > 13, np.nan, Z)}
MEANS = {level: Y[level == G].mean() for level in "abc"}


def said(formula, data=DATA, fit=sw.lm, **options):
    return " ".join(str(fit(formula, data, **options).explain()).split())


def slope(x, y=Y):
    return np.polyfit(x, y, 1)[0]


def test_a_slope_has_direction_size_units_and_what_is_held():
    b = np.linalg.lstsq(np.column_stack([X, Z, np.ones(200)]), Y)[0]
    words = {"labels": {"y": "score", "x": "study"}, "units": {"y": "points", "x": "hours"}}
    text = said("y ~ x + z", **words)
    assert "With the other predictors held constant" in text
    assert f"For each extra hour of study, score is {b[0]:.2f} points higher" in text
    assert f"For each extra unit of z, score is {-b[1]:.2f} points lower" in text
    assert f"({X.std(ddof=1):.2f} hours)" in text
    assert f"{b[0] * X.std() / Y.std():.2f} SD higher" in text
    assert text.count("standard deviation") == 1


@pytest.mark.parametrize(
    ("formula", "options", "phrases"),
    [
        ("y ~ x", {}, ["x is 0", "outside", f"to {X.max():.2f}", f"{Y.mean():.1f}"]),
        ("y ~ p", {}, ["10,000", f"{slope(P) * 1e4:.2f} higher"]),
        ("y ~ log(p)", {}, ["p is 1", "doubling of p", f"{slope(np.log2(P)):.2f} higher"]),
        ("log2(y) ~ x", {}, [f"{100 * np.expm1(slope(X, np.log(Y))):.1f}% higher"]),
        ("y ~ g", {}, ["c rather than a", f"{MEANS['c'] - MEANS['a']:.2f} higher"]),
        ("y ~ g", {"coding": {"g": "sum"}}, ["unweighted", f"{np.mean([*MEANS.values()]):.2f}"]),
        ("y ~ x * g", {}, ["Where g is a", f"{slope(X[G == 'c'], Y[G == 'c']):.2f} for c"]),
        ("y ~ x * z", {}, ["Where z is 0", f"higher at {Z.mean():.2f}"]),
        ("arch ~ poly(x, 2)", {}, ["rises", "peak", "falls", "inside the data"]),
        ("y ~ idle", {}, ["uncertain", "still allow"]),
        ("y ~ gap", {}, [f"{(X <= 13).sum()} of 200", "gap"]),
        ("y ~ x", {"weights": "p", "se": "HC3"}, ["weighted by p", "HC3"]),
        ("won ~ x", {"fit": sw.glm}, ["won = yes", "times as high", "percentage points higher"]),
        ("won ~ x", {"fit": sw.glm, "event": "no"}, ["won = no", "percentage points lower"]),
    ],
)
def test_what_a_sentence_must_say(formula, options, phrases):
    text = said(formula, **options)
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert not re.search(
        r"\b(no effect|causes?|leads to|nan|None|inf)\b|\d[eE]-\d| [,;)]|\.\.", text
    )


def test_a_clean_model_reads_clean():
    assert "Caution" not in said("y ~ x + z + log(p) + g")


@pytest.mark.parametrize("formula", ["y ~ x + idle", "y ~ x * g + idle"])
def test_a_beta_interval_that_disagrees_with_its_p_value_is_explained(formula):
    # Noise that is small where the predictor is extreme narrows only the robust interval.
    y = X + 3 * NOISE * np.exp(-(IDLE**2))
    rows = sw.lm(formula, DATA | {"y": y}).coefficients()
    row = next(row for row in rows if row["term"] == "idle")
    y += (1.8 * row["std_error"] - row["estimate"]) * IDLE
    assert "disagree" in said(formula, DATA | {"y": y})


NUMBER = r"\(?-?[\d,]*\.?\d+(?:e[-+]?\d+)?\)?"


def value_of(arithmetic):
    """Sums of products and quotients of numbers, and the size of what was added up."""

    def product(term):
        numbers = [float(re.sub("[(),]", "", text)) for text in term.split()[::2]]
        powers = [1, *(1 if sign == "×" else -1 for sign in term.split()[1::2])]
        return np.prod(np.power(numbers, powers))

    if found := re.fullmatch(r"\((.* - .*)\) / (\S+)", arithmetic):
        return np.array(value_of(found[1])) / product(found[2])
    parts = ["+", *re.split(" ([-+]) ", arithmetic)]
    terms = [
        float(f"{sign}1") * product(t) for sign, t in zip(parts[::2], parts[1::2], strict=True)
    ]
    return sum(terms), np.abs(terms).sum()


@pytest.mark.parametrize("method", [None, "columns", "two_sd", "y"])
@pytest.mark.parametrize(
    "design",
    [
        "x + z",
        "x * g + log(p)",
        "x + I(x^2) + z",
        "0 + x + g",
        "g/x",
        "poly(x, 2)",
        "x:z",
        "x + offset(z)",
    ],
)
def test_the_working_adds_up(design, method):
    model = sw.lm(f"y ~ {design}", DATA, weights="p")
    text = str((model.standardize(method) if method else model).explain(working=True, row=7))
    text = re.sub(r"\n +([-+=]) ", r" \1 ", text.split("Working")[1])
    text = re.sub(r" \(the \w+\)", "", text)
    sums = re.findall(rf"^ +(\S+)(?::| =) (.+) = ({NUMBER})$", text, re.MULTILINE)
    assert len(sums) >= 5
    assert not re.search(r"\de-\d\d", text), "Rounding noise stands for zero."
    for _, arithmetic, result in sums:
        value, size = value_of(arithmetic)
        assert value == pytest.approx(value_of(result)[0], abs=2e-4 * size), arithmetic
    results = {name: value_of(result)[0] for name, _, result in reversed(sums)}
    assert results["observed"] == pytest.approx(Y[6], rel=1e-4)
    assert results["predicted"] == pytest.approx(model.fitted()[6], rel=1e-4)


def logged_data():
    rng = np.random.default_rng(5)
    x, z = rng.lognormal(size=(2, 80))
    return {"x": x, "z": z, "y": rng.poisson(x + z)}


def test_a_shifted_logarithm_gives_no_geometric_mean_of_the_outcome():
    model = sw.lm("log1p(y) ~ x", logged_data())
    assert "(y + 1) is" in model.explain()
    for said in (model.explain(), model.means("x").explain(), model.plot("x").note):
        assert "geometric" not in said


def test_a_slope_in_a_product_names_what_is_doubled_or_standardised():
    model = sw.lm("y ~ log1p(x) * z", logged_data())
    assert "slope of (x + 1) (per doubling)" in model.explain()
    assert "slope of (x + 1) (per SD of its log)" in model.standardize().explain()


def test_the_lines_of_a_list_name_their_conditions_in_one_order():
    data = logged_data() | {"d": [0, 1] * 40}
    lines = " ".join(str(sw.lm("y ~ x * z * d", data).slopes("x").explain()).split()).split(" - ")[
        1:
    ]
    assert len(lines) == 6
    assert {line.split(" where ")[1][0] for line in lines} == {"z"}


def test_the_test_of_a_wide_factor_is_the_one_way_analysis_of_variance():
    y = np.random.default_rng(6).normal(size=(150, 4))
    ratio = 4 * y.mean(axis=1).var(ddof=1) / y.var(axis=1, ddof=1).mean()
    said = sw.lm("y ~ factor(g)", {"y": y.ravel(), "g": np.arange(150).repeat(4)}).explain()
    assert " ".join(str(said).split()).count(f"F(149, 450) = {ratio:.2f}") >= 2
