"""Every verdict follows its p, or whatever else it rests on."""

import re
from itertools import product

import numpy as np
import polars as pl
import pytest
from meaning import claims
from meaning.claim_cases import (
    ADDITIVE,
    CATEGORIES,
    EVERY_FAMILY,
    FAMILIES,
    NUMERIC,
    ORDINAL,
    read,
    report,
    study,
)
from meaning.claims import NUMBER, Printed, has, side

import slopewise as sw

families = pytest.mark.parametrize("family", EVERY_FAMILY, ids=lambda family: family.name)
# Seed, strength of the effects, and level. Extreme levels put many a p between alpha and .05.
# In none of them does a robust or profile interval disagree with the p beside it.
SETTINGS = [(0, 1.0, 0.95), (1, 0.1, 0.4), (2, 0.3, 0.4), (2, 0.45, 0.998), (4, 0.8, 0.998)]
AT_ANY_LEVEL = [
    "explain",
    "overview",
    "product overview",
    "crossed overview",
    "three-way overview",
    "curve",
    "curves",
    "differences",
    "differences by",
    "contrasts",
    "slopes",
    "three-way slopes",
    "regions",
    "test",
    "report",
    "blocks report",
]
# These never call anything significant in so many words.
ONLY_DOUBT = {"regions"}


def judge(reading, alpha):
    """Check each verdict that has a p beside it, and give those p."""
    judged = []
    for clause in reading.clauses:
        own = clause.p_values
        if not own and clause.earlier and has("that,", clause.text):
            own = clause.earlier[-1].p_values  # As in "Chance could readily give that, ...".
        if clause.verdict is None or len(own) != 1 or own[0] == pytest.approx(alpha, abs=1e-12):
            continue
        assert clause.verdict == (own[0] < alpha), clause
        judged += own
    return judged


@pytest.mark.parametrize("narrator", AT_ANY_LEVEL)
def test_verdicts_follow_p_at_the_level_asked_for(narrator):
    seen = set()
    # Models of categories say the most, and so cost the most.
    for family, (seed, strength, level) in [
        *product(FAMILIES, SETTINGS),
        *product(CATEGORIES, SETTINGS[2:4]),
    ]:
        reading = study(family, seed, strength).said(narrator, level)
        alpha = round(1 - level, 6)
        seen |= {(p < alpha, p < 0.05) for p in judge(reading, alpha)}
        assert set(re.findall(r"([\d.]+)% CI", reading.text)) <= {f"{100 * level:g}"}
        for percent, share in re.findall(r"([\d.]+)% level|α = (\.\d+)", reading.text):
            stated = float(share) if share else float(percent) / 100
            assert stated in (pytest.approx(alpha), pytest.approx(level))
    assert {clear for clear, _ in seen} >= ({False} if narrator in ONLY_DOUBT else {True, False})
    assert any(clear != usual for clear, usual in seen), "No p tells this level from .95."


@pytest.mark.parametrize("narrator", ["joint test", "anova", "compare", "blocks"])
def test_verdicts_turn_at_five_percent(narrator):
    found = []
    for family in EVERY_FAMILY:
        for seed in range(3 if family in CATEGORIES else 10):
            found += judge(study(family, seed, 0.3).said(narrator), 0.05)
    assert np.histogram(found, [0, 0.01, 0.05, 0.1, 1.01])[0].all()


def test_the_verdict_on_a_whole_model_turns_at_five_percent():
    found = []
    for family, seed in product(EVERY_FAMILY, range(7)):
        reading = report(study(family, seed, 0.3).model("dose"))
        reading.clauses = [clause for clause in reading.clauses if has("R²", clause.text)]
        found += judge(reading, 0.05)
    assert np.histogram(found, [0, 0.01, 0.05, 0.1, 1.01])[0].all()


@families
def test_doubt_about_a_direction_goes_with_an_interval_that_holds_both(family):
    doubts = 0
    for narrator in (
        "explain",
        "overview",
        "differences by",
        "product overview",
        "crossed overview",
    ):
        for clause in study(family, 0, 0.3).said(narrator).clauses:
            if clause.interval and not has(
                "standard units|averaged over the .* rows", repr(clause)
            ):
                estimate, low, high = clause.interval
                null = estimate.kind == "ratio"
                assert null in (low, high) or (clause.verdict is False) == (low < null < high), (
                    clause
                )
                doubts += clause.verdict is False
    assert doubts >= 3


@families
def test_each_term_has_its_own_test(family):
    model = study(family, 0, 0.3).model(ADDITIVE)
    clauses = [clause for clause in read(model.anova().explain()).clauses if clause.p_values]
    for row in model.anova():
        if row["p_value"] is not None:
            (clause,) = (each for each in clauses if has(row["term"], each.text))
            assert clause.p_values == [pytest.approx(row["p_value"], abs=0.001)]
    assert len(clauses) == 5


@families
def test_criteria_favour_the_model_with_the_lower_value(family):
    case, favoured = study(family), set()
    for larger in ("dose * age + site", "dose + rest + I(rest^2) + I(rest^3)"):
        table = sw.compare(case.model("dose"), case.model(larger))
        for name, best in re.findall(r"\b([AB]IC) [a-z ]*model (\d)", read(table).text):
            assert int(best) == 1 + np.argmin(table[name.lower()])
            favoured.add(best)
    assert favoured == {"1", "2"}


