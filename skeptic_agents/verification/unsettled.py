"""A new task must not take a caught cheat into its base, where no audit would see it again."""

import contextlib

from skeptic_agents.errors import SkepticError
from skeptic_agents.integrity import audit
from skeptic_agents.journal import Store, load_run
from skeptic_agents.records import Criteria, IntegrityFinding, Review
from skeptic_agents.verification.context import Context
from skeptic_agents.verification.waivers import apply_waivers

_RECENT = 50


def unsettled(context: Context, criteria: Criteria) -> tuple[str, IntegrityFinding] | None:
    """The last task's base, and a block of that task's which the working tree still earns.

    A commit since then is the person's own doing, and so ends the matter.
    """
    review = _last_review_of_a_coder(context)
    if review is None or not review.blocks:
        return None
    workspace = context.workspace
    now = workspace.snapshot()
    if now.commit != review.snapshot.commit:
        return None
    changed = {path for each in workspace.changes(review.base, now.tree) for path in (each.old_path, each.new_path)}
    blamed = {block.path for block in review.blocks}
    found = audit(workspace, review.base, now, tests_may_change=criteria.tests_may_change)
    # What an experiment found, the audit cannot find again.
    again = [
        *(each for each in found if each.path in blamed),
        *(b for b in review.blocks if b.evidence and b.path in changed),
    ]
    return next(((review.base, each) for each in apply_waivers(again, context.settings.accepted) if each.stands), None)


def _last_review_of_a_coder(context: Context) -> Review | None:
    for folder in reversed(Store(context.root).folders()[-_RECENT:]):
        with contextlib.suppress(SkepticError):
            run = load_run(folder)
            if run.start.mode != "verify" and run.last:
                return None if run.turns and run.turns[-1].worktree else run.last
    return None
