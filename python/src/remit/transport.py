"""The two ways to reach Remit: as a child process, or over HTTP."""

import contextlib
import dataclasses
import http.client
import json
import math
import os
import queue
import subprocess
import threading
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from typing import Any, Protocol
from urllib.parse import quote, urlsplit

Json = dict[str, Any]

TIMEOUT = 120.0
"""Seconds to wait for one answer, which may have to come from a model judge."""


class RemitError(Exception):
    """Remit could not be reached or refused the request. Nothing was judged, so do not run the call."""


class Transport(Protocol):
    """Carries the ops of `remit serve --stdio`. Any number of guards and threads may share one."""

    def send(self, op: str, body: Mapping[str, Any]) -> Json:
        """Gives the answer, or raises RemitError."""

    def close(self) -> None: ...


def _plain(value: object) -> object:
    """Keeps the structure of a tool's own types, since Remit tells a field from prose by it."""
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="replace")
    if isinstance(value, Mapping):
        return _members(value)
    if isinstance(value, Sequence | Set | ValuesView):
        return [_plain(item) for item in value]
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
        # Pydantic, pandas and NumPy. The last two print only the ends of long data.
        for name in ("model_dump", "to_dict", "tolist"):
            if callable(dump := getattr(value, name, None)):
                return _plain(dump())
    text = str(value)
    if text == object.__repr__(value) or isinstance(value, Iterator | AsyncIterator | Awaitable):
        raise TypeError(f"the content of a {type(value).__name__} cannot be seen; give what the agent will read")
    return text


def _members(mapping: Mapping[object, object]) -> Json:
    members: Json = {}
    for key, item in mapping.items():
        name = key if isinstance(key, str) else str(key)
        if name in members:
            raise ValueError("two keys are the same as text")
        members[name] = _plain(item)
    return members


def _encode(body: Mapping[str, Any]) -> bytes:
    try:
        return json.dumps(_plain(body), ensure_ascii=False).encode(errors="replace")
    except (TypeError, ValueError, RecursionError) as error:
        raise RemitError(f"the request cannot be written as JSON: {error}") from error


def _decode(data: bytes, source: str) -> Json:
    with contextlib.suppress(ValueError):
        if isinstance(answer := json.loads(data), dict):
            return answer
    raise RemitError(f"{source} did not answer with a JSON object; check that it is Remit")


class Stdio:
    """Runs `remit serve --stdio`, and starts it again if it has ended. Sessions are on disk, so none is lost."""

    def __init__(
        self,
        program: str | os.PathLike[str] | None = None,
        *,
        agent: str | None = None,
        home: str | os.PathLike[str] | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        """`program` defaults to $REMIT_BIN, else to `remit` on the PATH. `agent` names whose contract applies."""
        self._command = [os.fspath(program or os.environ.get("REMIT_BIN") or "remit"), "serve", "--stdio"]
        self._command += [f"--agent={agent}"] if agent else []
        self._env = {"REMIT_HOME": os.fspath(home)} if home else {}
        self._timeout = timeout
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def send(self, op: str, body: Mapping[str, Any]) -> Json:
        line = _encode({**body, "op": op}) + b"\n"
        with self._lock:
            if not (self._child and self._child.is_ours_and_running()):
                self._child = _Child(self._command, self._env)
            try:
                answer = _decode(self._child.exchange(line, self._timeout), self._command[0])
            except BaseException:
                # An answer that came late must never be taken for the next request's.
                self._child.stop()
                raise
        if "error" in answer:
            raise RemitError(answer["error"])
        return answer

    def close(self) -> None:
        with self._lock:
            if self._child and self._child.is_ours_and_running():
                self._child.stop()


class _Child:
    """A process whose pipes a thread works, because neither a read nor a write of a pipe can time out."""

    def __init__(self, command: list[str], env: Mapping[str, str]) -> None:
        self._name, self._parent = command[0], os.getpid()
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **env}
            )
        except OSError as error:
            raise RemitError(f"cannot start {self._name}: {error.strerror}; put it on PATH or set REMIT_BIN") from error
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._work, args=(iter(self._requests.get, b""),), daemon=True).start()

    def _work(self, requests: Iterable[bytes]) -> None:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        with contextlib.suppress(OSError), stdin, stdout:
            for line in requests:
                stdin.write(line)
                stdin.flush()
                self._answers.put(stdout.readline())
        self._answers.put(b"")

    def is_ours_and_running(self) -> bool:
        return self._parent == os.getpid() and self._process.poll() is None

    def exchange(self, line: bytes, timeout: float) -> bytes:
        self._requests.put(line)
        try:
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            raise RemitError(f"{self._name} did not answer within {timeout:g} seconds") from None
        if not answer:
            raise RemitError(f"{self._name} ended without an answer; its stderr says why")
        return answer

    def stop(self) -> None:
        self._requests.put(b"")
        self._process.kill()
        self._process.wait()


_ROUTES = {"goal": "prompt", "check": "call", "record": "result"}
_LEVELS = ("normal", "elevated", "locked")


class Http:
    """Talks to `remit serve`. It follows no redirect and uses no proxy, so the key goes to that server alone."""

    def __init__(self, url: str, key: str | None = None, *, timeout: float = TIMEOUT) -> None:
        """`key` comes from `remit key new --agent NAME`, and defaults to $REMIT_KEY."""
        self._url, self._timeout = urlsplit(url), timeout
        self._key = (key or os.environ.get("REMIT_KEY", "")).strip()
        if self._url.scheme not in ("http", "https") or not self._url.hostname or self._url.username:
            raise RemitError("the address must be http://HOST:PORT or https://HOST, with the key given apart")
        if not self._key or not (self._key.isascii() and self._key.isprintable()):
            raise RemitError("a key is needed; make one with `remit key new --agent NAME` and set REMIT_KEY")

    def send(self, op: str, body: Mapping[str, Any]) -> Json:
        if op != "risk":
            return self._request("POST", f"/v1/{_ROUTES.get(op, op)}", _encode(body))
        session = self._request("GET", f"/v1/sessions/{quote(body['session_id'], safe='')}", None)
        level = session.get("level", "normal").lower()
        return {"suspicion": session.get("heat", 0), "strictness": _LEVELS.index(level), "level": level}

    def _request(self, method: str, path: str, body: bytes | None) -> Json:
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json"}
        try:
            with contextlib.closing(kind(self._url.netloc, timeout=self._timeout)) as connection:
                connection.request(method, self._url.path.rstrip("/") + path, body, headers)
                response = connection.getresponse()
                answer = _decode(response.read(), f"{self._url.netloc} (status {response.status})")
        except (OSError, http.client.HTTPException) as error:
            raise RemitError(f"cannot reach {self._url.netloc}: {error}; check that `remit serve` runs") from error
        fault = answer.get("error")
        message = fault.get("message") if isinstance(fault, dict) else fault
        # A session that has had no event yet has no heat.
        if response.status == 200 or (method == "GET" and message == "there is no such session"):
            return answer
        raise RemitError(f"status {response.status}: {message}")

    def close(self) -> None:
        """No connection is kept."""
