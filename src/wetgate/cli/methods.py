"""`wetgate methods`."""

import typer

from wetgate.kinds import METHODS


def methods() -> None:
    """List every detector and remover, with its paper and what it is good for."""
    every = [(name, method) for slot in METHODS.values() for name, method in slot.items()]
    names, papers = max(len(name) for name, _ in every), max(len(method.paper) for _, method in every)
    for slot, choices in METHODS.items():
        typer.echo(f"--{slot.replace('_', '-')}")
        for name, method in choices.items():
            typer.echo(f"  {name:{names}}  {method.paper:{papers}}  {method.good_for}")


commands = (methods,)
