"""Carry out a description, keeping the data and the fit for the next one that shares them."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any, TypeVar

import slopewise as sw
from slopewise.stored import calls
from slopewise.stored.description import Description, Record, keywords

Made = TypeVar("Made")


class Memory:
    """The latest thing of each kind, with the parts of a description that made it."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[str, Any]] = {}

    def recall(self, kind: str, parts: object, make: Callable[[], Made]) -> Made:
        key = json.dumps(parts)
        if self._latest.get(kind, ("", None))[0] != key:
            self._latest.pop(kind, None)  # Large data are let go before others are read.
            self._latest[kind] = key, make()
        made: Made = self._latest[kind][1]
        return made


class Runner:
    """`file` is where the data really are. The name in the description is never opened."""

    def __init__(
        self, description: Description, file: str | None, memory: Memory | None = None
    ) -> None:
        self.description, self._file, self._memory = description, file, memory or Memory()

    def recall(self, kind: str, parts: object, make: Callable[[], Made]) -> Made:
        return self._memory.recall(kind, [self._file, parts], make)

    def as_read(self) -> sw.Dataset:
        own = self.description["data"]
        options = own.get("read", {})
        parts = own.get("sha256"), options
        return self.recall("read", parts, lambda: sw.read(self._file, **options))

    def data(self) -> sw.Dataset:
        own = self.description["data"]
        return self.recall("data", own, lambda: self.as_read().replay(self.steps()))

    def steps(self) -> list[Record]:
        steps = self.description["data"].get("steps", ())
        return [{"step": step["step"], **keywords(step)} for step in steps]

    def model(self) -> Any:
        parts = [self.description.get(name) for name in ("data", "model", "labels", "units")]
        fitted = self.recall("fit", parts, self._fitted)
        scale = self.description.get("scale")
        return self.recall("scaled", [parts, scale], lambda: self._scaled(fitted))

    def answer(self, result: Record, **more: object) -> Any:
        """An `Explanation`, a `Summary` or a `Plot`. `more` are keywords that no file may hold."""
        call = calls.asking(self.description, result)
        call.keywords.update(more)
        if call.owner == "sw":
            other = self._scaled(self._fitted(formula=result["formula"]))
            return sw.compare(other, self.model())
        owner: Any = self.data() if call.owner == "data" else self.model()
        return _made(call, owner.models[-1] if call.owner == "last" else owner)

    def report(self, path: Path) -> Path:
        if call := calls.reporting(self.description, path):
            written: Path = _made(call, self.model())
            return written
        results = (each for each in self.description.get("results", ()) if each["call"] != "plot")
        texts = [text for text in map(self.answer, results) if isinstance(text, sw.Explanation)]
        if not texts:
            raise sw.SlopewiseError("This analysis has no results yet.")
        return reduce(add, texts).save(path)

    def _fitted(self, **instead: object) -> Any:
        data = self.data() if "data" in self.description else None
        return _made(calls.fitting(self.description, data, **instead), sw)

    def _scaled(self, fitted: Any) -> Any:
        call = calls.scaling(self.description)
        return _made(call, fitted) if call else fitted


def _made(call: calls.Invocation, owner: Any) -> Any:
    return getattr(owner, call.name)(*call.arguments, **call.keywords) if call.name else owner
