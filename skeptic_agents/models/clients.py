"""The official SDKs' clients: which key each gets, and one of each for all threads."""

import os
import threading
from collections.abc import Generator
from functools import cache
from typing import TYPE_CHECKING, Any

from skeptic_agents.errors import UsageError
from skeptic_agents.models.spec import AgentSpec
from skeptic_agents.models.wire import Json

if TYPE_CHECKING:
    import ssl

    import httpx2

KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "compat": "SKEPTIC_COMPAT_API_KEY"}
SILENCE_SECONDS = 600.0
"""A model on a CPU can read a prompt for minutes before its first word."""
_ANTHROPIC_LOGINS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_FEDERATION_RULE_ID")
_COMPAT_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_LOCK = threading.Lock()


def check_key(spec: AgentSpec) -> None:
    name = KEYS[spec.kind]
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{name} holds characters that no key has. Copy the key again.")
    logged_in = spec.kind == "anthropic" and any(os.environ.get(login) for login in _ANTHROPIC_LOGINS)
    if not key and not logged_in and spec.kind != "compat":
        raise UsageError(f"{spec.kind}:{spec.model} needs a key, and {name} is not set. Set it, or name another agent.")


def stream(spec: AgentSpec, path: str, body: Json) -> Generator[Json]:
    """A request's events, as plain JSON: what must be replayed unchanged never passes through the SDK's types."""
    variables = tuple(each for each in os.environ.items() if each[0].startswith(("ANTHROPIC_", "OPENAI_")))
    with _LOCK:
        client, events = _client(spec.kind, spec.url, os.environ.get(KEYS[spec.kind], "").strip(), variables)
    with client.post(path, cast_to=object, body=body, stream=True, stream_cls=events) as opened:
        yield from opened


@cache
def _certificates() -> "ssl.SSLContext":
    """Loading them is most of what a client costs."""
    import httpx2

    return httpx2.create_ssl_context()


@cache
def _client(kind: str, url: str | None, key: str, variables: object) -> tuple[Any, Any]:
    """The SDKs read `variables` themselves. They are here so that a change makes a new client."""
    import httpx2

    options: Json = {"max_retries": 0, "timeout": httpx2.Timeout(SILENCE_SECONDS, connect=10.0)}
    if kind == "anthropic":
        import anthropic

        http = anthropic.DefaultHttpxClient(verify=_certificates())
        return anthropic.Anthropic(api_key=key or None, http_client=http, **options), anthropic.Stream[object]
    import openai

    http = openai.DefaultHttpxClient(verify=_certificates())
    if kind == "compat":
        allowed = _COMPAT_HEADERS | ({"authorization"} if key else set())

        def keep_only_ours(request: "httpx2.Request") -> None:
            """The SDK adds an organisation, a project and custom headers from OpenAI's variables."""
            for name in set(request.headers) - allowed:
                del request.headers[name]

        http.event_hooks["request"].append(keep_only_ours)
        options |= {"base_url": url, "default_headers": {"Authorization": f"Bearer {key or 'none'}"}}
    return openai.OpenAI(api_key=key or "none", http_client=http, **options), openai.Stream[object]
