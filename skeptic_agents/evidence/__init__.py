"""Runs the criteria's commands, and works out what the facts allow."""
