"""`skeptic report`: show, list and clear stored runs."""

import os
import sys
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from skeptic_agents import reports
from skeptic_agents.cli import options
from skeptic_agents.errors import SkepticError, UsageError
from skeptic_agents.journal import Store, load_run
from skeptic_agents.records import Run
from skeptic_agents.reports import stored
from skeptic_agents.reports.text import counted, one_line


def report(
    run: Annotated[str | None, typer.Argument(help="A run's id, or its start or end. Default: the last.")] = None,
    format: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="md (default), json, html, junit or attestation.")
    ] = None,
    json: options.Json = None,
    list_runs: Annotated[bool, typer.Option("--list", help="Show the stored runs, newest first.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Remove old runs, with their recordings.")] = False,
    keep: Annotated[
        int | None, typer.Option("--keep", metavar="N", help="How many of the newest runs --prune keeps. Default: 1.")
    ] = None,
) -> int:
    """Print a stored run's report.

    Exits 0 when it printed one, whatever the verdict in it.
    """
    from skeptic_agents.workspace import find_root

    if json and format not in (None, "json"):
        raise UsageError(f"--json and --format {format} ask for different things. Give one of them.")
    format = "json" if json else format or "md"
    reports.check_format(format)
    if keep is not None and (not prune or keep < 0):
        raise UsageError("--keep goes with --prune, and takes a number from 0 up: skeptic report --prune --keep 10")
    if (list_runs or prune) and (run or format not in ("md", "json") or (list_runs and prune)):
        raise UsageError("--list and --prune each work alone on all stored runs. Leave out the other arguments.")
    root = find_root(Path.cwd())
    store = Store(root)
    if prune:
        removed = stored.prune(store, 1 if keep is None else keep)
        said = f"Removed {counted(len(removed), 'run')}, and kept {len(store.folders())}."
        print(dumps({"removed": removed}) if format == "json" else said)
    elif list_runs:
        entries = stored.entries(store)
        said = stored.listing(entries) if entries else "No runs are stored for this project yet."
        print(dumps({"runs": entries}, indent=2) if format == "json" else said)
    else:
        found = load_run(store.find(run))
        sys.stdout.write(reports.render(found, format))
        if changed := _changed_since(found, root):
            print(one_line(f"warning: this verdict is stale: {changed}. Verify again."), file=sys.stderr)
    return 0


def _changed_since(run: Run, root: Path) -> str | None:
    """Judged with the run's own settings, so that another `--criteria` or `--report` does not look like a change."""
    from skeptic_agents.settings import Settings
    from skeptic_agents.verification.context import Context
    from skeptic_agents.workspace import Workspace

    if run.last is None:
        return None
    then, chosen = run.last.snapshot, run.start.settings
    files, copy = tuple(chosen.get("criteria") or ()), chosen.get("report")
    worked_in = Path(run.turns[-1].worktree) if run.turns and run.turns[-1].worktree else root
    try:
        workspace = Workspace(worked_in, hidden=list(map(Path, files)), report=Path(copy) if copy else None)
        settings = Settings(criteria=files, criteria_from=chosen.get("criteria_from"))
        if Context(root, settings, workspace).criteria().hash != run.start.criteria.hash:
            return "the criteria have changed since"
        now = workspace.snapshot()
        if now.work == then.work:
            return None if now.tree == then.tree else "the tree's hidden files have changed since"
        names = [each.path for each in workspace.changes(then.tree, now.tree) if not _is_output(worked_in / each.path)]
    except (SkepticError, OSError) as error:
        return f"its tree or its criteria can no longer be read ({error})"
    return f"the tree has changed since ({', '.join(names[:3])}{', …' * (len(names) > 3)})" if names else None


def _is_output(file: Path) -> bool:
    """`skeptic report > report.html` makes a file in the project before we look."""
    try:
        return os.path.samestat(file.stat(), os.fstat(sys.stdout.fileno()))
    except (OSError, ValueError):
        return False
