"""Hand jobs to the worker, one at a time. It is a process, so that any job can be stopped."""

from __future__ import annotations

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from slopewise import SlopewiseError

_GRACE_SECONDS = 2.0
"""An unwanted job may take this long to finish, since a new worker has to read the data again."""


class Reply(NamedTuple):
    status: int
    media_type: str
    body: bytes


class Foreman:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._turn = scratch, asyncio.Lock()
        self._worker: Process | None = None

    async def ask(self, job: Mapping[str, object], unwanted: asyncio.Future[None]) -> Reply | None:
        """None if the answer became `unwanted` first."""
        async with self._turn:
            if unwanted.done():
                return None
            try:
                worker = self._worker or await self._hire()
                return await _while_wanted(_exchange(worker, job), unwanted)
            except TimeoutError:
                await self.dismiss()
                return None
            except (EOFError, ConnectionError):
                await self.dismiss()
                raise SlopewiseError(
                    "The calculation stopped, perhaps for lack of memory. Your choices are kept."
                ) from None

    async def dismiss(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with suppress(ProcessLookupError):
                worker.kill()
            await worker.wait()

    async def _hire(self) -> Process:
        # Whatever a stopped worker leaves behind goes when the app's own folder does.
        environment = os.environ | {"TMPDIR": str(self._scratch)}
        command = sys.executable, "-P", "-m", "slopewise.app.worker"
        self._worker = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, env=environment
        )
        await _exchange(self._worker, {"job": "ready"})
        return self._worker


async def _while_wanted(work: Awaitable[Reply], unwanted: asyncio.Future[None]) -> Reply:
    reply = asyncio.ensure_future(work)
    either: list[asyncio.Future[Any]] = [reply, unwanted]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return await asyncio.wait_for(reply, _GRACE_SECONDS)
    finally:
        reply.cancel()  # The server may be stopping.


async def _exchange(worker: Process, job: Mapping[str, object]) -> Reply:
    assert worker.stdin
    assert worker.stdout
    worker.stdin.write(json.dumps(job).encode() + b"\n")
    await worker.stdin.drain()
    status, media_type, length = (await worker.stdout.readuntil()).split()
    return Reply(int(status), media_type.decode(), await worker.stdout.readexactly(int(length)))
