"""`slopewise means` and `slopewise slopes`, as people type them."""

import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import slopewise as sw
from slopewise.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
MEANS = "means", EXAMPLES / "memory.csv", "recall ~ practice * delay"
SLOPES = "slopes", EXAMPLES / "study.csv", "score ~ hours * anxiety + group"


def run(command, options):
    return CliRunner().invoke(main, [*map(str, command), *shlex.split(options)])


@pytest.mark.parametrize(
    ("command", "options", "ask"),
    [
        (MEANS, "practice delay", lambda m: m.means(["practice", "delay"])),
        (
            MEANS,
            "practice --by delay --differences --adjust sidak --level 0.9",
            lambda m: m.differences("practice", by="delay", adjust="sidak", level=0.9),
        ),
        (
            MEANS,
            "practice --contrast active=-1,1/2,0.5 --at delay=week",
            lambda m: m.contrasts("practice", {"active": [-1, 0.5, 0.5]}, at={"delay": "week"}),
        ),
        (SLOPES, "hours --standardize", lambda m: m.standardize().slopes("hours")),
        (
            SLOPES,
            "hours --at anxiety=30,5e1",
            lambda m: m.slopes("hours", at={"anxiety": [30, 50]}),
        ),
        (SLOPES, "hours --johnson-neyman anxiety", lambda m: m.johnson_neyman("hours", "anxiety")),
    ],
)
def test_a_command_gives_what_the_library_gives(command, options, ask):
    table = ask(sw.lm(command[2], command[1]))
    assert json.loads(run(command, f"{options} --format json").stdout) == table.to_dicts()
    assert " ".join(str(table.explain()).split()) in " ".join(run(command, options).stdout.split())


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        (MEANS, "practise", "Did you mean 'practice'"),
        (MEANS, "practice --at delay=month", "no level 'month'"),
        (MEANS, "practice --by practice", "named twice"),
        (MEANS, "practice --adjust holm", "--differences"),
        (MEANS, "practice --differences --adjust hsd", "no correction 'hsd'"),
        (MEANS, "practice --differences --at practice=massed", "two or more"),
        (MEANS, "practice --contrast a=1,-1", "each of its 3 levels"),
        (MEANS, "practice --contrast a=1,1/0,x", "must be numbers"),
        (MEANS, "practice --contrast a=0,0,0", "no weight"),
        (MEANS, "practice --contrast a=1,-1,0 --adjust tukey", "all the pairs"),
        (SLOPES, "group", "3 levels"),
        (SLOPES, "hours --at anxiety=high", "not 'high'"),
        (SLOPES, "hours --at anxiety=inf", "finite"),
        (SLOPES, "hours --level 95", "between 0 and 1"),
        (SLOPES, "hours --johnson-neyman group", "does not depend on 'group'"),
        (SLOPES, "hours --johnson-neyman anxiety --at anxiety=3", "leave it out"),
    ],
)
def test_a_mistake_is_named(command, options, cause):
    result = run(command, options)
    assert result.exit_code == 2
    assert cause in result.stderr
