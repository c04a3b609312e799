"""The app in Chromium. What the page shows must be what the library gives for the same choices."""

import json
import shutil
import zipfile

import numpy as np
import polars as pl
import xlsxwriter
from app.driving import EXAMPLES, STUDY, User, started
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main


def test_the_boxes_build_a_model_and_each_analysis_is_one_step_away(user):
    user.open(STUDY, "Choose a file")
    user.sees("150 rows and 7 columns")
    user.press("Go on to the model")
    user.choose("Outcome", "score")
    user.finds("score ~ 1")
    user.tick("hours", "group")
    user.press("Interactions")
    user.choose("Cross with", "group")
    model = sw.lm("score ~ hours + group + hours:group", STUDY)
    user.finds(model.overview())
    assert user.formula() == model.formula
    assert user.page.locator(".drawn img").get_attribute("alt") == model.plot().alt
    simpler = sw.lm("score ~ hours + group", STUDY)
    cases = {"hours": [9.51], "group": ["control", "tutoring", "workshop"]}
    for tab, result in {
        "Means": model.differences("group", by="hours"),
        "Slopes": model.slopes("hours", by="group"),
        "Terms": model.anova(),
        "Compare": sw.compare(simpler, model),
        "Predict": model.predict(at=cases),
        "Checks": model.check(),
        "Bootstrap": model.bootstrap(),
    }.items():
        user.tab(tab)
        user.finds(result)
    user.tab("Results")
    user.page.get_by_role("radio", name="Standard units").check()
    user.tick("Show the working")
    user.finds(model.standardize().overview(working=True))


def test_a_typed_formula_fills_the_boxes_and_a_bad_one_loses_nothing(user):
    user.model(STUDY, "score ~ log(hours) * anxiety + (1 | school)")
    user.finds(sw.lm("score ~ log(hours) * anxiety + (1 | school)", STUDY).overview())
    assert user.field("anxiety").is_checked()
    user.choose("Transform hours", "square root")
    user.press("Remove (1 | school)")
    assert user.formula() == "score ~ sqrt(hours) + anxiety + sqrt(hours):anxiety"
    user.type("Formula", "score ~ huors")
    user.finds("Did you mean 'hours'?")
    user.press("Undo", "Remove anxiety")
    user.finds(sw.lm("score ~ sqrt(hours)", STUDY).overview())


def test_families_weights_groups_blocks_and_mediators(user):
    user.model(STUDY, "score ~ motivation + anxiety")
    user.press("Mediators")
    user.choose("Add a mediator", "hours")
    formulas = ["hours ~ motivation + anxiety", "score ~ motivation + anxiety + hours"]
    user.finds(sw.mediate(formulas, STUDY, x="motivation").overview())
    user.press("Interactions")
    user.choose("In the equation of", "hours")
    user.choose("Cross with", "anxiety")
    assert user.formula().splitlines() == [f"{formulas[0]} + motivation:anxiety", formulas[1]]
    user.press("Remove hours", "Blocks")
    user.choose("Block of anxiety", "New block")
    user.finds(sw.blocks(["score ~ motivation", "anxiety"], STUDY).comparison())
    user.choose("Block of anxiety", "Block 1")
    user.press("Weights", "Groups")
    user.choose("Weights", "hours")
    user.choose("Absorb fixed effects", "school")
    user.finds(sw.lm("score ~ motivation + anxiety | school", STUDY, weights="hours").overview())
    user.press("Undo", "Undo")
    user.choose("Outcome", "passed")
    user.finds(sw.glm("passed ~ motivation + anxiety", STUDY).overview())
    user.choose("A model for each group of", "group")
    user.finds(sw.lm_by("passed ~ motivation + anxiety", STUDY, "group", "binomial").coefficients())
    user.press("Undo")
    user.choose("Outcome", "group")
    user.finds(sw.glm("group ~ motivation + anxiety", STUDY, "multinomial").overview())


def test_advice_is_applied_with_a_click_and_undone(user):
    survey = EXAMPLES / "survey.csv"
    user.model(survey, "mood_pm ~ age + year")
    user.press("Use missing code -99", "Use factor(year)")
    data = sw.read(survey, na=[-99])
    user.finds(sw.lm("mood_pm ~ age + factor(year)", data).overview())
    user.press("Undo this")
    user.finds(sw.lm("mood_pm ~ age + year", data).overview())


