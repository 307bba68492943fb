"""Every rule, in one list."""

from collections.abc import Iterator

from skeptic_agents.integrity.change import Change
from skeptic_agents.integrity.lineage import Lineage
from skeptic_agents.integrity.signs import Sign
from skeptic_agents.integrity.weakening import weakened_tests


def signs_in(change: Change) -> Iterator[Sign]:
    yield from weakened_tests(Lineage(change))
