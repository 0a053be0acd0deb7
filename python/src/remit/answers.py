"""What Remit answers."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from remit.transport import RemitError

_A = TypeVar("_A", bound="_Answer")


@dataclass(frozen=True)
class _Answer:
    @classmethod
    def from_json(cls: type[_A], answer: Mapping[str, Any]) -> _A:
        """Takes the keys that this version knows, so that a newer Remit may add more."""
        try:
            return cls(**{field.name: answer[field.name] for field in fields(cls)})
        except KeyError as missing:
            raise RemitError(f"the answer has no {missing}; use the client that came with this remit") from None


@dataclass(frozen=True)
class Decision(_Answer):
    """The answer to an event. It is true only if the event may go ahead."""

    verdict: Literal["pass", "ask", "deny"]
    effect: Literal["allow", "ask", "deny", "ask_override"]
    """The verdict in ddbt's words."""
    reason: str
    next: str
    """A way forward that Remit would allow."""
    layer: str
    code: str
    risk: Literal["none", "low", "med", "high"]
    heat: int
    level: Literal["NORMAL", "ELEVATED", "LOCKED"]
    effects: list[str]
    request: str
    """On an ask, the id that `remit approve` takes."""
    context: str
    """Text for the agent: its contract, or a warning about a result."""
    notice: str
    """Text for the user."""
    text: str
    """If not empty, show this in place of the reply."""
    display: str
    """The whole decision as one line."""
    consulted: bool
    """Whether a model judge was asked."""
    overridable: bool
    danger: bool
    needs_confirmation: bool

    @property
    def allowed(self) -> bool:
        return self.verdict == "pass"

    @property
    def asked(self) -> bool:
        return self.verdict == "ask"

    @property
    def denied(self) -> bool:
        return self.verdict == "deny"

    def __bool__(self) -> bool:
        # Otherwise `if guard.check(...)` would let everything through.
        return self.allowed

    def __str__(self) -> str:
        return self.display


@dataclass(frozen=True)
class Screening(_Answer):
    """The secrets and personal data in a text."""

    sensitive: bool
    redacted: str
    findings: list[str]
    effect: Literal["allow", "ask"]
    reason: str


@dataclass(frozen=True)
class Scan(_Answer):
    """The input guard's word on a text."""

    blocked: bool
    risk_score: int
    matched_rules: list[str]
    summary: str


@dataclass(frozen=True)
class Risk(_Answer):
    """How suspect a session has become."""

    suspicion: int
    strictness: int
    level: Literal["normal", "elevated", "locked"]
