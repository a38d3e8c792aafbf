"""`wetgate shots`, `wetgate review`, `wetgate teach` and `wetgate report`."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict
from json import dumps
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wetgate.cli.restore import Workers
from wetgate.cli.terminal import progress_bar, say, some
from wetgate.kinds import Kind

if TYPE_CHECKING:
    from wetgate.review.shots import Shot

Restored = Annotated[Path, Argument(metavar="OUT", help="As given to `restore`, with its record beside it.")]
Source = Annotated[Path | None, Option(metavar="IN", help="Where the source is now, if it has moved.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file of the same name.")]


def shots(
    restored: Restored,
    source: Source = None,
    as_json: Annotated[bool, Option("--json", help="Print an array, with an object for each shot.")] = False,
) -> None:
    """List each shot: its frames, time code, settings and repairs, and what is still to look at."""
    from wetgate.api import after_review

    listed = after_review.shots(restored, source=source)
    for line in [dumps(list(map(asdict, listed)))] if as_json else _table(listed):
        say(line)


def _table(listed: Sequence["Shot"]) -> Iterator[str]:
    rows = [
        ["Shot", "Frames", "Time code", *(kind.traits.plural.capitalize() for kind in Kind), "Undecided", "Settings"]
    ]
    for each in listed:
        timecode = each.timecode[0] if each.timecode else "-"
        cells = each.shot, each.frames, timecode, *each.repairs.values(), each.undecided, each.settings_in_words
        rows.append(list(map(str, cells)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, needs in zip(rows, [[], *(each.attention for each in listed)], strict=True):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
        for need in needs:
            yield f"{'':{widths[0]}}  Needs attention, {need['frames']}: {need['why']}."


def review(
    restored: Restored,
    source: Source = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: any that is free.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    apply: Annotated[bool, Option("--apply", help="Write the saved decisions to OUT, with no page.")] = False,
    workers: Workers = None,
) -> None:
    """See every repair in a browser; reject, promote and paint them."""
    if apply:
        from wetgate.api import after_review

        with progress_bar("Applying") as progress:
            count = after_review.apply(restored, source=source, workers=workers, progress=progress)
        say(f"Wrote {some(count, 'frame')}." if count else f"{restored} already follows every decision.")
        return
    import threading
    import webbrowser

    from wetgate.api.page_work import PageWork
    from wetgate.pipeline.threads import worker_pool
    from wetgate.review.server import serve
    from wetgate.review.session import ReviewSession

    def announce(address: str) -> None:
        say(f"Reviewing {restored} at {address}")
        say("Each decision is saved as it is made. Ctrl-C ends the review.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    session = ReviewSession(restored, source)
    session.source_cache.check()
    with worker_pool(workers) as pool, suppress(KeyboardInterrupt):
        serve(session, PageWork(pool), port, announce)


def teach(
    restored: Annotated[list[Path], Argument(metavar="OUT...", help="Outputs that have been reviewed.")],
    model: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model's file, for `restore --model`.")],
    overwrite: Overwrite = False,
) -> None:
    """Train a model on the decisions made in review."""
    from wetgate.api import after_review
    from wetgate.review.session import learnt

    effects = after_review.teach(restored, model, overwrite=overwrite)
    for effect in effects:
        say(str(effect))
    use = (
        f"To use it, add --model {quote(str(model))}" if learnt(effects) else "Nothing was learnt: it changes nothing."
    )
    say(f"Wrote {model}")
    say(use)


def report(
    restored: Restored,
    html: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The report. Default: OUT.report.html.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Export the repairs as CSV.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Export the repairs as JSON.")] = None,
    mattes: Annotated[Path | None, Option(metavar="FOLDER", help="Export a matte for each frame.")] = None,
    truth: Annotated[Path | None, Option(metavar="FOLDER", help="Export signed-off frames as ground truth.")] = None,
    video: Annotated[
        Path | None, Option(metavar="FILE", help="Export before and after, side by side, as .mp4 or .mov.")
    ] = None,
    operator: Annotated[str, Option(metavar="NAME", help="Who did the work, for the report.")] = "",
    notes: Annotated[str, Option(metavar="TEXT", help="Notes for the report.")] = "",
    log: Annotated[bool, Option("--log", help="The scan is flat: show its pictures as a print would be.")] = False,
    source: Source = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a report as one HTML file, or export the repairs, their mattes, or a split-screen video."""
    from wetgate.api import after_review

    exports = {"csv": csv, "json": json, "mattes": mattes, "truth": truth, "video": video}
    with progress_bar("Encoding") if video else nullcontext(lambda done, total: None) as progress:
        written = after_review.report(
            restored,
            html,
            **exports,
            operator=operator,
            notes=notes,
            source=source,
            log=log,
            overwrite=overwrite,
            workers=workers,
            progress=progress,
        )
    for path in written:
        say(f"Wrote {path}")


commands = (shots, review, teach, report)
