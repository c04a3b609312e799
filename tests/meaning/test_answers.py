"""The main output: what comes first, what it warns of, and how its numbers read."""

import re

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from meaning.claim_cases import report
from meaning.claims import numbers

import slopewise as sw
from slopewise.cli import main

N = 240
RANDOM = np.random.default_rng(13)
X, Z, NOISE = RANDOM.normal([[10], [3], [0]], [[2], [1], [1]], (3, N))
G, H = np.tile(["low", "mid", "high"], N // 3), np.repeat(["calm", "tense"], N // 2)
Y = 20 + 1.5 * X - 2 * Z + 3 * (G == "high") * (H == "tense") + NOISE
DATA = {"y": Y, "x": X, "z": Z, "g": G, "h": H, "won": 1 * (X + 3 * NOISE > 10)}


def flat(result):
    return " ".join(str(result).split())


def told(formula, fit=sw.lm, options=None, **columns):
    return flat(fit(formula, DATA | columns, **(options or {})).overview())


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + z",
        "y ~ x * g + z",
        "y ~ g * h",
        "y ~ x * g * h",
        "y ~ poly(x, 3) * h",
        "won ~ x * z + g",
    ],
)
def test_the_main_output_fits_a_screen_and_has_its_findings_before_the_table(formula):
    text = str((sw.glm if "won" in formula else sw.lm)(formula, DATA).overview())
    assert len(text.splitlines()) <= 50
    assert max(map(len, text.splitlines())) <= 88
    assert re.search(r"(?i)for each|when|predicted", text).start() < text.index("\nTerm")
    assert text.count("The intercept") + text.count("the intercept") == 1


def test_the_table_has_the_errors_and_tests_of_the_coefficients():
    model = sw.lm("y ~ x + z", DATA)
    line = next(x for x in str(model.overview()).splitlines() if x.startswith("x "))
    row = model.coefficients().row("x")
    truth = [row[name] for name in ("estimate", "std_error", "statistic", "conf_low", "conf_high")]
    assert all(printed.shows(value) for printed, value in zip(numbers(line), truth, strict=False))


def test_a_factor_of_many_levels_is_one_test_and_its_extremes():
    site = np.arange(N) % 30
    means = np.bincount(site, Y) / np.bincount(site)
    model = sw.lm("y ~ site", DATA | {"site": [f"s{i:02}" for i in site]})
    text = flat(model.overview())
    assert re.findall(r"where site is s(\d+)", text)[:2] == [
        f"{means.argmin():02}",
        f"{means.argmax():02}",
    ]
    assert "F(29, 210)" in text
    assert "site[s" not in text
    assert flat(model.overview(all_levels=True)).count("site[s") == 29


def test_of_many_slopes_the_clearest_are_told():
    idle = {f"v{i}": column for i, column in enumerate(RANDOM.normal(size=(20, N)))}
    text = told("y ~ " + " + ".join([*idle, "x"]), **idle)
    assert text.count("For each") == 8
    assert "For each extra unit of x," in text


def slipped():
    y, x = Y.copy(), X.copy()
    x[11], y[11] = -200, 90
    return DATA | {"x": x, "y": y}


def test_a_row_that_decides_a_finding_comes_first_everywhere():
    model = sw.lm("y ~ x", slipped())
    rest = np.arange(N) != 11
    slope = np.polyfit(X[rest], Y[rest], 1)[0]
    results = report(model).text.split("Results")[1]
    for text in (flat(model.overview()), flat(model.explain()), results):
        assert f"to {slope:.2f} (p < .001)" in text
        assert text.index("row 12 (y 90, x -200)") < re.search("lower|negative", text).start()
    assert "^2" not in flat(model.check()), "A square would only soak up the slip."


def test_a_clean_model_names_no_row_and_no_trap():
    assert "Caution" not in told("y ~ x + z + g * h")


def test_a_row_of_counts_that_decides_is_not_played_down():
    data = {
        "x": [1, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20],
        "bad": [5, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 0],
    }
    checks = sw.glm("cbind(bad, 6 - bad) ~ x", data).check()
    assert checks.row("influence")["verdict"] == "serious"
    assert "no cause for alarm" not in checks.explain()


