"""What came of recording a criterion, and how its files are kept."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from skeptic_agents.records import Artifact, Owner


@dataclass(frozen=True)
class Recording:
    artifacts: tuple[Artifact, ...] = ()
    """Only those that count."""
    problem: str | None = None
    """Why nothing counts. It holds no text of the criterion, so the coder may be told."""
    owner: Owner | None = None
    """Whose gap the problem is."""
    note: str = ""
    status: int | None = None
    timed_out: bool = False
    seconds: float = 0.0
    screen: str = ""
    """The rendered text with its scrollback: masked, and only its head and tail when long."""
    raw_screen: str = field(default="", repr=False)
    """All of it, to judge `Expect` by. It is never stored or shown."""
    earlier_screens: str = ""
    """What was in view when keys were typed and has since been drawn over, masked."""
    unmet_wait: str | None = None
    """The text that the `Type:` script was still waiting for."""


def keep(content: bytes, criterion: str, suffix: str, run_folder: Path) -> str:
    """Store a file with the run under a name of our own making, and give its path from the run's folder."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", criterion)[:24].strip("-") or "criterion"
    path = f"recordings/{name}-{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    (run_folder / "recordings").mkdir(exist_ok=True)
    (run_folder / path).write_bytes(content)
    return path


def keep_artifact(
    content: bytes, criterion: str, suffix: str, media_type: str, run_folder: Path, frames: tuple[str, ...] = ()
) -> Artifact:
    return Artifact(
        keep(content, criterion, suffix, run_folder), hashlib.sha256(content).hexdigest(), media_type, frames
    )
