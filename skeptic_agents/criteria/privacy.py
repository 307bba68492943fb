"""Keeps the hidden files out of git, and says when git would publish them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from skeptic_agents import paths, process
from skeptic_agents.errors import Outage

_RULES = ("# Hidden from coding agents by skeptic", f"/{paths.CRITERIA}", f"/{paths.HIDDEN}/", f"/{paths.SETTINGS}")


def set_excluded(root: Path, excluded: bool) -> None:
    """The rules go in info/exclude, where the coder's diff and the team's .gitignore never show them."""
    where = _git(root, "rev-parse", "--git-path", "info/exclude").rstrip("\n")
    if not where:
        raise Outage(f"git could not find the repository at {root}. Check that `git status` works there.")
    file = root / where
    before = file.read_bytes().splitlines() if file.exists() else []
    ours = [rule.encode() for rule in _RULES]
    after = before + [rule for rule in ours if rule not in before] if excluded else [x for x in before if x not in ours]
    if after != before:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(b"".join(line + b"\n" for line in after))


def exposure(root: Path, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of these files and folders: the files that git tracks, and those that `git add -A` would take."""
    inside = [name for name in names if not os.path.isabs(name) and not re.match(r"\.\./", name)]
    if not inside:
        return [], []
    tracked = _git(root, "ls-files", "-z", "--", *inside)
    addable = _git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *inside)
    return tracked.split("\0")[:-1], addable.split("\0")[:-1]


def _git(root: Path, *arguments: str) -> str:
    # The coder can write the repository's settings, and fsmonitor names a program to run.
    argv = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = process.run(argv, cwd=root, env=os.environ, timeout=60)
    except FileNotFoundError:
        return ""
    return done.stdout if done.status == 0 else ""