def test_a_power_law_is_sent_to_logarithms_on_both_sides():
    size = np.exp(2.5 * (Z - 3))
    model = sw.lm("mass ~ size", {"size": size, "mass": size**0.7 * np.exp(NOISE / 2)})
    for said in (model.overview(), model.check().explain()):
        assert "log(mass) ~ log(size)" in said


@pytest.mark.parametrize("seed", range(6))
def test_every_formula_offered_cures_what_it_is_offered_for(seed):
    random = np.random.default_rng(seed)
    x, z = random.lognormal(size=(2, 150))
    shapes = [np.log(x) + z / 4, x**2, np.exp(x / 4), x * z, np.sqrt(x), np.floor(x)]
    data = {"x": x, "z": z, "y": shapes[seed] * np.exp(random.normal(0, 0.1, 150))}
    warned = [row for row in sw.lm("y ~ x + z", data).check() if row["advice"]]
    assert warned
    for row in warned:
        if (formula := re.search('"(.+~.+?)"', row["advice"])) and row["check"] != "vif":
            left = [r for r in sw.lm(formula[1], data).check() if r["advice"]]
            assert (row["check"], row["term"]) not in [(r["check"], r["term"]) for r in left]


def test_no_logarithm_is_offered_for_zeros():
    spend = np.where(np.arange(N) % 3, 0, np.exp(Z))
    text = flat(sw.lm("y ~ spend", DATA | {"spend": spend}).standardize().explain())
    assert "skewed" in text
    assert not re.search("logarithm|log\\(|median_mad", text)


@pytest.mark.parametrize(
    ("formula", "columns", "options", "words"),
    [
        ("y ~ x + SubjectID", {"SubjectID": np.arange(N)}, {}, "factor(SubjectID)"),
        ("y ~ x + race", {"race": np.arange(N) % 3 + 1}, {}, "factor(race)"),
        ("y ~ g", {}, {"coding": {"g": "polynomial"}}, "alphabetical order (high, low and mid)"),
    ],
)
def test_traps_are_remarked(formula, columns, options, words):
    assert words in told(formula, options=options, **columns)


def test_what_only_resembles_a_trap_is_not():
    assert "factor(" not in told("y ~ x + acid + age", acid=np.arange(N), age=np.arange(N) % 40)
    ordered = pl.DataFrame(DATA).cast({"g": pl.Enum(["low", "mid", "high"])})
    assert "alphabetical" not in sw.lm("y ~ g", ordered, coding={"g": "polynomial"}).overview()


@pytest.mark.parametrize("name", ["subject", "Chick"])
def test_a_column_that_shows_repeated_measures_is_named(name):
    who = np.arange(N) // 6
    shared = {"y": Y + 3 * RANDOM.normal(size=N)[who], name: who}
    assert f"cluster='{name}'" in told("y ~ x + z", **shared)
    assert "cluster=" not in told("y ~ x + z", options={"cluster": name}, **shared)
    assert "cluster=" not in told("y ~ x + z + g * h", **{name: who})


def test_directions_follow_the_numbers_after_a_falling_transformation():
    text = told("I(-log(y)) ~ poly(x, 2)")
    way, start, end = re.search(r"y (\w+) from ([\d.]+) where x is \S+ to ([\d.]+)", text).groups()
    assert (way, float(start) < float(end)) == ("rises", True)


def test_a_step_stays_inside_the_data():
    age = 12 + (X - X.min()) / np.ptp(X) * 6
    text = flat(sw.glm("won ~ log(age)", DATA | {"age": age}).explain())
    start, end = map(float, re.search(r"goes from ([\d.]+) to ([\d.]+),", text).groups())
    assert "doubling" not in text
    assert 12 <= start < end <= 18
    assert end / start == pytest.approx(1.1, abs=0.002)
    dummy = sw.glm("won ~ d", DATA | {"d": 1 * (Z > 3)}).standardize().explain()
    assert "goes from" not in dummy


