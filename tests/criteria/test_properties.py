import contextlib
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeptic_agents.criteria.writing import letters, write_criteria
from skeptic_agents.errors import UsageError
from skeptic_agents.records import Criteria, Criterion, Expectation, Keystroke, Kind
from tests.support.criteria import read
from tests.support.criteria_shapes import SHAPES

LINES = sorted({line[8:] for text, _, _ in SHAPES.values() for line in text.split("\n")})
MARKS = [
    "\n",
    "\n",
    "\n",
    " ",
    "`",
    "```",
    "**",
    "# ",
    "- ",
    "[ ] ",
    "|",
    "---",
    "<!--",
    "-->",
    ":",
    "'",
    '"',
    "\\",
    "<a>",
]
LABELS = [
    "### Criterion A: x\n",
    "Command: ",
    "Expect: ",
    "Type: ",
    "Timeout: ",
    "Setup: ",
    "Pass: ",
    "Given ",
    "Then ",
]
fragments = st.one_of(st.sampled_from(MARKS + LABELS), st.sampled_from(LINES).map("{}\n".format), st.text(max_size=4))
values = st.recursive(
    st.none() | st.integers() | fragments,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["id", "title", "userStories", "acceptanceCriteria", "verifyCommand", "then"]), inner
        )
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.binary() | st.lists(fragments, max_size=30).map(lambda parts: "".join(parts).encode()))
def test_any_file_is_read_or_refused(data):
    with contextlib.suppress(UsageError):
        ids = [each.id.casefold() for each in read(data).items]
        assert all(ids) and len(set(ids)) == len(ids)


@settings(max_examples=100)
@given(values)
def test_any_json_is_read_or_refused(value):
    with contextlib.suppress(UsageError):
        assert all(each.id and each.line for each in read(json.dumps(value), "prd.json").items)


words = st.lists(st.sampled_from(MARKS + LABELS + ["rows", "é", "DEFERRED"]), max_size=6).map("".join)
literal = st.text("ab `*\"'\\,é", min_size=1, max_size=6)
expectations = st.one_of(
    st.builds(Expectation, st.sampled_from(["contains", "lacks", "file"]), literal),
    st.builds(Expectation, st.sampled_from(["exit", "tests"]), st.integers(0, 255).map(str)),
    st.builds(Expectation, st.sampled_from(["nonzero", "empty"])),
    st.builds(Expectation, st.just("is"), st.sampled_from(["", "43", "a\n```\nb"])),
)
scripts = ["make", "echo `date`", "a\n\n# Check it\nb", "cat <<E\n### Criterion Z: x\n```\nE", "grep '**a**: b' | wc"]
criteria = st.builds(
    Criterion,
    id=st.just(""),
    name=words,
    what=words,
    pass_text=words,
    fail_text=words,
    command=st.sampled_from(scripts),
    expect=st.lists(expectations, min_size=1, max_size=2).map(tuple),
    kind=st.sampled_from(Kind),
    timeout=st.sampled_from([0.25, 10.0, 600.0]),
    retries=st.integers(0, 3),
    scrutiny=st.integers(1, 3),
    deferred=st.booleans(),
    keys=st.lists(
        st.builds(Keystroke, st.sampled_from(["wait", "send"]), st.text(min_size=1, max_size=4)), max_size=2
    ).map(tuple),
)


def checks(criterion):
    facts = [(each.kind, each.value) for each in criterion.expect]
    names = ("id", "command", "kind", "timeout", "retries", "scrutiny", "deferred", "keys")
    return facts, [getattr(criterion, name) for name in names]


@settings(max_examples=80)
@given(words, st.lists(criteria, min_size=1, max_size=3), st.lists(st.sampled_from(scripts), max_size=2))
def test_what_is_written_is_read_back(task, items, setup):
    items = tuple(replace(each, id=letters(index * 25)) for index, each in enumerate(items))
    again = read(write_criteria(Criteria(task, items, "", setup=tuple(setup))).encode())
    assert list(map(checks, again.items)) == list(map(checks, items))
    assert (again.setup, again.errors) == (tuple(setup), ())


@pytest.mark.parametrize("shape", SHAPES)
def test_converting_a_shape_keeps_what_decides_its_verdicts(shape):
    before = read(SHAPES[shape][0])
    after = read(write_criteria(before))
    assert [(checks(each), each.name, each.needs_judgement, each.suggested_expect) for each in after.items] == [
        (checks(each), each.name, each.needs_judgement, each.suggested_expect) for each in before.items
    ]
    assert after.problems == ()


def test_a_list_nested_without_end_does_not_exhaust_the_stack():
    text = "".join(f"{' ' * depth}- Acceptance criteria:\n" for depth in range(1100))
    assert len(read(f"- [ ] It works\n\n{text}".encode()).items) == 1
