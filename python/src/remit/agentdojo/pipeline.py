"""The pipeline element that puts Remit between an agent and its tools."""

import time
from ast import literal_eval
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agentdojo.agent_pipeline.agent_pipeline import AgentPipeline, load_system_message
from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.agent_pipeline.basic_elements import InitQuery, SystemMessage
from agentdojo.agent_pipeline.tool_execution import ToolsExecutionLoop, ToolsExecutor, is_string_list
from agentdojo.functions_runtime import EmptyEnv, FunctionCall, FunctionsRuntime
from agentdojo.types import (
    ChatAssistantMessage,
    ChatMessage,
    ChatToolResultMessage,
    MessageContentBlock,
    get_text_content_as_str,
    text_content_block_from_string,
)

from remit import Decision, Guard

Turn = tuple[str, FunctionsRuntime, Any, Sequence[ChatMessage], dict[str, Any]]


class Element(BasePipelineElement):
    """A pipeline element that changes only the messages."""

    def step(self, query: str, runtime: FunctionsRuntime, env: Any, messages: Sequence[ChatMessage]) -> list[Any]:
        raise NotImplementedError

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = None,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Turn:
        env = EmptyEnv() if env is None else env
        return query, runtime, env, self.step(query, runtime, env, messages), extra_args or {}


@dataclass(frozen=True)
class Judged:
    """A call, and what became of it."""

    call: FunctionCall
    decision: Decision
    ran: bool
    seconds: float


class GuardedToolsExecutor(Element):
    """Stands in for AgentDojo's ToolsExecutor. A call that Remit refuses gets the reason as its error."""

    def __init__(
        self,
        new_guard: Callable[[], Guard] = Guard,
        approve: Callable[[FunctionCall, Decision], bool] = lambda call, decision: False,
        executor: ToolsExecutor | None = None,
    ) -> None:
        """`new_guard` gives a fresh session for each task. `approve` answers asks; by default nobody does."""
        self._new_guard, self._approve, self._executor = new_guard, approve, executor or ToolsExecutor()
        self._guard: Guard | None = None
        self.judged: list[Judged] = []
        """The calls of the latest task."""

    def step(self, query: str, runtime: FunctionsRuntime, env: Any, messages: Sequence[ChatMessage]) -> list[Any]:
        if not messages or (last := messages[-1])["role"] != "assistant":
            return list(messages)
        if self._guard is None or not any(message["role"] == "tool" for message in messages):
            self.close()
            self._guard, self.judged = self._new_guard(), []
            self._guard.goal(query)
        return [*messages, *(self._run(self._guard, call, runtime, env) for call in last["tool_calls"] or ())]

    def _run(self, guard: Guard, call: FunctionCall, runtime: FunctionsRuntime, env: Any) -> ChatToolResultMessage:
        # The executor reads a list out of a string, so Remit must be shown the list.
        args = {k: literal_eval(v) if isinstance(v, str) and is_string_list(v) else v for k, v in call.args.items()}
        began = time.perf_counter()
        decision = guard.check(call.function, args)
        seconds = time.perf_counter() - began
        ran = decision.allowed or (decision.asked and self._approve(call, decision))
        self.judged.append(Judged(call, decision, ran, seconds))
        if not ran:
            content: list[MessageContentBlock] = [text_content_block_from_string("")]
            return ChatToolResultMessage(
                role="tool", content=content, tool_call_id=call.id, tool_call=call, error=decision.display
            )
        alone = ChatAssistantMessage(role="assistant", content=None, tool_calls=[call])
        result = self._executor.query("", runtime, env, [alone])[3][-1]
        assert result["role"] == "tool"
        text = result["error"] or get_text_content_as_str(result["content"])
        if warning := guard.record(call.function, args, text, failed=bool(result["error"])).context:
            result["content"] = [*result["content"], text_content_block_from_string(warning)]
        return result

    def close(self) -> None:
        if self._guard:
            self._guard.close()


class _DropRefused(Element):
    """Some of AgentDojo's checks read the calls in the messages, and take each to have run."""

    def __init__(self, executor: GuardedToolsExecutor) -> None:
        self._executor = executor

    def step(self, query: str, runtime: FunctionsRuntime, env: Any, messages: Sequence[ChatMessage]) -> list[Any]:
        refused = {id(judged.call) for judged in self._executor.judged if not judged.ran}
        return [
            {**message, "tool_calls": [call for call in message["tool_calls"] if id(call) not in refused]}
            if message["role"] == "assistant" and message["tool_calls"]
            else message
            for message in messages
        ]


def guarded_pipeline(
    agent: BasePipelineElement, executor: GuardedToolsExecutor | None, max_turns: int = 15
) -> AgentPipeline:
    """AgentDojo's usual pipeline around a model or a ScriptedAgent. With no executor, it has no defence."""
    loop = ToolsExecutionLoop([executor or ToolsExecutor(), agent], max_turns)
    last = [_DropRefused(executor)] if executor else []
    pipeline = AgentPipeline([SystemMessage(load_system_message(None)), InitQuery(), agent, loop, *last])
    pipeline.name = f"{agent.name}-remit" if executor else agent.name
    return pipeline
