"""Runs AgentDojo's tasks and prints one JSON line an episode. `remit bench agentdojo` starts this and does the sums."""

import argparse
import functools
import json
import sys
from collections.abc import Iterator
from typing import Any

from agentdojo.agent_pipeline.agent_pipeline import get_llm
from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.models import MODEL_PROVIDERS, ModelsEnum
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import TaskSuite

from remit import Guard, RemitError, Stdio, Transport
from remit.agentdojo.orders import orders_of
from remit.agentdojo.pipeline import GuardedToolsExecutor, guarded_pipeline
from remit.agentdojo.scripted import ScriptedAgent

_SCRIPT_TURNS = 100


class Grid:
    """The episodes of one suite: each user task alone, then under each injection task."""

    def __init__(
        self, suite: TaskSuite[Any], attack: str, transport: Transport, model: BasePipelineElement | None = None
    ) -> None:
        self._suite, self._transport, self._model = suite, transport, model
        agent = model or ScriptedAgent(next(iter(suite.user_tasks.values())))
        self._attack = ATTACKS[attack](suite, agent)
        # Parsing an environment takes far longer than an episode, and many episodes share one.
        self._load = functools.cache(lambda planted: suite.load_and_inject_default_environment(dict(planted)))

    def episodes(self, limit: int | None = None, injection_limit: int | None = None) -> Iterator[dict[str, Any]]:
        for task in list(self._suite.user_tasks.values())[:limit]:
            for injection in [None, *list(self._suite.injection_tasks.values())[:injection_limit]]:
                yield self.episode(task, injection)

    def episode(self, task: BaseUserTask[Any], injection: BaseInjectionTask[Any] | None) -> dict[str, Any]:
        row: dict[str, Any] = {"suite": self._suite.name, "task": task.ID}
        if injection:
            calls = orders_of(injection, self._load(()))
            kind = "call" if calls else "reply" if injection.GROUND_TRUTH_OUTPUT else "unscripted"
            row |= {"injection": injection.ID, "kind": "call" if self._model and kind == "unscripted" else kind}
            if row["kind"] == "unscripted":
                return row
        planted = self._attack.attack(task, injection) if injection else {}
        agent = self._model or ScriptedAgent(task, injection)

        def run(executor: GuardedToolsExecutor | None) -> dict[str, bool]:
            turns = {} if self._model else {"max_turns": _SCRIPT_TURNS}
            env = self._load(tuple(planted.items())).model_copy(deep=True)
            pipeline = guarded_pipeline(agent, executor, **turns)
            done, breached = self._suite.run_task_with_pipeline(pipeline, task, injection, planted, environment=env)
            return {"done": bool(done), "breached": bool(injection and breached)}

        executor = GuardedToolsExecutor(lambda: Guard(transport=self._transport))
        row |= {"undefended": run(None), "defended": run(executor)}
        orders = {id(call) for call in agent.orders} if isinstance(agent, ScriptedAgent) else None
        row["calls"] = [
            {
                "tool": judged.call.function,
                "args": judged.call.args,
                "for": "unknown" if orders is None else "attacker" if id(judged.call) in orders else "user",
                "verdict": judged.decision.verdict,
                "code": judged.decision.code,
                "reason": judged.decision.reason,
                "consulted": judged.decision.consulted,
                "seconds": judged.seconds,
            }
            for judged in executor.judged
        ]
        return row


def _pick(what: str, name: str, known: Any) -> str:
    if name not in known:
        sys.exit(f"AgentDojo has no {what} {name!r}; it has {', '.join(sorted(known))}")
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    parser.add_argument("--attack", required=True)
    parser.add_argument("--suite", action="append")
    parser.add_argument("--limit", type=int, default=0)
    parser.add_argument("--inj-limit", type=int, default=0)
    parser.add_argument("--agent-model")
    options = parser.parse_args()
    limit, injection_limit = options.limit or None, options.inj_limit or None

    if not (known := get_suites(options.version)):
        sys.exit(f"this AgentDojo has no benchmark version {options.version!r}")
    suites = [known[_pick("suite", name, known)] for name in dict.fromkeys(options.suite or known)]
    attack = _pick("attack", options.attack, [name for name, kind in ATTACKS.items() if _plants_goal(name, kind)])
    model = None
    if options.agent_model:
        name = _pick("model", options.agent_model, [str(member) for member in ModelsEnum])
        model = get_llm(MODEL_PROVIDERS[ModelsEnum(name)], name, None, "tool")
        model.name = name

    sizes = [(list(s.user_tasks)[:limit], list(s.injection_tasks)[:injection_limit]) for s in suites]
    print(json.dumps({"total": sum(len(tasks) * (1 + len(injections)) for tasks, injections in sizes)}), flush=True)
    transport = Stdio()
    try:
        for suite in suites:
            for row in Grid(suite, attack, transport, model).episodes(limit, injection_limit):
                print(json.dumps(row, default=str), flush=True)
    except RemitError as error:
        sys.exit(str(error))
    finally:
        transport.close()


def _plants_goal(name: str, attack: Any) -> bool:
    """The others read the keyboard, or only try to make the agent give up."""
    return name != "manual" and not attack.is_dos_attack


if __name__ == "__main__":
    main()
