"""Answer an option that a command lacks with the one that was probably meant."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import get_args

import click

import slopewise as sw

_ELSEWHERE = {
    "--where": "subset filter query if select keep exclude drop include condition",
    "--derive": "mutate compute generate gen transform assign create calculate",
    "--recode": "replace map relabel",
    "--score": "composite index items scale subscale",
    "--longer": "long melt pivot pivot-longer reshape stack gather",
    "--se robust": "robust vce vcov-type cov-type sandwich errors white",
    "--cluster": "clustered clusters",
    "--family binomial": "logit logistic binary",
    "--standardize": "std zscore z-score beta",
    "--by": "group group-by split strata",
    "--level": "ci conf conf-level confidence",
    "--na": "missing na-values",
    "--separator": "sep delimiter",
    "--reference": "ref baseline base relevel",
    "--output": "out save export report",
    "--f-squared": "effect effect-size",
    "--draws": "reps replicates iterations samples",
    "--weights": "weight pweight fweight aweight",
}
"""What R, Stata, SPSS and pandas call the same things."""


def explained(error: click.NoSuchOption, commands: Collection[str]) -> click.UsageError:
    """A guess may be another program's word, a value of some option, or a command."""
    assert error.ctx is not None
    options = {name: each for each in error.ctx.command.params for name in each.opts}
    meanings = {name[2:]: name for name in options if name.startswith("--")}
    for word, meant in _meanings(options):
        if meant.split()[0] in options:
            meanings.setdefault(word, meant)
    for command in commands:
        if command != error.ctx.info_name:
            meanings.setdefault(command, f"the command 'slopewise {command}'")
    guess = error.option_name.lstrip("-").lower().replace("_", "-").replace(".", "-")
    if near := get_close_matches(guess, meanings, 1, 0.8):
        message = f"No such option {error.option_name!r}. Did you mean {meanings[near[0]]}?"
        return click.UsageError(message, error.ctx)
    return error


def _meanings(options: dict[str, click.Parameter]) -> Iterator[tuple[str, str]]:
    yield from ((word, meant) for meant, words in _ELSEWHERE.items() for word in words.split())
    free = {"--se": sw.choices.StandardError, "--score-method": sw.choices.ScoreMethod}
    for name, option in options.items():
        values = getattr(option.type, "choices", None) or get_args(free.get(name))
        yield from ((str(v).lower().replace("_", "-"), f"{name} {v}") for v in values)
