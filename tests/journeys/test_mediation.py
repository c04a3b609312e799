"""Mediation as it is used: bad input, the command, figures, reports and large data."""

import json
import re
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import dask.dataframe as dd
import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from journeys.reading_samples import stream_small_files
from matplotlib.path import Path as Outline

import slopewise as sw
from slopewise.analyses.mediation import draws
from slopewise.cli import main

NURSES = Path(__file__).parents[2] / "examples" / "nurses.csv"
DATA = pl.read_csv(NURSES).with_columns(
    rested=pl.col("sleep") > 7,
    older=(pl.col("age") > 40).cast(int),
    twice=2 * pl.col("stress"),
    one=1,
    **{f"m{i}": np.random.default_rng(i).normal(size=240) for i in range(9)},
)
A, B = "sleep ~ stress", "mood ~ stress + sleep"


def mediated(*formulas, data=DATA, x="stress", draws=200, **options):
    return sw.mediate(list(formulas), data, x=x, draws=draws, **options)


def in_series(*names):
    return [f"{name} ~ {' + '.join(['stress', *names[:i]])}" for i, name in enumerate(names)]


def in_parallel(*names, first="stress"):
    return [*(f"{name} ~ {first}" for name in names), f"mood ~ stress + {' + '.join(names)}"]


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        ([A], "a list of formulas"),
        ([A + " + worry", "worry ~ sleep", B], "form a loop: 'sleep' -> 'worry' -> 'sleep'"),
        ([A + " + log(mood)", B], "form a loop"),
        ([B, A], "Put the outcome's formula last"),
        ([A, "worry ~ stress", B], "'worry' is on no path, because it does not lead to 'mood'"),
        (["sleep ~ age", B], "'sleep' is on no path, because 'stress' does not lead to it"),
        ([A, "log(sleep) ~ age", B], "'sleep' is the outcome of two formulas"),
        (["stress ~ age", A, B], "'stress' is the cause"),
        (["sleep ~ age", "mood ~ sleep"], "no variable 'stress' in the formulas"),
        (["shift ~ stress", "mood ~ shift"], "The mediator 'shift' is not numeric"),
        ([A, "shift ~ sleep"], "The outcome 'shift' is not numeric"),
        (["older ~ stress", "mood ~ older"], "The mediator 'older' has only two values"),
        ([A, "rested ~ sleep"], "The outcome 'rested' has only two values"),
        (["one ~ stress", "mood ~ one"], "The mediator 'one' has only one value"),
        ([A, "mood ~ stress + log(sleep)"], "has 'sleep' and another has 'log(sleep)'"),
        (["sleep ~ log(stress)", B], "has 'log(stress)' and another has 'stress'"),
        ([A, B + " + I(sleep^2)"], "'sleep' has no one slope"),
        ([A, "mood ~ poly(sleep, 2)"], "'sleep' has no one slope"),
        ([A + " + I(stress^2)", B], "'stress' has no one slope"),
        ([A + " + I(stress > 5)", B], "'stress' has no one slope"),
        (["sleep ~ I(stress / age)", "mood ~ sleep"], "enters only as a part of 'stress/age'"),
        (["worry ~ stress", "mood ~ factor(worry)"], "as categories"),
        ([A, "mood ~ stress * sleep"], "'stress' interacts with 'sleep'"),
        ([A, B + " + I(stress * sleep)"], "'stress' interacts with 'sleep'"),
        ([A, "worry ~ stress", "mood ~ sleep * worry"], "'sleep' interacts with 'worry'"),
        ([A, "mood ~ stress + offset(sleep)"], "cannot be in an offset"),
        ([A + " * older", B + " * factor(older)"], "share a column"),
        ([A + " * one", B], "The moderator 'one' has only one value"),
        ([A + " + twice", B], "cannot determine the path 'stress -> sleep', because 'twice'"),
        ([A + " + (1 | shift)", B], "no random or absorbed terms (|). For rows in groups, use cl"),
        ([A, B + " | shift"], "no random or absorbed terms"),
        (in_series(*(f"m{i}" for i in range(8)), "mood"), "than the limit of 127"),
    ],
)
def test_what_has_no_one_indirect_effect_is_refused_with_its_cause(formulas, cause):
    with pytest.raises(sw.SlopewiseError, match=re.escape(cause)):
        mediated(*formulas)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mediated(A, B, cluster=["shift", "age"]), "one kind of cluster"),
        (lambda: mediated(A, B, draws=1), "draws must be"),
        (lambda: mediated(A, B, x=["stress"]), "x= takes the name"),
        (lambda: mediated(A, B).index(), "No indirect effect is moderated"),
        (lambda: mediated(A + " * poly(age, 2)", B).index(), "because it enters as a curve"),
        (lambda: mediated(A, B).differences(), "only one indirect route"),
        (lambda: mediated(A, B).effects(at={"age": 30}), "No path is moderated"),
        (lambda: mediated(A, B).effects(level=95), "between 0 and 1"),
        (lambda: mediated(A + " * support + age", B).effects(at={"age": 30}), "no moderator 'age'"),
        (lambda: mediated(A + " * log(age)", B).effects(at={"age": 0}), "cannot be computed"),
        (lambda: mediated(A + " * age", B).effects(at={"age": range(3000)}), "12,000 rows"),
        (lambda: mediated(A, B).plot("conditional"), "needs a moderated path"),
        (lambda: mediated(*in_parallel(*(f"m{i}" for i in range(9)))).plot(), "room for 8"),
    ],
)
def test_a_question_that_has_no_answer_is_refused(call, cause):
    with pytest.raises(sw.SlopewiseError, match=cause):
        call()


