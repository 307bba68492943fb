"""The ways to misread a file that cost most: a false PASS, a dropped criterion, a stray command, a leaked answer."""

import pytest

from tests.support.criteria import commands, item, native, one, problems, read


def under_heading(*lines):
    return read(("## Acceptance Criteria\n" + "\n".join(lines) + "\n").encode())


@pytest.mark.parametrize(
    ("lines", "judged"),
    [
        (["Command: `./count` yields 43 rows"], True),
        (["Command: `./count` → 43"], True),
        (["Command: `./count` exits 0, and logs each row"], True),
        (["Command: `./count` (returns 43)"], True),
        (["Command: ./count (should print 43)"], True),
        (["Command: `./count`", "**Evidence required:** a log of 43 rows"], True),
        (["Command: `./count`", "**Réussite :** 43 lignes"], True),
        (["Command: `./count` exits 0"], False),
        (["Command: `./count` from the root"], False),
        (["Command: ./count (from the root)"], False),
        (["Command: `./count`", "**Owner:** the data team"], False),
    ],
)
def test_words_around_a_command_count_when_they_ask_for_something(lines, judged):
    criterion = one(*lines)
    assert (criterion.command, criterion.needs_judgement) == ("./count", judged)


@pytest.mark.parametrize(
    ("text", "judged"),
    [
        *((text, True) for text in ("the report is green", "status: passed", "the code is clean", "'passed'")),
        *((text, False) for text in ("a zero exit status", "exit(0)", "the code compiles", "it reports no errors")),
    ],
)
def test_a_word_of_success_about_the_work_is_not_the_commands_success(text, judged):
    assert one("Command: ./check", f"Pass: {text}").needs_judgement is judged


@pytest.mark.parametrize(
    "script",
    ["# Check the chart\ntrue", "./send  # then check the inbox", "# Open the page and confirm the chart\n./start"],
)
def test_a_step_for_a_person_is_no_caption(script):
    assert one("Command:", "```bash", script, "```").manual_steps


@pytest.mark.parametrize(
    "lines",
    [
        ["What to verify: rows", "Correct answer: 43", "Command: ./count"],
        ["What to verify: rows Command to run: `./count` What PASS looks like: 43"],
        ["What to verify - rows", "Command to run - `./count`", "What PASS looks like - 43"],
        ["_What to verify_: rows", "__Command__: ./count", "_Pass_: 43"],
    ],
)
def test_what_to_verify_ends_where_the_next_label_starts(lines):
    criterion = one(*lines)
    assert (criterion.what, criterion.command, criterion.needs_judgement) == ("rows", "./count", True)


def test_a_command_outside_backticks_is_kept_from_the_coder_too():
    assert one("What to verify: ./count --all is right", "Command: ./count --all").what == "the command is right"


def test_an_expect_without_its_colon_is_still_checked():
    assert one("Command: ./count", "Fail: a mock", "Expect output is `43`").expect[0].value == "43"


def test_a_comment_in_an_unfenced_command_is_no_heading():
    assert one("Command:", "./first", "# Now the other", "./second").command == "./first\n# Now the other\n./second"


@pytest.mark.parametrize(
    ("lines", "command"),
    [
        (["Command: `./check`", "", "Afterwards:", "```bash", "rm -rf build", "```"], "./check"),
        (["Command: `./check`", "", "`./wipe` must never be run."], "./check"),
        (["Command: N/A", "`./wipe` did this once."], None),
        (["Command: N/A", "```bash", "./wipe", "```"], None),
        (["Command:", "Do not run this:", "```bash", "./wipe", "```"], None),
        (["Command: visual inspection"], None),
        (["Command: code review"], None),
        (["Command: check logs for errors"], None),
        (["```bash", "./check", "```", "If it fails, start again.", "```bash", "make clean", "```"], "./check"),
    ],
)
def test_only_the_check_is_run(lines, command):
    assert one(*lines).command == command


