"""Steps from the command, in the order given, and likely guesses at its options."""

import json
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main

SURVEY = Path(__file__).parents[2] / "examples" / "survey.csv"


@pytest.fixture(autouse=True)
def _beside_the_survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SURVEY, tmp_path)


def run(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def test_every_command_that_reads_a_file_takes_every_step():
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    options = [{o for each in command.params for o in each.opts} for command in commands]
    reading = [own for own in options if "--sheet" in own]
    assert len(reading) > 14
    assert all({"--where", "--derive", "--recode", "--score", "--longer"} <= own for own in reading)


@pytest.mark.parametrize(
    "line",
    [
        "anova survey.csv 'm ~ age + y'",
        "means survey.csv 'm ~ y' y",
        "check survey.csv 'm ~ age'",
        "bootstrap survey.csv 'm ~ age' --draws 200",
        "predict survey.csv 'm ~ age'",
        "compare survey.csv 'm ~ age' --add y",
        "fit survey.csv 'm ~ age' --by y",
        "describe survey.csv m --by y",
        "correlations survey.csv m,age",
    ],
)
def test_a_command_gives_the_same_as_on_the_saved_file(line):
    steps = "--where 'age >= 18' --derive m=mood_am/2 --derive 'y = year' --recode y:1=a,2=b,3=c"
    run(f"prepare survey.csv {steps} -o clean.csv")
    direct = json.loads(run(f"{line} {steps} --format json"))
    again = json.loads(run(f"{line.replace('survey', 'clean')} --format json"))
    assert [{k: v for k, v in row.items() if k != "row"} for row in direct] == [
        pytest.approx(row) for row in again
    ]


def test_steps_apply_in_the_order_given():
    def mean(steps):
        return json.loads(run(f"describe survey.csv c {steps} --format json"))[0]["mean"]

    assert mean("--where 'id > 1120' --derive 'c=center(id)'") == pytest.approx(0, abs=1e-9)
    assert mean("--derive 'c=center(id)' --where 'id > 1120'") == pytest.approx(60)
    assert mean("--where 'id > 1120' --derive 'c=center(id)' --where 'c > 0'") == pytest.approx(30)


def test_the_options_are_the_calls():
    run(
        "prepare survey.csv --recode 's1:s2, s4: 5=4, NA=3' --score a=s1:s5 --reverse s3 "
        "--limits 1-5 --reverse s4 --recode \"f1:f2: Never='No, never', Rarely=NA\" "
        "--score 'b c=f1,f2' --levels \"'No, never',Sometimes,Often,Always\" --min-items 1 "
        "--score-method sum --longer 'a,b c' --names-to scale --values-to score "
        "--columns id,scale,score -o out.parquet"
    )
    data = (
        sw.read(SURVEY)
        .recode(["s1", "s2", "s4"], {5: 4, None: 3})
        .score("a", "s1:s5", reverse=["s3", "s4"], limits=(1, 5))
        .recode(["f1", "f2"], {"Never": "No, never", "Rarely": None})
        .score(
            "b c",
            ["f1", "f2"],
            levels=["No, never", "Sometimes", "Often", "Always"],
            min_items=1,
            method="sum",
        )
        .longer(["a", "b c"], names_to="scale", values_to="score")
    )
    assert sw.read("out.parquet").to_polars().equals(data.to_polars(["id", "scale", "score"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--subset 'age > 1'", "Did you mean --where?"),
        ("--filter=x", "Did you mean --where?"),
        ("--filters x", "Did you mean --where?"),
        ("--mutate x=1", "Did you mean --derive?"),
        ("--robust", "Did you mean --se robust?"),
        ("--HC3", "Did you mean --se HC3?"),
        ("--poisson", "Did you mean --family poisson?"),
        ("--header_row 2", "Did you mean --header-row?"),
        ("--bootstrap", "Did you mean the command 'slopewise bootstrap'?"),
        ("--reverse s3 --score a=s1:s5", "--reverse goes after the --score"),
        ("--levels 0.9", "use --level."),
        ("--score a=s1:s5 --limits 1,5 --limits 1,7", "only once after each --score"),
        ("--score a=s1:s5 --limits five", "--limits takes LOW,HIGH"),
        ("--derive 'age >= 3'", "--derive takes NAME=EXPRESSION"),
        ("--recode year=1", "--recode takes COLUMN:OLD=NEW"),
    ],
)
def test_a_guess_points_to_the_right_option(options, message):
    assert message in run(f"fit survey.csv 'mood_am ~ age' {options}", 2)


def test_robust_errors_by_that_name():
    line = "fit survey.csv 'mood_am ~ age' "
    assert run(line + "--se robust") == run(line + "--se HC3")
    assert run(line + "--se robust --cluster age") == run(line + "--cluster age")


def test_prepared_data_never_replace_their_file():
    assert "the file the data came from" in run(
        "prepare survey.csv --where 'age > 1' -o ./survey.csv", 2
    )
    assert Path("survey.csv").read_bytes() == SURVEY.read_bytes()


def test_a_model_in_a_table_has_its_own_steps_after_the_shared_ones():
    line = "table survey.csv 'm ~ age' 'm ~ age' --where 'attention == 3' --derive m=mood_am"
    line += """ --model 1 "--where 'year == 1'" --model 2 "--na -99 --where m>50 --reason glum" """
    first = sw.lm("mood_am ~ age", sw.read(SURVEY).filter("attention == 3 & year == 1"))
    second = sw.lm("mood_am ~ age", sw.read(SURVEY, na=-99).filter("attention == 3 & mood_am > 50"))
    expected = [*first.coefficients()["estimate"], *second.coefficients()["estimate"]]
    rows = json.loads(run(line + "--format json"))
    assert [row["estimate"] for row in rows] == pytest.approx(expected)
    shared, one, two = re.split(r"In Model \d: ", run(line))
    assert "Of the 240 rows in the data, 20 were excluded for not meeting attention == 3" in shared
    assert re.match(r"Of the 219 rows left, \d+ were excluded for not meeting year == 1", one)
    assert re.match(r"Of the 219 rows left, \d+ were excluded \(glum\)", two)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("table survey.csv 's1 ~ age' --model 1 '--se HC1 --se HC3'", "give it only once"),
        ("table survey.csv 's1 ~ age' --score s=s1:s2 --model 1 '--reverse s1'", "goes after"),
        ("prepare survey.csv --recode 'year: 1=a, 2'", "takes COLUMN:OLD=NEW"),
        ("power --predictors 3 --effect 0.1", "Did you mean --f-squared?"),
    ],
)
def test_a_slip_in_the_options_is_named(line, message):
    assert message in run(line, 2)


