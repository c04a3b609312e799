"""Steps as people use and misuse them: labels, levels, row numbers, advice, reports and files."""

import json
import pickle
import re
import shlex
from contextlib import chdir
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from journeys.reading_samples import cells, lines, saved, simulated, stream_small_files

import slopewise as sw
from slopewise.analyses.describe import reliability
from slopewise.sources.columnar.lazy import LazyPart

SURVEY = Path(__file__).parents[2] / "examples" / "survey.csv"
SMALL = {
    "a": [1, 2, 6, None, 3],
    "b": [2, 2, 3, 4, None],
    "sex": ["male", "female", "female", None, "other"],
    "said": ["No", "yes", "Yes", "Maybe", None],
    "day": [date(2024, 1, d) for d in range(1, 6)],
}


def flat(text):
    return " ".join(str(text).split())


def stress(data=SURVEY):
    kept = sw.read(data).filter("attention == 3", reason="careless")
    return kept.score("stress", "s1:s5", reverse="s3", limits=(1, 5))


REFUSALS = [
    (lambda d: d.filter("aa > 1"), "no column 'aa' in the data. Did you mean 'a'?"),
    (lambda d: d.filter("a > 9"), "leaves no rows. Of the 5 .* false in 4 and missing in 1"),
    (lambda d: d.filter("a"), "true or false"),
    (lambda d: d.filter(np.ones(5, bool)), "An expression is text"),
    (lambda d: d.filter("sex != 'Female'"), "no value 'Female' .* Did you mean 'female'?"),
    (lambda d: d.filter("sex %in% c('male', 'femal')"), "no value 'femal'"),
    (lambda d: d.derive(m="ifelse(sex == 1, 1, 0)"), "no value '1' in the column 'sex'"),
    (lambda d: d.filter("a %in% c('one')"), "must be compared with a number"),
    (lambda d: d.filter("sex == male"), 'put it in quotes: "male"'),
    (lambda d: d.filter("a == 1 | 2"), "needs a whole condition"),
    (lambda d: d.filter("a != NA"), r"Write is.na\(x\)"),
    (lambda d: d.filter("a == c(1, 2)"), "%in%"),
    (lambda d: d.filter("1 < a < 3"), "one comparison at a time"),
    (lambda d: d.filter("a = 1"), "Write == in place of '='"),
    (lambda d: d.filter("a > 1 and b > 1"), "Write & in place of 'and'"),
    (lambda d: d.filter("not a > 1"), "Write ! in place of 'not'"),
    (lambda d: d.filter("__import__('os')"), "no function '__import__'"),
    (lambda d: d.filter("row(a) > 1"), "takes nothing"),
    (lambda d: d.derive(m="mean(a, b)"), r"use score\(\)"),
    (lambda d: d.derive(a="b"), "'a' is already taken"),
    (lambda d: d.derive(m="ifelse(a > 1, 'x', 0)"), "text in some rows and numbers in others"),
    (lambda d: d.filter("a > 1").derive(m="sqrt(2 - b)"), "is undefined in row 3"),
    (lambda d: d.score("b", ["a"]), "'b' is already taken"),
    (lambda d: d.filter("a > 1").score("s", "a:b", limits=(1, 5)), "'a' holds 6 in row 3, outside"),
    (lambda d: d.score("s", ["a", "b"], reverse="a"), "needs the lowest and highest"),
    (lambda d: d.score("s", ["a"], reverse="b", limits=(1, 6)), "no item 'b'"),
    (lambda d: d.score("s", ["a", "a"]), "twice"),
    (lambda d: d.score("s", "b:a"), "comes before"),
    (lambda d: d.score("s", "a:b", min_items=3), "from 1 to 2"),
    (lambda d: d.score("s", "a:b", limits=(5, 1)), "lowest and then the highest"),
    (lambda d: d.score("s", "a:b", reversed="a"), "Did you mean 'reverse'"),
    (lambda d: d.score("s", ["a", "sex"]), "'sex' holds words: row 1 has 'male'"),
    (lambda d: d.score("s", "said", levels=["No", "Yes"]), "'Maybe' in row 4, which is not among"),
    (lambda d: d.recode("sex", {"male": 0, "femal": 1}), "row 2 holds 'female'.* 'femal' meant"),
    (lambda d: d.recode("said", {"no": 0, "maybe": 1, "YES": 2, "Yes": 3}), "no value 'YES'"),
    (lambda d: d.score("s", "said"), "differ only in case.* list them from lowest to highest"),
    (lambda d: d.recode("sex", {"male": "m", "femal": "f"}), "no value 'femal'"),
    (lambda d: d.recode("a", {1: "low", 2: "low"}), "into words, but row 3 holds '6'"),
    (lambda d: d.recode("a", {7: 0}), "None of the values '7'"),
    (lambda d: d.recode("a", {"one": 1}), "holds numbers"),
    (lambda d: d.recode("a", {1: 2, "1.0": 3}), "two recodings"),
    (lambda d: d.recode("day", {1: 2}), "holds dates"),
    (lambda d: d.longer(["a", "b"], names_to="sex"), "'sex' is already taken"),
    (lambda d: d.longer(["a", "sex"]).to_polars(), "cannot become one column"),
    (lambda d: d.reliability(), "needs a scale"),
    (lambda d: d.score("s", "a:b").reliability("t"), "no scale 't'"),
    (lambda d: d.correlations(["a", "sex"]), "holds categories"),
    (lambda d: d.replay([{"step": "save", "path": "x.csv"}]), "no step 'save'"),
    (lambda d: d.replay([{"step": "filter"}]), "condition"),
    (lambda d: sw.read(SMALL, na=-99), "recode"),
    (lambda d: sw.lm("a ~ b", d, subset="a > 1"), r"\.filter\("),
    (lambda d: sw.lm("a ~ is.na(b)", d), r"derive\(\)"),
]


