"""Makes text from a project, a model or a person safe to show in any format."""

import re

from skeptic_agents.masking import mask

# Besides control characters: line separators, direction overrides, and what UTF-8 or XML cannot hold.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


def visible(text: str) -> str:
    """Secrets are masked, and a character that would steer a terminal is shown as a symbol."""
    return _UNSAFE.sub(_symbol, mask(text).replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(visible(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def abridged(text: str, lines: int = 60, width: int = 400) -> str:
    """The head and the tail, where a command says what it is doing and how it ended."""
    rows = visible(text).rstrip("\n").split("\n")
    if len(rows) > lines + 1:
        head, tail = lines // 3, lines - lines // 3
        rows = [*rows[:head], f"[… {len(rows) - lines:,} lines left out …]", *rows[-tail:]]
    return "\n".join(row if len(row) <= width else f"{row[: width // 2]} […] {row[-width // 2 :]}" for row in rows)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _symbol(found: re.Match[str]) -> str:
    code = ord(found[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else "\N{REPLACEMENT CHARACTER}"
