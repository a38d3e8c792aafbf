"""What can be done with a record from Python or the command line, without the page."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from wetgate.api import Progress, Where
from wetgate.errors import BadInput
from wetgate.pipeline.workers import hired
from wetgate.review import exports, teaching
from wetgate.review.desk import Desk
from wetgate.review.display import Grade
from wetgate.taught import model_text


def apply(
    restored: Where,
    *,
    source: Where | None = None,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> int:
    """Writes the frames that saved decisions have changed, and any that OUT lacks. Returns their number."""
    with hired(workers) as crew:
        return _desk(restored, source).apply(crew, progress)


def teach(restored: Where | Sequence[Where], model: Where, *, overwrite: bool = False) -> list[teaching.Effect]:
    """Trains on the decisions of one or more reviewed outputs, and writes a model for `restore`."""
    outs = [restored] if isinstance(restored, str | PathLike) else restored
    desks = [Desk(out) for out in dict.fromkeys(Path(each).resolve() for each in outs)]
    with hired(1), _placed(Path(model), desks, overwrite) as path:
        taught, effects = teaching.teach([(desk.footage.job, desk.rulings()) for desk in desks])
        path.write_text(model_text(taught), "utf-8")
    return effects


def report(
    restored: Where,
    html: Where | None = None,
    *,
    csv: Where | None = None,
    json: Where | None = None,
    mattes: Where | None = None,
    truth: Where | None = None,
    source: Where | None = None,
    log: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
) -> list[Path]:
    """Writes each file or folder that is named, or with none, `OUT.report.html`. Returns their paths."""
    from wetgate.review.report import write_report

    desk = _desk(restored, source)
    if not any((html, csv, json, mattes, truth)):
        html = f"{desk.record.out}.report.html"
    if any((html, csv, json, mattes)) and (count := desk.unapplied()):
        raise BadInput(f"decisions on {count} of its frames are not in {restored} yet; run `wetgate review --apply`")
    with hired(workers) as crew, ExitStack() as placing:
        writers: list[tuple[Where | None, Callable[[Path], None]]] = [
            (truth, lambda path: exports.write_truth(desk, path, crew)),
            (html, lambda path: write_report(desk, path, Grade(log=log))),
            (csv, lambda path: exports.write_csv(desk, path)),
            (json, lambda path: exports.write_json(desk, path)),
            (mattes, lambda path: exports.write_mattes(desk, path, crew)),
        ]
        wanted = [(Path(where), write, where in (mattes, truth)) for where, write in writers if where]
        if len({path.resolve() for path, *_ in wanted}) < len(wanted):
            raise BadInput("each export needs a name of its own")
        partial = [placing.enter_context(_placed(path, [desk], overwrite, folder)) for path, _, folder in wanted]
        for path, (_, write, _) in zip(partial, wanted, strict=True):
            write(path)
    return [path for path, *_ in wanted]


def _desk(restored: Where, source: Where | None) -> Desk:
    return Desk(Path(restored), None if source is None else Path(source))


def _is_part_of(path: Path, source: Path) -> bool:
    """The source is a file, a folder, or a pattern, which names its frames' folder and their extension."""
    like_its_frames = path.parent == source.parent and path.suffix.lower() == source.suffix.lower() != ""
    return source in (path, path.parent) or like_its_frames


@contextmanager
def _placed(path: Path, desks: Sequence[Desk], overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """Gives a place to write to, which takes the name `path` when it is whole."""
    for desk in desks:
        if any(path.resolve().is_relative_to(each) for each in (desk.record.out, desk.record.path)):
            raise BadInput(f"{path} lies in the output or its record; choose another place")
        if path.exists() and _is_part_of(path.resolve(), desk.footage.source.resolve()):
            raise BadInput(f"{path} is part of the source, which is never written to; choose another name")
    if folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BadInput(f"{path} already holds something; name a new or empty folder")
    if not folder and path.exists() and (path.is_dir() or not overwrite):
        raise BadInput(f"{path} exists already; choose another name" + ", or add --overwrite" * path.is_file())
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".wetgate-", dir=path.parent) as staging:
        yield Path(staging, "whole")
        if path.is_dir():
            path.rmdir()
        Path(staging, "whole").replace(path)
