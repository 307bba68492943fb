"""Reads exit criteria, in the shapes that people write them."""

from skeptic_agents.criteria.loading import load_criteria, read_criteria

__all__ = ["load_criteria", "read_criteria"]
