"""`fit` gives the library's tables, at full precision."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main

STUDY = str(Path(__file__).parents[2] / "examples" / "study.csv")
LINEAR, LOGISTIC = "score ~ hours + motivation", "passed ~ hours"


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ([LINEAR, "--betas", "--level", "0.9"], lambda: sw.lm(LINEAR, STUDY).betas(level=0.9)),
        ([LINEAR, "--statistics"], lambda: sw.lm(LINEAR, STUDY).fit_statistics()),
        ([LINEAR, "--vcov", "--se", "HC3"], lambda: sw.lm(LINEAR, STUDY, se="HC3").vcov()),
        (
            [LOGISTIC, "--family", "binomial", "--statistics"],
            lambda: sw.glm(LOGISTIC, STUDY).fit_statistics(),
        ),
        (
            [LINEAR, "--by", "group", "--statistics"],
            lambda: sw.lm_by(LINEAR, STUDY, "group").fit_statistics(),
        ),
    ],
)
def test_the_command_and_the_library_agree(arguments, table):
    printed = CliRunner().invoke(main, ["fit", STUDY, *arguments, "--format", "json"]).stdout
    assert json.loads(printed) == table().to_dicts()


@pytest.mark.parametrize("flags", [["--betas", "--summary"], ["--vcov", "--by", "group"]])
def test_options_that_clash_are_refused(flags):
    result = CliRunner().invoke(main, ["fit", STUDY, LINEAR, *flags])
    assert result.exit_code == 2
    assert "--statistics" in result.stderr
