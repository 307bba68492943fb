import os

import pytest

from skeptic_agents.claims import review_claim
from skeptic_agents.errors import UsageError
from tests.support.panels import Voices, card
from tests.support.tools import NOWHERE

FORMAL = {"guarantees": ["g"], "non_guarantees": ["n"], "assumptions": ["a"]}


def gated(folder, **fields):
    record = review_claim(card(**fields), folder)
    assert record.rounds == ()
    return record


def simple(folder, *evidence, **fields):
    return gated(folder, verification_complexity=1, evidence_list=list(evidence or ["log.txt"]), **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"claim_text": "Is the export 3× faster?"},
        {"claim_text": "We plan to add CSV export in version 2."},
        {"claim_text": "We will add CSV export next week."},
        {"claim_text": "A list is a list."},
        {"claim_text": "1,200 × 3 / (4 + 5) = 400"},
        {"claim_text": "10 / 3 is 3.33"},
        {"claim_text": "A week has 7 days.", "statement_kind": "fixed-fact"},
    ],
)
def test_what_asserts_nothing_is_accepted_with_zero_rounds(folder, fields):
    assert gated(folder, evidence_list=None, **fields).verdict == "accept"


@pytest.mark.parametrize(
    "fields",
    [
        {"claim_text": "The export is safe. Is it not?"},
        {"claim_text": "The export is safe, right?"},
        {"claim_text": "We plan to ship because the export is safe"},
        {"claim_text": "The export is 3× faster", "statement_kind": "plan"},
        {"claim_text": "We will keep your data safe."},
        {"claim_text": "2 + 2 = 5"},
        {"claim_text": "1 / 0 = 0"},
        {"claim_text": "9 ** 9 ** 9 = 1"},
    ],
)
def test_an_assertion_cannot_pass_as_one_of_those(folder, fields):
    assert gated(folder, evidence_list=None, **fields).verdict == "reject"


def test_inaccessible_evidence_is_dropped_with_its_reason_and_none_left_is_a_rejection(folder, site):
    url, _ = site({})
    os.mkfifo(folder / "pipe")
    for name, content in {"empty": b"", "image": b"\x89PNG\0", "paper": b"%PDF-1.7"}.items():
        (folder / name).write_bytes(content)
    reasons = {
        "gone.txt": "no such file",
        ".": "not a file",
        "pipe": "not a file",
        "empty": "empty",
        "image": "not text",
        "paper": "pdftotext",
        "log.txt:2-9": "no lines 2-9",
        "log.txt#Limits": "no section",
        f"{url}/gone": "HTTP 404",
        NOWHERE: "could not be reached",
        "file:///etc/hostname": "not an http",
        "$ no-such-program": "could not be run",
    }
    evidence = [*reasons, {"file": "log.txt", "quote": "43 orders"}, {"command": "sleep 60", "timeout": 0.2}]
    record = gated(folder, evidence_list=evidence)
    assert (record.verdict, record.exhibits) == ("reject", ())
    for dropped, reason in zip(record.dropped, [*reasons.values(), "quoted words", "did not end"], strict=True):
        assert reason in dropped.reason
    assert record.to_json()["retracted-claims"] == [record.card.claim_text]


@pytest.mark.parametrize("type", ["theoretical", "composition", "prior-art"])
@pytest.mark.parametrize("field", FORMAL)
def test_a_formal_claim_escalates_without_its_boundary(folder, type, field):
    data = gated(folder, claim_type=type, **{**FORMAL, field: [""]}).to_json()
    assert data["verdict"] == "escalate"
    assert [issue.split()[0] for issue in data["escalation-issues"]] == [field.replace("_", "-")]


@pytest.mark.parametrize("level", [None, "unclear", ["theory", "system"]])
def test_an_unclear_abstraction_level_escalates(folder, level):
    record = gated(folder, abstraction_level=level)
    assert (record.verdict, record.reasons[0].split()[0]) == ("escalate", "abstraction-level")


def test_a_claim_that_passes_the_gate_needs_a_named_model(folder):
    with pytest.raises(UsageError, match="--skeptic"):
        review_claim(card(), folder, skeptic="none")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The export handles 42 orders.", "accept"),
        ("The north shop was exported.", "accept"),
        ("The export handles 420 orders.", "escalate"),
        ("The export has not written 42 orders.", "escalate"),
        ("The moon is made of cheese.", "escalate"),
    ],
)
def test_level_one_accepts_only_what_the_harness_can_see(folder, text, verdict):
    record = simple(folder, "log.txt", "gone.txt", claim_text=text)
    assert (record.verdict, len(record.dropped)) == (verdict, 1)


@pytest.mark.parametrize(
    ("found", "verdict"), [("supports", "accept"), ("contradicts", "reject"), ("insufficient", "escalate")]
)
def test_at_level_one_a_named_model_judges_the_rest_and_must_cite(review, found, verdict):
    answer = {"reason": "That is what the log shows.", "evidence": found}
    voices = Voices(precheck=[{**answer, "cites": ["E7:1"]}, {**answer, "cites": ["E1:1"]}])
    record = review(voices, claim_text="The export handles over 40 orders.", verification_complexity=1)
    assert (record.verdict, record.rounds, voices.asked) == (verdict, (), {"precheck": 2})


@pytest.mark.parametrize("command", ["echo 42 orders; exit 1", "false | cat; echo 42 orders"])
def test_a_failed_command_rejects_the_claim_before_any_model_is_asked(review, server, command):
    assert review(evidence_list=["log.txt", {"command": command}]).verdict == "reject"
    assert server.requests == []


def test_commands_run_in_order_in_a_view_that_is_thrown_away(folder):
    record = simple(folder, "$ mv log.txt moved", {"command": "cat moved; exit 3", "exit": 3})
    assert record.verdict == "accept"
    assert record.to_json()["figures"] == {"42": "E2:1"}
    assert [path.name for path in folder.iterdir()] == ["log.txt"]


def test_a_web_source_is_located_by_url_section_and_time(folder, site):
    page = "<script>42</script><h2>Old</h2><p>7 orders</p><h2>Limits</h2><p>Up to\n42 orders</p><h2>Other</h2>9"
    url, _ = site({"/doc": page})
    (exhibit,) = simple(folder, {"url": f"{url}/doc", "section": "limits", "quote": "to 42 orders"}).exhibits
    assert exhibit.lines == {3: "## Limits", 4: "Up to 42 orders"}
    assert exhibit.locator.startswith(f"{url}/doc, limits, lines 3-4, accessed 20")


def test_a_file_is_located_by_page_or_lines_and_keeps_its_numbering(folder):
    (folder / "paper.txt").write_text("one\ntwo\n\fexport of 42 orders\nfour\n\ffive\n")
    by_page, by_lines = simple(folder, {"file": "paper.txt", "page": 2}, "paper.txt:4").exhibits
    assert (list(by_page.lines), by_lines.lines) == ([3, 4], {4: "four"})