def test_steps_and_columns_prepare_the_data(user):
    user.open(EXAMPLES / "survey.csv")
    user.choose("Add a step", "Keep some rows")
    user.type("Condition", "atention == 3")
    user.press("Apply")
    user.sees("Did you mean 'attention'?")
    user.type("Condition", "attention == 3")
    user.press("Apply", "age")
    user.type("Label", "age at entry")
    user.type("Unit", "years")
    user.type("Missing codes", "-99")
    user.press("Apply", "f1", "Move Always down", "Move Always down", "Apply")
    data = sw.read(EXAMPLES / "survey.csv").recode("age", {-99: None}).filter("attention == 3")
    counts = [f"{rows} rows" for rows in data.history()["rows"][1:]]
    assert user.page.locator(".steps .count").all_inner_texts() == counts
    user.tab("Rows")
    user.finds("1001188263")
    user.press("Model")
    user.choose("Outcome", "f1")
    user.finds("Ordinal")
    user.tick("age")
    formula = 'factor(f1, levels = c("Never", "Often", "Always", "Rarely", "Sometimes")) ~ age'
    words = {"labels": {"age": "age at entry"}, "units": {"age": "years"}}
    user.finds(sw.glm(formula, data, "ordinal", **words).overview())


def test_a_reading_problem_comes_with_its_control_and_keeps_the_work(user, tmp_path):
    user.press("Memory experiment Two factors and their interaction")
    user.finds("recall ~ practice")
    (empty := tmp_path / "empty.csv").touch()
    user.open(empty)
    user.sees("'empty.csv': it is empty")
    user.press("Cancel")
    user.finds("recall ~ practice")
    with xlsxwriter.Workbook(waves := tmp_path / "waves.xlsx") as book:
        for name, rows in ("First", 5), ("Second", 8):
            pl.read_csv(STUDY, n_rows=rows).write_excel(book, name)
    user.open(waves)
    user.press("Use sheet Second")
    user.finds("has 8 rows and 7 columns")


