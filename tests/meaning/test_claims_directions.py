"""Every word of direction is true, and agrees with the numbers beside it."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from meaning import claims
from meaning.claim_cases import (
    ADDITIVE,
    CURVED,
    FAMILIES,
    LEVELS,
    NARRATORS,
    NUMERIC,
    Study,
    read,
    report,
    study,
)
from meaning.claims import DOWN, NUMBER, UP, Printed, has, numbers, side, without_brackets

pytestmark = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)

# The narrators that give directions, and the fewest that each must be seen to give.
FEWEST = {
    "explain": 6,
    "overview": 4,
    "product overview": 4,
    "crossed overview": 6,
    "three-way overview": 2,
    "standardised": 6,
    "product": 5,
    "standardised product": 5,
    "crossed": 5,
    "curve": 1,
    "differences": 3,
    "standardised differences": 3,
    "differences by": 3,
    "contrasts": 2,
    "slopes": 3,
    "standardised slopes": 3,
    "slopes by level": 3,
    "three-way slopes": 4,
    "marginal effects": 6,
    "report": 8,
    "product report": 8,
    "standardised report": 8,
    "blocks report": 8,
    "blocks": 5,
}
NAMES = "|".join(NUMERIC)
STRETCH = rf"(?:(above|below) ({NUMBER})|between ({NUMBER}) and ({NUMBER}))"


def topic(text):
    """What a clause moves (a number, or the first level named against the rest), and where."""
    condition = rf"\b({NAMES}) (?:is|=|of) ({NUMBER})"
    at = {name: Printed(value) for name, value in re.findall(condition, text)}
    text = re.sub(rf"{condition}|\bby ({NAMES})", "", text)
    moves = [(name, ()) for name in NUMERIC if has(name, text)]
    for factor, levels in LEVELS.items():
        named = list(dict.fromkeys(re.findall(rf"\b(?:{'|'.join(levels)})\b", text)))
        if len(named) > 1:
            moves.append((factor, named))
        elif named:
            at[factor] = named[0]
    return moves, at


def subject(clause):
    """A clause that moves nothing itself goes on about the last one that did."""
    moves, at = topic(clause.claim)
    at = topic(clause.lead)[1] | at
    for earlier in reversed(clause.earlier):
        if not moves:
            moves, before = topic(earlier.claim)
            at = before | at
    context = " ".join(each.claim for each in [*clause.earlier, clause])
    moderator = re.findall(rf"\b(?:by|where) ({NAMES})", context)
    if moderator and (value := re.search(rf"\bat ({NUMBER})", clause.claim)):
        at[moderator[-1]] = Printed(value[1])
    return moves, at


def effects(reading):
    """The clauses that give an effect a direction. Regions and curves have laws of their own."""
    return [
        clause
        for clause in reading.clauses
        if clause.directions and not re.search(STRETCH, clause.text) and not course(clause)
    ]


def course(clause):
    """The (height, place) points through which a clause leads a curve."""
    points = re.findall(rf"({NUMBER})%? (?:where age is|at) ({NUMBER})", clause.text)
    return [(Printed(y), Printed(x)) for y, x in points] if len(points) > 1 else []


def assert_true(case, narrator):
    terms, judged = NARRATORS[narrator][0] or ADDITIVE, 0
    outcome = case.data.sql(f"select {case.family.outcome.replace('log', 'ln')} as y from self")
    per_outcome = [1, 1 / outcome["y"].std()] if outcome["y"].dtype.is_numeric() else [1]
    for clause in effects(case.said(narrator)):
        moves, at = subject(clause)
        assert moves, f"What is this about? {clause}"
        truth = case.effect(terms, moves, at)
        if has("averaged over the .* rows", repr(clause)) and case.family.link is np.log:
            truth = case.average_effect(terms, *moves[0])
        sds = np.prod([case.data[name].std() for name, levels in moves if not levels])
        sizes = np.outer([truth, truth * sds], per_outcome).ravel()
        for direction in clause.directions:
            judged += 1
            assert direction.sign in (0, np.sign(truth)), (narrator, clause, truth)
            if direction.kind in ("word", "points") or has("residual SDs", clause.text):
                continue
            forms = {"ratio": np.exp(sizes), "percent": 100 * np.expm1(sizes)}
            rounded = any(name in at for name in NUMERIC)  # Then the truth is a little off.
            slack = direction.size.slack + 0.005 * rounded * abs(direction.size)
            gaps = np.abs(forms.get(direction.kind, sizes) - direction.value)
            assert gaps.min() <= slack, (narrator, clause, truth)
    return judged


def test_predictions_recover_the_simulated_effects(family):
    moves = [("dose", ()), ("age", ()), ("site", ("birch", "ash")), ("site", ("cedar", "ash"))]
    signs = [np.sign(study(family).effect(ADDITIVE, [move], {})) for move in moves]
    assert signs == [1, -1, 1, -1]


@pytest.mark.parametrize("narrator", FEWEST)
def test_directions_sizes_and_sides_agree_with_predictions(family, narrator):
    assert assert_true(study(family), narrator) >= FEWEST[narrator]


def test_levels_keep_their_sides_when_their_order_is_reversed(family):
    orders = {factor: pl.Enum(levels[::-1]) for factor, levels in LEVELS.items()}
    case = Study(family, study(family).data.cast(orders))
    for narrator in (
        "explain",
        "crossed",
        "crossed overview",
        "differences",
        "marginal effects",
        "report",
    ):
        assert assert_true(case, narrator) >= FEWEST[narrator]


def signs(reading):
    return [direction.sign for clause in reading.clauses for direction in clause.directions]


def test_mirroring_the_outcome_flips_every_direction(family):
    if family.mirror is None:
        pytest.skip("This family's outcome has no opposite.")
    case = study(family)
    mirrored = Study(family, case.data.with_columns(y=family.mirror(case.data["y"].to_numpy())))
    for narrator, fewest in (FEWEST | {"regions": 1, "curves": 2}).items():
        before, after = signs(case.said(narrator)), signs(mirrored.said(narrator))
        assert len(before) >= fewest, narrator
        if narrator == "three-way overview":  # Its extremes change places too.
            after[:2] = after[1::-1]
        assert after == [-sign for sign in before], narrator


def test_exchanging_two_levels_flips_every_direction(family):
    data = study(family).data
    exchanged = data.with_columns(pl.col("arm").replace({"ctrl": "drug", "drug": "ctrl"}))
    for tell in (
        lambda model: read(model.explain()),
        lambda model: read(model.differences("arm")),
        lambda model: read(model.marginal_effects()),
        report,
    ):
        before, after = (signs(tell(family.fit("arm", each))) for each in (data, exchanged))
        assert before
        assert after == [-sign for sign in before]


def test_the_other_event_is_named_and_flips_every_direction(family):
    if study(family).data["y"].dtype.is_numeric():
        pytest.skip("This family has no event.")
    case = study(family)
    other = Study(replace(family, options=(*family.options, ("event", "no"))), case.data)
    for narrator in ("explain", "differences", "slopes", "marginal effects", "report"):
        before, after = case.said(narrator), other.said(narrator)
        assert signs(after) == [-sign for sign in signs(before)] != []
        for reading, event in ((before, "yes"), (after, "no")):
            assert set(re.findall(r"\bof y = (\w+)", reading.text)) == {event}


def test_words_agree_with_the_numbers_beside_them(family):
    intervals = places = 0
    for narrator in FEWEST:
        for clause in study(family).said(narrator).clauses:
            if clause.interval:
                estimate, low, high = clause.interval
                assert low <= estimate.value <= high, clause
                intervals += 1
            if pair := re.search(rf"({NUMBER})% {claims.INSTEAD} ({NUMBER})%", clause.text):
                after, before = numbers(pair[0])
                change = next(d for d in clause.directions if d.kind == "points")
                assert abs(after - before - change.value) <= 3 * after.slack, clause
            if pair := re.search(rf"count of ({NUMBER}) {claims.INSTEAD} ({NUMBER})", clause.text):
                told = next(c for c in [clause, *clause.earlier[::-1]] if c.directions)
                after, before = numbers(pair[0])
                assert np.sign(after - before) * told.directions[0].sign >= 0, clause
            for value, remark in re.findall(rf"({NUMBER}) \(([^()]*\bSD\b[^()]*)\)", clause.text):
                if way := side(claims.SIDES, remark):
                    age = study(family).data["age"]
                    assert Printed(value).shows(age.mean() + way * age.std()), clause
                    places += 1
    assert intervals >= 60
    assert places >= 6


def test_a_curve_rises_falls_and_turns_where_its_predictions_do(family):
    data = study(family).data
    bowl = Study(family, data.with_columns(age=(pl.col("age") - 19).abs().sqrt() * 9))
    cases = [study(family), bowl]
    if family.mirror:
        cases.append(Study(family, data.with_columns(y=family.mirror(data["y"].to_numpy()))))
    turns = 0
    for case in cases:
        (clause,) = filter(course, case.said("curve").clauses)
        heights = [family.spoken(case.predicted(CURVED, {"age": x})) for _, x in course(clause)]
        for (printed, _), height in zip(course(clause), heights, strict=True):
            assert printed.shows(height, within=0.01 * np.ptp(heights)), clause
        ways = np.sign(np.diff(heights)).tolist()
        assert [direction.sign for direction in clause.directions] == ways, clause
        assert side(claims.TURNS, clause.text) == (ways[0] if len(ways) > 1 else 0), clause
        turns += len(ways) - 1
    assert turns


@pytest.mark.parametrize("level", [0.95, 0.6])
def test_regions_have_the_sign_and_verdict_of_the_slopes_inside_them(family, level):
    case, seen = study(family), set()
    age = case.data["age"]
    for narrator, focal in (("regions", "dose"), ("regions of a difference", "arm")):
        terms = NARRATORS[narrator][0]
        model = case.model(terms)
        figure = read(model.plot("johnson_neyman", focal, "age", level=level))
        for clause in [*case.said(narrator, level).clauses, *figure.clauses]:
            for match in re.finditer(rf"{STRETCH}(?: \((\d+) )?", clause.text):
                way, edge, low, high, count = match.groups()
                if way:
                    low, high = (edge, age.max()) if way == "above" else (age.min(), edge)
                low, high = float(low), float(high)
                middle = (low + high) / 2
                (slope,) = model.slopes(focal, by="age", at={"age": [middle]})
                words = re.findall(rf"\b(?:{UP}|{DOWN})\b", clause.text[: match.start()])
                sign = side((UP, DOWN), words[-1]) if words else 0
                assert clause.verdict == bool(sign) == (slope["p_value"] < 1 - level), clause
                moves, _ = topic(re.sub(r"\bage\b", "", clause.claim))
                assert not sign or sign == np.sign(case.effect(terms, moves, {"age": middle}))
                assert not count or abs(int(count) - age.is_between(low, high).sum()) <= 2, clause
                seen.add(sign)
    assert len(seen) > 1


def test_means_stand_beside_their_own_levels(family):
    case, levels = study(family), "|".join(LEVELS["site"])
    model = case.model(ADDITIVE)
    truth = {x: family.spoken(case.predicted(ADDITIVE, {"site": x})) for x in LEVELS["site"]}
    for result in (
        model.means("site"),
        model.standardize().means("site"),
        model.plot("means", "site"),
        model.overview(),
    ):
        clauses = [c.text for c in read(result).clauses if not has("intercept", c.text)]
        text = without_brackets(" ".join(clauses))
        found = re.findall(rf"({NUMBER})%? [a-z =]*?\b({levels})\b", text)
        assert {"birch", "cedar"} <= {level for _, level in found}
        assert all(Printed(value).shows(truth[level]) for value, level in found), text
        if ends := re.search(rf"from ({NUMBER}).*? to ({NUMBER})", text):
            assert Printed(ends[1]) < Printed(ends[2]), text


def test_a_line_is_described_from_left_to_right(family):
    case = study(family)
    for name in ("dose", "age"):
        figure = case.model(ADDITIVE).plot(name)
        assert has(name, figure.caption)
        ends = re.search(rf"from ({NUMBER})%? to ({NUMBER})", figure.alt).groups()
        for printed, x in zip(ends, (case.data[name].min(), case.data[name].max()), strict=True):
            assert Printed(printed).shows(family.spoken(case.predicted(ADDITIVE, {name: x})))


def test_a_forest_plot_gives_each_term_its_own_estimate(family):
    model = study(family).model(ADDITIVE).standardize()
    alt = model.plot("forest").alt
    truth = {row["term"]: row["estimate"] for row in model.coefficients()}
    found = re.findall(rf"({NUMBER}) for (\w+(?: \[\w+\])?)", alt)
    assert len(found) == len(truth) - 1
    form = np.exp if has("ratios?", alt) else float
    assert all(Printed(x).shows(form(truth[term.replace(" ", "")])) for x, term in found), alt


def test_a_turning_point_is_inside_the_data_only_if_it_is(family):
    data, seen = study(family).data, set()
    z = (data["age"].to_numpy() - 20) / 4
    for eta in (1 - z**2, 2 * z - 0.1 * z**2):
        rows = data.with_columns(y=family.draw(eta, np.random.default_rng(1)))
        model = family.fit(CURVED, rows)
        b = {row["term"]: row["estimate"] for row in model.coefficients()}
        inside = rows["age"].min() < -b["age"] / (2 * b["I(age^2)"]) < rows["age"].max()
        (text,) = (c.text for c in read(model.explain()).clauses if has("turning point", c.text))
        assert side(claims.INSIDE, text) == (1 if inside else -1), text
        seen.add(inside)
    assert seen == {True, False}


def test_the_two_values_of_a_number_keep_their_sides(family):
    data = study(family).data.with_columns(treated=(pl.col("arm") == "drug").cast(int))
    model = family.fit("treated + dose", data)
    without, given = model.predict({"treated": [0, 1], "dose": [10, 10]})["estimate"]
    for result in (model.explain(), model.marginal_effects()):
        clause = next(c for c in effects(read(result)) if has("treated", c.claim))
        first = re.search(r"treated\D*([01])\b", clause.claim)[1]
        truth = np.sign(given - without) * (1 if first == "1" else -1)
        assert clause.directions[0].sign == truth, clause


def test_a_step_that_adds_terms_is_never_said_to_fit_worse(family):
    ways = [side(claims.FIT, c.text) for c in study(family).said("blocks report").clauses]
    assert ways.count(1) >= 3
    assert -1 not in ways


def test_an_interval_runs_from_its_smaller_end_to_its_larger(family):
    judged = 0
    for narrator in NARRATORS:
        for match in claims.INTERVAL.finditer(study(family).said(narrator).text):
            low, first, high, second = match.groups()
            if first or second:
                assert (side((UP, DOWN), first), side((UP, DOWN), second)) == (-1, 1), match[0]
            else:
                assert Printed(low) <= Printed(high), match[0]
            judged += 1
    assert judged >= 100
