import pytest

from .hosts import Host, chromium, fresh_page, helsinki_tiles


def pytest_collection_modifyitems(items):
    for item in items:
        if "page" in item.fixturenames:
            item.add_marker("once")


@pytest.fixture(scope="session")
def tiles():
    with helsinki_tiles() as template:
        yield template


@pytest.fixture(scope="package")
def browser():  # not for the session: Playwright keeps an event loop running on this thread
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def host(tiles, tmp_path_factory):
    server = Host(tmp_path_factory.mktemp("lab"), tiles)
    yield server
    server.close()


@pytest.fixture
def page(browser):
    with fresh_page(browser) as opened:
        yield opened
        assert opened.outside == []
        assert [error for error in opened.errors if "blob:" in error] == []  # our scripts run as blobs


@pytest.fixture
def lab(host, page, sandbox):
    """Opens a notebook whose first cell makes `client`, for this test's sandbox, and `m`."""

    def open_notebook(*cells, app="lab"):
        setup = f"from kaleidr_nb import *\nclient = Client({sandbox.api_key!r}, {sandbox.url!r})\n"
        return host.open(page, f"{setup}m = KaleidrMap(client)\n{cells[0]}", *cells[1:], app=app)

    yield open_notebook
    host.end_kernels()


@pytest.fixture
def chat(lab, page):
    """A notebook with the widget on show."""
    notebook = lab("m")
    notebook.run(0)
    page.locator(".leaflet-control-zoom").wait_for()
    return notebook
