"""The options of a command as they were typed, which click does not keep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import click


def in_order(context: click.Context, words: Sequence[str]) -> list[str | None]:
    """Each option's name, in turn. One that takes one value is refused if it is given twice."""
    *_, given = context.command.make_parser(context).parse_args(list(words))
    for option, count in Counter(given).items():
        single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if count > 1 and single:
            message = f"{option.opts[-1]} takes one value, so give it only once."
            raise click.UsageError(message, context)
    return [option.name for option in given]
