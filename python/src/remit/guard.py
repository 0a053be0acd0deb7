"""One session of an agent, as Remit sees it."""

import os
import uuid
from collections.abc import Mapping
from typing import Any, Literal

from remit.answers import Decision, Risk, Scan, Screening
from remit.transport import Json, RemitError, Stdio, Transport


class Guard:
    """Tell it the goal, `check` each call before it runs, and `record` what the call gave back.

    Every method raises RemitError if Remit cannot be reached.
    """

    def __init__(
        self,
        session_id: str | None = None,
        cwd: str | os.PathLike[str] = ".",
        *,
        transport: Transport | None = None,
        cannot_ask: bool = False,
    ) -> None:
        """With no `transport`, the guard runs a `remit` of its own.

        `cannot_ask` says that nobody is there to answer an ask, which then tells how to approve the call later.
        """
        self.session_id = session_id or str(uuid.uuid4())
        self._common = {"session_id": self.session_id, "cwd": os.path.abspath(cwd), "cannot_ask": cannot_ask}
        self._transport, self._owns_transport = transport or Stdio(), transport is None

    def start(self, parent: str | None = None) -> Decision:
        """Begins the session. The decision's `context` is for the system prompt. A subagent names its `parent`."""
        return Decision.from_json(self._send("start", parent=parent))

    def goal(self, prompt: str) -> str:
        """Takes the user's words, and gives a note for the agent, which may be empty."""
        return _heard(self.prompt(prompt)).context

    def prompt(self, text: str, author: Literal["user", "stranger", "machine"] = "user") -> Decision:
        """Takes a message to the agent. A stranger's may be refused, and never approves anything."""
        return Decision.from_json(self._send("goal", text=text, author=author))

    def check(self, tool: str, args: Mapping[str, Any] | None = None, *, call_id: str | None = None) -> Decision:
        """Judges a call that has not run yet."""
        return Decision.from_json(self._send("check", tool=tool, args=args, call_id=call_id))

    def record(
        self,
        tool: str,
        args: Mapping[str, Any] | None,
        result: object,
        *,
        failed: bool = False,
        call_id: str | None = None,
    ) -> Decision:
        """Takes a call's result. If that holds an injection, the decision's `context` warns the agent."""
        answer = self._send("record", tool=tool, args=args, result=result, failed=failed, call_id=call_id)
        return _heard(Decision.from_json(answer))

    def reply(self, text: str) -> Decision:
        """Checks a reply against the contract. If the decision has a `text`, show that in its place."""
        return Decision.from_json(self._send("reply", text=text))

    def screen(self, text: str) -> Screening:
        """Finds and redacts secrets and personal data."""
        return Screening.from_json(self._transport.send("screen", {"text": text}))

    def scan(self, text: str, kind: Literal["message", "result", "tool"] = "message") -> Scan:
        """Looks for prompt injection, apart from any session."""
        return Scan.from_json(self._transport.send("scan", {"text": text, "as": kind}))

    def risk(self) -> Risk:
        return Risk.from_json(self._send("risk"))

    def close(self) -> None:
        """Ends the process that this guard started. A transport that was handed in stays open."""
        if self._owns_transport:
            self._transport.close()

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, op: str, **fields: object) -> Json:
        given = {key: value for key, value in fields.items() if value is not None or key == "result"}
        return self._transport.send(op, {**self._common, **given})


def _heard(decision: Decision) -> Decision:
    """Raises for an event that Remit could not keep, where a caller is unlikely to look at the verdict."""
    if decision.code == "error":
        raise RemitError(decision.reason)
    return decision


def screen_text(text: str) -> Screening:
    """Screens one text. For many, keep a Guard."""
    with Guard() as guard:
        return guard.screen(text)
