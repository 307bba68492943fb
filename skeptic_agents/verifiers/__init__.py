"""Verifiers that cannot run on fake data: the coordinator witnesses their source, their time and their sums."""

from skeptic_agents.errors import Outage, UsageError
from skeptic_agents.verifiers.base import BaseVerifier, Hypothesis, Reply, Request, Result, TooLittleData
from skeptic_agents.verifiers.coordinator import Coordinator
from skeptic_agents.verifiers.outcomes import Outcome, Receipt, Rejected

__all__ = [
    "BaseVerifier",
    "Coordinator",
    "Hypothesis",
    "Outage",
    "Outcome",
    "Receipt",
    "Rejected",
    "Reply",
    "Request",
    "Result",
    "TooLittleData",
    "UsageError",
]
