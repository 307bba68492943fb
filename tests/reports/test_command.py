"""`skeptic report`, on runs that `skeptic verify` stored."""

import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from skeptic_agents import api
from skeptic_agents.errors import Outage
from skeptic_agents.journal import RunJournal, Store
from skeptic_agents.records import End, Stop
from skeptic_agents.reports import stored
from tests.support import runs
from tests.support.project import SKEPTIC


def test_a_stored_run_is_printed_as_it_was_reported_and_exits_0_though_it_failed(repo):
    repo.criteria(r"printf 'bad \0\xff\e[31m]]> bytes'; exit 1")
    made = api.verify(repo.root, report="copy.md")
    markdown, junit = repo.skeptic("report"), repo.skeptic("report", made.id[-6:], "--format", "junit")
    assert (markdown.status, markdown.err) == (0, "")
    assert markdown.out.partition("- Time")[0] == made.report_path.read_text().partition("- Time")[0]
    assert "]]> bytes" in ElementTree.fromstring(junit.out).findtext(".//testcase/system-out")
    assert repo.skeptic("report", "--json").out == repo.skeptic("report", "--format", "json").out


def test_a_stale_verdict_is_flagged_but_not_for_the_reports_own_file(repo):
    repo.criteria("true")
    api.verify(repo.root)
    with open(repo.root / "report.html", "w") as file:
        done = subprocess.run(
            [SKEPTIC, "report", "--format", "html"], cwd=repo.root, stdout=file, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, b"")
    repo.write({"report.html": None, "README.md": "Edited.\n"})
    assert "stale: the tree has changed since (README.md)" in repo.skeptic("report").err
    repo.criteria("false")
    stale = repo.skeptic("report", "--json")
    assert (stale.status, stale.json["overall"], "stale: the criteria" in stale.err) == (0, "PASS", True)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [([], "skeptic verify"), (["--format", "pdf"], "junit"), (["--prune", "some-run"], "all stored runs")],
)
def test_a_wrong_call_says_what_to_do(arguments, remedy, repo):
    outcome = repo.skeptic("report", *arguments)
    assert (outcome.status, outcome.out, remedy in outcome.err) == (2, "", True)


def store_runs(repo, *modes):
    store = Store(repo.root)
    for number, mode in enumerate(modes):
        folder = store.state / "runs" / f"run-{number}"
        folder.mkdir(parents=True)
        RunJournal(folder, replace(runs.run().start, mode=mode)).append(End(Stop.GAPS, "Go on."))
    return store


def test_runs_are_listed_newest_first_and_a_damaged_one_hides_no_other(repo):
    store = store_runs(repo, "verify", "verify", "verify")
    (store.folders()[1] / "journal.jsonl").write_text("torn\n{}\n")
    rows = [line.split()[:3] for line in repo.skeptic("report", "--list").out.splitlines()[1:]]
    assert rows == [["run-2", "FAIL", "gaps"], ["run-1", "-", "unreadable"], ["run-0", "FAIL", "gaps"]]
    assert json.loads(json.dumps(stored.entries(store)))[0]["task"] == "Add CSV export"


def test_pruning_keeps_the_newest_and_what_can_still_go_on(repo):
    store = store_runs(repo, "run", "hook", "run", "verify", "verify", "verify")
    with store.lock(), pytest.raises(Outage, match="already running"):
        stored.prune(store, 1)
    assert stored.prune(store, 2) == ["run-3", "run-0"]
    assert repo.skeptic("report", "--prune").out == "Removed 1 run, and kept 3.\n"
    assert sorted(each.name for each in (store.state / "runs").iterdir()) == ["run-1", "run-2", "run-5"]