def test_the_stock_phrases_fit_the_model():
    assert "two standard deviations" in sw.glm("won ~ x", DATA).standardize("two_sd").explain()
    assert "mean" not in told("y ~ g + h").replace("These means", "")
    assert "overlap" not in sw.lm("y ~ 0 + x", DATA).standardize().explain()
    flipping = flat(sw.lm("y ~ x + I(x > 5)", DATA).explain())
    assert "With x at its mean, the predicted y" in flipping


def test_the_share_of_deviance_says_what_it_is_a_share_of():
    data = {"x": [1, 2, 3, 4, 5], "yes": [1, 9, 20, 31, 39]}
    text = flat(sw.glm("cbind(yes, 40 - yes) ~ x", data).explain())
    assert "of the deviance among single trials" in text
    assert "null deviance" not in text


def test_a_prediction_below_zero_is_flagged():
    count = np.maximum(0, np.round(3 * (X - 10) + NOISE))
    model = sw.lm("count ~ x", DATA | {"count": count})
    assert "below zero" in flat(model.predict({"x": [X.min()]}))
    assert "below zero" not in flat(model.predict({"x": [11]}))


def test_numbers_read_as_a_person_would_write_them():
    level = {"y": [1.1, 2.3, 0.7, 0.7, 2.3, 1.1], "g": list("aaabbb")}
    assert not re.search(r"e-\d", flat(sw.lm("y ~ g", level).explain()))
    assert "100.0%" not in told("y ~ x", y=X + NOISE / 1000)
    ranges = flat(
        sw.lm(
            "y ~ year + pay",
            DATA | {"year": 1990 + np.arange(N) % 30, "pay": 1656 + 100 * np.arange(N)},
        ).explain()
    )
    assert "1990 to 2019" in ranges
    assert "1,656 to 25,556" in ranges
    rare = flat(sw.glm("cbind(k, 100000 - k) ~ g", {"k": [260, 140], "g": ["a", "b"]}).explain())
    after, before, gap = numbers(re.search(r"probability of [\d.]+% instead .*? points", rare)[0])
    assert before - after == pytest.approx(gap)


def test_a_labelled_total_is_one_moderator_under_its_label():
    items = {name: RANDOM.normal(size=N) for name in "abcde"}
    total = "I((a + b + c + d + e) / 5)"
    model = sw.lm(f"y ~ x * {total}", DATA | items, labels={total: "stress"})
    assert len(model.slopes("x")) == 3
    assert "where stress is" in model.overview()
    assert "a + b" not in model.explain()


def test_a_robust_interval_never_shares_a_bracket_with_the_classical_test():
    model = sw.lm("y ~ x + z", DATA)
    assert re.search(r"CI [^()]*p <", flat(model.explain()))
    assert not re.search(r"CI [^()]*p [<=]", flat(model.standardize().explain()))
    assert "p <" in model.standardize(interval="classical").explain()


def test_a_step_has_one_test_in_the_explanation_and_the_report():
    blocks = sw.blocks(["y ~ g", "h", "x + z"], DATA)
    step = blocks.comparison()["step_statistic"][1]
    assert step != pytest.approx(blocks.comparison()["statistic"][1], rel=0.1)
    for text in (flat(blocks.explain()), report(blocks).text):
        assert f"F(1, 236) = {step:.2f}" in text


def test_the_results_hold_no_advice_and_the_appendix_can_go():
    model = sw.lm("y ~ x", DATA | {"y": Y + NOISE * np.exp(X / 2)})
    whole, paper = report(model).text, report(model, appendix=False)
    assert paper.text.split("Results")[1] in whole
    assert "residual variance changes" in paper.text
    assert not re.search(r"--\w|\w=|\(\)|Try|Appendix", paper.text)
    assert "se='HC3'" in whole.split("Appendix B")[1]
    assert sum("Regression of" in grid.title for grid in paper.grids) == 1


