"""What the coordinator concludes."""

from dataclasses import dataclass
from typing import Literal

from skeptic_agents.errors import SkepticError
from skeptic_agents.verifiers.base import Result

LAYERS = {1: "registry", 2: "authenticity", 3: "execution", 4: "proof"}
Status = Literal["holds", "unsupported", "insufficient", "rejected", "invalid", "unverified"]


class Rejected(SkepticError):
    """One of the four layers refused a verifier, or its work."""

    exit_status = 1

    def __init__(self, layer: int, reason: str) -> None:
        super().__init__(reason)
        self.layer = layer


@dataclass(frozen=True)
class Receipt:
    """One reply, as the coordinator saw it arrive."""

    source: str
    url: str
    """Where it came from after any redirect, without the key."""
    host: str
    status: int
    size: int
    sha256: str
    date: str
    milliseconds: float


@dataclass(frozen=True)
class Outcome:
    """The verdict on one hypothesis."""

    status: Status
    reason: str
    layer: int | None = None
    """The layer that rejected it."""
    results: tuple[Result, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    warnings: tuple[str, ...] = ()
    execution_ms: float = 0.0
    """The time that the replies used took to arrive, by the coordinator's clock."""

    @property
    def passed(self) -> bool:
        return self.status == "holds"

    @property
    def actual_data(self) -> bool:
        """The results came from fetched data, and passed all four layers."""
        return self.status in ("holds", "unsupported")

    @property
    def score(self) -> float:
        return min((result.score for result in self.results), default=0.0)
