"""What the page can ask for. This process never loads the statistics, so it answers at once."""

from __future__ import annotations

import asyncio
import json
import mimetypes
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

import slopewise as sw
from slopewise.app import shelf
from slopewise.app.foreman import Foreman
from slopewise.stored.description import MARK, MOST_BYTES, VERSION

_HERE = Path(__file__).parent
_EXAMPLES = {path.name.partition(".")[0]: path for path in _HERE.glob("examples/*.json")}
_RESULTS_STYLE = _HERE.parent / "render" / "templates" / "content.css"


def application(file: Path | None) -> Starlette:
    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, object]]:
        with TemporaryDirectory(prefix="slopewise-", ignore_cleanup_errors=True) as folder:
            foreman = Foreman(Path(folder))
            try:
                yield {"file": file, "foreman": foreman, "shelf": shelf.Shelf(Path(folder))}
            finally:
                await foreman.dismiss()

    # Windows' registry may give other types, which a browser would then refuse.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    routes = [
        Route("/settings", _settings),
        Route("/results.css", lambda _: FileResponse(_RESULTS_STYLE)),
        Route("/upload", _upload, methods=["POST"]),
        Route("/open", _open, methods=["POST"]),
        Route("/ask/{job}", _ask, methods=["POST"]),
        Mount("/", StaticFiles(directory=_HERE / "static", html=True)),
    ]
    handlers = dict.fromkeys([sw.SlopewiseError, ClientDisconnect, OSError], _refusal)
    return Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers)


async def _refusal(_: Request, error: Exception) -> Response:
    return JSONResponse({"error": getattr(error, "strerror", None) or str(error)}, 400)


async def _settings(request: Request) -> Response:
    choices = {name: words for name, each in vars(sw.choices).items() if (words := get_args(each))}
    return JSONResponse(
        {
            "choices": choices,
            "blank": {MARK: VERSION},
            "given": request.state.file is not None,
            "upload": {"most": shelf.MOST_BYTES, "refusal": shelf.TOO_LARGE},
        }
    )


async def _upload(request: Request) -> Response:
    if int(request.headers.get("content-length", 0)) > shelf.MOST_BYTES:
        raise sw.SlopewiseError(shelf.TOO_LARGE)
    name = request.query_params.get("name", "")
    return JSONResponse(await request.state.shelf.receive(name, request.stream()))


async def _open(request: Request) -> Response:
    """An example, or else the file that the command was given."""
    example = (await _body(request)).get("example")
    if not (path := _EXAMPLES.get(str(example)) if example else request.state.file):
        raise sw.SlopewiseError("There is no such file to open.")
    reply = await _worked(request, {"job": "open", "path": str(path)})
    if reply.status_code != 200:
        return reply
    opened = json.loads(bytes(reply.body))
    if found := opened.pop("path"):
        request.state.shelf.add(opened["analysis"]["data"]["sha256"], Path(found))
    return JSONResponse(opened)


async def _ask(request: Request) -> Response:
    body = await _body(request)
    data = analysis.get("data") if isinstance(analysis := body.get("analysis"), dict) else None
    path = request.state.shelf.find(data.get("sha256")) if isinstance(data, dict) else None
    job = {"job": "ask", "question": request.path_params["job"], "body": body}
    return await _worked(request, job | {"path": path and str(path)})


async def _body(request: Request) -> dict[str, Any]:
    text = bytearray()
    async for chunk in request.stream():
        text += chunk
        if len(text) > MOST_BYTES:
            raise sw.SlopewiseError(f"An analysis can have at most {MOST_BYTES // 10**6} MB.")
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError, RecursionError):
        raise sw.SlopewiseError("The request is not a JSON object.") from None


async def _worked(request: Request, job: Mapping[str, object]) -> Response:
    """The page cancels a job by hanging up."""

    async def hung_up() -> None:
        await request.receive()

    unwanted = asyncio.ensure_future(hung_up())
    try:
        reply = await request.state.foreman.ask(job, unwanted)
    finally:
        unwanted.cancel()
    return (
        Response(reply.body, reply.status, media_type=reply.media_type)
        if reply
        else Response(status_code=204)
    )
