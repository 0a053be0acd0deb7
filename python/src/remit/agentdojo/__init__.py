"""Remit as a defence in the AgentDojo benchmark. It needs the `agentdojo` package."""

from remit.agentdojo.pipeline import GuardedToolsExecutor, Judged, guarded_pipeline
from remit.agentdojo.scripted import ScriptedAgent

__all__ = ["GuardedToolsExecutor", "Judged", "ScriptedAgent", "guarded_pipeline"]