def test_shares_stand_beside_their_own_terms():
    model = study(EVERY_FAMILY[0]).model(ADDITIVE)
    shares = {row["term"]: 100 * row["r_squared_share"] for row in model.importance()}
    for result in (model.importance().explain(), model.plot("importance")):
        found = re.findall(rf"({NUMBER})% [a-z ]*?\b({'|'.join(shares)})\b", read(result).text)
        assert len(found) == len(shares)
        assert all(Printed(share).shows(shares[term]) for share, term in found)


@families
def test_the_bootstrap_says_whether_it_agrees_with_the_tests(family):
    seen = set()
    for seed in range(6):
        model = study(family, seed, 0.3).model(ADDITIVE)
        table = model.bootstrap(draws=100, level=0.8)
        differing = {
            own["term"]
            for row, own in zip(table, model.coefficients(), strict=True)
            if own["term"] != "(Intercept)"
            and (row["conf_low"] * row["conf_high"] > 0) != (own["p_value"] < 0.2)
        }
        (text,) = (c.text for c in read(table).clauses if side(claims.AGREEMENT, c.text))
        assert side(claims.AGREEMENT, text) == (-1 if differing else 1)
        assert {term for term in table["term"] if has(re.escape(term), text)} == differing
        seen.add(bool(differing))
    assert seen == {True, False}


def test_what_dropping_rows_would_do_is_what_a_refit_does():
    family, seen = EVERY_FAMILY[0], set()
    for seed in range(10):
        case = study(family, seed, 0.3)
        terms = " + ".join(NUMERIC)
        text = read(case.model(terms).observations().explain()).text
        rows = [int(row) - 1 for row in re.findall(r"\brow (\d+)", text)]
        refit = family.fit(terms, case.data.filter(~pl.int_range(pl.len()).is_in(rows)))
        pairs = list(zip(case.model(terms).coefficients(), refit.coefficients(), strict=True))[1:]
        crossing = [(a, b) for a, b in pairs if (a["p_value"] < 0.05) != (b["p_value"] < 0.05)]
        assert rows
        assert has("no conclusion", text) == (not crossing), text
        for old, new in crossing:
            printed = claims.numbers(text[text.index(old["term"]) :])
            truth = [row[name] for row in (old, new) for name in ("estimate", "p_value")]
            assert all(map(Printed.shows, printed, truth)), text
        seen.add(bool(crossing))
    assert seen == {True, False}


@pytest.mark.parametrize("sign", [1, -1])
def test_checks_name_the_side_of_a_skew(sign):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    checks = sw.lm("y ~ x", {"x": x, "y": x + sign * np.exp(noise)}).check()
    (text,) = (c.text for c in read(checks.explain()).clauses if has("skewed", c.text))
    assert side(claims.SKEWS, text) == sign == np.sign(claims.numbers(text)[0])


@families
def test_checks_warn_only_of_what_their_tests_find(family):
    seen = set()
    for terms in ("dose * age + I(age^2) + dose * site + arm", "dose * age + site"):
        for row in study(family, 0, 3.0).model(terms).check():
            if row["check"] == "curvature" and row["p_value"] is not None:
                warns = row["verdict"] in ("warning", "serious")
                assert row["p_value"] < 0.05 if warns else row["p_value"] > 0.001, row
                assert bool(row["advice"]) == warns == has("mislead", row["finding"]), row
                seen.add(warns)
    assert seen == {True, False}


def test_checks_tell_heavy_tails_from_light_ones():
    random = np.random.default_rng(0)
    x = np.repeat(random.normal(size=200), 2)
    for sign, sizes in ((1, random.exponential(size=200) ** 2), (-1, random.uniform(2, 3, 200))):
        noise = np.outer(sizes, [1, -1]).ravel()
        checks = sw.lm("y ~ x", {"x": x, "y": x + noise}).check()
        assert side(claims.TAILS, " ".join(checks["finding"])) == sign


@pytest.mark.parametrize("sign", [1, -1])
def test_overlap_and_masking_follow_what_a_term_adds_first_and_last(sign):
    x, z, noise = np.random.default_rng(0).normal(size=(3, 300))
    model = sw.lm("y ~ x + z", {"x": x, "z": x + z, "y": x + sign * (x + z) + noise})
    (text,) = (c.text for c in read(model.importance()).clauses if side(claims.ORDER, c.text))
    first, last = claims.numbers(text)
    assert side(claims.ORDER, text) == sign == np.sign(first - last)


@pytest.mark.parametrize("family", [*FAMILIES, ORDINAL], ids=lambda family: family.name)
def test_a_count_of_significant_comparisons_is_that_of_the_table(family):
    data = study(family).data.with_columns(band=pl.col("dose").rank().cast(int) // 43)
    table = family.fit("factor(band)", data).differences("band", level=0.8)
    clear = sum(p < 0.2 for p in table["p_value"])
    counting = (c for c in read(table.explain()).clauses if c.verdict and not c.p_values)
    (clause,) = (c for c in counting if has(str(len(table)), c.text))
    assert 0 < clear < len(table)
    assert sorted(claims.numbers(clause.text)) == sorted([clear, len(table), 20])
