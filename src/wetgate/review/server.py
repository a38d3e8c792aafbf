"""The review page's HTTP interface. A request names frames and repairs by number, and never a file."""

import secrets
import socket
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field
from starlette.routing import Mount, Router

from wetgate.errors import BadInput
from wetgate.image.box import Box
from wetgate.pipeline.pool import WorkerPool
from wetgate.record.decisions import Act, Decision
from wetgate.review import display, views
from wetgate.review.display import Grade
from wetgate.review.guard import LOOPBACK, guarded
from wetgate.review.queue import Filter
from wetgate.review.session import MODEL, ReviewSession
from wetgate.settings import Span

PAGE = Path(__file__).with_name("page")
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Not left to `mimetypes`, which on Windows asks the registry, where a script may be plain text."""

Number = Annotated[int, Field(ge=0, le=2**62)]
Coordinate = Annotated[float, Field(ge=-20_000, le=40_000)]
Step = Annotated[int, Query(ge=1, le=16)]


class Verdict(BaseModel):
    act: Literal["accept", "reject", "promote", "reopen"]
    repairs: list[tuple[Number, Number]] = []
    matching: Filter | None = None  # in place of `repairs`: all that pass


class Mark(BaseModel):
    act: Literal["click", "brush", "line"]
    frames: tuple[Number, Number]
    points: Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=5000)]
    radius: Annotated[float, Field(ge=0, le=256)] = 4


class Region(BaseModel):
    frames: tuple[Number, Number]
    box: tuple[int, int, int, int]


def _grade(exposure: Annotated[float, Query(ge=-8, le=8)] = 0, log: bool = False) -> Grade:
    return Grade(exposure, log)


Graded = Annotated[Grade, Depends(_grade)]


@dataclass
class Applying:
    """How the last press of Apply is going."""

    running: bool = False
    done: int = 0
    total: int = 0
    problem: str | None = None

    def run(self, session: ReviewSession, pool: WorkerPool) -> None:
        def progress(done: int, total: int) -> None:
            self.done, self.total = done, total

        try:
            self.problem = "applying stopped unexpectedly; see the terminal"
            self.done = session.apply(pool, progress)
            self.problem = None
        except (BadInput, OSError) as error:
            self.problem = views.printable(error)
        finally:
            self.running = False


def application(session: ReviewSession, pool: WorkerPool) -> FastAPI:
    app, applying = FastAPI(openapi_url=None), Applying()

    @app.exception_handler(BadInput)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"problem": views.printable(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def invalid(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"problem": f"{first['loc'][-1]}: {first['msg']}"}, 400)

    def saved(decision: Decision | None) -> dict[str, Any]:
        told = decision and {"act": decision.act, "frames": decision.frames, "id": decision.id}
        return {"decision": told, "tally": session.record.decisions.tally()}

    @app.get("/api/job")
    def job() -> Any:
        nonlocal session
        if session.outdated():
            session = ReviewSession(session.record.out, session.source_cache.source)
        return views.job(session)

    @app.get("/api/timeline")
    def timeline() -> Any:
        return JSONResponse(views.timeline(session))

    @app.get("/api/state")
    def state() -> Any:
        return {"applying": asdict(applying), "tally": session.record.decisions.tally()} | views.progress(session)

    @app.get("/api/queue")
    def queue(
        wanted: Annotated[Filter, Depends()],
        skip: Annotated[int, Query(ge=0)] = 0,
        count: Annotated[int, Query(ge=1, le=500)] = 24,
    ) -> Any:
        decision_state = session.decision_state()
        rows, total = session.queue.page(decision_state, wanted, skip, count)
        return JSONResponse({"cards": views.cards(session, rows, decision_state), "total": total})

    @app.post("/api/cards")
    def cards(repairs: list[tuple[Number, Number]]) -> Any:
        return JSONResponse(views.cards(session, session.rows_of(repairs), session.decision_state()))

    @app.get("/api/frames/{number}/picture")
    def picture(number: Number, grade: Graded, step: Step = 1, exact: bool = True) -> Response:
        shown = display.frame_image(session.source_cache.frame(number), grade, step)
        suffix, kind = (".bmp", "image/bmp") if exact else (".jpg", "image/jpeg")  # packing a PNG would take too long
        return Response(display.encoded(shown, suffix), media_type=kind)

    @app.get("/api/frames/{number}")
    def frame(number: Number, grade: Graded, step: Step = 1) -> Any:
        return JSONResponse(views.frame(session, number, grade, step))

    @app.get("/api/frames/{number}/blink/{place}")
    def blink(number: Number, place: Number, grade: Graded) -> Response:
        return Response(display.encoded(views.blink(session, number, place, grade), ".png"), media_type="image/png")

    @app.post("/api/verdict")
    def verdict(given: Verdict) -> Any:
        if given.matching is None:
            return saved(session.decide(Act(given.act), session.rows_of(given.repairs)))
        rows = session.index.heads[session.queue.matching(session.decision_state(), given.matching)]
        return saved(session.decide(Act(given.act), rows, seen=False))

    @app.post("/api/frames/{number}/sign-off")
    def sign_off(number: Number) -> Any:
        return saved(session.sign_off(number))

    @app.post("/api/mark")
    def mark(given: Mark) -> Any:
        return saved(session.mark(Act(given.act), Span(*given.frames), given.points, given.radius))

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
        return {
            "effects": [str(each) for each in session.teach()],
            "model": views.printable(session.record.path / MODEL),
        }

    @app.post("/api/apply")
    async def apply() -> Any:
        if not applying.running:
            applying.running, applying.done, applying.total = True, 0, 0
            threading.Thread(target=applying.run, args=(session, pool), daemon=True).start()
        return asdict(applying)

    files = {path.name: path for path in PAGE.iterdir() if path.suffix in MEDIA_TYPES}

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        if name not in files:
            return Response(status_code=404)
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix])

    return app


def serve(session: ReviewSession, pool: WorkerPool, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` is given the page's address once it can be opened."""
    token = secrets.token_urlsafe(18)
    app = guarded(Router([Mount(f"/{token}", application(session, pool))]), token)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BadInput(f"port {port} cannot be used; choose another, or leave --port out") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        options = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(options).run([listener])
