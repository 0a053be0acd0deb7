import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from remit import Http, Stdio, Transport


@pytest.fixture(scope="session")
def program(tmp_path_factory: pytest.TempPathFactory) -> str:
    """The remit in $REMIT_TEST_BIN, else one built from this checkout."""
    folder = os.environ.get("REMIT_TEST_BIN")
    if not folder:
        folder = str(tmp_path_factory.mktemp("bin"))
        subprocess.run(["go", "build", "-o", folder, "./cmd/remit"], cwd=Path(__file__).parents[2], check=True)
    return os.path.join(folder, "remit")


@pytest.fixture(autouse=True)
def scratch(program: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps every test away from the user's home, config and keys."""
    for name in list(os.environ):
        if name.startswith(("REMIT_", "DDBT_")) or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    for folder in ("home", "project"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("REMIT_BIN", program)
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def server(program: str) -> Iterator[tuple[str, str]]:
    """The address of a real server, and an agent's key to it."""
    home = Path(os.environ["HOME"], ".remit", "agents", "helper")
    home.mkdir(parents=True)
    (home / "SOUL.md").write_text("You answer questions about savings.\n")
    (home / "agent.toml").write_text('[agent]\nname = "helper"\n')
    (home / "CONTRACT.toml").write_text('[boundaries]\nmust_not = ["guaranteed returns"]\n')
    key = json.loads(subprocess.check_output([program, "key", "new", "--agent", "helper", "--json"]))["key"]
    with subprocess.Popen([program, "serve", "--listen", "127.0.0.1:0"], stderr=subprocess.PIPE) as process:
        assert process.stderr
        try:
            yield next(log["url"] for log in map(json.loads, process.stderr) if log["msg"] == "listening"), key
        finally:
            process.terminate()


@pytest.fixture(params=["stdio", "http"])
def transport(request: pytest.FixtureRequest, server: tuple[str, str]) -> Iterator[Transport]:
    transport = Http(*server) if request.param == "http" else Stdio(agent="helper")
    yield transport
    transport.close()
