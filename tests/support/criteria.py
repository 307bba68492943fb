"""Criteria read straight from a text."""

import textwrap

from skeptic_agents.criteria import read_criteria


def read(text, name="criteria.md"):
    return read_criteria([(name, text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())])


def native(*lines):
    return read(("### Criterion A: It works\n" + "\n".join(lines) + "\n").encode())


def one(*lines):
    (criterion,) = native(*lines).items
    return criterion


def item(*lines):
    (criterion,) = read(("## Acceptance Criteria\n\n- " + "\n  ".join(lines) + "\n").encode()).items
    return criterion


def commands(criteria):
    return {each.id: each.command for each in criteria.items}


def problems(criteria):
    return [(each.line, each.severity) for each in criteria.problems]
