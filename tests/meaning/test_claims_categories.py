"""What is said of several categories agrees with predict(): each probability, change and ratio."""

import re
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import polars as pl
import pytest
from meaning.claim_cases import (
    ADDITIVE,
    CATEGORIES,
    CROSSED,
    CURVED,
    LEVELS,
    MULTINOMIAL,
    NARRATORS,
    NUMERIC,
    ORDINAL,
    PRODUCT,
    THREE_WAY,
    Study,
    read,
    study,
)
from meaning.claims import NUMBER, Clause, Printed, Reading, has
from meaning.test_claims_directions import assert_true, signs, subject
from scipy import special

from slopewise.document.inline import Number
from slopewise.document.text import joined, plain
from slopewise.wording.amounts import told_apart

families = pytest.mark.parametrize("family", CATEGORIES, ids=lambda family: family.name)
NAMES = "|".join([*NUMERIC, *LEVELS])
VALUE = rf"{NUMBER}|[a-z]+"
OF = r"(?:probability|that) of “(\w+)”"
SPAN = r"(?:probability|that) of “(\w+”(?: or lower| or higher)?)"


def etas(case, terms, at):
    """Log-odds from predict(), with other numbers at their means and other levels averaged."""
    axes = {name: [case.data[name].mean()] for name in NUMERIC} | LEVELS
    axes |= {name: [value] for name, value in at.items()}
    rows = [*product(*axes.values())]
    table = case.model(terms).predict(pl.DataFrame(rows, list(axes), orient="row"))
    found = np.reshape(table["estimate"], (len(rows), -1))
    if case.family.name == "ordinal":
        return special.logit(1 - found.cumsum(axis=1)[:, :-1]).mean(axis=0)
    return np.log(found).mean(axis=0)


def percents(case, terms, at):
    own = etas(case, terms, at)
    ordered = case.family.name == "ordinal"
    found = -np.diff([1, *special.expit(own), 0]) if ordered else special.softmax(own)
    labels = case.model(terms).predict(case.data[:1])["level"]
    return dict(zip(labels, 100 * found, strict=True))


def share(case, terms, at, span):
    """The percentage in a category, or in it and all those on one side of it."""
    (category, side), found = span.split("”"), percents(case, terms, at)
    k, shares = [*found].index(category), [*found.values()]
    return sum(
        {"": shares[k : k + 1], " or lower": shares[: k + 1], " or higher": shares[k:]}[side]
    )


def value(text):
    return text if text.isalpha() else float(text)


def place(text):
    return {name: value(x) for name, x in re.findall(rf"({NAMES}) is ({VALUE})", text)}


def sentences(reading):
    return re.split(r"(?<=[.:]) (?=[A-Z-])", reading.text)


def judge_probabilities(case, terms, reading):
    judged = 0
    for text in sentences(reading):
        move = re.search(rf"[Ww]hen ({NAMES}) is ({VALUE}) rather than ({VALUE}),", text)
        pairs = rf"{SPAN} is ({NUMBER})% instead of ({NUMBER})%( \(.*?\))?"
        for category, *printed, bracket in re.findall(pairs, text):
            at = place(text[: move.start()])
            after, before = (
                share(case, terms, at | {move[1]: value(x)}, category) for x in move.group(2, 3)
            )
            assert all(map(Printed.shows, map(Printed, printed), (after, before))), text
            if bracket:
                change = Clause(bracket, []).directions[0]
                assert change.size.shows(change.sign * (after - before)), text
                assert has("uncertain", bracket) == has("lower to .* higher", bracket), text
            judged += 1
        end = rf"({NUMBER})% where ({NAMES}) is ({VALUE})"
        for category, low, name, first, high, _, last in re.findall(
            rf"{SPAN} ranges from {end} to {end}", text
        ):
            at = place(text[: text.index("probability")])
            ends = [share(case, terms, at | {name: value(x)}, category) for x in (first, last)]
            assert all(map(Printed.shows, map(Printed, (low, high)), ends)), text
            every = LEVELS.get(name) or case.data[name][:8]
            for x in every:
                assert ends[0] - 0.5 < share(case, terms, at | {name: x}, category) < ends[1] + 0.5
            judged += 1
        for category, course in re.findall(rf"{SPAN} ((?:rises|falls) from [^;]+)", text):
            judge_course(case, terms, place(text[: text.index("probability")]), category, course)
            judged += 1
    return judged


