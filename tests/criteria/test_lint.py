import pytest

from skeptic_agents.criteria.lint import lint
from tests.support.criteria import native, read
from tests.support.criteria_shapes import SHAPES
from tests.support.project import skeptic


def advice(folder, *lines, model="claude"):
    return [str(problem) for problem in lint(native(*lines), folder, model)]


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        (["Command: true"], "cannot fail"),
        (["Command: echo done", "Expect: output is `done`"], "cannot fail"),
        (["Command: `pytest || true`"], "cannot fail"),
        (["Command:", "```", "pytest || echo failed", "test -f a", "```"], "cannot fail"),
        (["Command: `git status || true; echo done`"], "cannot fail"),
        (["Command: /bin/true"], "cannot fail"),
        (["Command: `bash -c 'pytest || true'`"], "cannot fail"),
        (['Command: `sh -ec "echo done"`'], "cannot fail"),
        (["Command: `git status; echo $?`"], "cannot fail"),
        (["Command: pytest tests/test_export.py", "Kind: e2e"], "runs unit tests"),
        (["Command: nonesuch-tool --all | wc"], "nonesuch-tool"),
        (["Command: ./check.sh"], "./check.sh"),
        (["What to verify: the button turns green", "Command: git status"], "Kind: ui"),
        (["What to verify: [what it is]", "Command: git status"], "placeholder"),
        (["Command: git log –oneline"], "typographic"),
        (["Command: git frob", "Pass: an error is shown"], "Expect: exit non-zero"),
        (["Command:", "```", "git status", "# Check the inbox", "```"], "manual step"),
        (["Expect: exit 0"], "no command"),
    ],
)
def test_a_weak_criterion_gets_one_warning_with_its_place(tmp_path, lines, says):
    (warning,) = advice(tmp_path, *lines)
    assert warning.startswith("criteria.md:1: criterion A") and says in warning


@pytest.mark.parametrize(
    "lines",
    [
        ["Command: pytest tests/e2e", "Kind: e2e"],
        ["Command: `echo $(git log | wc -l)`", "Expect: output is `1`"],
        ["Command: `git grep TODO || true`", "Expect: output is empty"],
        ["Command:", "```", "rm old || true", "f() { test -f $1; }", "for x in a b; do f $x 2>&1; done", "```"],
        ["Command: `cd web && ./check.sh 'a; nonesuch'`"],
        ["Command: `test -f a; kill $! || true`"],
        ["Command: `git show :a.sh > a.sh && ./a.sh`"],
        ["What to verify: a colleague signs off", "Kind: manual"],
    ],
)
def test_a_sound_criterion_gets_none(tmp_path, lines):
    assert advice(tmp_path, *lines, model=None) == []


@pytest.mark.parametrize("lines", [["What to verify: it is tidy"], ["Command: git log", "Pass: three commits"]])
def test_a_model_is_asked_for_only_when_none_is_set(tmp_path, lines):
    assert "needs a model" in advice(tmp_path, *lines, model="none")[0]
    assert advice(tmp_path, *lines) == []


def test_criteria_that_git_would_publish_are_named(repo):
    def said():
        criteria = read("### Criterion A: x\nCommand: git status\n", "specs/exit-criteria.md")
        return [problem.message for problem in lint(criteria, repo.root, None)]

    repo.criteria("git status")
    assert "not ignored" in said()[0]
    repo.write({".git/info/exclude": "specs/\n"})
    assert said() == []
    repo.git("add", "-f", "specs")
    assert "tracked" in said()[0]


def test_lint_shows_what_it_understood_runs_nothing_and_fails_on_an_error(repo):
    repo.criteria(("touch ran", "Expect: file `ran` exists"), "show <order_id>")
    done = repo.skeptic("lint")
    assert done.status == 2
    assert "touch ran" in done.out and "file `ran` exists" in done.out and "2 × Criterion heading" in done.out
    assert "specs/exit-criteria.md:18: error: criterion B" in done.out
    assert not (repo.root / "ran").exists()


def test_lint_reads_a_file_outside_any_repository(tmp_path):
    (tmp_path / "task.md").write_text(SHAPES["a label over a list"][0])
    done = skeptic("lint", "--criteria", "task.md", "--json", cwd=tmp_path)
    assert done.status == 0
    assert [(each["id"], each["command"], each["deferred"]) for each in done.json["criteria"]][:2] == [
        ("US-001.1", None, False),
        ("US-001.2", "npm test", False),
    ]
    assert (13, "warning") in [(each["line"], each["severity"]) for each in done.json["problems"]]


def test_a_file_with_no_criteria_keeps_the_shape_of_the_json(repo):
    done = repo.skeptic("lint", "--criteria", "README.md", "--json")
    assert (done.status, done.json["criteria"], done.json["problems"][0]["severity"]) == (2, [], "error")
    assert "### Criterion A" in done.err


def test_try_names_the_criteria_that_pass_before_any_work(repo):
    repo.criteria("test -f README.md", "test -f new.txt")
    repo.write({"new.txt": "The work.\n"})
    found = repo.skeptic("lint", "--try", "--json").json["problems"]
    assert [each["criterion"] for each in found if "passes on" in each["message"]] == ["A"]


def test_the_users_own_ignore_file_counts_as_keeping_criteria_private(repo, tmp_path, monkeypatch):
    repo.criteria("git status")
    criteria = read("### Criterion A: x\nCommand: git status\n", "specs/exit-criteria.md")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    assert "not ignored" in lint(criteria, repo.root, None)[0].message
    (tmp_path / "config/git").mkdir(parents=True)
    (tmp_path / "config/git/ignore").write_text("specs/\n")
    assert lint(criteria, repo.root, None) == ()
