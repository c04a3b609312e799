"""A report's cells are the library's numbers under the right headings, and stars follow p."""

import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from meaning.claim_cases import (
    ADDITIVE,
    CATEGORIES,
    EVERY_FAMILY,
    LEVELS,
    MULTINOMIAL,
    NUMERIC,
    PRODUCT,
    report,
    study,
)
from meaning.claims import NUMBER, Printed, has, numbers
from scipy import stats

import slopewise as sw

families = pytest.mark.parametrize("family", EVERY_FAMILY, ids=lambda family: family.name)
# The library's columns that each heading stands for. Under a heading of ratios they are logs.
HEADINGS = {
    "b|β|M|Estimate|Probability|Count|Difference|AME|OR|RR": ["estimate"],
    "SE": ["std_error"],
    r"[\d.]+% CI( of [OR]R)?": ["conf_low", "conf_high"],
    "t|z|F|χ²": ["statistic"],
    "p": ["p_value"],
    "df": ["df"],
    "SS": ["sum_sq"],
    "d": ["cohens_d"],
    "Partial η²": ["partial_eta_sq"],
    "Partial ω²": ["partial_omega_sq"],
}
RATIOS = "OR|RR"
MEASURES = {
    "adjusted": "adj_r_squared",
    "McFadden's": "mcfadden_r_squared",
    "Nagelkerke's": "nagelkerke_r_squared",
    "eviance R²": "deviance_r_squared",
    "AUC": "auc",
    "R²": "r_squared",
}
# Words in a title that tell which table it is. The first to match counts.
TITLES = {
    "observed means": None,
    "thresholds": "thresholds",
    "standard units": "betas",
    "regression of": "coefficients",
    "type II": "anova",
    "simple slopes": "slopes",
    "differences": "differences",
    "marginal effects": "effects",
    "by site|by arm": "means",
}


def names(label):
    return re.findall(r"[a-z]+", label.lower())


def library_rows(kind, model, title, level):
    """The rows that a table should show, each under the words of its label."""
    factor = next((name for name in LEVELS if has(name, title)), None)
    if kind == "slopes":
        rows = model.slopes("dose", by="age", level=level)
        return list(zip((["sd"], ["mean"], ["sd"]), rows, strict=True))
    if kind == "differences":
        return [([r["first"], r["second"]], r) for r in model.differences(factor, level=level)]
    if kind == "thresholds":
        own = model.standardize() if has("standard units", title) else model
        return [([], row) for row in own.thresholds(level=level)]
    if kind == "means":
        return [([row[factor]], row) for row in model.means(factor, level=level)]
    if kind == "anova":
        return [(names(row["term"]), row) for row in model.anova() if row["p_value"] is not None]
    if kind == "effects":
        return [(names(row["term"]), row) for row in model.marginal_effects(level=level)]
    betas = {(row.get("level"), row["term"]): row for row in model.betas(level=level)}
    rows = (model.standardize() if kind == "betas" else model).coefficients(level=level).to_dicts()
    for row in rows:
        beta = betas.get((row.get("level"), row["term"]), {})
        if kind == "coefficients":
            row["β"] = beta.get("beta")
        else:  # The error beside a beta is the one that its interval uses.
            row["std_error"] = beta.get("beta_se")
    return [(names(row["term"]), row) for row in rows]


def lines(grid):
    """Each row's label, its cells by heading, and its category, from a panel or a column."""
    panel = label = None
    for first, *cells in grid.rows:
        if not any(cells):
            panel = first.split(" = ")[1]
            continue
        label, named = first or label, list(zip(grid.headings[1:], cells, strict=True))
        if grid.headings[1] == "Category":
            panel = named.pop(0)[1]
        if "each category" in grid.title and "Category" not in grid.headings:
            for category, cell in named:
                value, interval = cell.split(" ", 1)
                yield label, [("Probability", value), (None, interval)], category
        else:
            yield label, named, panel


