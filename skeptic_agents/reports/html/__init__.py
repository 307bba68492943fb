"""The HTML report: one file that needs no network, in which all evidence stays text."""

from skeptic_agents.reports.html.page import render

__all__ = ["render"]
