"""The `slopewise` command. Each subcommand parses arguments, makes one call and prints."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from typing import Any

import click

from slopewise import SlopewiseError, __version__
from slopewise.cli.parsing.guesses import explained
from slopewise.cli.parsing.order import in_order
from slopewise.cli.parsing.steps import ORDER

_COMMANDS = {
    "app": "study.app",
    "fit": "models.fit",
    "convert": "models.convert",
    "predict": "questions.predict",
    "describe": "study.describe",
    "prepare": "study.describe",
    "reliability": "study.describe",
    "correlations": "study.describe",
    "compare": "models.compare",
    "table": "models.table",
    "mediate": "models.mediate",
    "anova": "questions.terms",
    "importance": "questions.terms",
    "test": "questions.terms",
    "means": "questions.probing",
    "slopes": "questions.probing",
    "effects": "questions.effects",
    "check": "questions.checking",
    "bootstrap": "questions.checking",
    "plot": "questions.plot",
    "power": "study.power",
    "run": "study.run",
}
"""Each command, in the order of the help, and its module. None of them imports NumPy to load."""
_UNUSED = ("soupsieve", "numpy.f2py", "numpy.testing")
"""Beautiful Soup and SciPy import these, which takes a seventh of a small fit's time."""


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Windows would otherwise write redirected output in a code page that lacks χ and Σ.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        # On Windows click would expand *, ~, %x% and $x even in quotes: in patterns and formulas.
        options["windows_expand_args"] = False
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            # Python would try to write what is left once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            cause = os.strerror(error.errno).lower()
            click.echo(f"Error: The output is incomplete: {cause}. Make room, and rerun.", err=True)
            sys.exit(2)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"slopewise.cli.{_COMMANDS[cmd_name]}"), cmd_name
        )
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            trial = click.Context(command, ctx, name, resilient_parsing=True)
            ctx.meta[ORDER] = in_order(trial, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            raise explained(error, _COMMANDS) from None
        except click.UsageError as error:
            arguments = {each.name for each in error.ctx.command.params} if error.ctx else ()
            if "unexpected extra argument" in error.message and "formula" in arguments:
                advice = 'Put the formula in quotes, as in "score ~ hours".'
                raise click.UsageError(f"{error.message}. {advice}", error.ctx) from None
            raise
        except SlopewiseError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="slopewise")
def main() -> None:
    """Fit regression models, standardise them, and say what each number means.

    \b
    slopewise fit study.csv "score ~ hours + motivation"
    """


class _OnFirstUse:
    """Finds what our libraries import for work that we never give them, and defers its loading."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _UNUSED else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def start() -> None:
    """Run the command in a process of its own, which need not tidy up as a library must."""
    # Loading modules makes many objects and no garbage, and the system frees what is left.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Idle BLAS threads spin for a tenth of a second, on cores that have other work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    sys.meta_path.insert(0, _OnFirstUse)
    main()
