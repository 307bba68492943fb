"""The project's tree, and the views of it in which others run."""

from skeptic_agents.workspace.git import find_root
from skeptic_agents.workspace.project import Workspace

__all__ = ["Workspace", "find_root"]