def test_a_report_of_a_curve_gives_its_course_and_one_test():
    model = sw.lm("y ~ x + I(x^2)", DATA)
    results = report(model, appendix=False).text.split("Results")[1]
    whole = model.fit_statistics()["statistic"][0]
    assert "rises from" in results
    assert f"relation with x is clear (F(2, 237) = {whole:.2f}" in results


def test_a_factorial_report_has_cells_a_type_and_a_direction():
    data = pl.DataFrame(DATA).slice(7)
    model = sw.lm("y ~ g * h", data)
    said = report(model, anova_type=3, simple_effects="h")
    (cells,) = (grid for grid in said.grids if "Observed means" in grid.title)
    for h, g, *printed in cells.rows:
        y = data.filter(g=g, h=h)["y"]
        truth = y.mean(), y.std(), len(y)
        assert all(x.shows(v) for x, v in zip(numbers(" ".join(printed)), truth, strict=True))
    assert len(cells.rows) == 6
    assert f"for h, F(1, 227) = {model.anova(3).row('h')['statistic']:.2f}" in said.text
    assert "Type III tests" in said.text
    assert "for h calm against tense at g = high" in said.text
    with pytest.raises(sw.SlopewiseError, match="in no interaction"):
        report(sw.lm("y ~ g * h + x", data), simple_effects="x")


def test_saved_tables_have_headings_for_people_and_keep_the_users_names(tmp_path):
    model = sw.lm("y ~ x + my_group", DATA | {"my_group": G})
    tables = [model.anova(), model.coefficients(), model.betas(), model.fit_statistics()]
    for table in [*tables, model.differences("my_group"), model.observations(), model.importance()]:
        lines = table.save(tmp_path / "t.md").read_text(encoding="utf-8").splitlines()
        assert "_" not in next(line for line in lines if line.startswith("|"))
    assert "Partial η²" in model.anova().save(tmp_path / "t.md").read_text(encoding="utf-8")
    assert "my\\_group" in model.means("my_group").save(tmp_path / "t.md").read_text("utf-8")
    assert "partial_eta_sq" in model.anova().to_csv()


def test_the_command_has_the_lesson_and_the_choices_of_a_report(tmp_path):
    pl.DataFrame(DATA).write_csv(path := tmp_path / "d.csv")

    def run(*options):
        return CliRunner().invoke(main, ["fit", str(path), "y ~ g * h", *options])

    assert "remaining coefficients" in run("--explain").stdout
    assert "remaining coefficients" not in run().stdout
    choices = ["--no-appendix", "--anova-type", "3", "--simple-effects", "h"]
    assert run(*choices).exit_code == 2
    assert run(*choices, "-o", str(tmp_path / "r.md")).exit_code == 0
    text = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert "Type III" in text
    assert "Appendix" not in text


def test_a_label_on_a_rescaled_variable_is_the_one_spoken():
    slope = 10 * np.polyfit(X, Y, 1)[0]
    options = {"labels": {"I(x / 10)": "tens"}}
    assert f"extra 0.1 units of tens, y is {slope / 10:.2f} higher" in told(
        "y ~ I(x/10)", options=options
    )
    assert "of tens" in told("y ~ I(x/10) * h", options=options)


def test_the_other_part_of_an_interaction_has_a_finding_when_it_matters():
    model = sw.lm("y ~ x * z", DATA)
    [slope] = model.slopes("z", at={"x": X.mean()})["estimate"]
    assert f"y is {-slope:.2f} lower for each extra unit of z" in model.overview()
    assert "With d at its mean over the rows" in told(
        "y ~ d * e", d=np.arange(N) % 2, e=1 * (Z > 3)
    )


def test_a_tangent_in_a_product_says_where_it_applies():
    assert f"curve's rate where x is {X.mean():.2f}" in told("y ~ sqrt(x) * h")


def test_a_curve_through_zero_claims_no_relation():
    assert "A relation with" not in told("y ~ 0 + x + I(x^2)", y=10 + NOISE)


def test_geometric_means_are_not_called_means():
    model = sw.lm("y ~ x + z + log(p) + q", DATA | {"p": np.exp(NOISE), "q": NOISE[::-1]})
    assert "at their means (geometric, where logged)" in model.standardize().explain()


