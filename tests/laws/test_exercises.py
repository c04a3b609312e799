"""Any few of a regression's true figures give all that they determine, truly, and nothing else."""

import pickle
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.models.summaries import completions

DATA = pl.read_csv(Path(__file__).parents[1] / "oracle" / "linear.csv")
CASE = {"x": 1.5, "z": -2.0, "p": 4.0}
QUESTIONS = {
    "coefficients": lambda model, x: model.coefficients(),
    "betas": lambda model, x: model.betas(),
    "standardized": lambda model, x: model.standardize(interval="classical").coefficients(),
    "centred": lambda model, x: model.center().coefficients(),
    "fit": lambda model, x: model.fit_statistics(),
    "vcov": lambda model, x: model.vcov(),
    "anova": lambda model, x: model.anova(),
    "importance": lambda model, x: model.importance(),
    "test": lambda model, x: model.test(f"{x[0]} = 1"),
    "joint": lambda model, x: model.test(*(f"{name} = 0" for name in x)).joint,
    "predict": lambda model, x: model.predict({n: CASE[n] for n in x}, interval="prediction"),
}


def figures_from(parameters, x):
    """Every figure, by its definition, from means, SDs and correlations."""
    names, size = ["y", *x], len(x) + 1
    means, sds, rs = np.split(parameters, [size, 2 * size])
    matrix = np.eye(size, dtype=parameters.dtype)
    matrix[np.triu_indices(size, 1)] = matrix.T[np.triu_indices(size, 1)] = rs
    betas = np.linalg.solve(matrix[1:, 1:], matrix[0, 1:])
    slopes = betas * sds[0] / sds[1:]
    kinds = [("mean", names, means), ("sd", names, sds), ("slope", x, slopes), ("beta", x, betas)]
    found = {(k, n): v for k, own, values in kinds for n, v in zip(own, values, strict=True)}
    pairs = [("correlation", *pair) for pair in combinations(names, 2)]
    found |= dict(zip(pairs, rs, strict=True))
    return found | {
        ("intercept",): means[0] - slopes @ means[1:],
        ("r_squared",): betas @ matrix[0, 1:],
    }


def parameters_of(x):
    columns = DATA.select("y", *x).to_numpy()
    rs = np.corrcoef(columns.T)[np.triu_indices(len(x) + 1, 1)]
    return np.concatenate([columns.mean(axis=0), columns.std(axis=0, ddof=1), rs])


def exercise(given, x, **more):
    keywords = {"means": {}, "sds": {}, "slopes": {}, "betas": {}, "correlations": {}}
    for (kind, *names), value in given.items():
        if names:
            keywords[f"{kind}s"][tuple(names) if names[1:] else names[0]] = value
        else:
            keywords[kind] = value
    return sw.from_summary("y", **keywords, predictors=x, **more)


def some_figures(seed):
    """Predictors, all their figures, and a random part of those with at least one slope or beta."""
    rng = np.random.default_rng(seed)
    x = ["p", "x", "z"][: 1 + seed % 3]
    truth = figures_from(parameters_of(x), x)
    share = rng.uniform(0.15, 0.6)
    given = {key: value for key, value in truth.items() if rng.random() < share}
    for name in x:  # Each predictor must have some figure.
        if not any(name in key for key in given) or name == x[0]:
            key = (str(rng.choice(["slope", "beta"])), name)
            given[key] = truth[key]
    return x, truth, given


def values_of(model):
    return {
        tuple(filter(None, [row["figure"], row["variable"], row["other"]])): row["value"]
        for row in model.figures()
    }


def pinned(given, x):
    """The figures that no small change can move while the given ones stay, by their gradients."""
    start = parameters_of(x)
    moved = [figures_from(start + 1e-30j * step, x) for step in np.eye(len(start))]
    gradients = {key: np.array([each[key].imag for each in moved]) * 1e30 for key in moved[0]}
    held = np.array([gradients[key] for key in given])
    free = np.eye(len(start)) - np.linalg.pinv(held, rtol=1e-10) @ held
    return {key for key, own in gradients.items() if np.linalg.norm(free @ own) < 1e-7}


