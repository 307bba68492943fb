"""Renders the model-facing texts in prompts/."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2

_PACKAGE = Path(__file__).parent
# A wheel holds the prompts inside the package, and a checkout beside it.
FOLDER = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def render(template: str, /, **values: object) -> str:
    """Fill in `prompts/<template>.jinja`."""
    return _environment().get_template(f"{template}.jinja").render(values).strip()


def clip(text: str, limit: int) -> str:
    """Keep the head and tail of a long text, and say how much was left out."""
    if len(text) <= limit:
        return text
    head = limit // 3
    return f"{text[:head]}\n[… {len(text) - limit:,} characters left out …]\n{text[len(text) - (limit - head) :]}"


def without_escapes(text: str) -> str:
    """Output as a person reads it: no colour codes, and plain line ends."""
    if "\x1b" in text:
        text = re.sub(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))", "", text)
    return text.replace("\r\n", "\n") if "\r" in text else text
