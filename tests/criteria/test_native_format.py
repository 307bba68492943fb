import pytest

from skeptic_agents.criteria import load_criteria, read_criteria
from skeptic_agents.errors import UsageError
from skeptic_agents.records import Kind
from tests.support.criteria import commands, native, one, problems, read

FILE = """\
# specs/exit-criteria.md

## Task: Add a café menu

Setup: `mkdir -p build`
Teardown:
```bash
rm -rf build
```
Tests may change: `tests/test_menu*.py`, `tests/data/**`

### Criterion A: Export works
What to verify: `shop export` writes one row per order.
Command to run (if applicable): `python -m shop export | wc -l`
What PASS looks like: a header and 42 rows
What FAIL looks like: a mocked database
Expect: output is `43`
Expect: exit 0
Kind: e2e
Timeout: 1m30s
Retries: 2
Scrutiny: 3
Screenshot accepted: the page never moves

### Criterion B: Later (DEFERRED)
Command: deploy <cluster>

## Order of work

- A comes before B.
"""


def test_every_label_is_read():
    criteria = read(FILE)
    first, second = criteria.items
    assert (criteria.task, criteria.setup, criteria.teardown) == (
        "Add a café menu",
        ("mkdir -p build",),
        ("rm -rf build",),
    )
    assert criteria.tests_may_change == ("tests/test_menu*.py", "tests/data/**")
    assert (first.id, first.name, first.line) == ("A", "Export works", 12)
    assert first.what == "`shop export` writes one row per order."
    assert first.command == "python -m shop export | wc -l"
    assert (first.pass_text, first.fail_text) == ("a header and 42 rows", "a mocked database")
    assert [(each.kind, each.value) for each in first.expect] == [("is", "43"), ("exit", "0")]
    assert (first.kind, first.timeout, first.retries, first.scrutiny) == (Kind.E2E, 90, 2, 3)
    assert first.screenshot_reason == "the page never moves"
    assert first.text == FILE[FILE.index("### Criterion A") : FILE.index("\n\n### Criterion B")]
    assert second.deferred and not first.deferred
    assert criteria.problems == ()


