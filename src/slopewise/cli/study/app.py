"""`slopewise app`: everything, in a browser."""

from __future__ import annotations

from pathlib import Path

import click


@click.command(short_help="Open slopewise in your browser.")
@click.argument("file", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="By default, any that is free."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def app(file: Path | None, port: int, no_browser: bool) -> None:
    """Serve the app to this computer only, perhaps with FILE open: data, or a saved analysis.

    \b
    slopewise app
    slopewise app study.csv
    """
    from slopewise.app.serving import serve

    def announce(address: str) -> None:
        click.echo(f"slopewise is at {address}\nPress Ctrl+C to stop it.")

    serve(file, port, announce, browse=not no_browser)