def test_moderators_are_probed_where_slopes_probes_them():
    data = DATA.with_columns(skewed=pl.col("m1").exp() ** 2)
    for moderator in "support", "skewed", "older", "shift":
        result = mediated(f"{A} * {moderator}", B, data=data)
        own = result.models[0].slopes("stress")
        assert result.effects()[moderator][: len(own)] == own[moderator]
        for name in "estimate", "std_error", "p_value":
            assert result.paths()[name][: len(own)] == pytest.approx(own[name])


def test_an_empty_cell_is_null_and_named():
    data = DATA.filter((pl.col("shift") != "night") | (pl.col("older") == 0))
    result = mediated(A + " * shift * factor(older)", B, data=data)
    assert [value is None for value in result.effects()["estimate"][:6]] == [False] * 5 + [True]
    assert "there are no cases where shift is night and older is 1" in result


def test_a_slope_that_one_cluster_decides_has_no_interval():
    result = mediated(A + " * shift", B, cluster="shift")
    assert result.effects()["conf_low"][:3] == [None] * 3
    assert "one cluster alone decides them" in result


def test_an_expression_of_one_equation_can_have_a_label():
    result = mediated(A + " + log(age)", B, labels={"log(age)": "log age", "sleep": "rest"})
    assert "covariates differ (log age)" in result
    assert "through rest" in result


def test_a_streamed_file_gives_the_answer_of_one_in_memory(tmp_path, monkeypatch):
    formulas = A + " * support + shift", B
    expected = mediated(*formulas, cluster="age").effects()
    stream_small_files(monkeypatch)
    found = mediated(*formulas, data=shutil.copy(NURSES, tmp_path), cluster="age").effects()
    for name in "estimate", "conf_low", "beta_high":
        assert found[name] == pytest.approx(expected[name], rel=1e-8)


