"""Decides whether a command failed, from the statuses that its script reported."""

import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass

from skeptic_agents.evidence import syntax
from skeptic_agents.evidence.script import KILLS, Pipe, Script, Trace

_SEARCH = re.compile(r"(?:!\s+)?(?:\w+=\S*\s+)*(?:\S*/)?(?:git\s+|xargs\s+(?:-\S+\s+)*)?(?:[efzp]?grep|rg|ag|ack)\b")
_STOPS_READING = re.compile(r"(?:\S*/)?(?:head|read|grep\b.*\s-\w*[qm]|sed\b.*q\b|awk\b.*\bexit)")
_CANNOT_RUN = (126, 127)
_SIGPIPE = 128 + signal.SIGPIPE


@dataclass(frozen=True)
class Failure:
    symptom: str
    """What happened, in words that quote nothing from the criterion."""
    where: str = ""
    """The part of the criterion that it concerns."""
    status: int | None = None
    last: bool = False
    """It is only the last statement's status."""

    def __str__(self) -> str:
        return f"{self.symptom} ({self.where})" if self.where else self.symptom


@dataclass(frozen=True)
class Allowance:
    """What the criterion and the output excuse."""

    status: bool = False
    """An `Expect: exit` speaks for the last statement."""
    output: bool = False
    """The criterion states its output, and got it."""
    judged: bool = False
    """Judgement will be asked for in any case."""
    broken_pipe: bool = False
    """The output complains of a closed pipe."""


def failures(script: Script, trace: Trace, status: int, allow: Allowance) -> list[Failure]:
    return [*_statements(script, trace, status, allow), *_pipes(script, trace, allow), *dead_jobs(script, trace)]


def _statements(script: Script, trace: Trace, status: int, allow: Allowance) -> Iterator[Failure]:
    final = len(script.statements) - 1
    # The shell's own status belongs to the statement in which it ended.
    ended_in = min(max(trace.statuses, default=-1) + 1, final)
    for number, statement in enumerate(script.statements[: ended_in + 1]):
        got = (trace.statuses.get(number) or status) if number == ended_in else trace.statuses.get(number, 0)
        last = number == final or (number == ended_in and bool(re.search(r"\bex(?:it|ec)\b", statement.text)))
        if not got or (last and allow.status):
            continue
        if number != ended_in and (statement.handled or (statement.printed and (allow.output or allow.judged))):
            continue
        if got == 1 and allow.output and _ends_in_a_search(statement.text):
            continue
        what = "The command" if final == 0 else f"Step {number + 1} of {final + 1}"
        yield Failure(f"{what} exited with status {got}", statement.text if final else "", got, last)


def _ends_in_a_search(statement: str) -> bool:
    *before, last = syntax.pipelines(statement)
    plain = all(part.text.startswith("cd ") for part in before) and not last.text.startswith("!")
    return plain and bool(_SEARCH.match(syntax.stages(last.text)[-1]))


def _pipes(script: Script, trace: Trace, allow: Allowance) -> Iterator[Failure]:
    for number, status, stages in dict.fromkeys(trace.pipes):
        pipe = script.pipes[number]
        if script.statements[pipe.statement].handled:
            continue
        if pipe.text.startswith("!") and stages and stages[-1] in _CANNOT_RUN:
            yield Failure(f"A program could not be run (status {stages[-1]})", pipe.text, stages[-1])
        if status and not trace.statuses.get(pipe.statement):
            continue  # The command saw this pipe fail, and dealt with it.
        for place, got in enumerate(stages[:-1]):
            if got and not _excused(pipe, place, got, allow):
                yield Failure(f"The left side of a pipe exited with status {got}", pipe.text, got)


def _excused(pipe: Pipe, place: int, status: int, allow: Allowance) -> bool:
    if status == _SIGPIPE or (status == 1 and allow.output):
        return True
    known = place < len(pipe.stages)
    if status == 1 and pipe.text.startswith("!") and known and _SEARCH.match(pipe.stages[place]):
        return True
    # Python, Node and curl turn a closed pipe into an error of their own.
    return allow.broken_pipe and any(_STOPS_READING.match(stage) for stage in pipe.stages[place + 1 :])


def dead_jobs(script: Script, trace: Trace) -> Iterator[Failure]:
    for number, status in trace.jobs.items():
        later = " ".join(statement.text for statement in script.statements[number + 1 :])
        waited_for = re.search(r"\bwait\s+[\"$%]", later)
        if status and not waited_for and not (KILLS.search(later) and status > 128):
            yield Failure(f"A background process died with status {status}", script.statements[number].text, status)
