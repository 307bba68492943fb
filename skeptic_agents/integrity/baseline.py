"""The base's tests and runner configuration, ready to lay over the new code."""

from typing import TYPE_CHECKING

from skeptic_agents.integrity import roles
from skeptic_agents.integrity.change import Change
from skeptic_agents.records import Snapshot

if TYPE_CHECKING:
    from skeptic_agents.workspace import Workspace


def base_versions(workspace: "Workspace", base: str, snapshot: Snapshot) -> dict[str, bytes | None]:
    """Content by path, where None removes the file."""
    edits = Change(workspace, base, snapshot).edits
    return {
        edit.path: edit.old
        for edit in edits
        if edit.old_path and (roles.is_test(edit.old_path) or roles.is_runner_config(edit.old_path))
    }
