"""What can be done with a record from Python or the command line, without the page."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from wetgate.api.restoring import Progress, Where
from wetgate.errors import BadInput
from wetgate.pipeline.threads import worker_pool
from wetgate.reports import exports
from wetgate.review import shots as shot_list
from wetgate.review.display import Grade
from wetgate.review.session import ReviewSession
from wetgate.review.shots import Shot
from wetgate.teaching import training as teaching
from wetgate.teaching.model import model_text


def apply(
    restored: Where,
    *,
    source: Where | None = None,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> int:
    """Writes the frames that saved decisions have changed, and any that OUT lacks. Returns their number."""
    with worker_pool(workers) as pool:
        return _session(restored, source).apply(pool, progress)


def shots(restored: Where, *, source: Where | None = None) -> list[Shot]:
    """Each shot of a restored reel. Only the time codes need the source."""
    return shot_list.shots(_session(restored, source))


def teach(restored: Where | Sequence[Where], model: Where, *, overwrite: bool = False) -> list[teaching.Effect]:
    """Trains on the decisions of one or more reviewed outputs, and writes a model for `restore`."""
    outs = [restored] if isinstance(restored, str | PathLike) else restored
    sessions = [ReviewSession(out) for out in dict.fromkeys(Path(each).resolve() for each in outs)]
    with worker_pool(1), _placed(Path(model), sessions, overwrite) as path:
        taught, effects = teaching.teach([(session.source_cache.job, session.decision_state()) for session in sessions])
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
    video: Where | None = None,
    operator: str = "",
    notes: str = "",
    source: Where | None = None,
    log: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> list[Path]:
    """Writes each file or folder that is named, or with none, `OUT.report.html`. Returns their paths."""
    from wetgate.reports.html import write_report
    from wetgate.reports.split_screen import write_split_screen

    session = _session(restored, source)
    if not any((html, csv, json, mattes, truth, video)):
        html = f"{session.record.out}.report.html"
    if html and Path(html).suffix.lower() not in (".html", ".htm", ""):
        raise BadInput(f"the report is HTML, so {html} must end in .html; for a PDF, print it from a browser")
    if video and Path(video).suffix.lower() not in (".mp4", ".mov"):
        raise BadInput(f"cannot write {video}; the split-screen video is a .mp4 or a .mov file")
    if any((html, csv, json, mattes, video)) and (count := session.unapplied()):
        command = shlex.join(
            ["wetgate", "review", str(restored), "--apply", *(["--source", str(source)] if source else [])]
        )
        raise BadInput(f"decisions on {count} of its frames are not in {restored} yet; run `{command}`")
    grade = Grade(log=log, colour=session.source_cache.presentation.colour if html or video else None)
    with worker_pool(workers) as pool, ExitStack() as placing:
        writers: list[tuple[Where | None, Callable[[Path], None]]] = [
            (truth, lambda path: exports.write_truth(session, path, pool)),
            (html, lambda path: write_report(session, path, grade, pool, operator, notes)),
            (video, lambda path: write_split_screen(session, path, grade, pool, progress)),
            (csv, lambda path: exports.write_csv(session, path)),
            (json, lambda path: exports.write_json(session, path)),
            (mattes, lambda path: exports.write_mattes(session, path, pool)),
        ]
        wanted = [(Path(where), write, where in (mattes, truth)) for where, write in writers if where]
        if len({path.resolve() for path, *_ in wanted}) < len(wanted):
            raise BadInput("each export needs a name of its own")
        partial = [placing.enter_context(_placed(path, [session], overwrite, folder)) for path, _, folder in wanted]
        for path, (_, write, _) in zip(partial, wanted, strict=True):
            write(path)
    return [path for path, *_ in wanted]


def _session(restored: Where, source: Where | None) -> ReviewSession:
    return ReviewSession(Path(restored), None if source is None else Path(source))


def _is_part_of(path: Path, source: Path) -> bool:
    """The source is a file, a folder, or a pattern, which names its frames' folder and their extension."""
    like_its_frames = path.parent == source.parent and path.suffix.lower() == source.suffix.lower() != ""
    return source in (path, path.parent) or like_its_frames


@contextmanager
def _placed(path: Path, sessions: Sequence[ReviewSession], overwrite: bool, folder: bool = False) -> Iterator[Path]:
    """Gives a place to write to, which takes the name `path` when it is whole."""
    for session in sessions:
        if any(path.resolve().is_relative_to(each) for each in (session.record.out, session.record.path)):
            raise BadInput(f"{path} lies in the output or its record; choose another place")
        if path.exists() and _is_part_of(path.resolve(), session.source_cache.source.resolve()):
            raise BadInput(f"{path} is part of the source, which is never written to; choose another name")
    if folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise BadInput(f"{path} already holds something; name a new or empty folder")
    if not folder and path.exists() and (path.is_dir() or not overwrite):
        raise BadInput(f"{path} exists already; choose another name" + ", or add --overwrite" * path.is_file())
    whole, path = f"whole{path.suffix}", path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".wetgate-", dir=path.parent) as staging:
        yield Path(staging, whole)
        if path.is_dir():
            path.rmdir()
        Path(staging, whole).replace(path)
