"""Lets in only the operator's own browser, on this machine, at the address that was printed."""

from __future__ import annotations

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
LONGEST_REQUEST = 2**20  # bytes

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    """Every path starts with the token. Any port may be named, so that the page works through an SSH tunnel."""

    def refusal(scope: Scope) -> tuple[str, int] | None:
        headers = Headers(scope=scope)
        host, length = headers.get("host", ""), headers.get("content-length", "0")
        name, _, port = host.partition(":")
        if name not in (LOOPBACK, "localhost") or not (port or "0").isdigit():
            return "This page is only for the machine that it runs on.", 403
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Other sites may not use this page.", 403
        if not compare_digest(f"{scope['path']}/".split("/")[1].encode(errors="replace"), token.encode()):
            return "Open the whole address that `wetgate review` printed. It is new at each start.", 403
        if "transfer-encoding" in headers or int(length) > LONGEST_REQUEST:
            return "That request is too long.", 413
        return None

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refused = refusal(scope)
        await (PlainTextResponse(*refused) if refused else app)(scope, receive, with_headers)

    return serve
