"""The project's tree, and the views of it in which others run."""

from skeptic_agents.workspace.git import find_root, project_of
from skeptic_agents.workspace.isolation import Proof, choose_sandbox, prove
from skeptic_agents.workspace.project import Workspace

__all__ = ["Proof", "Workspace", "choose_sandbox", "find_root", "project_of", "prove"]
