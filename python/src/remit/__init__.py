"""A client for Remit, a guard on the tool calls of AI agents. The `remit` program makes every decision."""

from remit.answers import Decision, Risk, Scan, Screening
from remit.guard import Guard, screen_text
from remit.transport import Http, RemitError, Stdio, Transport

__all__ = ["Decision", "Guard", "Http", "RemitError", "Risk", "Scan", "Screening", "Stdio", "Transport", "screen_text"]