def test_a_slope_beside_its_own_offset_says_so():
    data = {"years": X, "k": RANDOM.poisson(X)}
    said = sw.glm("k ~ log(years) + offset(log(years))", data, "poisson").overview()
    assert "Apart from the offset, the expected count" in said


def test_every_step_of_counts_is_tested_by_the_largest_model():
    data = DATA | {"k": np.random.default_rng(1).poisson(np.exp(X / 3 - Z / 4))}
    blocks = sw.blocks(["k ~ 1", "z", "x"], data, "poisson")
    table = blocks.comparison()
    assert "overdispersed" in blocks.models[1].explain()
    assert table["statistic"][1:] == pytest.approx(-np.diff(table["deviance"]))


def test_a_slope_that_the_formula_makes_zero_is_no_finding():
    dose = np.arange(N) % 5 * (np.arange(N) % 2)
    text = flat(sw.lm("y ~ x:dose", DATA | {"dose": dose, "y": X * dose + NOISE}).explain())
    assert "no different" not in text
    assert "except at 0" in text


def test_a_curve_ends_where_its_own_group_does():
    x = np.where(H == "calm", X, X + 30)
    ends = re.findall(r"where x is (\S+) to", told("y ~ poly(x, 2) * h", x=x))
    assert list(map(float, ends)) == pytest.approx([x[:120].min(), x[120:].min()], abs=0.006)


def test_an_average_on_the_scale_of_the_link_says_so():
    assert "h at the average of its levels" in told("won ~ g + h", sw.glm)
    assert "h at the average of its levels" in told("log(y) ~ g + h")


def test_a_ready_made_square_is_not_taken_for_another_predictor():
    assert "write I(x^2) instead" in told("y ~ x + xsq", xsq=X**2)
    assert "square" not in told("y ~ x + xsq", xsq=X**2 + NOISE)


def test_a_far_row_that_robust_errors_would_hide_is_named():
    x, y = X.copy(), NOISE.copy()
    x[4], y[4] = 2000, 20
    assert "without row 5" in told("y ~ x", options={"se": "HC1"}, x=x, y=y)


def test_a_note_on_means_names_what_is_centred_after_a_transformation():
    model = sw.lm("y ~ log(x) * h", DATA)
    for said in (model.overview(), model.anova(3)):
        assert "taken after transforming, for log(x)" in flat(said)
    assert "transforming" not in told("y ~ x * h")


def test_the_intercept_of_a_hinge_is_the_prediction_at_zero():
    formula = "y ~ x + I((x - 10) * (x > 10))"
    [at_zero] = sw.lm(formula, DATA).predict({"x": [0]})["estimate"]
    assert re.search(
        f"intercept, {at_zero:.2f} .*? where x is 0", flat(sw.lm(formula, DATA).explain())
    )


def test_extremes_over_probed_values_say_so():
    assert "Over typical values of z" in told("y ~ x * z * g")


@pytest.mark.parametrize(("sign", "way"), [(1, "higher"), (-1, "lower")])
def test_slopes_that_agree_share_their_true_direction(sign, way):
    assert f"x goes with {way} y in every g: by" in told("y ~ x * g", y=sign * Y)


def test_a_row_that_moves_only_the_size_is_not_said_to_decide_the_finding():
    assert "Caution: A finding hangs" in sw.lm("y ~ x", slipped()).overview()
    x, y = X.copy(), Y.copy()
    x[11], y[11] = 50, 250
    assert "Caution: The size of a finding hangs" in told("y ~ x", x=x, y=y)


def test_a_level_of_the_decisive_row_is_spelt_as_in_the_table():
    x, y, wave = X.copy(), Y.copy(), 2004 + np.arange(len(X)) % 2
    x[11], y[11] = 50, 250
    assert re.search(
        r"row 12 \([^)]*wave 2005\)", told("y ~ x + factor(wave)", x=x, y=y, wave=wave)
    )