@pytest.mark.parametrize(
    "lines",
    [
        ["The README has this snippet", "```bash", "touch a", "```"],
        ["The docs are right", "- Verify: `npm test` is mentioned in them"],
        ["The Makefile has a target: `make test`"],
        ["`touch a` fails validation"],
    ],
)
def test_text_that_the_work_must_hold_or_refuse_is_not_run(lines):
    assert item(*lines).command is None


@pytest.mark.parametrize(
    "lines",
    [
        ["a. It exports", "b. It imports"],
        ["(1) It exports", "(2) It imports"],
        ["It must export.", "", "It imports."],
        ["- Setup: the wizard finishes", "- It imports"],
        ["- [ ] It exports", "### Dependencies", "- [ ] None are added"],
        ["| # | Criterion |", "|-|-|", "| 1 | It exports |", "", "| 2 | It imports |"],
        ["| Criterion |", "|-|", "| It exports |", "", "| # | Criterion |", "|-|-|", "| 2 | It imports |"],
    ],
)
def test_neither_of_two_criteria_is_dropped(lines):
    criteria = under_heading(*lines)
    assert (len(criteria.items), criteria.problems, criteria.setup) == (2, (), ())


@pytest.mark.parametrize(
    "lines",
    [
        ["**Dependencies:**", "- The lock file is current"],
        ["", "It must also import."],
        ["", "```text", "pytest", "```"],
    ],
)
def test_what_may_be_a_criterion_beside_a_list_is_warned_of(lines):
    assert problems(under_heading("- It exports", *lines)) == [(4, "warning")]


@pytest.mark.parametrize(
    "rows",
    [
        ["| Command | Expected |", "|-|-|", "| `./count` | 43 |"],
        ["| Criterion | Command | Required result |", "|-|-|-|", "| Rows | `./count` | 43 |"],
        ["| Criterion | Command | Expected |", "|-|-|-|", "| | `./count` | 43 |"],
    ],
)
def test_a_tables_expected_value_is_judged_and_not_told(rows):
    criteria = under_heading(*rows)
    (row,) = criteria.items
    assert (commands(criteria), row.needs_judgement, "43" in row.name + row.what) == ({"1": "./count"}, True, False)


@pytest.mark.parametrize("script", ["""test "$(./app)" = 'usage: app <file_name>'""", "./app <<< '<user_id>'"])
def test_text_that_is_compared_or_fed_in_is_no_placeholder(script):
    assert native(f"Command: `{script}`").problems == ()


@pytest.mark.parametrize(
    ("given", "then", "command"),
    [
        ("the changes", "all tests pass", "cargo test"),
        ("a database with ten orders", "all tests pass", None),
        ("a change that breaks the parser", "the run is red", None),
    ],
)
def test_a_given_that_only_names_the_work_lets_its_tests_run(given, then, command):
    assert item("**Tests**", f"- Given {given}", "- When running `cargo test`", f"- Then {then}").command == command


def test_a_command_that_tests_are_green_under_is_the_check():
    assert item("All tests are green under `cargo test`").command == "cargo test"


def test_the_coder_cannot_learn_the_command_from_a_heading():
    (criterion,) = read("### Criterion A: ./check --all succeeds\nCommand: `./check --all`\n").items
    assert criterion.name == "the command succeeds"


def test_prose_below_a_command_stands_in_for_a_missing_pass_text():
    lines = ["Command: `./count`", "", "The total comes to 43."]
    assert one(*lines).needs_judgement
    assert not one(*lines, "Pass: exit code 0").needs_judgement


@pytest.mark.parametrize(("above", "below"), [("Run:", "- Coverage above 80%"), ("", "Must cover 80% of lines.")])
def test_what_a_gate_asks_below_its_fence_is_not_shown_by_success(above, below):
    (criterion,) = read(f"# Quality Gates\n## Tests\n{above}\n```bash\npytest\n```\n{below}\n").items
    assert (criterion.command, criterion.needs_judgement) == ("pytest", True)


def test_a_table_of_gates_and_commands_is_read_under_any_heading():
    table = "| Gate | Command |\n|---|---|\n| Build | `pnpm build` |\n"
    assert commands(read(f"# Checks\n## Quick Reference\n{table}")) == {"1": "pnpm build"}
