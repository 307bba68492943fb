import json
import os
from pathlib import Path

import pytest

from skeptic_agents import api
from tests.support.agents import five_fields
from tests.support.model_server import fault
from tests.support.panels import ACCEPT, ATTACK, CONCEDE, HOLD, NARROW, REJECT, SUMMARY, Voices, role_of

HUMAN = {**SUMMARY, "person_decides": [{"kind": "choice", "question": "Which shops count?"}]}
NARROWED = {"external_fact": [REJECT, CONCEDE], "proponent": NARROW}


@pytest.fixture
def project(repo):
    repo.criteria(("cat log.txt", "Expect: output contains `42`", "Scrutiny: 2"))
    repo.commit()
    repo.write({"log.txt": "export: 42 orders written\n"})
    return repo


@pytest.mark.parametrize(
    ("voices", "verdict", "owner", "stop"),
    [
        ({}, "PASS", None, "passed"),
        ({"delegates": REJECT}, "FAIL", "coder", "gaps"),
        ({"delegates": HOLD}, "INSUFFICIENT", "coder", "gaps"),
        ({"delegates": HOLD, "summariser": HUMAN}, "INSUFFICIENT", "person", "needs_person"),
        ({"delegates": fault("no_quota")}, "INSUFFICIENT", "environment", "error"),
        ({**NARROWED, "coverage": {"reason": "Shops are lost.", "covers": False}}, "INSUFFICIENT", "coder", "gaps"),
        ({**NARROWED, "coverage": {"reason": "One shop is all it asks.", "covers": True}}, "PASS", None, "passed"),
    ],
)
def test_the_panel_has_the_last_word_on_a_would_be_pass(project, server, voices, verdict, owner, stop):
    server.script = Voices(**voices)
    run = api.verify(project.root, panel=[server.agent()])
    assert (run.findings[0].verdict, run.findings[0].owner, run.stop) == (verdict, owner, stop)
    assert {usage.role for usage in run.usage} <= {"panel"}


def test_a_failed_criterion_never_reaches_the_panel(project, server):
    project.write({"log.txt": "nothing\n"})
    assert api.verify(project.root, panel=[server.agent()]).findings[0].verdict == "FAIL"
    assert server.requests == []


def test_level_three_follows_the_skeptic_and_a_failed_control_is_the_persons_gap(project, server):
    server.script = Voices(skeptic=five_fields(), control=ACCEPT)
    done = project.skeptic("verify", "--skeptic", server.agent(), "--scrutiny", "3", "--json")
    assert (done.status, done.json["stop"], done.json["criteria"][0]["verdict"]) == (1, "needs_person", "INSUFFICIENT")
    assert role_of(server.requests[0]) == "skeptic"
    assert "+export: 42 orders written" in server.requests[1].prompt
    (result,) = Path(os.environ["SKEPTIC_HOME"]).rglob("verifier-result.json")
    assert json.loads(result.read_text())["control"]["rejected"] is False


def test_the_coder_gets_findings_never_argues_and_is_stopped_by_an_escalation_to_a_human(project, server):
    def delegate(request):
        return HOLD if "mended" in request.prompt else REJECT

    server.script = Voices(delegate, summariser=HUMAN)
    coder = "cmd:if grep -q 'only one of the shops'; then echo mended >>log.txt; fi; echo My own account."
    run = api.run("Export.", project.root, coder=coder, skeptic="none", panel=[server.agent()])
    assert [review.findings[0].verdict for review in run.reviews] == ["FAIL", "INSUFFICIENT"]
    assert (run.stop, ATTACK["content"] in run.reviews[0].findings[0].reason) == ("needs_person", True)
    assert "My own account" not in server.received