def assert_cell(cell, heading, row):
    (columns,) = (columns for words, columns in HEADINGS.items() if re.fullmatch(words, heading))
    values = [row[heading]] if heading in row and heading != "df" else [row[c] for c in columns]
    if None in values:
        return
    values = np.exp(values) if has(RATIOS, heading) else values
    for printed, value in zip(numbers(cell), values, strict=True):
        bound = {"<": value < printed, ">": value > printed}
        assert bound.get(cell[0], printed.shows(value)), (heading, cell, row)


@families
@pytest.mark.parametrize(("narrator", "terms"), [("report", ADDITIVE), ("product report", PRODUCT)])
@pytest.mark.parametrize("level", [0.95, 0.6])
def test_cells_equal_the_library_tables(family, narrator, terms, level):
    case, seen = study(family), set()
    for grid in case.said(narrator, level).grids:
        if kind := next((kind for words, kind in TITLES.items() if has(words, grid.title)), None):
            expected = library_rows(kind, case.model(terms), grid.title, level)
            for (label, cells, category), (words, row) in zip(lines(grid), expected, strict=True):
                assert (names(label), category) == (words, row.get("level")), grid.title
                for given, cell in cells:
                    heading = given or f"{100 * level:g}% CI"
                    assert "% CI" not in heading or numbers(heading) == [100 * level]
                    assert_cell(cell, heading, row)
            seen.add(kind)
    assert seen >= {"betas", "coefficients", "anova", "means"}
    assert ("differences" in seen) == (family != MULTINOMIAL)
    assert ("slopes" in seen) == (terms == PRODUCT and family != MULTINOMIAL)


@families
def test_descriptive_cells_equal_the_data(family):
    case, judged = study(family), 0
    for grid in case.said("report").grids:
        for row in (dict(zip(grid.headings, cells, strict=True)) for cells in grid.rows):
            if "SD" in row and (name := names(row[grid.headings[0]])[-1]) in NUMERIC:
                x = case.data[name]
                truth = {"M": x.mean(), "SD": x.std(), "Min": x.min(), "Max": x.max()}
            elif "Level" in row:
                n = sum(
                    (case.data[name].cast(str) == row["Level"]).sum() for name in [*LEVELS, "y"]
                )
                truth = {"n": n, "Share": 100 * n / len(case.data)}
            else:
                continue
            assert all(numbers(row[key])[0].shows(value) for key, value in truth.items()), row
            judged += 1
    assert judged == 8 + case.data["y"].n_unique() * (family in CATEGORIES)


LADDER = [0.3, 0.11, 0.09, 0.055, 0.045, 0.012, 0.008, 0.0013, 0.0008, 0.00001]
BANDS = [0, 0.001, 0.01, 0.05, 0.1, 1]


@cache
def ladder():
    """Uncorrelated predictors, whose slopes have exactly the p-values of LADDER."""
    n, k = 1000, len(LADDER)
    raw = np.random.default_rng(0).normal(size=(n, k + 1))
    basis, df = np.linalg.qr(raw - raw.mean(axis=0))[0], n - k - 1
    slopes = stats.t.isf(np.array(LADDER) / 2, df) * (-1) ** np.arange(k)
    columns = {f"x{letter}": basis[:, i] for i, letter in enumerate("abcdefghij")}
    return pl.DataFrame({"y": basis @ [*slopes, np.sqrt(df)], **columns})


def stars(p):
    return sum(p < limit for limit in (0.05, 0.01, 0.001))


def assert_starred(cell, value, p):
    assert numbers(cell)[0].shows(value), cell
    assert cell.count("★") == stars(p), (cell, p)
    return p


