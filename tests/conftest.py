import signal
import uuid

import comm
import pytest
from hypothesis import HealthCheck, settings

from kaleidr_nb import KaleidrMap, Sandbox

from . import loopback

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_credentials(monkeypatch):
    for name in ("KALEIDR_API_KEY", "KALEIDR_BASE_URL", "MAPAPROP_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A process that a shell starts in the background ignores interrupts, which some tests send."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def outside_log(tmp_path_factory):
    """Where this process, and each kernel that it starts, writes down a try to leave loopback."""
    folder = tmp_path_factory.mktemp("loopback")
    log, startup = folder / "tries.log", folder / "startup.py"
    log.touch()
    startup.write_text(f"__import__('runpy').run_path({loopback.__file__!r})['guard']({str(log)!r})")
    loopback.guard(log)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONSTARTUP", str(startup))  # IPython runs it
        # No picture asks OpenStreetMap for tiles, or finds the user's own, unless a test says so.
        patch.setenv("KALEIDR_TILE_CACHE", str(folder / "tiles"))
        patch.setenv("KALEIDR_BASEMAP", "none")
        yield log
    assert loopback.taken_from(log) == []


@pytest.fixture(autouse=True)
def _loopback_only(outside_log):
    yield
    assert loopback.taken_from(outside_log) == []


@pytest.fixture(autouse=True)
def tile_cache(monkeypatch, tmp_path_factory):
    """The test's own, and empty."""
    folder = tmp_path_factory.getbasetemp() / f"tiles-{uuid.uuid4().hex}"
    monkeypatch.setenv("KALEIDR_TILE_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def _default_basemap_when_named(request, monkeypatch):
    """A case with the parameter "default" is about OpenStreetMap's address. It still may not connect."""
    parameters = request.node.callspec.params.values() if hasattr(request.node, "callspec") else ()
    if any(isinstance(value, str) and value == "default" for value in parameters):
        monkeypatch.delenv("KALEIDR_BASEMAP")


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
