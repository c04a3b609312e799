"""Start the server on this computer's loopback address, and tidy up after it."""

from __future__ import annotations

import os
import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from slopewise import SlopewiseError
from slopewise.app.guard import Guard
from slopewise.app.routes import application

_LOOPBACK = "127.0.0.1"


def serve(file: Path | None, port: int, announce: Callable[[str], None], browse: bool) -> None:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise SlopewiseError(f"Port {port} cannot be used: {cause}. Leave out --port.") from None
    # Connections inherit this. Without it, each small reply would wait 40 ms for the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    server = uvicorn.Server(
        uvicorn.Config(
            Guard(application(file and file.absolute()), port, token),
            loop="asyncio",
            http="h11",
            ws="none",
            log_level="critical",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
    )
    if hasattr(signal, "SIGHUP"):  # The terminal was closed.
        signal.signal(signal.SIGHUP, server.handle_exit)
    announce(address := f"http://{_LOOPBACK}:{port}/{token}/")
    if browse:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with listener, suppress(KeyboardInterrupt):
        server.run([listener])
