"""Let through only the app's own page, at its own address."""

from __future__ import annotations

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """The token starts every path. A cookie would also go to other programs' ports."""

    def __init__(self, inner: ASGIApp, port: int, token: str) -> None:
        self._inner, self._root = inner, f"/{token}"
        ending = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{ending}", f"localhost{ending}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "lifespan":
            await self._inner(scope, receive, send)
        elif self._allows(scope):
            await self._inner({**scope, "root_path": self._root}, receive, send_with_headers)
        else:
            refusal = PlainTextResponse("Use the whole address that `slopewise app` printed.", 403)
            await refusal(scope, receive, send_with_headers)

    def _allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        start = scope["path"].encode(errors="replace")[: len(self._root) + 1]
        return (
            headers.get("host") in self._hosts
            and headers.get("origin", own) == own
            and compare_digest(start, f"{self._root}/".encode())
        )
