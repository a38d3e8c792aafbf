"""`wetgate evaluate` and `wetgate reference`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wetgate.cli.lab import Folder
from wetgate.cli.terminal import progress_bar, say

Source = Annotated[Path, Argument(metavar="IN", help="The damaged reel.")]
INFRARED = Option(metavar="alpha|PATH", help="The damaged reel's infrared scan.")


def evaluate(
    source: Source,
    result: Annotated[Path, Argument(metavar="RESULT", help="The same reel, restored by any tool.")],
    clean: Annotated[Path | None, Option(metavar="PATH", help="The same reel without damage.")] = None,
    mask: Annotated[Path | None, Option(metavar="PATH", help="Mattes of the true damage, or its opacity.")] = None,
    infrared: Annotated[str | None, INFRARED] = None,
    roc: Annotated[Path | None, Option(metavar="FILE.svg", help="Plot detection against false alarms.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure a restoration against clean frames, a mask or an infrared scan."""
    from wetgate.lab.evaluation import plot
    from wetgate.lab.evaluation import scoring as evaluation

    if roc:
        plot.check_writable(roc)
    with progress_bar("Measuring") as progress:
        score = evaluation.evaluate(source, result, clean=clean, mask=mask, infrared=infrared, progress=progress)
    if roc:
        roc.write_text(plot.roc_svg(score.roc()), encoding="utf-8")
    for line in [json.dumps({**score.figures(), "roc": score.roc()})] if as_json else score.table():
        say(line)


def reference(source: Source, folder: Folder, infrared: Annotated[str, INFRARED]) -> None:
    """Work out true opacity and a near-clean picture from an infrared scan, as Elgharib does."""
    from wetgate.lab.evaluation.reference import write_reference

    with progress_bar("Inverting") as progress:
        frames, (square, linear, constant) = write_reference(source, infrared, folder, progress)
    say(f"Opacity is {square:.3f} x^2 {linear:+.3f} x {constant:+.3f}, where x is the share of infrared stopped.")
    say(f"Wrote {frames} frames to {folder}")


commands = (evaluate, reference)
