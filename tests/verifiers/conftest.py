import pytest

from skeptic_agents.verifiers import Coordinator, fetching
from tests.support.data_services import serving


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setattr(fetching, "FIRST_WAIT", 0.001)
    with serving() as running:
        yield running


@pytest.fixture
def verify(services):
    coordinator = Coordinator(services.sources())
    assert coordinator.register_installed() == ()
    return coordinator.verify