def judge_course(case, terms, at, category, course):
    """Each stop has its probability, and each leg runs the way that it is said to."""
    [name] = place(course)
    stops = re.findall(rf"({NUMBER})% (?:where \w+ is|at) ({NUMBER})", course)
    for way, leg in zip(re.findall("rises|falls", course), pairwise(stops), strict=True):
        steps = np.linspace(float(leg[0][1]), float(leg[1][1]), 4).tolist()
        found = [share(case, terms, at | {name: x}, category) for x in steps]
        assert Printed(leg[0][0]).shows(found[0]), course
        assert Printed(leg[1][0]).shows(found[-1]), course
        sign = 1 if way == "rises" else -1
        assert steps[0] < steps[-1], course
        assert sign * (found[-1] - found[0]) > 0, course
        assert (sign * np.diff(found) > -1).all(), course


@families
@pytest.mark.parametrize(
    "terms", [ADDITIVE, PRODUCT, CROSSED, THREE_WAY, CURVED, "log(dose) + arm"]
)
def test_every_probability_is_that_of_predict(family, terms):
    case = study(family)
    assert judge_probabilities(case, terms, read(case.model(terms).overview())) >= 4


@families
def test_standard_units_and_tables_of_means_change_no_probability(family):
    case = study(family)
    model = case.model(ADDITIVE).standardize()
    assert judge_probabilities(case, ADDITIVE, read(model.overview())) >= 10
    assert judge_probabilities(case, ADDITIVE, read(model.means("site"))) >= 2


@families
def test_the_lead_says_where_the_other_predictors_stand(family):
    leads = {
        "dose + age": "With the other predictors at their means:",
        "site + arm": "With the other predictors at the average of their levels:",
        "dose + arm": "other numeric predictors at their means, and other factors at the average",
    }
    for terms, lead in leads.items():
        assert lead in read(study(family).model(terms).overview()).text
    assert "With " not in read(study(family).model("dose").overview()).text


def changes(reading):
    """Each sentence on one category's change: the category, its direction, its move and place."""
    for clause in reading.clauses:
        if (category := re.search(OF, clause.text)) and clause.directions:
            yield category[1], clause, *subject(clause)


@families
def test_average_changes_are_those_of_predict(family):
    case, model = study(family), study(family).model(ADDITIVE)
    count, found = case.data["y"].n_unique(), [*changes(case.said("marginal effects"))]
    assert len(found) == 6 * count
    for category, clause, [(name, levels)], _ in found:
        values = map(pl.lit, levels) if levels else (pl.col(name) + h for h in (5e-3, -5e-3))
        tables = (model.predict(case.data.with_columns(v.alias(name))) for v in values)
        high, low = (t.to_polars().filter(level=category)["estimate"].mean() for t in tables)
        assert_told(clause, (high - low) * (100 if levels else 1e4))


def assert_told(clause, truth):
    step = re.search(r"(?:per|extra) (\d+) units", clause.text)
    told = clause.directions[0]
    assert told.size.shows(told.sign * truth * int(step[1] if step else 1), 1e-4), clause


def test_differences_and_slopes_in_probability_are_those_of_predict():
    case = study(MULTINOMIAL)
    found = [*changes(case.said("differences"))]
    assert len(found) == 9
    for category, clause, [(name, levels)], _ in found:
        first, second = (percents(case, ADDITIVE, {name: x})[category] for x in levels)
        assert_told(clause, first - second)
    found, dose = [*changes(case.said("slopes by level"))], case.data["dose"].mean()
    assert len(found) == 9
    for category, clause, _, at in found:
        high, low = (percents(case, CROSSED, at | {"dose": dose + h}) for h in (5e-3, -5e-3))
        assert_told(clause, (high[category] - low[category]) * 100)


class Odds(Study):
    """One equation and what is said of it, for the laws of a model that has only one."""

    def __init__(self, whole, eta, heading=None):
        self.family, self.data, self.model = whole.family, whole.data, whole.model
        self.whole, self.eta, self.heading = whole, eta, heading

    def predicted(self, terms, at):
        found = etas(self, terms, at)
        return found[self.eta] - (found[0] if self.heading else 0)

    def said(self, narrator):
        clauses, inside, reading = [], not self.heading, Reading("")
        for clause in self.whole.said(narrator).clauses:
            if self.heading and clause.text.startswith("#"):
                inside = self.heading in clause.text
            elif inside and not re.search(OF + " (?!rather)", clause.text):
                clauses.append(clause)
        reading.clauses = clauses
        return reading


LESSONS = ["explain", "standardised", "product", "crossed"]
OF_ONE_EQUATION = ["overview", "differences", "contrasts", "slopes", "slopes by level", "report"]


@pytest.mark.parametrize("narrator", LESSONS + OF_ONE_EQUATION)
def test_the_odds_of_a_higher_category_are_those_of_predict(narrator):
    assert assert_true(Odds(study(ORDINAL), 1), narrator) >= 2


@pytest.mark.parametrize("narrator", LESSONS)
@pytest.mark.parametrize(("eta", "category"), [(1, "“car” rather"), (2, "“walk” rather")])
def test_the_odds_against_the_reference_are_those_of_predict(narrator, eta, category):
    assert assert_true(Odds(study(MULTINOMIAL), eta, category), narrator) >= 5