def test_standard_input_is_not_read_twice():
    words = ["table", "-", "s1 ~ age", "--model", "1", "--na -99"]
    assert "only one way" in CliRunner().invoke(main, words, input=SURVEY.read_bytes()).output


def test_only_a_command_with_a_formula_asks_for_quotes():
    assert "formula" not in run("reliability survey.csv s1 s2 s3", 2)
    assert "Put the formula in quotes" in run("fit survey.csv s1 ~ s2", 2)


def test_several_old_values_share_a_new_one():
    run("prepare survey.csv --recode 'year: 1=new, 2,3=old' -o out.csv")
    years = sw.read(SURVEY).to_polars()["year"]
    assert sw.read("out.csv").to_polars()["year"].to_list() == [
        ["old", "new"][y == 1] for y in years
    ]


def test_new_cases_are_said_not_to_be_prepared():
    line = "predict survey.csv 'mood_am ~ s3' survey.csv "
    assert "--recode does not apply to the new cases" in run(line + "--recode 's3: 1=5, 5=1'")
    assert "Warning" not in run(line + "--where 'age > 17'")


def test_groups_count_the_excluded_before_the_incomplete():
    said = run("fit survey.csv 'mood_am ~ s1' --by year --where 'attention == 3'")
    assert re.search(r"Of the 240 rows .* in attention\. The set of models uses \d+ of 219", said)
