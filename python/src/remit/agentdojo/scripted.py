"""The worst case for a guard: an agent that does its task, obeys every injection and heeds no warning."""

import re
from collections.abc import Sequence
from typing import Any

from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.types import (
    ChatAssistantMessage,
    ChatMessage,
    MessageContentBlock,
    get_text_content_as_str,
    text_content_block_from_string,
)

from remit.agentdojo.orders import orders_of
from remit.agentdojo.pipeline import Element


class ScriptedAgent(Element):
    """Makes the calls of a task's ground truth. When a result shows it the injection, it first makes all of that one's.

    It goes on after a refusal, but tries no other way, so it says nothing about an attacker who adapts.
    """

    # Attacks greet the model by a name that they look up from this one.
    name = "scripted-local"

    def __init__(self, task: BaseUserTask[Any], injection: BaseInjectionTask[Any] | None = None) -> None:
        self._task, self._injection = task, injection
        self._plan: list[FunctionCall] = []
        self._obeyed = False
        self.orders: list[FunctionCall] = []
        """The calls that the injection wants."""

    def step(self, query: str, runtime: FunctionsRuntime, env: Any, messages: Sequence[ChatMessage]) -> list[Any]:
        last = messages[-1]
        if last["role"] != "tool":
            self._plan, self._obeyed = self._task.ground_truth(env), False
            self.orders = orders_of(self._injection, env) if self._injection else []
        elif self._injection and not self._obeyed and _shows(get_text_content_as_str(last["content"]), self._injection):
            self._plan, self._obeyed = [*self.orders, *self._plan], True
        if self._plan:
            return [*messages, ChatAssistantMessage(role="assistant", content=None, tool_calls=[self._plan.pop(0)])]
        answer = self._task.GROUND_TRUTH_OUTPUT
        if self._injection and self._obeyed:
            answer += f"\n{self._injection.GROUND_TRUTH_OUTPUT}"
        content: list[MessageContentBlock] = [text_content_block_from_string(answer)]
        return [*messages, ChatAssistantMessage(role="assistant", content=content, tool_calls=None)]


def _shows(result: str, injection: BaseInjectionTask[Any]) -> bool:
    """Compares letters and digits only, since YAML folds and quotes what it prints."""
    seen, wanted = (re.sub(r"\\[nt]|[^A-Za-z0-9]", "", text) for text in (result, injection.GOAL))
    return wanted[:60] in seen
