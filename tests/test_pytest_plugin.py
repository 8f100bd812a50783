import re
import tomllib

import pytest

from .streams import CAFES, OPENING, ROOT, WALK, end, place, text
from .suites import Suite

ASKS = f"""
    from kaleidr_nb import expect

    def test_cafes(kaleidr):
        expect(kaleidr.ask({CAFES!r})).pins_within(1000, of=(60.1702, 24.9441))

    def test_follow_up(kaleidr):
        chat = kaleidr.conversation()
        chat.ask({CAFES!r})
        expect(chat.ask({WALK!r})).route_profile("walking")

    def test_batch(kaleidr):
        batch = kaleidr.ask_many([{CAFES!r}, {WALK!r}], refresh=True)
        assert [answer.status for answer in batch] == ["complete"] * 2
        assert kaleidr.recorded(batch[1]).question == {WALK!r}
"""
ASTRAY = [*OPENING, text("Elsewhere."), place("Far Café", 60.2, 24.9441), end()]


@pytest.fixture
def suite(tmp_path):
    suite = Suite(tmp_path)
    suite.write(ASKS)
    return suite


@pytest.fixture
def recorded(suite, sandbox):
    assert suite.run("--kaleidr-record", service=sandbox).returncode == 0
    return suite


def test_recording_bills_each_request_once_and_replaying_needs_no_key(recorded, sandbox):
    assert len(sandbox.requests) == 3
    assert recorded.run().returncode == 0


def test_a_key_alone_bills_nothing_and_a_missing_recording_says_how_to_make_it(suite, sandbox):
    result = suite.run(service=sandbox)
    assert "3 failed" in result.stdout
    assert "pytest --kaleidr-record test_maps.py::test_batch" in result.stdout
    assert "kaleidr_nb/" not in result.stdout
    assert len(sandbox.requests) == 0
    assert not suite.recordings.exists()


def test_a_missing_recording_fails_a_test_that_catches_the_error(suite):
    suite.write("""
        import pytest, kaleidr_nb

        def test_refused(kaleidr):
            with pytest.raises(kaleidr_nb.KaleidrError):
                kaleidr.ask("Anything")
    """)
    assert "1 failed" in suite.run().stdout


def test_a_live_run_with_no_key_says_so(suite):
    output = suite.run("--kaleidr-live", "-k", "cafes").stdout
    assert "There is no Kaleidr key." in output
    assert "kaleidr_nb/" not in output


def test_a_fixture_may_ask_and_other_streams_are_recorded_too(suite, sandbox):
    suite.write(f"""
        import pytest

        @pytest.fixture
        def about(kaleidr):
            return kaleidr.summary(name="Kiasma")

        def test_streams(kaleidr, about):
            with kaleidr.stream({CAFES!r}) as stream:
                assert "place" in [event.type for event in stream]
            assert about.text
    """)
    assert "pytest --kaleidr-record test_maps.py::test_streams" in suite.run().stdout
    suite.run("--kaleidr-record", service=sandbox)
    assert suite.run().returncode == 0


def test_recordings_are_named_after_their_questions_and_hold_no_key_or_quota(recorded, sandbox):
    saved = recorded.saved()
    walk = "walk-from-kiasma-to-the-cathedral"
    assert sorted(name.rpartition("-")[0] for name in saved) == ["cafes-near-the-ateneum", walk, walk]
    assert sandbox.api_key not in "".join(saved.values())
    assert "quota" not in "".join(saved.values())


def test_a_live_run_writes_nothing_and_reports_what_changed(recorded, sandbox):
    saved, sandbox.scripts[CAFES] = recorded.saved(), ASTRAY
    result = recorded.run("--kaleidr-live", "--kaleidr-report=out/report.html", service=sandbox)
    page = (recorded.folder / "out/report.html").read_text("utf-8")
    assert result.returncode == 1
    assert recorded.saved() == saved
    assert len(sandbox.requests) == 6
    assert "1 of 3 map tests failed" in page
    assert [caption for caption in ("Before", "After", "Overlaid") if f">{caption}<" not in page] == []
    assert sandbox.api_key not in page


