"""The command line. Each module lists its `commands`, and imports anything heavy only inside them."""

from __future__ import annotations

from typing import Annotated

import typer

import wetgate
from wetgate.cli import evaluate, lab, methods, restore, review
from wetgate.cli.process import tune
from wetgate.cli.terminal import guarded

GROUPS = (restore, review, methods, evaluate, lab)

app = typer.Typer(
    help=wetgate.__doc__,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in GROUPS:
    for command in group.commands:
        app.command()(guarded(command))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wetgate {wetgate.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Options that come before any command."""


def main() -> None:
    tune()
    app(prog_name="wetgate")
