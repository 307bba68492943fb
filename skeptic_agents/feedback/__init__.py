"""The only way from the skeptic's side to the coder's."""

from skeptic_agents.feedback.levels import feedback_for, prompt_for

__all__ = ["feedback_for", "prompt_for"]
