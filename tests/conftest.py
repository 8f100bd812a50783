import uuid

import comm
import pytest
from hypothesis import HealthCheck, settings

from kaleidr_nb import KaleidrMap, Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_credentials(monkeypatch):
    for name in ("KALEIDR_API_KEY", "KALEIDR_BASE_URL", "MAPAPROP_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def tile_cache(monkeypatch, tmp_path_factory):
    """An empty tile cache, and no basemap for a picture unless the test names one."""
    folder = tmp_path_factory.getbasetemp() / f"tiles-{uuid.uuid4().hex}"
    monkeypatch.setenv("KALEIDR_TILE_CACHE", str(folder))
    monkeypatch.setenv("KALEIDR_BASEMAP", "none")
    return folder


@pytest.fixture
def sandbox():
    with Sandbox() as running:
        yield running


@pytest.fixture
def client(sandbox):
    return sandbox.client()


@pytest.fixture
def m(client):
    widget = KaleidrMap(client)
    yield widget
    widget.close()


@pytest.fixture
def sent(monkeypatch):
    """Every message that widgets send to the browser."""
    messages = []
    monkeypatch.setattr(comm.DummyComm, "publish_msg", lambda _, kind, data=None, **__: messages.append(data))
    return messages
