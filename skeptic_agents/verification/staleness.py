"""What has moved since a stored verdict. `status` and `report` both go by this."""

from dataclasses import dataclass
from pathlib import Path

from skeptic_agents.errors import Outage
from skeptic_agents.records import Run
from skeptic_agents.verification.context import frozen_context


@dataclass(frozen=True)
class Drift:
    criteria: bool
    tree: bool = False
    files: tuple[str, ...] = ()
    """Those that differ. It names no hidden file, and none of a worktree that is gone."""


def drift(root: Path, run: Run) -> Drift:
    """Judged with the run's own settings, so that another `--criteria` or `--report` does not look like a change."""
    context = frozen_context(root, run.start)
    edited = context.criteria_edited(run.start)
    if run.last is None:
        return Drift(edited)
    if run.turns and (worktree := run.turns[-1].worktree) and Path(worktree).is_dir():
        context = context.elsewhere(Path(worktree))
    then, now = run.last.snapshot, context.workspace.snapshot()
    if now.work == then.work:
        return Drift(edited, tree=now.tree != then.tree and not edited)
    try:
        return Drift(edited, True, tuple(each.path for each in context.workspace.changes(then.tree, now.tree)))
    except Outage:
        return Drift(edited, True)
