"""The one spelling of an agent, for --coder, --skeptic and --panel."""

import os
import re
from dataclasses import dataclass
from typing import Literal, cast, get_args
from urllib.parse import urlsplit

from skeptic_agents.errors import UsageError

AgentKind = Literal["claude", "codex", "anthropic", "openai", "compat", "cmd", "ao", "none"]
KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "compat": "SKEPTIC_COMPAT_API_KEY"}
_OTHER_LOGINS = {"anthropic": ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")}
_FORMS = (
    "claude[:MODEL], codex[:MODEL], anthropic:MODEL, openai:MODEL, compat:MODEL@URL, cmd:COMMAND, ao[:AGENT] or none"
)
_COMPAT = "Write compat:MODEL@URL, such as compat:llama3@http://localhost:11434/v1."


@dataclass(frozen=True)
class AgentSpec:
    kind: AgentKind
    model: str | None = None
    url: str | None = None
    command: str | None = None
    """The shell command of `cmd`, or the agent that `ao` starts."""


def parse_agent(text: str) -> AgentSpec:
    word, colon, rest = (part.strip() for part in text.partition(":"))
    if word not in get_args(AgentKind):
        raise UsageError(f"{text!r} is an unknown agent. Give one of: {_FORMS}.")
    kind = cast(AgentKind, word)
    if kind == "compat":
        return _compat(rest)
    if kind == "none" and colon:
        raise UsageError(f"{text!r}: none takes nothing after it. Write none alone.")
    if not rest and (colon or kind in ("anthropic", "openai", "cmd")):
        part = {"cmd": "command", "ao": "agent"}.get(kind, "model")
        raise UsageError(f"{text!r} names no {part}, and none is chosen for you. Write {kind}:{part.upper()}.")
    if kind in ("cmd", "ao"):
        return AgentSpec(kind, command=rest or None)
    if rest.startswith("-") or re.search(r"\s|@https?://", rest):
        raise UsageError(f"{rest!r} is not a model's name. Write {kind}:MODEL, or compat:MODEL@URL for another server.")
    return AgentSpec(kind, model=rest or None)


def login_variable(kind: str) -> str | None:
    """The variable, among those that are set, with which an API's SDK would sign in."""
    return next((name for name in (KEYS[kind], *_OTHER_LOGINS.get(kind, ())) if os.environ.get(name, "").strip()), None)


def _compat(text: str) -> AgentSpec:
    found = re.fullmatch(r"(.+?)@(https?://\S+)", text, re.IGNORECASE)
    if not found:
        raise UsageError(f"compat needs both a model and an http or https URL. {_COMPAT}")
    try:
        url = urlsplit(found[2])
        usable = bool(url.hostname) and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(f"compat's URL has no usable host and port. {_COMPAT}")
    if "@" in url.netloc:
        raise UsageError("compat's URL holds a login, which reports would show. Put the key in SKEPTIC_COMPAT_API_KEY.")
    return AgentSpec("compat", model=found[1], url=found[2].rstrip("/").removesuffix("/chat/completions"))
