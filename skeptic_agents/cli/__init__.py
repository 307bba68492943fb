"""The `skeptic` command."""

import sys


def main() -> None:
    # Hosts call the hook at every stop, so it does not pay for importing typer.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from skeptic_agents.hosts.hook import answer

        sys.exit(answer(sys.argv[2:]))
    from skeptic_agents.cli.app import invoke

    sys.exit(invoke(sys.argv[1:]))