def test_reversing_a_scale_flips_every_direction_and_no_probability():
    case = study(ORDINAL)
    downwards = case.data.with_columns(pl.col("y").cast(str).cast(pl.Enum([*"4321"])))
    mirrored = Study(ORDINAL, downwards)
    for narrator in [*LESSONS, *OF_ONE_EQUATION]:
        before, after = (signs(Odds(each, 1).said(narrator)) for each in (case, mirrored))
        assert after == [-sign for sign in before] != [], narrator
    assert "runs 4 < 3 < 2 < 1" in mirrored.said("overview").text
    assert judge_probabilities(mirrored, ADDITIVE, mirrored.said("overview")) >= 10


@pytest.mark.parametrize("narrator", ["overview", "crossed overview", "product overview"])
def test_another_reference_changes_no_finding(narrator):
    def findings(case):
        told = [text for text in sentences(case.said(narrator)) if has(OF + "|χ²", text)]
        claims = (
            re.sub(r"95% CI |the probability of|that of|,| and|\.$", "", text) for text in told
        )
        return [sorted(re.split(r" *(?=“)", text)) for text in claims if "|" not in text]

    case = study(MULTINOMIAL)
    options = (*MULTINOMIAL.options, ("reference", {"y": "walk"}))
    other = Study(replace(MULTINOMIAL, options=options), case.data)
    assert "category of y with “walk”" in other.said(narrator).text
    assert findings(other) == findings(case)
    assert judge_probabilities(other, NARRATORS[narrator][0], other.said(narrator)) >= 6


def test_a_change_in_probability_is_never_said_to_pass_a_hundred_points():
    data = {"y": [1, 2, 3, 1, 3, 2], "x": [1, 2, 3, 4, 5, 6]}
    assert "95% CI 100.0 lower to" in read(MULTINOMIAL.fit("x", data).overview()).text


@families
@pytest.mark.parametrize("terms", ["ns(age, 3) + dose", "ns(age, 3) * arm"])
def test_a_spline_is_told_once_by_where_it_rises_and_falls(family, terms):
    case = study(family)
    reading = read(case.model(terms).overview())
    assert judge_probabilities(case, terms, reading) >= 4
    assert has(r"(rises|falls) from \S+ where age is", reading.text)
    assert not has("ranges from|the predicted", reading.text)


def test_a_rare_end_of_a_scale_takes_in_its_neighbours():
    case = study(ORDINAL)
    rare = pl.int_range(pl.len()) < 6
    y = pl.when(rare).then(5 * (pl.col("y") > 2)).otherwise("y")
    longer = Study(ORDINAL, case.data.with_columns(y=y))
    reading = longer.said("overview")
    assert has("“1” or lower is .* “4” or higher is", reading.text)
    assert judge_probabilities(longer, ADDITIVE, reading) >= 8


@families
def test_a_level_is_not_spoken_for_outside_its_own_data(family):
    case, cut = study(family), study(family).data["age"].median()
    data = case.data.filter((pl.col("arm") == LEVELS["arm"][0]) | (pl.col("age") < cut))
    told = sentences(read(family.fit("age * arm", data).overview()))
    assert [has("outside the data there", text) for text in told if has("when age is", text)] == [
        False,
        True,
    ]
    told = sentences(read(family.fit("ns(age, 2) * arm", data).overview()))
    whole, part = (
        max(map(float, re.findall(rf"% at ({NUMBER})", text))) for text in told if "% at" in text
    )
    assert part < cut < whole


def test_a_ratio_in_a_list_of_differences_is_said_to_be_one_of_odds():
    text = study(ORDINAL).said("differences").text
    assert len(re.findall(r"against \w+: the odds of a higher category of y are", text)) == 3


def test_the_categories_share_one_step_of_a_variable():
    x = np.arange(300.0) / 5
    y = np.digitize(x / 10 + np.random.default_rng(0).logistic(size=300), [2, 4])
    text = read(ORDINAL.fit("x", {"x": x, "y": y}).marginal_effects().explain()).text
    assert re.findall("per (.*?) of x", text) == ["unit"] * 3


@pytest.mark.parametrize(
    ("before", "after", "style", "printed"),
    [
        (0.2061, 0.2039, "percent", "20.6% 20.4%"),
        (0.21, 0.25, "percent", "21% 25%"),
        (0.2674, 0.2692, "estimate", "0.267 0.269"),
    ],
)
def test_rounding_neither_hides_a_gap_nor_blows_it_up(before, after, style, printed):
    pair = told_apart(Number(before, style), Number(after, style))
    assert plain(joined(pair)) == printed
