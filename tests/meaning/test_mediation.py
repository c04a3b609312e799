"""The English of a mediation agrees with its tables, whichever way the effects run."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import slopewise as sw

SIMPLE = ["m ~ x", "y ~ x + m"]
NUMBER = r"-?\d*\.?\d+"


def data(a=0.6, b=0.6, c=0.4, a3=0.0, b3=0.0, n=300):
    rng = np.random.default_rng(5)
    x, w, e, f, g = rng.normal(size=(5, n))
    m, k = (a + a3 * w) * x + e, -0.5 * x + g
    y = (b + b3 * w) * m + c * x + f
    group = np.where(w > 0, "high", "low")
    derived = {"both": y + 0.5 * k, "group": group, "big": 1e4 * x, "up": np.exp(y)}
    return {"x": x, "w": w, "m": m, "k": k, "y": y, **derived}


def mediated(formulas=SIMPLE, x="x", **slopes):
    return sw.mediate(formulas, data(**slopes), x=x, draws=1000)


def flat(result):
    return " ".join(str(result).split())


def reported(result, tmp_path):
    return " ".join(result.report(tmp_path / "r.txt", appendix=False).read_text("utf-8").split())


def bullets(text, unit=""):
    """Each as its signed size and limits, what it is through, and whether it is uncertain."""
    pattern = (
        rf"- ({NUMBER}){unit} (higher|lower) ([^:]*?)(, but the direction is uncertain)? "
        rf"\(95% CI ({NUMBER})%?( lower)? to ({NUMBER})%?(?: higher)?\): "
    )
    for size, way, place, doubt, first, spans, second in re.findall(pattern, text):
        sign = 1 if way == "higher" else -1
        ends = (
            [-float(first), float(second)] if spans else [sign * float(first), sign * float(second)]
        )
        yield [sign * float(size), *sorted(ends)], place, bool(doubt)


def numbers(row, names=("estimate", "conf_low", "conf_high"), times=1):
    return pytest.approx([times * row[name] for name in names], abs=0.0051)


@pytest.mark.parametrize(("a", "b", "c"), list(product([0.6, -0.6, 0], [0.6, -0.6], [0.5, -0.5])))
def test_directions_sizes_and_verdicts_are_those_of_the_table(a, b, c, tmp_path):
    result = mediated(a=a, b=b, c=c)
    table, text, paper = result.effects(), flat(result.explain()), reported(result, tmp_path)
    rows = {"through m": "x -> m -> y", "with m held constant": "direct", "in all": "total"}
    for unit, names in (
        ("", ("estimate", "conf_low", "conf_high")),
        (" SD", ("beta", "beta_low", "beta_high")),
    ):
        told = list(bullets(text, unit))
        assert [place for _, place, _ in told] == list(rows)
        for figures, place, doubt in told:
            row = table.row(rows[place])
            assert figures == numbers(row, names)
            assert doubt == (row[names[1]] < 0 < row[names[2]])
    assert ("The data show a link from x to y through m." in text) == bool(a)
    assert ("Whether x is linked to y through m is uncertain." in text) == (not a)
    assert ("is uncertain already" in text) == (not a)
    assert re.search(rf"unit of m, y is {NUMBER} {'higher' if b > 0 else 'lower'} \(", text)
    assert (float(re.search(f"correlate ({NUMBER})", text)[1]) > 0) == (b > 0)
    sign = {1: "positive", -1: "negative", 0: "of uncertain sign"}
    assert f"The indirect effect through m was {sign[np.sign(a * b)]}, b =" in paper
    assert f"The direct effect was {sign[np.sign(c)]}, b =" in paper
    assert f"The slope of m on x was {sign[np.sign(a)]}, b =" in paper
    assert ("of the total (" in text) == (a * b * c > 0)
    if a * b * c < 0:
        parts = ["the indirect effect through m", "the direct effect"][:: 1 if c < 0 else -1]
        assert "opposite signs: positive for {}, and negative for {}.".format(*parts) in text
    for words in text, paper:
        assert words.count("no unmeasured confounding") == 1
        assert not re.search(r"(?i)(full|partial|complete)(ly)? mediat|no effect|Sobel", words)
        assert not re.search(r"through m[^.:]*(\.\d[^.:]*)*\bp [<=]", words)


def test_a_share_is_the_ratio_and_is_withheld_where_it_could_pass_the_whole():
    result = mediated()
    indirect, total = (result.effects().row(path)["estimate"] for path in ("indirect", "total"))
    assert f"The indirect effect makes up {indirect / total:.0%} of the total (95% CI" in result
    assert "No share of the total is given, since its interval runs outside" in mediated(c=0.07)


def test_routes_of_opposite_sign_are_explained_and_compared():
    result = mediated(["m ~ x", "k ~ x", "both ~ x + m + k"])
    assert (
        "positive for the indirect effect through m and the direct effect, and negative for the "
        "indirect effect through k. They offset each other" in result
    )
    assert "makes up" not in result
    [gap] = result.differences()
    assert gap["estimate"] > 0
    assert (
        "The indirect effect through m differs from that through k: the first minus the second is "
        f"{gap['estimate']:.2f} (95% CI {gap['conf_low']:.2f} to" in result.explain()
    )


@pytest.mark.parametrize(("b", "sure"), [(0.6, "positive"), (-0.6, "negative")])
def test_a_sign_that_is_uncertain_is_not_said_to_offset_anything(b, sure):
    leftover = mediated(b=b, c=0).effects().row("direct")["estimate"]
    result = mediated(b=b, c=-leftover - b / 100)
    assert f"Only a {sure} sign is certain, so they may not offset each other." in result
    assert "They offset" not in result
    assert "makes up" not in result


@pytest.mark.parametrize("change", [0.5, -0.5, 0])
def test_a_moderated_direct_effect_is_tested_and_is_no_moderated_mediation(change, tmp_path):
    columns = data()
    columns["y"] = columns["y"] + change * columns["x"] * columns["w"]
    result = sw.mediate(["m ~ x", "y ~ x * w + m"], columns, x="x", draws=1000)
    low, _, high = (row["estimate"] for row in result.effects() if row["path"] == "direct")
    opening, doubt = ("The", "") if change else ("Whether the", " is uncertain")
    pattern = rf"{opening} direct effect changes as w goes from \S+ to \S+{doubt}: the change is "
    for text in flat(result), reported(result, tmp_path):
        told = float(re.search(f"{pattern}({NUMBER})", text)[1])
        assert told == pytest.approx(high - low, abs=0.0051)
        assert "Moderated mediation" not in text


def test_a_change_is_told_once_whatever_moderates_other_paths():
    text = flat(mediated(["m ~ x * w", "y ~ x * k + m * w"], a3=0.3))
    assert text.count("changes as w goes") == text.count("changes as k goes") == 1


@pytest.mark.parametrize(("a", "a3"), list(product([0.9, -0.9], [0.3, -0.3, 0])))
def test_moderation_is_told_by_the_index(a, a3):
    result = mediated(["m ~ x * w", "y ~ x + m"], a=a, a3=a3)
    text, [index] = flat(result), result.index()
    figures = re.search(rf"it changes by ({NUMBER}) \(95% CI ({NUMBER}) to ({NUMBER})\)", text)
    assert [*map(float, figures.groups())] == numbers(index)
    assert ("The indirect effect through m depends on w:" in text) == bool(a3)
    assert ("Whether the indirect effect through m depends on w is uncertain" in text) == (not a3)
    assert ("strengthens" in text, "weakens" in text) == (a * a3 > 0, a * a3 < 0)
    for (figures, place, _), row in zip(list(bullets(text))[:3], result.effects(), strict=False):
        assert float(re.search(f"where w is ({NUMBER})", place)[1]) == pytest.approx(
            row["w"], abs=0.01
        )
        assert figures == numbers(row)


@pytest.mark.parametrize("a3", [0.5, -0.5])
def test_a_factor_moderator_is_told_as_one_level_against_another(a3):
    result = mediated(["m ~ x * group", "y ~ x + m"], a=1, a3=a3)
    change = re.search(
        f"differs when group is low rather than high: it changes by ({NUMBER})", flat(result)
    )
    assert (float(change[1]) < 0) == (a3 > 0)
    assert ("weakens" in result) == (a3 > 0)


def test_both_steps_moderated_is_told_as_a_change_between_two_values():
    result = mediated(["m ~ x * w", "y ~ x + m * w"], a3=0.3, b3=0.3)
    low, _, high = result.effects().to_dicts()[:3]
    pattern = rf"changes as w goes from ({NUMBER}) to ({NUMBER}): the change is ({NUMBER})"
    told = [*map(float, re.search(pattern, flat(result)).groups())]
    assert told == pytest.approx(
        [low["w"], high["w"], high["estimate"] - low["estimate"]], abs=0.0051
    )
    assert "so it has no index of moderated mediation" in result


def test_steps_and_logs_are_converted_exactly():
    result = mediated(["m ~ big", "y ~ big + m"], "big")
    step = float(
        re.search(r"For each extra ([\d,]+) units of big, y is:", flat(result))[1].replace(",", "")
    )
    assert next(bullets(flat(result)))[0] == numbers(result.effects().row("indirect"), times=step)
    result = mediated(["m ~ x", "log(up) ~ x + m"])
    assert "For each extra unit of x, up is:" in result
    expected = 100 * np.expm1(result.effects()["estimate"][0])
    assert next(bullets(flat(result), "%"))[0][0] == pytest.approx(expected, abs=0.51)


def test_a_factor_cause_names_the_levels_in_the_order_of_its_sign():
    columns = data()
    columns["m"] = columns["m"] + 2 * (columns["group"] == "low")
    columns["y"] = columns["m"] + columns["k"]
    result = sw.mediate(["m ~ group", "y ~ group + m"], columns, x="group", draws=1000)
    assert re.search(
        rf"When group is low rather than high, y is: - {NUMBER} higher through m", flat(result)
    )
    assert "for the contrast low - high. Betas are in SDs of y alone" in result


@pytest.mark.parametrize(
    "formulas",
    [
        ["m ~ x", "k ~ x + m", "both ~ x + m + k"],
        ["m ~ x * w", "y ~ x * w + m"],
        ["m ~ x * group", "y ~ x + m * group"],
        ["m ~ group", "y ~ group + scale(m)"],
    ],
    ids=str,
)
def test_the_working_adds_up(formulas):
    result = mediated(formulas, "x" if "x" in formulas[0] else "group", a3=0.3)
    text = result.explain(working=True).to_text(width=400).partition("Working")[2]
    sums = re.findall(r"(?m)= ([-\d.,()×+/√² ]+) = (-?[\d.]+)$", text)
    assert len(sums) >= 4
    for arithmetic, answer in sums:
        for sign, python in {"×": "*", "²": "**2", "√": "sqrt", ",": ""}.items():
            arithmetic = arithmetic.replace(sign, python)
        assert eval(arithmetic, {"sqrt": np.sqrt}) == pytest.approx(float(answer), abs=3e-4)
    first = re.search(r"(?m)through m = .* = (\S+)$", text)[1]
    assert float(first) == pytest.approx(result.effects()["estimate"][0], rel=1e-4)


@pytest.mark.parametrize(
    ("formulas", "words"),
    [
        (["m ~ x + w", "y ~ x + m + k"], "covariates differ (w and k), the paths do not add up"),
        (["m ~ x * w + k", "y ~ x + m"], "covariates differ (k), the paths do not add up"),
        (["m ~ x", "k ~ m", "both ~ x + m + k"], "Because x is left out of the formula of k, the"),
        (["m ~ x", "y ~ m"], "leaves out x, which assumes that there is no direct effect"),
    ],
)
def test_it_says_why_the_paths_do_not_add_up(formulas, words):
    assert words in mediated(formulas)


def test_a_clean_model_reads_clean_and_a_fault_names_its_equation():
    assert "Caution" not in mediated()
    columns = data()
    columns["w"] = np.append(np.round(columns["w"][1:] + 4).clip(1, 7), 999)
    result = sw.mediate(["m ~ x + w", "y ~ x + m"], columns, x="x", draws=100)
    assert "In the equation of m: w holds 999" in result
    assert "With so few draws" in result


@pytest.mark.parametrize(("outcome", "fault"), [("bent", "bends"), ("nested", "similar residuals")])
def test_advice_offers_no_formula_that_mediation_would_refuse(outcome, fault, tmp_path):
    columns = data()
    columns["school"] = np.arange(300) // 10
    columns["bent"] = columns["y"] + columns["m"] ** 2
    columns["nested"] = columns["y"] + 2 * columns["k"][columns["school"]]
    result = sw.mediate(["m ~ x", f"{outcome} ~ x + m"], columns, x="x", draws=100)
    assert f"{outcome} ~" in flat(result.models[1].explain()).partition("Caution")[2]
    paper = result.report(tmp_path / "r.txt").read_text("utf-8").partition("Appendix C")[0]
    for text in flat(result), " ".join(paper.split()):
        assert fault in text
        assert "~" not in text


def test_totals_that_print_differently_are_both_given():
    nurses = Path(__file__).parents[2] / "examples" / "nurses.csv"
    formulas = ["sleep ~ stress + support", "mood ~ stress + sleep"]
    a, b, plain = (sw.lm(f, nurses).coefficients() for f in [*formulas, "mood ~ stress"])
    total = b["estimate"][1] + a["estimate"][1] * b["estimate"][2]
    text = " ".join(str(sw.mediate(formulas, nurses, x="stress", draws=100).overview()).split())
    assert f"sum to {total:.2f}, and that regression gives {plain['estimate'][1]:.2f}." in text
