"""`wetgate finish` and `wetgate batch`."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wetgate
from wetgate.cli.restore import AsJson, Workers
from wetgate.cli.terminal import Status, end_naming, listed, progress_bar, say, some
from wetgate.errors import BadInput
from wetgate.kinds import Kind

Steady = Annotated[bool, Option("--steady/--no-steady", help="Remove weave and jumps.")]
Deflicker = Annotated[bool, Option("--deflicker/--no-deflicker", help="Remove flicker.")]
Crop = Annotated[str, Option(metavar="auto|none|X,Y,W,H", help="What to keep of the steadied frame.")]
Fps = Annotated[str | None, Option(metavar="RATE", help="Play the film at this rate, without its repeated frames.")]
Size = Annotated[str | None, Option(metavar="WxH", help="Scale to this size, with bars if its shape is far off.")]
Balance = Annotated[bool, Option("--balance", help="Set black, white and colour cast for each shot of faded film.")]
Quality = Annotated[int | None, Option(metavar="N", help="Of an .mp4: 1 is the best and 51 the smallest. Default: 18.")]
Progressive = Annotated[bool, Option("--progressive", help="Do not examine a video for fields.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what this command wrote to OUT before.")]


def finish(
    source: Annotated[Path, Argument(metavar="IN", help="Whatever `restore` reads; most often, what it wrote.")],
    destination: Annotated[Path, Argument(metavar="OUT", help="A folder, or a .mkv, .mov or .mp4 file.")],
    steady: Steady = True,
    deflicker: Deflicker = True,
    crop: Crop = "auto",
    fps: Fps = None,
    size: Size = None,
    balance: Balance = False,
    quality: Quality = None,
    frames: Annotated[str | None, Option(metavar="A-B", help="Use only these, by the reel's own numbers.")] = None,
    progressive: Progressive = False,
    workers: Workers = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Steady, deflicker and crop a reel, to be watched."""
    with progress_bar("Finishing") as progress:
        summary = wetgate.finish(
            source,
            destination,
            steady=steady,
            deflicker=deflicker,
            crop=crop,
            fps=fps,
            size=size,
            balance=balance,
            quality=quality,
            frames=frames,
            progressive=progressive,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    for line in [json.dumps(asdict(summary))] if as_json else _in_words(summary):
        say(line)
    for fault in summary.faults:
        say(f"wetgate: {fault}", err=True)
    end_naming(summary.unreadable, "could not be read")
    if summary.faults:
        raise typer.Exit(Status.SOME_FRAMES)


def batch(
    reels: Annotated[Path, Argument(metavar="REELS", help="A folder of videos, and of folders of frames.")],
    destination: Annotated[Path, Argument(metavar="OUT", help="A folder for them all.")],
    settings: Annotated[Path | None, Option(metavar="FILE.toml", help="Settings of `restore`, for every reel.")] = None,
    strength: Annotated[float | None, Option(metavar="X", help="As for `restore`. It wins over the settings.")] = None,
    finishing: Annotated[
        bool, Option("--finish", help="Also finish each as an .mp4, by the next seven options.")
    ] = False,
    steady: Steady = True,
    deflicker: Deflicker = True,
    crop: Crop = "auto",
    fps: Fps = None,
    size: Size = None,
    balance: Balance = False,
    quality: Quality = None,
    progressive: Progressive = False,
    workers: Workers = None,
    as_json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Restore every reel in a folder. Run it again to resume."""
    if not finishing and (
        not (steady and deflicker) or crop != "auto" or fps or size or balance or quality is not None
    ):
        raise BadInput("the options of `finish` need --finish")
    options = {"steady": steady, "deflicker": deflicker, "crop": crop, "balance": balance}
    with _labelled_bar() as progress:
        done = wetgate.batch(
            reels,
            destination,
            finish=finishing and options | {"fps": fps, "size": size, "quality": quality},
            settings=settings,
            strength=strength,
            progressive=progressive,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    for line in [json.dumps(asdict(done))] if as_json else _table(done):
        say(line)
    troubles = [f"wetgate: {each.reel}: {trouble}" for each in done.reels for trouble in each.troubles]
    for line in troubles:
        say(line, err=True)
    if troubles:
        raise typer.Exit(Status.SOME_FRAMES)


@contextmanager
def _labelled_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A progress bar that starts afresh with each new label."""
    with ExitStack() as bar:

        @lru_cache(1)
        def started(label: str) -> Callable[[int, int], None]:
            from rich.markup import escape

            bar.close()
            return bar.enter_context(progress_bar(escape("".join(filter(str.isprintable, label)))))

        yield lambda label, done, total: started(label)(done, total)


def _in_words(summary: "wetgate.Finished") -> Iterator[str]:
    rate = f" at {summary.fps} a second" if summary.fps else ""
    made = f"{some(summary.frames, 'frame')} of {summary.width}x{summary.height}{rate}"
    if summary.resumed:
        yield f"Finished earlier: {made} in {summary.destination}"
    else:
        yield f"Finished {made} in {summary.seconds:.1f} s to {summary.destination}"
    steadied = f"Steadied by the {summary.steadied_by}, and cropped" if summary.steadied_by else "Cropped"
    yield f"{steadied} to {','.join(map(str, summary.crop))}."
    dropped = ", now dropped" * bool(summary.dropped)
    yield f"Found {some(summary.shots, 'shot')} and {some(summary.repeats, 'repeated frame')}{dropped}."
    if summary.gaps:
        yield f"Missing from the source: frames {listed(summary.gaps)}."
    if summary.left_out:
        yield f"Left out of the output: {listed(summary.left_out)}."
    yield from summary.notes


def _table(done: "wetgate.Batch") -> Iterator[str]:
    counts = ["frames", *(kind.traits.plural for kind in Kind)]
    rows = [["Reel", *map(str.title, counts), "Result", "Written"]]
    for each in done.reels:
        written = [Path(summary.destination).name for summary in (each.restored, each.finished) if summary]
        figures = [str(getattr(each.restored, count, "-")) for count in counts]
        rows.append([each.reel, *figures, _result(each), ", ".join(written)])
    widths, sides = [max(map(len, column)) for column in zip(*rows, strict=True)], "<" + ">" * len(counts) + "<<"
    for row in rows:
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)).rstrip()
    for each in done.reels:
        if left_out := [part for summary in (each.restored, each.finished) if summary for part in summary.left_out]:
            yield f"Left out of {each.reel}: {listed(left_out)}."
    if done.left_out:
        yield f"Not reels: {listed(done.left_out)}."


def _result(outcome: "wetgate.Outcome") -> str:
    if outcome.error or not outcome.restored:
        return "not finished" if outcome.restored else "failed"
    earlier = outcome.restored.resumed == outcome.restored.frames and (not outcome.finished or outcome.finished.resumed)
    return "damaged" if outcome.troubles else "done earlier" if earlier else "done"


commands = (finish, batch)
