"""Regular expressions that are compiled on first use.

The reader has about a hundred, and a plain file needs few of them. Compiling them all would slow every `verify`.
"""

import re
from typing import Any, cast


class _Pending:
    def __init__(self, text: str, flags: int) -> None:
        self.pattern = text
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Pending(text, flags))
