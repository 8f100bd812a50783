"""The `kaleidr` fixture, its options and its report. A run that uses none of them imports nothing more."""

from __future__ import annotations

import shlex
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .client.recorded import RecordedClient, Run

__tracebackhide__ = True  # the hooks below wrap every test, and belong in no traceback

FOLDER = "kaleidr_recordings"

_CLIENT = pytest.StashKey["RecordedClient"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kaleidr", "map answers from recordings (kaleidr_nb)")
    group.addoption(
        "--kaleidr-record",
        action="store_true",
        help=f"ask the service, which is billed, and save the answers in {FOLDER}/ beside the tests",
    )
    group.addoption(
        "--kaleidr-live", action="store_true", help="ask the service, which is billed, and save nothing"
    )
    group.addoption(
        "--kaleidr-report", metavar="FILE", help="write an HTML report with pictures of the failures"
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("kaleidr_record") and config.getoption("kaleidr_live"):
        raise pytest.UsageError(
            "--kaleidr-record saves answers and --kaleidr-live does not. Pass one of them."
        )
    if config.getoption("kaleidr_report"):
        from .pytest_report import Reporter

        config.pluginmanager.register(Reporter(config, lambda item: item.stash.get(_CLIENT, None)))


@pytest.fixture(scope="session")
def _kaleidr_run(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Run:
    from .client.recorded import Run

    if not pytestconfig.getoption("kaleidr_record"):
        return Run("live" if pytestconfig.getoption("kaleidr_live") else "replay")
    scratch = tmp_path_factory.getbasetemp()
    claims = (scratch.parent if hasattr(pytestconfig, "workerinput") else scratch) / "kaleidr-claims"
    claims.mkdir(exist_ok=True)  # xdist gives each worker a folder inside the run's own
    return Run("record", claims)


@pytest.fixture
def kaleidr_options() -> dict[str, Any]:
    """The keywords of `Client` for a run that bills. Override it to pass `auth` or `base_url`, say."""
    return {}


@pytest.fixture
def kaleidr(request: pytest.FixtureRequest, _kaleidr_run: Run) -> RecordedClient:
    """A `Client` that answers from the recordings in kaleidr_recordings/ beside the test.

    It adds `conversation()` and `recorded(answer)`. Only --kaleidr-record and --kaleidr-live are billed.
    """
    from .client.recorded import RecordedClient

    options = {} if _kaleidr_run.mode == "replay" else request.getfixturevalue("kaleidr_options")
    here, path = request.config.invocation_params.dir, request.path
    file = path.relative_to(here) if path.is_relative_to(here) else path
    test = shlex.quote(f"{file.as_posix()}::{request.node.nodeid.partition('::')[2]}")
    client = RecordedClient(path.parent / FOLDER, _kaleidr_run, f"pytest --kaleidr-record {test}", **options)
    request.node.stash[_CLIENT] = client
    return client


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """A missing recording fails its test with its message alone, even if the test caught the error."""
    try:
        yield
    except (Exception, pytest.fail.Exception):
        _fail_on_problems(item)
        raise
    _fail_on_problems(item)


pytest_runtest_setup = pytest_runtest_call  # a fixture may ask too


def _fail_on_problems(item: pytest.Item) -> None:
    if (client := item.stash.get(_CLIENT, None)) and client._problems:
        message = "\n".join(
            dict.fromkeys(f"{problem.message}\n{problem.advice}" for problem in client._problems)
        )
        raise pytest.fail.Exception(message, pytrace=False) from None