def test_a_dask_cluster_gives_the_answer_of_one_machine():
    frame, formulas = DATA.to_pandas(), (A + " * support + shift", B)
    with (
        LocalCluster(
            n_workers=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        found = mediated(*formulas, data=dd.from_pandas(frame, npartitions=3), client=client)
    # The resamples are kept, so the effects need the cluster no more.
    for name in "estimate", "conf_low", "beta_high":
        assert found.effects()[name] == pytest.approx(mediated(*formulas).effects()[name], rel=1e-8)


# The command


def run(*arguments, file=NURSES, code=0):
    words = ["mediate", str(file), *map(str, arguments), "--draws", "200"]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


SHORT = "--x", "stress", "--m", "worry", "--m", "sleep", "--y", "mood"
MODERATED = A + " * support", B, "--x", "stress"


def test_the_short_form_stands_for_formulas():
    def records(*arguments):
        return json.loads(run(*SHORT, *arguments, "--format", "json"))

    assert records() == mediated(*in_parallel("worry", "sleep")).effects().to_dicts()
    serial = mediated(*(f"{f} + age" for f in in_series("worry", "sleep", "mood")), seed=4)
    assert records("--serial", "--covariate", "age", "--seed", 4) == serial.effects().to_dicts()
    assert records("--serial", "--covariate", "age", "--seed", 4, "--differences") == (
        serial.differences().to_dicts()
    )


def test_the_short_form_takes_any_column_name_or_a_call(tmp_path):
    names = {"stress": "job stress", "sleep": "sleep (h)", "mood": "mood`2"}
    pl.read_csv(NURSES).rename(names).write_csv(file := tmp_path / "a.csv")
    text = run(
        *("--x", "job stress", "--m", "sleep (h)", "--m", "log(worry)", "--y", "mood`2"),
        *("--format", "csv", "--where", "age > 25"),
        file=file,
    )
    assert "job stress -> sleep (h) -> mood`2," in text
    assert "job stress -> log(worry) -> mood`2," in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--working"], "index (support) = change in a × b"),
        (["--explain", "--level", "0.9"], "In standard units"),
        (["--at", "support=2,6"], "through sleep where support is 2 (95% CI"),
        (["--index"], "Index of moderated mediation"),
        (["--differences", "--across", "support"], "changes as support goes from"),
        (["--paths"], "sleep -> mood"),
        (["--sensitivity"], "Sensitivity to confounding"),
    ],
)
def test_each_option_gives_its_view(arguments, words):
    assert words in " ".join(run(*MODERATED, *arguments).split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--x", "stress"], "Give --m and --y"),
        ([*MODERATED, "--m", "sleep"], "Give either formulas"),
        ([*SHORT, "--family", "binomial"], "Mediation is linear"),
        ([*SHORT, "--index", "--paths"], "Choose one of"),
        ([*SHORT, "--kind", "paths"], "--kind is for a figure"),
        ([*SHORT, "--across", "age"], "--across goes with"),
        (["--x", "stress", "--m", "slep", "--y", "mood"], "Did you mean 'sleep'?"),
    ],
)
def test_a_wrong_command_says_what_to_type(arguments, words):
    assert words in run(*arguments, code=2)


def test_the_help_offers_nothing_that_is_refused():
    offered = run("--help")
    assert "--cluster" in offered
    assert not any(option in offered for option in ("--family", "--event", "--firth"))


def test_the_command_writes_figures_and_never_over_the_data(tmp_path):
    assert "Path diagram" in run(*MODERATED, "-o", tmp_path / "a.svg")
    assert "Conditional indirect" in run(
        *MODERATED, "--kind", "conditional", "-o", tmp_path / "a.png"
    )
    assert (tmp_path / "a.png").read_bytes()[1:4] == b"PNG"
    file = shutil.copy(NURSES, tmp_path)
    assert "the file the data came from" in run(*SHORT, "-o", file, file=file, code=2)


# Figures

LABELS = {
    "stress": "Perceived occupational stress",
    "sleep": "Average nightly sleep duration",
    "worry": "Work-related rumination and worry",
    "mood": "Positive mood at follow-up, in $ and $",
    "support": "Perceived supervisor support",
}


@pytest.mark.parametrize(
    "formulas",
    [
        [A, B],
        in_parallel("sleep", "worry"),
        in_parallel("sleep", "worry", "m1", "m2"),
        in_parallel("sleep", "worry", first="stress * support"),
        in_series("worry", "sleep", "mood"),
        in_series("worry", "m1", "sleep", "mood"),
        [A + " * support", "mood ~ (stress + sleep) * support"],
        [A + " * shift", B + " * support"],
    ],
    ids=str,
)
def test_no_word_of_a_diagram_is_covered_or_crossed(formulas):
    figure = mediated(*formulas, labels=LABELS).plot()
    [axes] = figure.axes
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    lines = [Outline(axes.transData.transform(line.get_xydata())) for line in axes.lines]
    for text, box in zip(axes.texts, boxes, strict=True):
        own = bool(re.search(r"\d\.\d", text.get_text()))
        assert sum(line.intersects_bbox(box, filled=False) for line in lines) == own
    assert figure.get_figwidth() < 7.5