@pytest.mark.parametrize(("misuse", "message"), REFUSALS, ids=[m for _, m in REFUSALS])
def test_a_slip_is_named(misuse, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        misuse(sw.read(SMALL))


def column(data, name):
    return data.to_polars(name)[name].to_list()


def test_rows_that_were_excluded_cannot_offend():
    data = sw.read(SMALL).filter("is.na(a) | a < 6").score("s", "a:b", limits=(1, 5), min_items=1)
    assert column(data, "s") == [1.5, 2, 4, 3]
    assert column(data.derive(r="ifelse(b > 2, sqrt(b - 3), NA)"), "r") == [None, None, 1, None]
    answers = (
        sw.read(SMALL).filter("row() != 4").score("s", "said", levels=["no", "yes"], limits=(0, 1))
    )
    assert column(answers, "s") == [0, 1, 1, None]


def test_a_missing_value_is_in_no_list_and_out_of_none():
    data = sw.read(SMALL).derive(listed="sex %in% c('male')", early='day %in% c("2024-01-02")')
    assert column(data, "listed") == [True, False, False, None, False]
    assert column(data, "early") == [False, True, False, False, False]


def test_recoding_is_simultaneous_and_leaves_the_original_alone():
    data = sw.read(SMALL)
    assert column(data.recode("a", {1: 2, 2: 1, None: 0, 6: None}), "a") == [2, 1, None, 0, 3]
    merged = data.recode("sex", {("male", "other"): "rest", None: "unsaid"})
    assert column(merged, "sex") == ["rest", "female", "female", "unsaid", "rest"]
    assert column(data, "a") == SMALL["a"]
    assert "nothing to change in 'b'" in flat(sw.lm("a ~ 1", data.recode("b", {-9: None})))


def test_recoding_settles_a_doubtful_column(tmp_path):
    rows = ["age,g", "20,Male", "refused,male", "x,female", "31,female", "twenty,MALE"]
    data = sw.read(saved(tmp_path / "a.csv", rows)).filter("row() > 1")
    partly = data.recode("age", {"refused": None})
    assert "row 3 holds 'x'" in partly.describe().row("age")["problem"]
    assert column(partly.recode("age", {"x": None, "twenty": 20}), "age") == [None, None, 31, 20]
    alike = data.recode("g", {"Male": "male", "MALE": "male"})
    assert column(alike.derive(m="g == 'male'"), "m") == [True, False, False, True]


@pytest.fixture
def labelled(tmp_path):
    agree = {1: "Disagree", 2: "Unsure", 3: "Agree", 9: "Refused"}
    frame = pd.DataFrame(
        {
            "y": [3.0, 1, 4, 1, 5, 9],
            "arm": [2, 1, 2, 1, 5, 5],
            "q1": [3, 2, 9, 3, 2, 3],
            "q2": [1, 3, 1, 3, 3, 1],
        }
    )
    labels = {"arm": {1: "waiting", 2: "drug", 5: "both"}, "q1": agree, "q2": agree}
    path = tmp_path / "trial.sav"
    pyreadstat.write_sav(
        frame, path, column_labels={"arm": "Treatment"}, variable_value_labels=labels
    )
    return sw.read(path)


def levels(data, name):
    return data.to_polars(name)[name].dtype.categories.to_list()


def test_labelled_columns_go_by_label_or_by_code(labelled):
    for condition in ("arm != 1", "arm != 'waiting'", "arm >= 2", "arm %in% c(2, 'both')"):
        assert column(labelled.filter(condition), "y") == [3, 4, 5, 9]
    assert len(labelled.filter("q2 != 'Refused'").to_polars()) == 6
    with pytest.raises(sw.SlopewiseError, match="no value '3' in the column 'arm'"):
        labelled.filter("arm != 3")
    with pytest.raises(sw.SlopewiseError, match=r"holds 9 \('Refused'\) in row 3"):
        labelled.score("s", "q1:q2", limits=(1, 3))
    for old in (9, "Refused"):
        data = labelled.recode("q1", {old: None}).score("s", "q1:q2", reverse="q2", limits=(1, 3))
        assert column(data, "s") == [3, 1.5, None, 2, 1.5, 3]
    assert column(labelled.recode("q2", {1: 0}), "q2") == [0, 3, 0, 3, 3, 0]


def test_the_order_of_levels_survives_steps(labelled):
    renamed = labelled.recode("arm", {"both": "active", 2: "active"})
    assert levels(renamed, "arm") == ["waiting", "active"]
    assert renamed.describe().row("arm")["label"] == "Treatment"
    assert levels(labelled.derive(k="ifelse(y > 4, NA, arm)"), "k") == ["waiting", "drug", "both"]
    either = labelled.derive(k="ifelse(y > 8, 'any', arm)")
    assert levels(either, "k") == ["waiting", "drug", "both", "any"]
    long = labelled.longer(["q2", "q1"])
    assert levels(long, "name") == ["q2", "q1"]
    assert levels(long, "value") == ["Disagree", "Unsure", "Agree", "Refused"]
    assert column(long.derive(code="as.numeric(value)"), "code")[:6] == [1, 3, 3, 2, 1, 9]


@pytest.mark.parametrize("suffix", [".sav", ".dta", ".parquet"])
def test_the_order_of_levels_survives_saving(labelled, tmp_path, suffix):
    data = labelled.derive(size="factor(ifelse(y > 3, 'big', 'wee'), levels = c('wee', 'big'))")
    again = sw.read(data.filter("y < 9").save(tmp_path / f"out{suffix}"))
    terms = ["(Intercept)", "arm[drug]", "arm[both]", "size[big]"]
    assert sw.lm("y ~ arm + size", again).coefficients()["term"] == terms
    if suffix != ".parquet":
        assert again.describe().row("arm")["label"] == "Treatment"
        assert column(again.filter("arm == 5"), "y") == [5]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx", ".sav", ".dta"])
def test_saved_values_are_read_back(tmp_path, suffix):
    table = {
        "x": [0.1 + 0.25, None, -2e-9],
        "k": [1, None, 3],
        "word": ["Übung", None, 'a "b", c'],
        "day": [date(2024, 2, 29), None, date(1960, 1, 1)],
        "at": [datetime(2024, 2, 29, 12, 30, 1), None, datetime(2001, 1, 1)],
        "n": [1, 2, 3],
    }
    again = sw.read(sw.read(table).save(tmp_path / f"out{suffix}"))
    assert again.to_polars().to_dict(as_series=False) == table


@pytest.mark.parametrize("streamed", [False, True])
def test_saving_keeps_identifiers_and_the_order_of_rows(tmp_path, monkeypatch, streamed):
    if streamed:
        stream_small_files(monkeypatch)
    rows = [
        "id,subject,x",
        *(f"{i:03},{10**17 + i},{i % 7 + 0.5 * (i == 900)}" for i in range(1200)),
    ]
    data = sw.read(saved(tmp_path / "a.csv", rows))
    assert data.filter("row() > 1").save(tmp_path / "b.csv").read_text().split() == [
        rows[0],
        *rows[2:],
    ]
    with pytest.raises(sw.SlopewiseError, match="the file the data came from"):
        data.filter("x > 1").save(tmp_path / "a.csv")


def test_padded_measurements_are_saved_as_numbers(tmp_path):
    data = sw.read(saved(tmp_path / "a.csv", ["month,dose", "01,1.50", "02,1.5", "11,2"]))
    assert data.to_polars().to_dict(as_series=False) == {"month": [1, 2, 11], "dose": [1.5, 1.5, 2]}


def test_a_failed_save_leaves_nothing_and_text_stays_text(tmp_path):
    with pytest.raises(sw.SlopewiseError, match="'essay' holds a text of more than 32,767"):
        sw.read({"essay": ["x" * 40_000]}).save(tmp_path / "a.xlsx")
    with pytest.raises(sw.SlopewiseError, match="'post_id' holds numbers too long to copy"):
        sw.read(pl.DataFrame({"post_id": [2**60 + 1, 2**60 + 2]})).save(tmp_path / "a.parquet")
    assert list(tmp_path.iterdir()) == []
    data = sw.read({"two words": ["=1+1", "b"]})
    assert "'=1+1" in data.save(tmp_path / "a.csv").read_text()
    assert cells(data.save(tmp_path / "a.xlsx")) == {"two words": ["=1+1", "b"]}
    markup = {"text": ["<r><t>x</t></r>", "{=1+1}"]}
    assert cells(sw.read(markup).save(tmp_path / "a.xlsx")) == markup


@pytest.mark.parametrize(("last", "marked"), [("Zoe", False), ("Zoë", True)])
def test_a_long_csv_is_marked_for_excel_by_all_of_its_rows(tmp_path, last, marked):
    path = sw.read(pl.DataFrame({"name": ["Ann"] * 100_000 + [last]})).save(tmp_path / "a.csv")
    assert path.read_bytes().startswith("\ufeff".encode()) == marked


def test_tables_point_into_the_users_rows():
    frame = pd.read_csv(SURVEY).set_index("id")
    data, kept = sw.read(frame).filter("seconds > 300"), frame[frame.seconds > 300]
    model = sw.lm("mood_am ~ seconds", data)
    places = (np.flatnonzero(frame.seconds > 300) + 1).tolist()
    for table in (model.observations(), model.predict(), model.predict(data)):
        assert table["row"] == places
        assert table.to_pandas().index.equals(kept.index)
    assert data.to_pandas().index.equals(kept.index)
    worked = flat(model.explain(row=places[5]))
    assert f"ow {places[5]}" in worked
    assert f"× {kept.seconds.iloc[5]}" in worked
    with pytest.raises(sw.SlopewiseError, match="Row 1 was not fitted: a filter excluded it"):
        model.explain(row=1)
    with pytest.raises(sw.SlopewiseError, match=r"row 2 \[mood_am\]"):
        sw.lm("log(value - 58) ~ 1", data.longer("mood_am:mood_pm"))


@pytest.mark.parametrize("shape", ["wide", "long", "parts"])
def test_advice_to_drop_a_row_can_be_pasted(tmp_path, shape):
    random = np.random.default_rng(1)
    x = random.normal(size=40)
    frame = pl.DataFrame({"x": x, "y": random.normal(size=40), "z": random.normal(size=40)})
    frame[26, "x"], frame[26, "y"] = 9.0, 30.0
    for i, part in enumerate(frame.iter_slices(15)):
        part.write_csv(tmp_path / f"{i}.csv")
    data = sw.read(tmp_path if shape == "parts" else frame).filter("row() > 3")
    if shape == "long":
        data = data.longer(["z", "y"], values_to="y").recode("name", {"z": 0, "y": 1})
    said = flat(sw.lm("y ~ x", data).overview())
    python, shell = re.search(r"add (data\.filter\(.*?'\)) or --where ('.*?')\.", said).groups()
    assert ("row 12 of" if shape == "parts" else "without row 27") in said
    for fewer in (eval(python, {"data": data}), data.filter(*shlex.split(shell))):
        assert fewer.history()["excluded"][-1] == 1
        assert max(column(fewer, "y")) < 30
        promised = float(re.search(r"\) to (-?[\d.]+) \(p", said)[1])
        assert sw.lm("y ~ x", fewer).coefficients()["estimate"][1] == pytest.approx(
            promised, abs=0.005
        )


def test_the_output_counts_who_was_excluded_and_why():
    frame = pl.read_csv(SURVEY)
    failed, skipped = (frame["attention"] != 3).sum(), frame["attention"].null_count()
    left = 240 - failed - skipped
    young = (frame.filter(attention=3)["age"] < 18).sum()
    counts = (
        f"Of the 240 rows in the data, {failed} were excluded (careless), and {skipped} more for a "
        f"missing value in attention. Of the {left} rows left, {young} were excluded for not "
        "meeting age >= 18."
    )
    data = stress().filter("age >= 18")
    model = sw.lm("mood_am ~ age", data)
    assert f"{counts} The model uses all {left - young} rows." in flat(model.overview())
    for other in (
        sw.compare(model, sw.lm("mood_am ~ age + stress", data)),
        sw.lm_by("mood_am ~ age", data, "year").coefficients(),
        data.describe(),
        data.correlations(["age", "stress"]),
        pickle.loads(pickle.dumps(model)),
    ):
        assert counts in flat(other)


def test_the_report_gives_the_method_and_a_script_that_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = stress().score("unused", "s1:s2").recode("age", {-99: None}).filter("stress < 4.5")
    data = data.derive(**{"age²": "age^2"}).longer("mood_am:mood_pm", values_to="mood")
    first = sw.lm("mood ~ stress + `age²`", data, cluster="id", labels={"stress": "Strain"})
    text = first.report("r.md", figures=False).read_text()
    method, found = text.split("## Method")[1].split("## Results")[0], data.reliability("stress")
    assert found["n"] == stress().filter("stress < 4.5").reliability()["n"]
    assert "were excluded (careless)" in method
    assert "Strain was the mean of 5 items (s1, s2, s3, s4 and s5), answered from 1 to 5" in method
    assert "with s3 reversed. It needed at least 4 answers." in method
    assert f"α = {found['alpha'][0]:.2f}".replace("0.", ".") in flat(method)
    assert "unused" not in method
    space = {}
    exec(re.search(r"```\w*\n(import slopewise.*?)```", text, re.DOTALL)[1], space)
    assert space["data"].steps == data.steps
    assert Path("r.md").read_text() == text


def test_steps_are_plain_and_can_be_edited_and_replayed():
    data = stress().recode("year", {1: "first", None: "first", 2: "x", 3: "x"}).derive(k=2)
    data = data.longer("mood_am:mood_pm")
    steps = json.loads(json.dumps(data.steps))
    assert sw.read(SURVEY).replay(steps).to_polars().equals(data.to_polars())
    steps[0]["condition"] = "id <= 1100"
    assert sw.read(SURVEY).replay(steps).history()["rows"] == [240, 100, 100, 100, 100, 200]
    data.steps[1]["items"].clear()
    assert len(data.steps[1]["items"]) == 5


def test_branches_and_many_steps_do_not_mix():
    data = stress()
    one, other = (data.filter(f"year == {year}").derive(c="center(stress)") for year in (1, 3))
    for own in (one, other, one):
        assert own.describe("c")["mean"] == pytest.approx([0], abs=1e-12)
    for i in range(250):
        data = data.derive(**{f"v{i}": f"id + {i}"})
    assert sw.lm("v249 ~ v0", pickle.loads(pickle.dumps(data))).coefficients()[
        "estimate"
    ] == pytest.approx([249, 1])


def test_models_of_differently_prepared_data_are_not_compared():
    model = sw.lm("mood_am ~ stress", stress())
    for data in (
        stress().filter("year > 1"),
        sw.read(SURVEY).replay(stress().steps[:1]).score("stress", "s1:s5"),
    ):
        with pytest.raises(sw.SlopewiseError, match="prepared by different steps"):
            sw.compare(model, sw.lm("mood_am ~ stress + age", data))


def test_repeated_rows_draw_a_caution_even_with_no_identifier():
    data = sw.read(pl.read_csv(SURVEY).select("mood_am", "mood_pm")).longer("mood_am:mood_pm")
    assert "derive(case='row()')" in flat(sw.lm("value ~ name", data).overview())
    assert "independent" not in flat(
        sw.lm("value ~ name", data.derive(case="row()"), cluster="case").overview()
    )


def test_a_fit_reads_only_what_it_needs_once(tmp_path, monkeypatch):
    stream_small_files(monkeypatch)
    pl.read_csv(SURVEY).write_parquet(tmp_path / "a.parquet")
    passes, batches = [], LazyPart.batches
    monkeypatch.setattr(
        LazyPart,
        "batches",
        lambda part, names, text: passes.append(set(names)) or batches(part, names, text),
    )
    monkeypatch.setattr(reliability, "_reliability", None)
    data = stress(tmp_path / "a.parquet").derive(unused="scale(seconds)")
    assert "were excluded" in sw.lm("mood_am ~ stress", data)._subject.fit.omissions[0]
    assert passes == [{"mood_am", "attention", "s1", "s2", "s3", "s4", "s5"}]


def test_a_mean_is_learnt_again_if_a_stream_turns_out_to_hold_a_total(tmp_path, monkeypatch):
    stream_small_files(monkeypatch)
    table = simulated(3000)
    rows = lines({name: table[name] for name in ("g", "y", "income")})
    total = f",{sum(table['y'][:2000]):.1f},{sum(table['income'][:2000])}"
    data = sw.read(saved(tmp_path / "a.csv", [*rows[:2001], total, *rows[2001:]]))
    data = data.filter("row() > 0").derive(c="center(row())")
    data.describe("c")
    found = data.describe(["c", "y"])
    assert found["n"] == [3000, 3000]
    assert found["mean"][0] == pytest.approx(0, abs=1e-9)


def test_an_item_that_runs_against_the_rest_draws_a_caution(tmp_path):
    forgotten = sw.read(SURVEY).score("stress", "s1:s5")
    assert re.search(r"The item s3 \(r = -\.\d+\) runs against", flat(forgotten.reliability()))
    assert "runs against" not in flat(stress().reliability())
    report = sw.lm("mood_am ~ stress", forgotten).report(tmp_path / "r.md", figures=False)
    assert "runs against the rest" in report.read_text()


def test_what_reliability_and_correlations_cannot_determine_is_null():
    table = {
        "a": [1, 2, 4, 3, None],
        "b": [2, 1, 5, 5, 9],
        "same": [0.1] * 4 + [7],
        "few": [1, 2, None, None, None],
    }
    data = sw.read(table).score("two", "a:b").score("flat", "a:same").score("none", ["a", "few"])
    assert data.reliability()["omega"] == [None] * 3
    assert "Omega needs three items" in flat(data.reliability("two"))
    assert "Every answer to same is the same" in flat(data.reliability("flat"))
    found = data.correlations("a:few")
    assert [r is None for r in found["estimate"]] == [False, True, True, False, True, True]


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html", ".tex", ".docx", ".xlsx", ".csv"])
def test_correlations_save_in_every_format(tmp_path, suffix):
    table = stress().correlations(["mood_am", "stress", "mood_pm"])
    path, first = table.save(tmp_path / f"t{suffix}"), table.row("mood_am", "stress")
    assert path.stat().st_size > 300
    low, high = (f"{first[end]:.2f}".replace("0.", ".") for end in ("conf_low", "conf_high"))
    assert re.search(rf"2\. stress .*\*\*\*\n +\[{low}, {high}\]\n3\. mood_pm", str(table))
    assert "Higher mood_am goes with lower stress" in table.explain()
    assert "Higher mood_am goes with higher mood_pm" in table.explain()


def test_a_wide_matrix_continues_with_every_pair_once():
    table = sw.read(SURVEY).correlations()
    first, *rest = str(table).split("(continued)")
    assert len(rest) == 2
    assert len(re.findall(r"\[-?\.\d+, -?\.\d+\]", str(table))) == len(table) == 66
    last = f"{table.row('mood_am', 'mood_pm')['estimate']:.2f}".removeprefix("0")
    assert re.search(rf"12\. mood_pm +{last}\*\*\*", rest[1])
    assert "*p < .05" not in first


def test_groups_are_described_in_order_and_the_rest_counted():
    found = sw.read(SMALL).describe(["a", "sex"], by="b")
    assert list(zip(found["column"], found["b"], found["n"], strict=True)) == [
        ("a", "2", 2),
        ("a", "3", 1),
        ("a", "4", 0),
        ("sex", "2", 2),
        ("sex", "3", 1),
        ("sex", "4", 0),
    ]
    assert "leaves out 1 row with no value of b" in flat(found)


def test_words_become_numbers_in_any_case_but_stay_words_only_as_spelt():
    data = sw.read(SMALL)
    assert column(data.recode("said", {"no": 0, "maybe": 1, "Yes": 2}), "said") == [
        0,
        2,
        2,
        1,
        None,
    ]
    assert column(data.recode("said", {"yes": "y"}), "said") == ["No", "y", "Yes", "Maybe", None]


@pytest.mark.parametrize("code", [99, -9, -999])
def test_a_code_for_missing_is_not_averaged_into_a_score(code):
    data = sw.read({"a": [1, 5, code, 2], "b": [2, 3, 3, 4]})
    with pytest.raises(sw.SlopewiseError, match=f"'a' holds {code}, which looks like a code"):
        data.score("s", "a:b")
    assert column(data.filter("row() != 3").score("s", "a:b"), "s") == [1.5, 4, 3]
    assert column(data.score("s", "a:b", limits=(-999, 99)), "s")[2] == (code + 3) / 2
    slider = sw.read({"a": [1, 55, code, 2], "b": [2, 3, 3, 4]})
    assert column(slider.score("s", "a:b"), "s")[2] == (code + 3) / 2


def test_a_refusal_is_not_scored_as_an_answer(labelled):
    with pytest.raises(sw.SlopewiseError, match=r"holds 9 \('Refused'\), which looks like a code"):
        labelled.score("s", "q1:q2")


def test_answers_count_once_in_reliability_whenever_they_were_repeated():
    wide = sw.read(SURVEY)
    alone = wide.score("stress", "s1:s5").reliability().row("stress")
    late = wide.longer(["mood_am", "mood_pm"]).score("stress", "s1:s5").reliability()
    assert late.row("stress") == pytest.approx(alone)
    # Here the rows that one has become hold different answers.
    long = wide.longer(["s1", "s2"]).derive(twice="2 * value").score("t", ["twice", "s4"])
    assert long.reliability()["n"] == [len(long.to_polars(["twice", "s4"]).drop_nulls())]


def test_items_that_are_recoded_alike_take_one_sentence(tmp_path):
    data = sw.read(SURVEY).recode("s1:s3", {(1, 2): 0, (3, 4, 5): 1}).score("high", "s1:s3")
    report = sw.lm("mood_am ~ high", data).report(tmp_path / "r.md", figures=False).read_text()
    assert "The variables s1, s2 and s3 were recoded: 1 and 2 as 0; 3, 4 and 5 as 1. The" in report


def test_a_filter_that_meets_only_missing_values_says_so():
    said = flat(sw.read(SMALL).filter("a > 0").history())
    assert "That dropped 1 row for a missing value, leaving 4." in said


def test_the_script_of_a_compared_model_runs_when_its_own_columns_have_gaps(tmp_path):
    data = stress()
    small, large = sw.lm("stress ~ mood_am", data), sw.lm("stress ~ mood_am + s1", data)
    path = sw.compare(small, large).models[0].report(tmp_path / "r.md", figures=False)
    first = path.read_text()
    path.unlink()
    with chdir(tmp_path):
        exec(re.search(r"(?s)import slopewise.*?(?=```)", first)[0], {})
    assert path.read_text() == first


@pytest.mark.parametrize("streamed", [False, True])
def test_a_postcode_keeps_its_zeros(tmp_path, monkeypatch, streamed):
    if streamed:
        stream_small_files(monkeypatch)
    rows = ["zip,x", *(f"{90210 if i % 9 else 501:05},{i}" for i in range(1, 1200))]
    data = sw.read(saved(tmp_path / "a.csv", rows))
    assert data.save(tmp_path / "b.csv").read_text().split() == rows


def test_a_large_file_with_long_quoted_answers_is_saved(tmp_path):
    essay = "é, and\n" * 60
    rows = ["zip,essay,x", *(f'{i:05},"{essay}",{i % 7}' for i in range(1000))]
    assert column(sw.read(saved(tmp_path / "a.csv", rows)), "zip")[-1] == "00999"


def test_a_sheet_holds_columns_whose_names_differ_only_in_case(tmp_path):
    table = {"q": [1, 2], "Q": [3, 4]}
    assert sw.read(sw.read(table).save(tmp_path / "a.xlsx")).to_polars().rows() == [(1, 3), (2, 4)]


@pytest.mark.parametrize(
    ("suffix", "dotted", "word"), [(".sav", "q.1", "all_"), (".dta", "q_1", "all")]
)
def test_a_forbidden_name_is_spelt_anew_and_kept_as_the_label(tmp_path, suffix, dotted, word):
    names = ["Duration (in seconds)", "a b", "a_b", "A_B", "1st", "q.1", "all", "é" * 40]
    path = sw.read({name: [i, 9] for i, name in enumerate(names)}).save(tmp_path / f"a{suffix}")
    found = sw.read(path).describe()
    new = ["Duration_in_seconds", "a_b_3", "a_b", "A_B_2", "v1st", dotted, word]
    assert found["column"][:-1] == new
    assert [
        label or name for name, label in zip(found["column"], found["label"], strict=True)
    ] == names
    assert found["min"] == list(range(len(names)))


@pytest.mark.parametrize("suffix", [".sav", ".dta"])
def test_levels_that_are_numbers_are_saved_as_those_numbers(tmp_path, suffix):
    data = sw.read(pd.DataFrame({"dose": pd.Categorical([10, 2.5, 40, 10])}))
    assert column(sw.read(data.save(tmp_path / f"a{suffix}")), "dose") == [10, 2.5, 40, 10]
