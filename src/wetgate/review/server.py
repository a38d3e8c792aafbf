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
from wetgate.pipeline.crew import Crew
from wetgate.record.decisions import Act, Decision
from wetgate.repair import Box
from wetgate.review import display, views
from wetgate.review.desk import MODEL, Desk
from wetgate.review.display import Grade
from wetgate.review.doubts import Filter
from wetgate.review.guard import LOOPBACK, guarded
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

    def run(self, desk: Desk, crew: Crew) -> None:
        def progress(done: int, total: int) -> None:
            self.done, self.total = done, total

        try:
            self.problem = "applying stopped unexpectedly; see the terminal"
            self.done = desk.apply(crew, progress)
            self.problem = None
        except (BadInput, OSError) as error:
            self.problem = views.printable(error)
        finally:
            self.running = False


def application(desk: Desk, crew: Crew) -> FastAPI:
    app, applying = FastAPI(openapi_url=None), Applying()

    @app.exception_handler(BadInput)
    @app.exception_handler(OSError)
    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"problem": views.printable(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def misfit(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"problem": f"{first['loc'][-1]}: {first['msg']}"}, 400)

    def saved(decision: Decision | None) -> dict[str, Any]:
        told = decision and {"act": decision.act, "frames": decision.frames, "id": decision.id}
        return {"decision": told, "tally": desk.record.decisions.tally()}

    @app.get("/api/job")
    def job() -> Any:
        nonlocal desk
        if desk.outdated():
            desk = Desk(desk.record.out, desk.footage.source)
        return views.job(desk)

    @app.get("/api/timeline")
    def timeline() -> Any:
        return JSONResponse(views.timeline(desk))

    @app.get("/api/state")
    def state() -> Any:
        return {"applying": asdict(applying), "tally": desk.record.decisions.tally()} | views.progress(desk)

    @app.get("/api/queue")
    def queue(
        wanted: Annotated[Filter, Depends()],
        skip: Annotated[int, Query(ge=0)] = 0,
        count: Annotated[int, Query(ge=1, le=500)] = 24,
    ) -> Any:
        rulings = desk.rulings()
        rows, total = desk.doubts.page(rulings, wanted, skip, count)
        return JSONResponse({"cards": views.cards(desk, rows, rulings), "total": total})

    @app.post("/api/cards")
    def cards(repairs: list[tuple[Number, Number]]) -> Any:
        return JSONResponse(views.cards(desk, desk.rows_of(repairs), desk.rulings()))

    @app.get("/api/frames/{number}/picture")
    def picture(number: Number, grade: Graded, step: Step = 1, exact: bool = True) -> Response:
        shown = display.whole(desk.footage.frame(number), grade, step)
        suffix, kind = (".bmp", "image/bmp") if exact else (".jpg", "image/jpeg")  # packing a PNG would take too long
        return Response(display.encoded(shown, suffix), media_type=kind)

    @app.get("/api/frames/{number}")
    def frame(number: Number, grade: Graded, step: Step = 1) -> Any:
        return JSONResponse(views.frame(desk, number, grade, step))

    @app.get("/api/frames/{number}/blink/{place}")
    def blink(number: Number, place: Number, grade: Graded) -> Response:
        return Response(display.encoded(views.blink(desk, number, place, grade), ".png"), media_type="image/png")

    @app.post("/api/verdict")
    def verdict(given: Verdict) -> Any:
        if given.matching is None:
            return saved(desk.decide(Act(given.act), desk.rows_of(given.repairs)))
        rows = desk.index.heads[desk.doubts.matching(desk.rulings(), given.matching)]
        return saved(desk.decide(Act(given.act), rows, seen=False))

    @app.post("/api/frames/{number}/sign-off")
    def sign_off(number: Number) -> Any:
        return saved(desk.sign_off(number))

    @app.post("/api/mark")
    def mark(given: Mark) -> Any:
        return saved(desk.mark(Act(given.act), Span(*given.frames), given.points, given.radius))

    @app.post("/api/keep-out")
    def keep_out(given: Region) -> Any:
        return saved(desk.keep_out(Span(*given.frames), Box(*given.box)))

    @app.post("/api/erase/{decision}")
    def erase(decision: Number) -> Any:
        return saved(desk.erase(decision))

    @app.post("/api/undo")
    def undo() -> Any:
        return saved(desk.record.decisions.undo())

    @app.post("/api/redo")
    def redo() -> Any:
        return saved(desk.record.decisions.redo())

    @app.post("/api/teach")
    def teach() -> Any:
        return {"effects": [str(each) for each in desk.teach()], "model": views.printable(desk.record.path / MODEL)}

    @app.post("/api/apply")
    async def apply() -> Any:
        if not applying.running:
            applying.running, applying.done, applying.total = True, 0, 0
            threading.Thread(target=applying.run, args=(desk, crew), daemon=True).start()
        return asdict(applying)

    files = {path.name: path for path in PAGE.iterdir() if path.suffix in MEDIA_TYPES}

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "index.html") -> Response:
        if name not in files:
            return Response(status_code=404)
        return FileResponse(files[name], media_type=MEDIA_TYPES[files[name].suffix])

    return app


def serve(desk: Desk, crew: Crew, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` is given the page's address once it can be opened."""
    token = secrets.token_urlsafe(18)
    app = guarded(Router([Mount(f"/{token}", application(desk, crew))]), token)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BadInput(f"port {port} cannot be used; choose another, or leave --port out") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/{token}/")
        options = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(options).run([listener])
