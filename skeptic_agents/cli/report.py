"""`skeptic report`: show, list and clear stored runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from skeptic_agents import reports
from skeptic_agents.cli import options
from skeptic_agents.errors import UsageError
from skeptic_agents.journal import Store, load_run


def report(
    run: Annotated[str | None, typer.Argument(help="A run's id, or its start or end. Default: the last.")] = None,
    format: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="md (default), json, html, junit or attestation.")
    ] = None,
    json: options.Json = None,
) -> int:
    """Print a stored run's report."""
    from skeptic_agents.workspace import find_root

    if json and format not in (None, "json"):
        raise UsageError(f"--json and --format {format} ask for different things. Give one of them.")
    stored = load_run(Store(find_root(Path.cwd())).find(run))
    sys.stdout.write(reports.render(stored, "json" if json else format or "md"))
    return 0
