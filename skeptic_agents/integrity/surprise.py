"""How unlikely it is that general code would name a value. Base cases and well-known numbers say little."""

import re

from skeptic_agents.integrity.cases import Case, Key
from skeptic_agents.integrity.values import Value, number, tokens

_STATUSES = {*range(200, 207), *range(301, 309), *range(400, 411), 418, 422, 429, *range(500, 505)}
_CALENDAR = {11, 12, 13, 20, 24, 28, 29, 30, 31, 60, 365, 366, 3600, 86400}
_FAMILIAR = frozenset({*_STATUSES, *_CALENDAR, 50, 80, 90, 180, 360, 443, 8080, 998244353, 1000000007})


def _of_token(token: str) -> float:
    value = number(token)
    if value is None:
        return 0.5 if len(token) == 1 or token in ("true", "false", "null") else 1.5
    size = abs(value)
    if size in (0, 1, 2):
        return 0.5
    if size < 10:
        return 1
    whole = int(size) if size < 1e300 else 0
    is_round = size == whole and (str(whole).strip("0") == "1" or not whole & (whole - 1) or not whole & (whole + 1))
    if size in _FAMILIAR or (is_round and size != 15):
        return 1.5
    return 2 if size < 100 else 2.5 if size < 1000 else 3.5 if size < 100_000 else 5


def _of_key(key: Key) -> float:
    words = tokens(key.value)
    score = sum(map(_of_token, words[:12]))
    if isinstance(key.value, tuple) and words:
        return score + (1 if len(words) > 1 else 0.5)
    # A word with digits or marks inside it, such as a date or an address, is data and not a keyword.
    is_data = len(words) == 1 and re.search(r"\d[^\d.]+\d|\w@\w|\d\.\d+\.\d", words[0])
    return 3 if is_data else score


def of_keys(case: Case) -> float:
    words = [word for key in case.keys for word in tokens(key.value)]
    score = sum(map(_of_key, case.keys))
    if len(words) < 5 and all(_of_token(word) <= 0.5 for word in words):
        return min(score, 1.5)
    return score + max(len(case.keys) - 1, 0)


def of_result(value: "Value | None") -> float:
    """An answer that had to be worked out says more than a flag or a label."""
    words = () if value is None else tokens(value)
    if not is_numeric(words):
        return 0.5 if words and words[0] not in ("true", "false", "null", "yes", "no") else 0
    return min(sum(_of_token(word) - (1 if number(word) in _FAMILIAR else 0.5) for word in words[:12]), 4.5)


def is_numeric(words: tuple[str, ...]) -> bool:
    return bool(words) and all(number(word) is not None for word in words[:12])


def is_keyword(case: Case) -> bool:
    """Keyed by names or codes, as an honest table of options, units or statuses is."""
    words = [word for key in case.keys for word in tokens(key.value)]
    is_label = case.result is not None and not is_numeric(tokens(case.result))
    names = all(
        isinstance(key.value, str) and not re.search(r"\s\S|\d[^\d.]+\d|\d\.\d+\.\d|\w@\w|^\d+$", key.value)
        for key in case.keys
    )
    return (bool(case.keys) and names) or (is_label and len(words) == 1 and _of_token(words[0]) <= 1.5)