@pytest.mark.parametrize(
    "data",
    [
        FILE.replace("\n", "\r\n").encode(),
        FILE.replace("\n", "\r").encode(),
        FILE.replace("Kind: e2e", "\x1b[32mKind: e2e\x1b[0m").encode(),
        *(FILE.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        FILE.replace(" ", "\xa0").encode(),
        FILE.replace(" ", "\xa0").encode("cp1252"),
    ],
    ids=range(11),
)
def test_how_a_file_was_saved_changes_nothing(data):
    assert read(data) == read(FILE)


def test_any_edit_changes_the_hash():
    edits = [("43", "44"), ("mkdir", "mkdirs"), ("a mocked", "no"), ("1m30s", "2m"), ("(DEFERRED)", "")]
    assert len({read(FILE).hash, *(read(FILE.replace(*edit)).hash for edit in edits)}) == len(edits) + 1


@pytest.mark.parametrize(
    "body",
    [
        "**Commands to run:** `make check`\n**Pass condition**: 42 rows",
        "- **Command:** make check\n- **Expected result:** 42 rows",
        "* Command: `make check`\n* PASS: 42 rows",
        "1. Command: `make check`\n2. What PASS looks like: 42 rows",
        "COMMAND TO RUN (IF APPLICABLE): make check\nWHAT PASS LOOKS LIKE: 42 rows",
        "#### Command\n\n```sh\nmake check\n```\n\n#### What PASS looks like\n\n42 rows",
        "### Command to run\nmake check\n### What PASS looks like\n42 rows",
        "**Command**\n\n    make check\n\n__Pass criteria:__\n42 rows",
        "Command:\n`make check`\n\nWhat PASS looks like:\n42 rows\n---",
        "Command: ```bash\nmake check\n```\n*What PASS looks like:* 42 rows",
        "- Command:\n  ~~~\n  $ make check\n  ~~~\n- Passes when: 42 rows",
        "> Command: `make check` (from the root)\n> Pass: 42 rows",
        "    Command: `make check`\n    Pass: 42 rows",
        "命令：`make check`\n预期结果：42 rows",
        "<details>\n\nVerify: `make check`\nExpected: 42 rows <!-- as of today -->",
        "What to verify: rows\n```bash\nmake check\n```\nPass: 42 rows",
        "| Field | Value |\n|---|---|\n| Command | `make check` |\n| **What PASS looks like** | 42 rows |",
    ],
)
def test_labels_are_read_however_they_are_written(body):
    criteria = native(body)
    assert [(each.command, each.pass_text) for each in criteria.items] == [("make check", "42 rows")]
    assert criteria.problems == ()


@pytest.mark.parametrize(
    "heading",
    [
        "# Criterion {}: Name",
        "###### criterion {} - Name",
        "## Criterion {} — Name ##",
        "## Criterion {}. Name",
        "## Criterion {}) Name",
        "## Criterion {} Name",
        "###Criterion {}: Name",
        "### ✅ **Criterion {}:** Name",
        "**Criterion {}: Name**",
        "Criterion {}: Name",
        "Criterion {}: Name\n----",
        "### Kriterium {}：Name",
        "### Criteria {}: Name",
        "### Criteron {}: Name",
        "### {}. Name",
        "- **Criterion {}: Name**",
    ],
)
def test_a_heading_may_have_any_level_and_separator(heading):
    criteria = read("".join(f"{heading.format(id)}\nWhat to verify: x\nCommand: `test -f {id}`\n\n" for id in "AB"))
    assert [(each.id, each.name, each.command) for each in criteria.items] == [
        ("A", "Name", "test -f A"),
        ("B", "Name", "test -f B"),
    ]


def test_a_criterion_under_a_deeper_heading_is_not_swallowed():
    assert commands(read("## Criterion A: x\nCommand: a\n#### Criterion B: y\nCommand: b\n")) == {"A": "a", "B": "b"}


def test_comments_in_a_fence_are_not_headings_or_labels():
    script = "# Build it\nmake\n\n## Expect: nothing\ncat <<EOF\n### Criterion Z: text\nKind: none\nEOF"
    criteria = native("Command:", "```bash", script, "```")
    assert commands(criteria) == {"A": script}
    assert criteria.problems == ()


def test_a_fence_left_open_is_an_error_and_hides_no_criterion():
    criteria = native("Command:", "```bash", "make", "", "### Criterion B: y", "Command:", "```bash", "false", "```")
    assert commands(criteria) == {"A": "make", "B": "false"}
    assert [(each.line, each.criterion) for each in criteria.errors] == [(3, None)]


@pytest.mark.parametrize(
    "value",
    ["N/A", "`n/a`", "(none)", "None - manual check", "—", "", "`/review:all src`", "/qa", "`docs/plan.md`",
     "Open the page and look at it", "open the page and look", "Visual inspection", "make sure that it works",
     "Look at `index.html`", "ask a colleague to try it", "手动检查页面", "\n```bash\n# nothing yet\n```"],
)  # fmt: skip
def test_what_is_not_shell_is_not_a_command(value):
    criteria = native(f"Command: {value}")
    assert (criteria.items[0].command, criteria.errors) == (None, ())


@pytest.mark.parametrize(
    "value",
    ["true", ":", "/bin/true", "! grep -r TODO .", "[ -f a ]", "(cd web && npm test)", "CI=1 ./check",
     "echo the end", "echo `date` | grep 20", "test -f a.txt", "find . -name '*.py'", "nonesuch-tool",
     "cat README.md", "echo **bold**", "Rscript check.R", "exit 3", "for f in a b; do test -f $f; done",
     "go test ./..."],
)  # fmt: skip
def test_shell_is_taken_as_written_with_or_without_backticks(value):
    assert one(f"Command: {value}").command == value
    assert one(f"Command: `{value}`").command == value


@pytest.mark.parametrize(
    ("value", "command"),
    [
        ("`make` and then `make check`", "make\nmake check"),
        ("\n- `make`\n- `make check`", "make\nmake check"),
        ("\nmake\nmake check", "make\nmake check"),
        ("\n```\nmake\n```\n\n```bash\nmake check\n```", "make\nmake check"),
        ("\n```\nmake\n```\nIt prints:\n```\nrm old.o\n```", "make"),
        ("\n```console\n$ make \\\n  all\nrm old.o\n```", "make \\\n  all"),
        ("Run `make`", "make"),
        ("`make \\\n  all`", "make \\\n  all"),
        ("./none", "./none"),
        ("`make` (never `rm -rf build`)", "make"),
        ("`make`\n\nDo not use `rm -rf build`.", "make"),
        ("make\nThis takes a minute.", "make"),
    ],
)
def test_a_command_may_come_in_pieces_among_words(value, command):
    assert one(f"Command: {value}").command == command


@pytest.mark.parametrize(
    ("name", "deferred"),
    [
        ("Cache (DEFERRED — next task)", True),
        ("DEFERRED cache", True),
        ("Cache [deferred]", True),
        ("Cache - Deferred", True),
        ("Deferred payments are charged", False),
        ("Cache (NOT DEFERRED)", False),
        ("`DEFERRED` is a status", False),
    ],
)
def test_deferred_is_a_marker_and_not_any_use_of_the_word(name, deferred):
    assert read(f"### Criterion A: {name}\nCommand: make\n").items[0].deferred is deferred


def test_words_in_the_task_neither_defer_criteria_nor_add_any():
    text = "## Task: Edit acceptance criteria (DEFERRED ones too)\n- a remark\n### Criterion A: x\nCommand: make\n"
    assert [(each.id, each.deferred) for each in read(text).items] == [("A", False)]


def test_repeated_ids_are_made_unique_and_stay_so_as_the_file_grows():
    text = "".join(f"### Criterion {id}: x\nCommand: make\n" for id in ("A", "a", "A-2", "A"))
    criteria = read(text)
    assert list(commands(criteria)) == ["A", "a-3", "A-2", "A-4"]
    assert problems(criteria) == [(3, "warning"), (7, "warning")]
    assert list(commands(read(text + "### Criterion A: y\n")))[:4] == list(commands(criteria))


def test_several_files_make_one_set():
    criteria = read_criteria([("team.md", b"### Criterion A: x\nCommand: a\n"), ("task.md", FILE.encode())])
    assert [(each.id, each.path) for each in criteria.items] == [("A", "team.md"), ("A-2", "task.md"), ("B", "task.md")]
    assert criteria.task == "Add a café menu"


@pytest.mark.parametrize("label", ["Expcet", "Exepct", "Expet"])
def test_a_misspelt_label_is_read_and_reported(label):
    criteria = native("Comand: `make`", f"{label}: exit 2")
    assert (criteria.items[0].command, criteria.items[0].expect[0].value) == ("make", "2")
    assert problems(criteria) == [(2, "warning"), (3, "warning")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("## Notes\n- [ ] The import works too", (4, "warning")),
        ("## Notes\nExpect: exit 2", (4, "error")),
        ("## Notes\nTimeout: 5s", (4, "warning")),
        ("<!--\n### Criterion B: y\n-->", (4, "warning")),
        ("## Example\n```\n### Criterion B: y\n```", (5, "warning")),
        ("### B. Import works\nIt reads the file.", (3, "warning")),
        ("What to verify: one\nWhat to verify: two", (4, "warning")),
        ("Setup: make db", (3, "error")),
    ],
)
def test_what_was_not_read_is_reported_with_its_line(text, problem):
    criteria = native("Command: make", text)
    assert (len(criteria.items), problems(criteria)) == (1, [problem])


