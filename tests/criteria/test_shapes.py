import json

import pytest

from skeptic_agents.errors import UsageError
from tests.support.criteria import commands, item, problems, read
from tests.support.criteria_shapes import SHAPES


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_criteria_and_only_its_checks(shape):
    text, expected, warned = SHAPES[shape]
    criteria = read(text)
    assert list(commands(criteria).items()) == list(expected.items())
    assert problems(criteria) == [(line, "warning") for line in warned]
    assert criteria.setup == ()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_coder_is_never_told_a_command(shape):
    for each in read(SHAPES[shape][0]).items:
        assert each.name
        assert not any(line in each.name + each.what for line in (each.command or "").splitlines())


@pytest.mark.parametrize(
    ("sentence", "command", "judged"),
    [
        ("`npm test` passes", "npm test", False),
        ("[x] All tests pass: `make test`", "make test", False),
        ("`ruff check .` and `mypy src` are clean", "ruff check .\nmypy src", False),
        ("Type check clean (`mypy --strict`)", "mypy --strict", False),
        ("`./scripts/check.sh` exits 0", "./scripts/check.sh", False),
        ("**Lint**: `npm run lint` passes", "npm run lint", False),
        ("cargo test passes", "cargo test", False),
        ("Tests pass: uv run pytest -q exits 0", "uv run pytest -q", False),
        ("Full build passes: dotnet build App.sln", "dotnet build App.sln", False),
        ("Run `shop export --csv` and see 43 rows", "shop export --csv", True),
        ("`pytest` passes with coverage over 90%", "pytest", True),
        ("Big files load quickly: `pytest tests/big`", "pytest tests/big", True),
        ("`curl -s localhost/health` returns `ok`", "curl -s localhost/health", True),
    ],
)
def test_a_command_given_as_the_check_is_run(sentence, command, judged):
    criterion = item(sentence)
    assert (criterion.command, criterion.needs_judgement) == (command, judged)


@pytest.mark.parametrize(
    "sentence",
    ["[x] `src/app.py` exists", "`rm -rf build` succeeds", "Never run `make test` as root",
     "`config.json` contains `a: 1`", "The README documents `npm test`", "Install with: `pip install shop`",
     "`npm test` passes when the UI is touched", "`npm run dev` succeeds", "`git push origin main` succeeds",
     "Run `shop show <id>`", "`/review all` passes", "make sure tests pass", "Typecheck passes",
     "go to the page and check", "`export()` returns 0", "`GET /a` returns 200", "bun test (or scoped test) passes",
     "dotnet build succeeds for the core project", "`tests/test_a.py` passes",
     "Bad input is refused:\n  - `./app --bad`", "Timeout: requests give up after a while",
     "`find` returns the user"],
)  # fmt: skip
def test_a_command_that_is_only_mentioned_is_left_to_the_skeptic(sentence):
    criterion = item(sentence)
    assert (criterion.command, criterion.needs_judgement) == (None, True)


def test_the_outcome_of_an_inline_command_is_kept_from_the_coder():
    criterion = item("The export is whole: `./count.sh` prints `43`")
    assert (criterion.name, criterion.what, "43" in criterion.pass_text) == ("The export is whole",) * 2 + (True,)


def test_a_scenario_that_wants_an_error_is_not_blamed_for_one():
    criterion = item("**Old flag is gone**", "- When running `shop -i`", "- Then an error names the flag")
    assert (criterion.name, criterion.command, criterion.suggested_expect) == (
        "Old flag is gone",
        "shop -i",
        "Expect: exit non-zero",
    )


def test_labels_under_an_item_count():
    criterion = item("Export works", "- Command: `./export | wc -l`", "- Expect: output is `43`", "- Timeout: 5s")
    assert (criterion.what, criterion.expect[0].value, criterion.timeout) == ("Export works", "43", 5)


def test_a_gate_with_more_requirements_than_its_command_needs_judgement():
    gates = read(SHAPES["gates"][0]).items
    assert [gate.needs_judgement for gate in gates] == [True, True, False, True]


def test_only_a_marker_defers_an_item():
    assert item("(DEFERRED) Works offline").deferred
    assert not item("Constraints are INITIALLY DEFERRED").deferred


def test_a_story_is_checked_whatever_it_claims():
    story = {"id": "S", "title": "Export", "passes": True, "verifyCommand": "false", "acceptanceCriteria": ["Has rows"]}
    check, judged = read(json.dumps({"userStories": [story]}, indent=1)).items
    assert (check.command, check.needs_judgement, check.deferred, check.line) == ("false", False, False, 7)
    assert (judged.what, judged.needs_judgement, judged.line) == ("Has rows", True, 9)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('{"project": "x", "spec_file": "a.md"}', "### Criterion A"),
        ('{"userStories": [\n1,]}', "prd.json:2"),
        ("[" * 9999, "JSON"),
    ],
    ids=range(3),
)
def test_a_prd_with_nothing_readable_is_refused(text, says):
    with pytest.raises(UsageError, match=says):
        read(text, "prd.json")
