"""Cuts a statement into its pipelines and their stages. Bash itself has the last word on where a cut is legal."""

import re
from dataclasses import dataclass

from skeptic_agents.criteria.lexing import BODY, lex
from skeptic_agents.criteria.shell import statements, syntax_error
from skeptic_agents.patterns import pattern

_GROUP = pattern(
    r"(\((?!\()|\{\s|(?:for|while|until|if)\s[^\n]*?[;\n]\s*(?:do|then)\s)(.*)"
    r"((?:\)|\}|\bdone|\bfi)(?: +[\d&]?[<>]+&? *[^\s;|&<>()]+)*)",
    re.DOTALL,
)
_SEARCH = pattern(
    r"""(?:!\s+|\w+="?\$\(\s*)?(?:\w+=\S*\s+|(?:time|command|env)\s+)*(?:\S*/)?(?:git\s+|xargs\s+(?:-\S+\s+)*)?"""
    r"(?:[efzp]?grep|rg|ag|ack)(?!\S)"
)
_STATUS = pattern(r"\$\{?(\?|PIPESTATUS)")


@dataclass(frozen=True)
class Part:
    """A piece of shell, and the operator that follows it."""

    text: str
    then: str = ""


def top_level(command: str) -> list[Part]:
    """The statements, whole. `then` is `&` for one that runs in the background, even before a here-document."""
    return [Part(each, "&" if lex(each).code.rstrip(f"{BODY} ").endswith("&") else "") for each in statements(command)]


def pipelines(statement: str) -> list[Part]:
    return _split(statement, r"&&|\|\|")


def stages(pipeline: str) -> list[str]:
    return [part.text for part in _split(pipeline, r"(?<![|>])\|&?(?!\|)")]


def has_pipe(text: str) -> bool:
    return bool(re.search(r"(?<![|>])\|(?!\|)", lex(text).code))


def is_search(stage: str) -> bool:
    return bool(_SEARCH.match(stage))


def status_read_by(statement: str) -> str | None:
    """`?` or `PIPESTATUS`, if the statement reads what the one before it left, and not a status of its own."""
    code = lex(statement).code
    own = re.search(r"[;\n|]|&&", code)
    first = statement[: own.start() if own else None]
    literal = [range(*quoted.span()) for quoted in re.finditer("'\x01*'", code)]
    read = {found[1] for found in _STATUS.finditer(first) if not any(found.start() in each for each in literal)}
    return max(read, default=None)


def group(pipeline: str) -> tuple[str, str, str] | None:
    """The opening, body and closing of a subshell, a braced group, a loop or an `if` with one branch."""
    match = _GROUP.fullmatch(pipeline)
    return (match[1], match[2], match[3]) if match and not syntax_error(match[2]) else None


def _split(text: str, operator: str) -> list[Part]:
    lexed = lex(text)
    if BODY in lexed.code or not lexed.closed:  # A here-document's body comes after any operator on its line.
        return [Part(text)]

    def trimmed(start: int, end: int) -> str:
        code = lexed.code[start:end]
        return text[end - len(code.lstrip()) : start + len(code.rstrip())]

    parts, start = [], 0
    for cut in re.finditer(operator, lexed.code):
        if not syntax_error(piece := trimmed(start, cut.start())):
            parts.append(Part(piece, cut[0]))
            start = cut.end()
    return [*parts, Part(trimmed(start, len(text)))]