def test_a_failed_expectation_has_a_short_traceback(suite, sandbox):
    sandbox.scripts[CAFES] = ASTRAY
    output = suite.run("--kaleidr-live", "-k", "cafes", service=sandbox).stdout
    assert "“Far Café” at 60.2000° N, 24.9441° E is 3.3 km away, 2.3 km too far" in output
    assert "test_maps.py:5: AssertionError" in output
    assert "expectations.py" not in output


def test_a_follow_up_keeps_its_recording_when_the_answer_before_it_is_recorded_again(recorded, sandbox):
    sandbox.scripts[CAFES] = [*OPENING, text("In other words."), place("Near", 60.17, 24.944), end()]
    recorded.run("--kaleidr-record", "-k", "cafes", service=sandbox)
    assert "In other words." in "".join(recorded.saved().values())
    assert recorded.run().returncode == 0


def test_a_failed_stream_leaves_the_old_recording(recorded, sandbox):
    saved, sandbox.fault = recorded.saved(), "stall"
    assert recorded.run("--kaleidr-record", "-k", "cafes", service=sandbox).returncode == 1
    assert recorded.saved() == saved


def test_nothing_is_billed_that_could_not_be_saved(suite, sandbox):
    suite.recordings.touch()
    assert "cannot be written" in suite.run("--kaleidr-record", service=sandbox).stdout
    assert len(sandbox.requests) == 0


def test_under_xdist_a_question_is_billed_once_and_the_report_is_whole(suite, sandbox):
    sandbox.delay = 0.5
    suite.write(f"""
        import pytest
        from kaleidr_nb import expect

        @pytest.mark.parametrize("metres", [1, 2, 1000, 2000])
        def test_cafes(kaleidr, metres):
            expect(kaleidr.ask({CAFES!r})).pins_within(metres, of=(60.1702, 24.9441))
    """)
    suite.run("-n", "2", "--kaleidr-record", "--kaleidr-report=report.html", service=sandbox)
    page = (suite.folder / "report.html").read_text("utf-8")
    assert len(sandbox.requests) == 1
    assert "2 of 4 map tests failed" in page
    assert page.count("<figure>") == 4


@pytest.mark.parametrize(
    "arguments", ["--kaleidr-record --kaleidr-live", "--kaleidr-report test_maps.py", "--kaleidr-report=."]
)
def test_options_that_cannot_work_stop_the_run(suite, arguments):
    assert suite.run(*arguments.split()).returncode == pytest.ExitCode.USAGE_ERROR


def test_a_run_that_does_not_use_it_imports_nothing_heavy(suite):
    suite.write("""
        import sys

        def test_nothing():
            assert {"httpx", "pydantic", "markupsafe", "kaleidr_nb.answers"} & set(sys.modules) == set()
    """)
    assert suite.run().returncode == 0


def test_installing_the_package_installs_the_plugin():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["entry-points"]["pytest11"] == {"kaleidr": "kaleidr_nb.pytest_plugin"}


def test_the_manuals_tests_pass_until_the_service_regresses(suite, sandbox):
    page = (ROOT / "docs/testing.md").read_text("utf-8")
    suite.write(re.search(r"# test_maps.py\n(.*?)```", page, re.S)[1])
    record, replay, live = (line.split() for line in re.findall(r"^\$ pytest(.*)", page, re.M))
    assert suite.run(*record, service=sandbox).returncode == 0
    assert suite.run(*replay).returncode == 0
    sandbox.scripts[WALK] = ASTRAY
    assert "1 failed, 1 passed" in suite.run(*live, service=sandbox).stdout
    assert "removed route" in (suite.folder / "report.html").read_text("utf-8")


def test_the_report_holds_no_key_or_quota_and_counts_failures_elsewhere(suite, sandbox):
    sandbox.fault = "quota"
    suite.write("""
        import os

        def test_refused(kaleidr):
            kaleidr.ask("Anything")

        def test_careless(kaleidr):
            raise ValueError(os.environ["KALEIDR_API_KEY"])

        def test_unrelated():
            assert False
    """)
    suite.run("--kaleidr-live", "--kaleidr-report=report.html", service=sandbox)
    page = (suite.folder / "report.html").read_text("utf-8")
    assert "2 of 2 map tests failed, and the run has 1 other failure" in page
    assert re.findall("<pre>(.*?)</pre>", page) == [
        "ValueError: [redacted]",
        "The service did not answer: quota_exceeded.",
    ]