def test_a_diagram_puts_each_slope_on_its_own_arrow():
    result = mediated(*in_parallel("sleep", "m1"))
    for kind, column in ("paths", "estimate"), ("standardized", "beta"):
        [axes] = result.plot(kind).axes
        places = {text.get_text(): np.array(text.get_position()) for text in axes.texts}
        labels = [text for text in places if "=" in text]
        for row in result.paths():
            start, end = (places[name] for name in row["path"].split(" -> "))
            label = min(labels, key=lambda text: np.hypot(*(places[text] - (start + end) / 2)))
            shown = float(label.split(" = ")[1].strip("*").replace("−", "-"))
            assert shown == pytest.approx(row[column], abs=0.0051)
            assert label.endswith("*") == (row["p_value"] < 0.05)
        dashed = sum(line.is_dashed() for line in axes.lines)
        assert dashed == sum(p >= 0.05 for p in result.paths()["p_value"]) > 0


def test_a_moderator_points_with_the_coefficient_of_its_product():
    result = mediated(A + " * support", B)
    for kind, model in (
        ("paths", result.models[0]),
        ("standardized", result.models[0].standardize()),
    ):
        texts = [text.get_text() for text in result.plot(kind).axes[0].texts]
        [shown] = [float(text.strip("*")) for text in texts if text[0].isdigit()]
        assert shown == pytest.approx(model.coefficients()["estimate"][-1], abs=0.0051)


def test_the_conditional_figure_draws_the_table():
    result = mediated(A + " * support", B + " * support")
    [axes] = result.plot("conditional").axes
    x, y = max(axes.lines, key=lambda line: len(line.get_xdata())).get_data()
    table = result.effects(at={"support": x})
    assert list(y) == pytest.approx(table["estimate"][: len(x)])
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert band.min() == pytest.approx(min(table["conf_low"][: len(x)]))


def test_the_conditional_figure_draws_a_line_once_if_another_moderator_leaves_it_alone():
    figure = mediated(A + " * support", B + " * shift + stress * support").plot("conditional")
    curves = [sum(len(line.get_xdata()) > 2 for line in axes.lines) for axes in figure.axes]
    assert curves == [DATA["shift"].n_unique(), 1]
    assert "any shift" in [text.get_text() for own in figure.legends for text in own.get_texts()]


# Reports


def text_of(path):
    if path.suffix == ".docx":
        return " ".join(paragraph.text for paragraph in docx.Document(path).paragraphs)
    if path.suffix == ".xlsx":
        sheets = openpyxl.load_workbook(path).worksheets
        return " ".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", [".html", ".docx", ".tex", ".md", ".xlsx"])
def test_a_report_in_every_format(suffix, tmp_path):
    path = tmp_path / f"report{suffix}"
    run(*MODERATED, "--no-appendix", "--label", "sleep=<b>rest</b>", "-o", path)
    text = " ".join(text_of(path).split())
    for words in "with 2 regressions", "200 bootstrap resamples", "Indices of moderated mediation":
        assert words in text
    assert ("Path diagram" in text) == (suffix != ".xlsx")
    assert ("<b>rest</b>" in text) == (suffix in (".docx", ".xlsx"))


def test_a_reports_script_makes_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = sw.read(NURSES).filter("age > 25")
    formulas = A + " * support + shift", B
    result = mediated(*formulas, data=data, seed=2, reference={"shift": "night"}, cluster="age")
    path = result.report("r.md", at={"support": [2, 6]}, level=0.9, figures=False, working=True)
    first = path.read_text(encoding="utf-8")
    for words in "age > 25", "with night as the reference", "4. sleep", "The equation of sleep":
        assert words in first.replace("\\", "")
    path.unlink()
    exec(first.split("```")[-2], {})
    assert path.read_text(encoding="utf-8") == first


@pytest.mark.parametrize("centre", [0, 4.321])
def test_a_ready_made_product_is_not_held_constant(centre):
    data = DATA.with_columns(both=((pl.col("stress") - centre) * pl.col("support")).round(2))
    formulas = ["sleep ~ stress + age + support + both", "mood ~ stress + sleep"]
    with pytest.raises(sw.SlopewiseError, match="'both' is the product of 'stress' and 'support'"):
        sw.mediate(formulas, data, x="stress", draws=100)


def test_a_level_too_rare_for_the_share_that_is_resampled_is_refused(monkeypatch):
    shared = draws._shared
    monkeypatch.setattr(draws, "_shared", lambda s: (replace(shared(s)[0], share=0.1), []))
    with pytest.raises(sw.SlopewiseError, match="too few rows where 'shift' is"):
        sw.mediate(["sleep ~ shift", "mood ~ shift + sleep"], DATA, x="shift", draws=100)
