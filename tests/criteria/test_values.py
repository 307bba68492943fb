import pytest

from skeptic_agents.records import Kind
from tests.support.criteria import native, one, read


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("exit 2", [("exit", "2")]),
        ("Exit code `2`.", [("exit", "2")]),
        ("`exit 2`", [("exit", "2")]),
        ("exit non-zero", [("nonzero", "")]),
        ("output is empty", [("empty", "")]),
        ("output is `empty`", [("is", "empty")]),
        ("OUTPUT IS `Two  Spaces`", [("is", "Two  Spaces")]),
        ("output contains `` a `b` ``", [("contains", "a `b`")]),
        ("output contains `**a** and b, c`", [("contains", "**a** and b, c")]),
        ("output lacks “Traceback”", [("lacks", "Traceback")]),
        (r"output matches `^\d+ (a|b)$`", [("matches", r"^\d+ (a|b)$")]),
        ("file `out/a b.csv` exists", [("file", "out/a b.csv")]),
        ("at least 1 test passes", [("tests", "1")]),
        ("exit 1, and output contains `no`", [("exit", "1"), ("contains", "no")]),
        ("\n- exit 1\n- output lacks `x`", [("exit", "1"), ("lacks", "x")]),
        ("output is\n```\na\nb\n```", [("is", "a\nb")]),
        ("exit 1\n\nSome words about it.", [("exit", "1")]),
    ],
)
def test_an_expectation_is_read(text, facts):
    criteria = native("Command: make", f"Expect: {text}")
    assert [(each.kind, each.value) for each in criteria.items[0].expect] == facts
    assert criteria.problems == ()


@pytest.mark.parametrize(
    "line",
    ["Expect:", "Expect: it works", "Expect: exit 256", "Expect: exit 1 or 2", "Expect: output matches `(`",
     "Expect: output contains `a` or `b`", "Expect: output contains ``", "Expect: output is nice", "Kind: unit",
     "Timeout: soon", "Timeout: 0", "Timeout: -5s", "Timeout: 5 parsecs", "Retries: -1", "Retries: 1.5",
     "Scrutiny: 4", "Type: hello there", 'Type: wait "open', "Type: wait Enter", "Type: send"],
)  # fmt: skip
def test_a_value_that_cannot_be_read_is_an_error_with_its_fix(line):
    (error,) = native("Command: make", line).problems
    assert (error.line, error.severity, error.criterion) == (3, "error", "A")
    assert error.fix


def test_two_different_timeouts_are_an_error():
    assert native("Timeout: 5s", "Timeout: 6s").errors


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("`10m`", 600), ("1.5 hours", 5400), ("500ms (quick)", 0.5)])
def test_a_timeout_may_have_any_unit(text, seconds):
    assert one(f"Timeout: {text}").timeout == seconds


@pytest.mark.parametrize(
    ("text", "globs"), [("Yes.", ("*",)), ("no", ()), ("tests/*.py, *.snap", ("tests/*.py", "*.snap"))]
)
def test_tests_may_change_takes_yes_no_or_globs(text, globs):
    assert read(f"Tests may change: {text}\n\n### Criterion A: x\n").tests_may_change == globs


@pytest.mark.parametrize(
    "script",
    [
        r'wait "Name?", send "Ada\r", send "\e[A", send "\x03"',
        r"wait for `Name?` then type `Ada` and press Enter; Up; Ctrl-C",
        '\n- wait "Name?"\n- "Ada" <Enter>\n- arrow up\n- ^C',
        "wait 'Name?'\nType: `Ada\\r`\nType: Up, ctrl+c",
    ],
)
def test_keys_may_be_scripted_in_several_ways(script):
    criterion = one("Command: ./ask", f"Type: {script}")
    wait, *sends = criterion.keys
    assert (wait.action, wait.text, criterion.kind) == ("wait", "Name?", Kind.TERMINAL)
    assert "".join(step.text for step in sends if step.action == "send") == "Ada\r\x1b[A\x03"


@pytest.mark.parametrize(
    "text",
    ["", "N/A", "exit code 0", "Exits with status `0`.", "all tests pass", "The command succeeds",
     "exit 0, no errors", "`make check` exits 0", "\n- the build completes successfully\n- no test failures",
     "Green", "所有测试通过", "returns 0", "tests pass with 0 failures"],
)  # fmt: skip
def test_a_wish_for_success_needs_no_judgement(text):
    criterion = one("Command: make check", f"What PASS looks like: {text}")
    assert (criterion.needs_judgement, criterion.expect, criterion.suggested_expect) == (False, (), "")


@pytest.mark.parametrize(
    "text",
    ["a header and 42 rows", "prints OK", "`OK`", '"PASS"', "exit 0 and prints the total", "all 12 tests pass",
     "0 tests pass", "tests do not pass", "passes with no warnings", "passes in < 1s", "`other tool` exits 0",
     "输出包含标题", "0", "OK"],
)  # fmt: skip
def test_anything_more_needs_judgement_unless_an_expect_settles_it(text):
    assert one("Command: make check", f"What PASS looks like: {text}").needs_judgement
    assert not one("Command: make check", f"What PASS looks like: {text}", "Expect: exit 0").needs_judgement


@pytest.mark.parametrize("more", ["- [ ] has a header", "**Output:** 43", "It must print 43.", "Expected rows: 43"])
def test_a_demand_under_no_known_label_is_not_passed_over(more):
    assert one("Command: `make check`", "", more).needs_judgement


@pytest.mark.parametrize(
    ("command", "text", "expect", "suggested"),
    [
        ("./app --bad", "exits with code 2", ["exit 2"], ""),
        ("./app --bad", "The command fails with a non-zero exit code", ["exit non-zero"], ""),
        ("grep -r TODO src", "no output", ["output is empty"], ""),
        ("./app --bad", "exit code 2 and a usage message", [], "Expect: exit 2"),
        ("./app --bad", "an error that names the flag", [], "Expect: exit non-zero"),
        ("./app --bad", "does not exit with code 2", [], ""),
        ("grep -r TODO src", "no matches", [], "Expect: output is empty"),
        ("grep -rc TODO a.py", "no TODO is left", [], "Expect: output is `0`"),
        ("./app", "prints the total without errors", [], ""),
        ("pytest tests/test_errors.py", "bad input is rejected with an error", [], ""),
        ("python check_input.py", "bad input is rejected", [], ""),
        ("git status --porcelain", "`git status --porcelain` is empty", ["output is empty"], ""),
        ("! ./app --bad", "the flag is rejected", [], ""),
        ("./app --bad; test $? -eq 2", "exits with code 2", [], ""),
    ],
)
def test_a_wish_for_an_error_or_silence_is_read_or_suggested(command, text, expect, suggested):
    criterion = one(f"Command: `{command}`", f"What PASS looks like: {text}")
    assert ([each.text for each in criterion.expect], criterion.suggested_expect) == (expect, suggested)
    assert criterion.needs_judgement is not bool(expect)
