"""Scripted words for a review panel, and cards for it to review."""

import json
import re
import threading
from collections import Counter

from tests.support.model_server import Step, call, say

CLAIM = "The export handles 42 orders."
NARROWER = "The export handles 42 orders from one shop."
ACCEPT = {"reason": "The log shows the count that the claim gives.", "cites": ["E1:1"], "vote": "accept"}
HOLD = {"reason": "I cannot tell which shops the log covers.", "vote": "hold"}
ATTACK = {
    "target": "42 orders",
    "type": "mismatch",
    "content": "The log covers only one of the shops.",
    "cites": ["E1:1"],
    "decisive": True,
}
REJECT = {"reason": "The log is narrower than the claim is.", "attacks": [ATTACK], "vote": "reject"}
JOIN = {"reason": "The peer's attack stands against the log.", "vote": "reject"}
CONCESSION = {"attack": "A1", "defeated_by": "E1", "how": "It now covers what the claim says.", "remains": "All."}
CONCEDE = {**ACCEPT, "concessions": [CONCESSION]}
STAND = {"argument": ""}
NARROW = {"argument": "A1 shows that only one shop was run.", "narrowed_claim": NARROWER, "retracted": ["Every shop."]}
SUMMARY = {
    "cause": "Nobody ran the other shops.",
    "unresolved": ["Other shops."],
    "missing_information": ["Their logs."],
}
_ROLES = {
    "You are a delegate": "delegate",
    "You are the proponent": "proponent",
    "You audit": "auditor",
    "A panel could not agree": "summariser",
    "You precheck": "precheck",
    "You write the card": "drafter",
    "A panel accepted": "coverage",
}


def card(**fields):
    usual = {
        "claim_text": CLAIM,
        "claim_type": "empirical",
        "abstraction_level": "system",
        "evidence_list": ["log.txt"],
    }
    return {name.replace("_", "-"): value for name, value in (usual | fields).items() if value is not None}


def role_of(request):
    """A delegate's role is its axis, or `control` while it reviews the control claim."""
    role = next((role for opening, role in _ROLES.items() if opening in request.text), "skeptic")
    if role != "delegate":
        return role
    return "control" if "says, word for word" in request.text else axis_of(request)


def axis_of(request):
    return re.findall(r"## Your axis: (\S+)", request.text)[-1]


def voiding(**faults):
    """An auditor that finds these faults, by speaker, and no others."""

    def audit(request):
        speakers = re.findall(r"## Speaker: (\S+)", request.text)
        found = {name: faults.get(name.replace("-", "_"), "none") for name in speakers}
        return {"assessments": [{"speaker": name, "reason": "So I judge.", "fault": found[name]} for name in found]}

    return audit


class Voices:
    """A script for ModelServer. Each role says its lines in turn, and then keeps to the last."""

    def __init__(self, delegates=ACCEPT, **roles):
        usual = {"proponent": STAND, "auditor": voiding(), "summariser": SUMMARY, "control": REJECT}
        self._lines = usual | {name.replace("_", "-"): lines for name, lines in roles.items()}
        self._delegates = delegates
        self._lock = threading.Lock()
        self.asked = Counter()

    def __call__(self, request):
        role = role_of(request)
        lines = self._lines.get(role, self._delegates)
        with self._lock:
            line = lines[min(self.asked[role], len(lines) - 1)] if isinstance(lines, list) else lines
            self.asked[role] += 1
        line = line(request) if callable(line) else line
        if isinstance(line, Step | str):
            return line
        return call("submit", **line) if "submit" in request.tools else say(json.dumps(line))