def test_stars_of_correlations_follow_p_and_their_key():
    data, found = ladder(), []
    for chosen in (data.columns[1:6], data.columns[6:]):
        reading = report(sw.lm(f"y ~ {' + '.join(chosen)}", data))
        (grid,) = (grid for grid in reading.grids if has("correlations", grid.title))
        for row in grid.rows[1:]:
            test = stats.pearsonr(data["y"], data[names(row[0])[0]])
            found.append(assert_starred(row[grid.headings.index("1")], *test))
        key = re.findall(rf"(★+) ?p < ({NUMBER})", reading.text)
        assert set(key) == {("★", ".05"), ("★★", ".01"), ("★★★", ".001")}
    assert np.histogram(found, BANDS)[0].all()


def test_stars_of_the_summary_follow_p():
    lines = str(sw.lm("y ~ .", ladder()).summary()).splitlines()
    rows = [line for line in lines if re.match(r"x[a-j] ", line)]
    assert [row.count("*") for row in rows] == [stars(p) for p in LADDER]
    assert [row.rstrip().endswith(" .") for row in rows] == [0.05 < p < 0.1 for p in LADDER]


def judge_steps(blocks, reading):
    """Check the table that has a column for each model, and give the p behind its stars."""
    grid = next(grid for grid in reading.grids if "Model 1: b" in grid.headings)
    rows, found, panel = {}, [], None
    for row in grid.rows:
        panel = panel if any(row[1:]) else row[0].split(" = ")[1]
        rows[panel, *names(row[0])] = row
    labelled = {row[0]: row for row in grid.rows}
    for i, (model, step) in enumerate(zip(blocks.models, blocks.comparison(), strict=True), 1):
        b, se = (grid.headings.index(f"Model {i}: {symbol}") for symbol in ("b", "SE"))
        for own in model.coefficients():
            row = rows[own.get("level"), *names(own["term"])]
            found.append(assert_starred(row[b], own["estimate"], own["p_value"]))
            assert_starred(row[se], own["std_error"], 1)
        assert_starred(labelled["AIC"][b], step["aic"], 1)
        if i > 1:
            (row,) = (row for label, row in labelled.items() if re.fullmatch("Δ(F|χ²)", label))
            assert row[b].count("★") == stars(step.get("step_p_value", step["p_value"]))
    return found


@families
def test_models_side_by_side_keep_their_own_numbers(family):
    case = study(family)
    count = {"ordinal": 12, "multinomial": 32}.get(family.name, 16)
    assert len(judge_steps(case.blocks(), case.said("blocks report"))) == count


def test_stars_of_coefficients_follow_p():
    blocks = sw.blocks(["y ~ xa", " + ".join(ladder().columns[2:])], ladder())
    assert np.histogram(judge_steps(blocks, report(blocks)), BANDS)[0].all()


# The text on a multinomial model has joint tests, and no coefficient.
@pytest.mark.parametrize(
    "family", [f for f in EVERY_FAMILY if f != MULTINOMIAL], ids=lambda f: f.name
)
@pytest.mark.parametrize("narrator", ["report", "product report", "blocks report"])
def test_the_figures_of_a_sentence_fit_together(family, narrator):
    signed = divided = 0
    for clause in study(family).said(narrator).clauses:
        b, error, statistic = map(clause.figure, ("b", "SE", "t|z"))
        if statistic and clause.directions:
            assert {d.sign for d in clause.directions} <= {0, np.sign(statistic)}, clause
            signed += 1
        if b and error and statistic:
            rounding = b.slack + abs(statistic) * error.slack + error * statistic.slack
            assert abs(b - statistic * error) <= 1.1 * rounding, clause
            divided += 1
    assert signed >= 4
    assert divided >= 2


@families
@pytest.mark.parametrize("narrator", ["explain", "overview", "report"])
def test_measures_of_fit_are_those_of_the_library(family, narrator):
    case = study(family)
    (truth,) = case.model(ADDITIVE).fit_statistics()
    found = re.findall(
        rf"({'|'.join(MEASURES)})(?: R²)?(?: =)? ({NUMBER})", case.said(narrator).text
    )
    assert found
    for words, printed in found:
        assert Printed(printed).shows(truth[MEASURES[words]]), (words, printed)