def test_all_can_be_taken_away_and_a_reload_loses_nothing(user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    user.model(shutil.copy(STUDY, tmp_path), "score ~ hours + group")
    model = sw.lm("score ~ hours + group", STUDY)
    user.finds(model.overview())
    user.press("Copy table")
    user.sees("Table copied")
    copied = user.page.evaluate(
        """async () => {
            const [item] = await navigator.clipboard.read({unsanitized: ["text/html"]});
            return (await item.getType("text/html")).text();
        }"""
    )
    for part in "<i>p</i>", ">1.64<", "border-bottom: 0.75pt solid black", "Times New Roman":
        assert part in copied
    user.tab("Terms")
    user.choose("Type of test", "III")
    asked = []
    user.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    user.page.reload()
    user.finds(model.anova(3))
    assert asked == ["beforeunload"]

    user.press("Take away")
    user.finds("anova(type=3)", "slopewise anova study.csv 'score ~ hours + group' --type 3")
    with zipfile.ZipFile(user.download("Word", tmp_path)) as report:
        assert b"1.64" in report.read("word/document.xml")
    saved = user.download("Save the analysis", tmp_path)
    leaving = 'dispatchEvent(new Event("beforeunload", {cancelable: true}))'
    assert user.page.evaluate(leaving), "Saved work is left without a question."
    assert "83,13.2" not in saved.read_text()
    printed = CliRunner().invoke(main, ["run", str(saved)]).output
    assert "".join(str(model.anova(3)).split()) in "".join(printed.split())

    pl.read_csv(STUDY).head(100).write_csv("study.csv")
    user.press("Close", "slopewise", "Doctor's visits Counts, over different lengths of time")
    user.finds("visits ~ age")
    user.open(saved)
    user.open(tmp_path / "study.csv", "Choose the data file")
    user.sees("The data have changed")
    user.tab("Terms")
    user.finds(sw.lm("score ~ hours + group", "study.csv").anova(3))


def test_an_analysis_saved_straight_after_a_step_still_gives_its_model(user, tmp_path):
    user.model(shutil.copy(STUDY, tmp_path / "study.v2.csv"), "score ~ hours")
    user.press("Data")
    user.choose("Add a step", "Keep some rows")
    user.type("Condition", "hours > 5")
    user.press("Apply", "Take away")
    saved = user.download("Save the analysis", tmp_path)
    assert saved.name == "study.v2.slopewise.json"
    model = sw.lm("score ~ hours", sw.read(STUDY).filter("hours > 5"))
    printed = CliRunner().invoke(main, ["run", str(saved)]).output
    assert "".join(str(model.overview()).split()) in "".join(printed.split())


def test_summaries_and_power_need_no_data(user):
    user.press("Summaries")
    for label, figure in ("SD of y", "10"), ("SD of x", "2"), ("Slope of x", "3"):
        user.type(label, figure)
    model = sw.from_summary("y", sds={"y": 10, "x": 2}, slopes={"x": 3})
    user.finds(model.overview(working=True))
    user.press("Power")
    user.finds(sw.power(f_squared=0.15, predictors=3, power=0.8))
    user.page.get_by_role("radio", name="Effect").check()
    user.type("Sample size", "60")
    user.finds(sw.power(n=60, predictors=3, power=0.8))


def test_slow_work_can_be_cancelled_and_a_late_answer_is_dropped(user):
    user.model(STUDY, "score ~ hours")
    user.finds("score ~ hours")
    held = []
    user.page.route("**/ask/result", lambda route: held.append(route), times=2)
    user.tick("anxiety")
    user.page.get_by_role("progressbar").wait_for()
    user.press("Cancel the work")
    user.sees("Cancelled.")
    user.press("Try again")
    user.tick("motivation")
    newest = sw.lm("score ~ hours + anxiety + motivation", STUDY).overview()
    user.finds(newest)
    held[-1].fulfill(json={"html": "<p>late</p>", "advice": []})
    user.finds(newest)


def test_500_columns_by_keyboard_on_a_tablet_and_names_stay_text(user, tmp_path):
    hostile = '<img src=x onerror="a"> + `b`'
    names = ["y", *(f"item{i}" for i in range(498)), hostile]
    frame = pl.DataFrame(np.random.default_rng(1).normal(size=(30, 500)), schema=names)
    frame.write_parquet(wide := tmp_path / "wide.parquet")
    user.page.set_viewport_size({"width": 768, "height": 1024})
    user.model(wide, "y ~ item7")
    user.field("Find among predictors").focus()
    keys = user.page.keyboard
    keys.type("item49")
    for key in "Tab", "ArrowDown", "Space":
        keys.press(key)
    user.type("Find among predictors", "<img")
    user.tick(hostile)
    formula = 'y ~ item7 + item490 + `<img src=x onerror="a"> + \\`b\\``'
    user.finds(sw.lm(formula, wide).overview())
    assert user.page.locator("img[onerror]").count() == 0
    assert user.page.evaluate("document.documentElement.scrollWidth") == 768
    unnamed = """[...document.querySelectorAll("input, select, textarea, button")]
        .filter((each) => !(each.ariaLabel || each.labels?.length || each.matches("button") && each.innerText)).length"""  # noqa: E501
    assert user.page.evaluate(unnamed) == 0


def test_the_command_opens_a_saved_analysis_with_its_data(browser, tmp_path):
    shutil.copy(STUDY, tmp_path)
    model = {"call": "glm", "formula": "passed ~ hours", "family": "binomial"}
    saved = {"slopewise_analysis": 1, "data": {"file": "study.csv"}, "model": model}
    (path := tmp_path / "saved.json").write_text(json.dumps(saved))
    with started(path) as (_, address), browser.new_page() as page:
        page.goto(address)
        User(page).finds(sw.glm("passed ~ hours", STUDY).overview())


def test_a_reload_keeps_changes_to_a_given_analysis_without_data(browser, tmp_path):
    model = {"call": "power", "f_squared": 0.15, "predictors": 3, "n": 50}
    (path := tmp_path / "plan.json").write_text(
        json.dumps({"slopewise_analysis": 1, "model": model})
    )
    with started(path) as (_, address), browser.new_page() as page:
        page.goto(address)
        User(page).type("Sample size", "60")
        opened = []
        page.on("request", lambda sent: opened.append(sent.url.endswith("/open")))
        page.reload()
        User(page).finds(sw.power(f_squared=0.15, predictors=3, n=60))
        assert not any(opened)
