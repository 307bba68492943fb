"""A last check on text that is allowed out, since output and a skeptic's words can quote what is withheld."""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property

from skeptic_agents.records import Criteria

GAP = "[…]"
_WORD = re.compile(r"\w+")
_RUN = 4
"""This many words in the same order are a quotation."""
# Runners and interpreters print these whatever a check says.
_EVERYDAY = re.compile(
    r"(?:\w*(?:error|exception|warning)|python[\d]*|utf8|traceback|localhost|assertion|directory|arguments?|failed|passed"
    r"|fail|pass|json|http|html|true|false|none|null|expected|received|undefined|connection|criterion)"
)


class Gate:
    """`in_project` says which of some words the project's own files hold: those are no secret from the coder."""

    def __init__(
        self,
        criteria: Criteria,
        task: str,
        hidden: Callable[[], Iterable[str]],
        in_project: Callable[[Set[str]], Set[str]],
    ) -> None:
        self._criteria = criteria
        self._task = task
        self._hidden = hidden
        self._in_project = in_project

    @cached_property
    def _public(self) -> list[str]:
        return _words(" \n".join([self._task, *(f"{each.name} {each.what}" for each in self._criteria.items)]))

    @cached_property
    def _asked(self) -> list[list[str]]:
        texts = [*self._criteria.setup, *self._criteria.teardown]
        for each in self._criteria.items:
            texts += [each.command or "", each.pass_text, each.fail_text, each.screenshot_reason]
            texts += [expectation.value for expectation in each.expect] + [key.text for key in each.keys]
        return [_words(text) for text in texts]

    @cached_property
    def _secrets(self) -> set[str]:
        words = {word for text in (*self._asked, *map(_words, self._hidden())) for word in text}
        return words - set(self._public)

    @cached_property
    def _quotations(self) -> set[tuple[str, ...]]:
        withheld = {run for text in (*self._asked, *map(_words, self._hidden())) for run in _runs(text)}
        return withheld - set(_runs(self._public))

    def admit(self, text: str, *, values: Iterable[str] = ()) -> str:
        """The text, with gaps where it repeats withheld words. `values` are expected values, however plain."""
        found = list(_WORD.finditer(text))
        words = [match[0].casefold() for match in found]
        suspects = {match[0] for match, word in zip(found, words, strict=True) if word in self._secrets}
        suspects = {word for word in suspects if _is_distinctive(word)}
        secret = suspects - self._in_project(suspects) if suspects else set()
        plain = {word for value in values for word in _words(value)} - set(self._public)
        out = {place for place, match in enumerate(found) if match[0] in secret or words[place] in plain}
        for place, run in enumerate(_runs(words)):
            if run in self._quotations:
                out.update(range(place, place + _RUN))
        pieces, start = [], 0
        for place in sorted(out):
            if place - 1 not in out or "\n" in text[start : found[place].start()]:
                pieces += [text[start : found[place].start()], GAP]
            start = found[place].end()
        return "".join([*pieces, text[start:]])


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[shift:] for shift in range(_RUN)), strict=False)


def _is_distinctive(word: str) -> bool:
    if _EVERYDAY.fullmatch(word.casefold()) or len(word) < 4:
        return False
    return len(word) > 8 or not word.isalpha() or not word[1:].islower()