def test_a_curve_holds_only_what_can_stay_put():
    formula = "y ~ x + I(x^2) + I(x - z)"
    text = told(formula)
    start, end = re.search(r"\(the mean\).*? from (\S+) where x is \S+ to (\S+) at", text).groups()
    truth = sw.lm(formula, DATA).predict({"x": [X.min(), X.max()], "z": Z.mean()})["estimate"]
    assert [float(start), float(end)] == pytest.approx(truth, abs=0.006)
    assert "x - z at its mean" not in text
    assert "That includes the change in x - z" in text


def test_no_probability_is_given_for_a_case_that_cannot_be():
    assert "instead of" not in sw.glm("won ~ x + I(x > 13)", DATA).explain()


def test_a_clear_interaction_inside_a_larger_one_is_told():
    model = sw.lm("y ~ g * h * x", DATA | {"y": Y + 2 * Z})
    statistic = model.anova().row("g:h")["statistic"]
    assert f"interaction of g and h is clear (F(2, 228) = {statistic:.2f}" in model.overview()
    assert "interaction of h and x" not in model.overview()


def test_a_level_of_one_row_is_named():
    assert "(row 1), so some coefficient rests on one" in told("y ~ x + g", g=["odd", *G[1:]])


def test_nothing_is_averaged_over_an_empty_cell():
    data = pl.DataFrame(DATA | {"d": np.where(Z > 3, "yes", "no")})
    gapped = data.filter((pl.col("h") == "calm") | (pl.col("d") == "no"))
    assert (
        "veraged equally"
        in sw.lm("y ~ x * h * d", data).standardize().explain()
        + sw.lm("y ~ h * x * d", data).explain()
    )
    assert "veraged equally" not in sw.lm("y ~ x * h * d", gapped).explain()


def test_a_ratio_at_its_own_mean_is_named():
    more = {name: 5 + RANDOM.random(N) for name in "abcd"}
    said = sw.lm("y ~ log(a / b) + x + c + d", DATA | more).explain()
    assert "With log(a/b) and the other numeric predictors at their means" in said


def test_groups_are_not_compared_where_one_has_no_cases():
    assert "when h is tense" in told("y ~ x * h")
    assert "when h is tense" not in told("y ~ x * h", x=np.where(H == "calm", X, X + 30))


def test_a_beta_names_the_logarithm_that_it_is_in():
    text = flat(sw.lm("-log(y) ~ x", DATA).explain())
    assert re.search(r"y is [\d.]+% higher.*?-log\(y\) is [\d.]+ SD lower", text)


def test_a_coefficient_beside_an_empty_cell_says_where_it_applies():
    data = pl.DataFrame(DATA | {"d": np.where(Z > 3, "yes", "no")})
    gapped = data.filter((pl.col("h") == "calm") | (pl.col("d") == "no"))
    text = flat(sw.lm("y ~ h * d", gapped).explain())
    assert re.search(r"rather than calm, y is \S+ \w+ where d is no", text)
    assert "no cases where h is tense and d is yes" in text


def test_means_never_carry_the_test_of_another_term():
    model = sw.lm("y ~ x + I(x > 10) * g", DATA)
    row = model.anova().row("I(x > 10):g")
    assert not re.search(
        rf"means differ[^(]*\(F\(2, 233\) = {row['statistic']:.2f}", flat(model.overview())
    )
    assert "These means differ" in model.overview()


def test_terms_that_share_variables_draw_one_caution():
    assert told("y ~ I(x + z) + I(x - z)").count("share a variable") == 1


def test_any_kind_of_model_without_an_intercept_says_what_its_fit_means():
    assert "Without an intercept" in told("won ~ 0 + g", sw.glm)


def test_among_many_interactions_an_uncertain_one_gets_only_its_test():
    model = sw.lm("y ~ h * (x + z + g)", DATA)
    row = model.anova().row("h:z")
    assert row["p_value"] > 0.05
    assert f"z and h is uncertain (F(1, 230) = {row['statistic']:.2f}" in model.overview()
    assert "These gaps differ" in model.overview()
