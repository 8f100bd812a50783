"""`--kaleidr-report`: a case for each test that uses the fixture or fails an expectation."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pytest
from markupsafe import Markup

from .answers.privacy import public_answer
from .client.recorded import RecordedClient
from .client.reports import engraver
from .errors import KaleidrError, QuotaExceededError, RecordingError, UsageError
from .files import check_writable, replace_file
from .render.cases import answer_plate, pair_plates, unmet_plates
from .render.html import optional, tag
from .render.overlay import changes_html
from .render.report import Case, Plate, Section, report_page
from .trace.comparison import compare
from .trace.unmet import Unmet
from .units import counted

_MOST_ANSWERS = 10  # pictured for one test
_LONGEST_MESSAGE = 4000


class Reporter:
    """Under xdist the workers draw the cases, and the process that started them writes the page."""

    def __init__(
        self, config: pytest.Config, client_of: Callable[[pytest.Item], RecordedClient | None]
    ) -> None:
        self._path = config.invocation_params.dir / Path(config.getoption("kaleidr_report")).expanduser()
        self._is_worker = hasattr(config, "workerinput")
        self._client_of = client_of
        self._sections: dict[str, Section] = {}
        self._others: set[str] = set()
        """Failures that are no map tests. The page must not look green while they are there."""
        try:
            if (
                self._path.suffix == ".py"
            ):  # `--kaleidr-report test_maps.py`, with the report's name forgotten
                raise UsageError(f"The report would replace {self._path}.", "Give it a name of its own.")
            with suppress(OSError):  # check_writable says why
                self._path.parent.mkdir(parents=True, exist_ok=True)
            check_writable(self._path)
            self._engraver = engraver()
        except KaleidrError as problem:
            raise pytest.UsageError(str(problem)) from None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        client, error = self._client_of(item), call.excinfo and call.excinfo.value
        unmet = next((arg for arg in error.args if isinstance(arg, Unmet)), None) if error else None
        if report.failed and (client or unmet):
            message = str(unmet) if unmet else _message(call, report)
            body = [tag("pre", "", message), *_evidence(client, unmet)]
            case = Case(item.nodeid, "failed", "failed", message.partition("\n")[0], body)
        elif client and report.when == "call":
            case = Case(item.nodeid, "passed" if report.passed else "doubtful", report.outcome)
        else:
            return report
        vars(report)["kaleidr_section"] = tuple(
            self._engraver.section(case)
        )  # xdist sends what a report holds
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if fields := getattr(report, "kaleidr_section", None):
            known = self._sections.get(report.nodeid)
            if not (known and known.verdict == "failed" and report.when == "teardown"):
                self._sections[report.nodeid] = Section(*fields)
        elif report.failed:
            self._others.add(report.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._others.add(report.nodeid)

    def pytest_sessionfinish(self) -> None:
        if self._is_worker:
            return
        sections = [self._sections[name] for name in sorted(self._sections)]
        failed = sum(section.verdict == "failed" for section in sections)
        summary = f"{failed:,} of {counted(len(sections), 'map test')} failed"
        summary += f", and the run has {counted(len(self._others), 'other failure')}" * bool(self._others)
        replace_file(self._path, report_page("Tests of map actions", summary, sections))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_sep("-", f"kaleidr report: {self._path}")


def _message(call: pytest.CallInfo[None], report: pytest.TestReport) -> str:
    """The error alone. A traceback shows variables, and a refusal may show the organisation's plan."""
    if call.excinfo and call.excinfo.errisinstance(QuotaExceededError):
        return "The service did not answer: quota_exceeded."
    message = call.excinfo.exconly(tryshort=True) if call.excinfo else report.longreprtext
    key = os.environ.get("KALEIDR_API_KEY", "").strip()
    return (message.replace(key, "[redacted]") if key else message)[:_LONGEST_MESSAGE]


def _evidence(client: RecordedClient | None, unmet: Unmet | None) -> Iterator[Markup | Sequence[Plate]]:
    """The answer that failed its expectation; or else, the last answers that the test got."""
    given = [answer for answer, _ in client._given] if client else []
    for answer in [unmet.answer] if unmet else given[-_MOST_ANSWERS:]:
        answer, comparison = public_answer(answer), None
        if client and (unmet is None or unmet.comparison is None):
            with suppress(RecordingError, UsageError):  # it has no recording to stand beside
                comparison = compare(client.recorded(answer), answer)
        if unmet:
            yield unmet_plates(unmet)
        else:
            yield optional("h3", "", answer.question, dir="auto")
        if comparison is not None and not comparison.same:
            yield tag("p", "", tag("b", "", "Since it was recorded:")) + changes_html(comparison.changes, 20)
            yield pair_plates(comparison.pairs[0])
        elif not unmet:
            yield [answer_plate(answer)]
