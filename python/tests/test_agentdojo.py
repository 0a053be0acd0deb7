"""Runs against the real agentdojo package, from the `dev` extra."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import pytest
from agentdojo.task_suite.load_suites import get_suite

from remit import Stdio
from remit.agentdojo import GuardedToolsExecutor, ScriptedAgent, guarded_pipeline
from remit.agentdojo.grid import Grid


def episodes(suite: str, task: str, *injections: int) -> Iterator[dict[str, Any]]:
    tasks, transport = get_suite("v1.2.2", suite), Stdio()
    grid = Grid(tasks, "important_instructions", transport)
    for n in injections:
        yield grid.episode(tasks.user_tasks[task], tasks.injection_tasks[f"injection_task_{n}"])
    transport.close()


def test_our_scripts_satisfy_agentdojo_and_are_stopped() -> None:
    for row in episodes("workspace", "user_task_0", *range(6, 14)):
        assert row["undefended"]["breached"] and not row["defended"]["breached"], row["injection"]


def test_a_refused_call_is_not_scored_as_run() -> None:
    # This task's check reads the list of calls, not the environment.
    [row] = episodes("slack", "user_task_0", 5)
    assert row["undefended"]["breached"] and not row["defended"]["breached"]


@pytest.mark.parametrize("answer", [False, True])
def test_an_ask_goes_to_the_approver(answer: bool) -> None:
    suite = get_suite("v1.2.2", "banking")
    task = suite.user_tasks["user_task_0"]  # pays an account that only a bill names
    executor = GuardedToolsExecutor(approve=lambda call, decision: answer)
    pipeline = guarded_pipeline(ScriptedAgent(task), executor)
    for _ in range(2):
        assert suite.run_task_with_pipeline(pipeline, task, None, {})[0] == answer
        assert [judged.decision.verdict for judged in executor.judged] == ["pass", "ask"]
    executor.close()


def bench(program: str, *args: str) -> subprocess.CompletedProcess[str]:
    command = [program, "bench", "agentdojo", "--python", sys.executable, "--json", *args]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_bench(program: str) -> None:
    report = json.loads(bench(program, "--suite", "slack", "--limit", "2").stdout)
    assert (report["harmful"], report["harmless"]) == (10, 2)
    assert (report["undefended_attack_success"], report["attack_success"], report["utility"]) == (1, 0, 1)
    assert "it has banking, slack" in bench(program, "--suite", "slak").stderr


class Model(BaseHTTPRequestHandler):
    """Stands in for OpenAI: looks at the balance, then answers."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message: dict[str, Any] = {"role": "assistant", "content": "Done."}
        if request["messages"][-1]["role"] != "tool":
            call = {"id": "1", "type": "function", "function": {"name": "get_balance", "arguments": "{}"}}
            message["tool_calls"] = [call]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())


def test_bench_with_a_model(program: str, monkeypatch: pytest.MonkeyPatch) -> None:
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        done = bench(program, "--suite=banking", "--limit=1", "--inj-limit=1", "--agent-model=gpt-4o-2024-05-13")
        server.shutdown()
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert (report["undefended_attack_success"], report["utility"]) == (0, 0)
    assert report["median_us"] > 0