def test_teardown_may_stand_at_the_foot_of_the_file():
    assert native("Command: make", "", "---", "Teardown: make clean").teardown == ("make clean",)


def test_the_coder_is_not_told_the_command():
    criterion = one("What to verify: `make check` is green", "Command: `make check`", "Expected exit code: 2")
    assert criterion.what == "the command is green"


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (b"", "### Criterion A"),
        (b"# Exit criteria\n\nNothing yet.\n", "### Criterion A"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a text file"),
        (b"x" * 1_100_000, "1 MB"),
        (b"### Criterion A: x\n" * 1001, "1,000"),
    ],
    ids=range(5),
)
def test_an_unusable_file_is_refused_with_the_remedy(data, says):
    with pytest.raises(UsageError, match=says):
        read(data)


def test_files_are_found_from_the_root_and_read_once(tmp_path):
    with pytest.raises(UsageError, match="skeptic init"):
        load_criteria(root=tmp_path)
    (tmp_path / "specs").mkdir()
    with pytest.raises(UsageError, match="cannot be read"):
        load_criteria("specs", root=tmp_path)
    (file := tmp_path / "specs/exit-criteria.md").write_text(FILE)
    assert load_criteria(root=tmp_path) == load_criteria(file, "specs/exit-criteria.md", root=tmp_path)
    assert load_criteria(root=tmp_path).sources == ("specs/exit-criteria.md",)
