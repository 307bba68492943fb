"""Which agents are set up on this machine. Nothing is run, and nothing is sent to a model."""

import os
import shutil
from dataclasses import dataclass

from skeptic_agents.errors import UsageError
from skeptic_agents.models.spec import KEYS, login_variable

_INSTALL = {
    "claude": "Install it with `npm install -g @anthropic-ai/claude-code`, and log in.",
    "codex": "Install it with `npm install -g @openai/codex`, and log in.",
    "ao": "Install Agent Orchestrator to use it.",
}


@dataclass(frozen=True)
class Readiness:
    name: str
    ready: bool
    detail: str
    """What was found, or how to mend what is missing."""


def find_cli(name: str) -> str:
    if path := shutil.which(name):
        return os.path.abspath(path)
    raise UsageError(f"`{name}` is not on PATH. {_INSTALL[name]}")


def readiness() -> list[Readiness]:
    """The agents that need setting up. `compat:`, `cmd:` and `none` need nothing."""
    found = []
    for name in _INSTALL:
        try:
            found.append(Readiness(name, True, find_cli(name)))
        except UsageError as error:
            found.append(Readiness(name, False, str(error)))
    for name in ("anthropic", "openai"):
        key = login_variable(name)
        found.append(Readiness(name, bool(key), f"{key} is set" if key else f"Set {KEYS[name]} to use {name}:MODEL."))
    return found
