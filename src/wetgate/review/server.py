"""The review page's HTTP interface."""

import secrets
import socket
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Protocol

import uvicorn
from fastapi import Depends, FastAPI, Header, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import TypeAdapter, ValidationError
from starlette.background import BackgroundTask
from starlette.routing import Mount, Router

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.image.repair import Repair
from wetgate.pipeline.pool import Progress, WorkerPool
from wetgate.record.decisions import Act, Decision
from wetgate.review import display, views
from wetgate.review.display import Grade
from wetgate.review.guard import LOOPBACK, guarded
from wetgate.review.marking import save_mark
from wetgate.review.queue import Filter
from wetgate.review.requests import Export, Mark, Number, Region, Step, Strengths, Verdict
from wetgate.review.session import MODEL, ReviewSession, learnt
from wetgate.review.shots import shots
from wetgate.review.tuning import Preview, tuned
from wetgate.review.writing import Writing
from wetgate.settings import Settings, Span

PAGE = Path(__file__).with_name("page")
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Not left to `mimetypes`, which on Windows asks the registry, where a script may be plain text."""


class Work(Protocol):
    """What the page asks of the layers above this one."""

    pool: WorkerPool

    def search(self, session: ReviewSession, numbers: Sequence[int], settings: Settings) -> Iterable[list[Repair]]: ...

    def redo(self, session: ReviewSession, frames: Span, settings: Settings, progress: Progress) -> int: ...

    def export(self, session: ReviewSession, wanted: Export, folder: Path) -> Path: ...


def application(session: ReviewSession, work: Work, writing: Writing) -> FastAPI:
    def renewed(due: Callable[[ReviewSession], bool] = ReviewSession.redone) -> ReviewSession:
        nonlocal session
        if not writing.running and due(session):
            session = ReviewSession(session.record.out, session.source_cache.source)
        return session

    def refuse_stale(request: Request, edition: Annotated[str | None, Header()] = None) -> None:
        """A page names repairs by their places, which change when their frames are redone."""
        if request.method == "POST" and edition not in (None, renewed().edition):
            raise BadInput("some frames have been redone; reload the page")

    def graded(exposure: Annotated[float, Query(ge=-8, le=8)] = 0, log: bool = False) -> Grade:
        return Grade(exposure, log, session.source_cache.presentation.colour)

    app, preview = FastAPI(openapi_url=None, dependencies=[Depends(refuse_stale)]), Preview(work.search)

    @app.exception_handler(BadInput)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"problem": views.printable(error)}, 400)

    @app.exception_handler(RequestValidationError)
    @app.exception_handler(ValidationError)
    def invalid(request: Request, error: RequestValidationError | ValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"problem": f"{(first['loc'] or ['trial'])[-1]}: {first['msg']}"}, 400)

    def saved(decision: Decision | None, **more: Any) -> dict[str, Any]:
        return {
            "decision": decision and views.decision(session, decision),
            "tally": session.record.decisions.tally(),
            **more,
        }

    @app.get("/api/job")
    def job() -> Any:
        return views.job(renewed(ReviewSession.outdated))

    @app.get("/api/shots")
    def shot_list() -> Any:
        return JSONResponse(
            [asdict(each) | {"in_words": views.printable(each.settings_in_words)} for each in shots(session)]
        )

    @app.get("/api/timeline")
    def timeline() -> Any:
        return JSONResponse(views.timeline(session))

    @app.get("/api/state")
    def state() -> Any:
        told = {"applying": writing.told(), "edition": renewed().edition}
        return told | {"tally": session.record.decisions.tally()} | views.progress(session)

    @app.get("/api/queue")
    def queue(
        wanted: Annotated[Filter, Depends()],
        skip: Annotated[int, Query(ge=-500)] = 0,
        count: Annotated[int, Query(ge=1, le=500)] = 24,
        start: Number | None = None,
        past: bool = False,
    ) -> Any:
        """`skip` counts from the track `start`, if given: any tab's decisions shift the ranks, but not the order."""
        decision_state = session.decision_state()
        if start is not None:
            skip += session.queue.rank(decision_state, wanted, start, past=past)
        rows, total = session.queue.page(decision_state, wanted, max(0, skip), count)
        return JSONResponse({"cards": views.cards(session, rows, decision_state), "total": total, "skip": max(0, skip)})

    @app.post("/api/cards")
    def cards(repairs: list[tuple[Number, Number]]) -> Any:
        return JSONResponse(views.cards(session, session.rows_of(repairs), session.decision_state()))

    @app.get("/api/frames/{number}/picture")
    def picture(
        number: Number, grade: Annotated[Grade, Depends(graded)], step: Step = 1, exact: bool = True
    ) -> Response:
        shown = display.frame_image(session.source_cache.frame(number), grade, step)
        suffix, kind = (".bmp", "image/bmp") if exact else (".jpg", "image/jpeg")  # packing a PNG would take too long
        return Response(display.encoded(shown, suffix), media_type=kind)

    @app.get("/api/frames/{number}")
    def frame(number: Number, grade: Annotated[Grade, Depends(graded)], step: Step = 1, trial: str = "") -> Any:
        repairs = preview.repairs(session, number, TypeAdapter(Strengths).validate_json(trial)) if trial else None
        return JSONResponse(views.frame(session, number, grade, step, repairs))

    @app.get("/api/frames/{number}/blink/{place}")
    def blink(number: Number, place: Number, grade: Annotated[Grade, Depends(graded)]) -> Response:
        return Response(display.encoded(views.blink(session, number, place, grade), ".png"), media_type="image/png")

    @app.post("/api/verdict")
    def verdict(given: Verdict) -> Any:
        if given.matching is None:
            was = [Act(each or "reopen") for each in given.was or [None] * len(given.repairs)]
            if len(was) != len(given.repairs):
                raise BadInput("was: there must be one for each repair")
            decision, stale = session.decide_as_seen(Act(given.act), session.rows_of(given.repairs), was)
            return saved(decision, stale=stale)
        rows = session.index.heads[session.queue.matching(session.decision_state(), given.matching)]
        return saved(session.decide(Act(given.act), rows, seen=False))

    @app.post("/api/frames/{number}/sign-off")
    def sign_off(number: Number) -> Any:
        return saved(session.sign_off(number))

    @app.post("/api/frames/{number}/withdraw")
    def withdraw(number: Number) -> Any:
        return saved(session.withdraw_sign_off(number))

    @app.post("/api/frames/{number}/cut")
    def cut(number: Number, starts: bool) -> Any:
        return saved(session.cut(number, starts))

    @app.post("/api/frames/{number}/lock")
    def lock(number: Number, locked: bool) -> Any:
        return saved(session.lock(number, locked))

    @app.post("/api/frames/{number}/tune")
    async def tune(number: Number, strengths: Strengths) -> Any:
        shot = session.decision_state().shot_of(number)
        writing.start(partial(work.redo, session, shot, tuned(session, shot, strengths)))
        return writing.told()

    @app.post("/api/export")
    def export(wanted: Export) -> Response:
        folder = TemporaryDirectory(prefix="wetgate-")
        path = work.export(session, wanted, Path(folder.name))
        return FileResponse(path, media_type="application/octet-stream", background=BackgroundTask(folder.cleanup))

    @app.post("/api/mark")
    def mark(given: Mark) -> Any:
        on = given.frames[0] if given.on is None else given.on
        drawn = Act(given.act), on, Span(*given.frames), given.points, given.radius
        return saved(save_mark(session, *drawn, shape=given.shape, offset=given.offset))

    @app.post("/api/keep-out")
    def keep_out(given: Region) -> Any:
        return saved(session.keep_out(Span(*given.frames), Box(*given.box)))

    @app.post("/api/erase/{decision}")
    def erase(decision: Number) -> Any:
        return saved(session.erase(decision))

    @app.post("/api/undo")
    def undo() -> Any:
        return saved(session.record.decisions.undo())

    @app.post("/api/redo")
    def redo() -> Any:
        return saved(session.record.decisions.redo())

    @app.post("/api/teach")
    def teach() -> Any:
        effects, model = session.teach(), quote(views.printable(session.record.path / MODEL))
        return {"effects": list(map(str, effects)), "model": model if learnt(effects) else None}

    @app.post("/api/apply")
    async def apply() -> Any:
        if not writing.running:
            writing.start(partial(session.apply, work.pool))
        return writing.told()

    files = {path.name: path for path in PAGE.iterdir() if path.suffix in MEDIA_TYPES}

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        if name not in files:
            return Response(status_code=404)
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix])

    return app


def serve(session: ReviewSession, work: Work, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` is given the page's address once it can be opened."""
    token, writing = secrets.token_urlsafe(18), Writing()
    app = guarded(Router([Mount(f"/{token}", application(session, work, writing))]), token)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BadInput(f"port {port} cannot be used; choose another, or leave --port out") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        options = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        try:
            uvicorn.Server(options).run([listener])
        finally:
            writing.stop()