@pytest.mark.parametrize("seed", range(120))
def test_what_is_derived_is_true_and_pinned(seed):
    x, truth, given = some_figures(seed)
    found = {k: v for k, v in values_of(exercise(given, x)).items() if v is not None}
    assert found == pytest.approx({key: truth[key] for key in found})
    assert found.keys() <= pinned(given, x)
    # R², and a beta beside an unknown correlation, can leave a choice between a few solutions.
    among = all(("correlation", *pair) in given for pair in combinations(x, 2))
    if among and ("r_squared",) not in given:
        assert found.keys() == pinned(given, x)


@pytest.mark.parametrize("seed", range(24))
def test_every_number_in_a_table_is_that_of_the_rows(seed):
    x, _, given = some_figures(seed)
    model = pickle.loads(pickle.dumps(exercise(given, x, n=len(DATA))))
    rows = sw.lm("y ~ " + " + ".join(x), DATA)
    for topic, ask in QUESTIONS.items():
        try:
            table = ask(model, x)
        except sw.SlopewiseError as error:
            refusal = str(error)
            assert re.search("Give .*(mean|SD|beta|correlation)", refusal), topic
            continue
        truth = ask(rows.standardize(interval="normal") if topic == "betas" else rows, x)
        for name in set(table.columns) & set(truth.columns):
            for own, true in zip(table[name], truth[name], strict=True):
                expected = true if isinstance(true, str) else pytest.approx(true, abs=1e-9)
                assert own is None or own == expected, (topic, name)


@pytest.mark.parametrize("seed", range(12))
def test_no_stand_in_shows(seed, monkeypatch, tmp_path):
    x, _, given = some_figures(seed)

    def everything():
        model = exercise(given, x, n=50 if seed % 2 else None)
        views = [model, model.standardize(), model.center(), model.standardize("two_sd")]
        row = {f"z({name})": 1 for name in x}
        texts = [f"{view}{view.overview(working=True, row=row)}{view.betas()}" for view in views]
        report = model.report(tmp_path / "r.md", figures=False, working=True, anova_type=1)
        return texts, report.read_text(encoding="utf-8")

    first, usual = everything(), completions._stand_in
    monkeypatch.setattr(completions, "_stand_in", lambda *wanted: 1.37 * usual(*wanted))
    assert everything() == first


@pytest.mark.parametrize("seed", range(30))
def test_the_figures_that_a_refusal_asks_for_settle_it(seed):
    x, truth, given = some_figures(seed)
    case = {name: CASE[name] for name in x}
    model = exercise(given, x)
    if model.coefficients()["estimate"].count(None):
        try:
            message = " ".join(str(model.predict(case)).split())
        except sw.SlopewiseError as error:
            message = str(error).replace("'", "")
        asked = re.search("[Gg]ive (.*?)(the sample size|[.])", message)[1]
        for kind, names in re.findall(r"the (\w+?)s? of ((?:(?!the ).)*)", asked):
            for key in re.findall(r"\b(\w)\b(?: with (\w))?", names):
                wanted = (kind.lower(), *filter(None, key))
                given[wanted] = truth[wanted]
    rows = sw.lm("y ~ " + " + ".join(x), DATA)
    assert exercise(given, x).predict(case)["estimate"] == pytest.approx(
        rows.predict(case)["estimate"]
    )


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_hide_no_dependence(unit):
    model = sw.from_summary("y", sds={"y": unit, "a": 1}, betas={"a": 0.5, "b": 0.2})
    assert model.coefficients()["estimate"] == [None, pytest.approx(unit / 2), None]


def test_a_huge_sample_gives_no_p_value_for_an_open_intercept():
    model = sw.from_summary("y", sds={"y": 1, "x": 1}, betas={"x": 0.1}, n=10**9)
    assert model.coefficients()["p_value"] == [None, 0]
