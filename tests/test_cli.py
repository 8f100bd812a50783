import io
import json
import signal
import subprocess
import sys

import pytest

from kaleidr_nb import Client, load
from kaleidr_nb.cli import main

from .streams import CAFES, DATA, OPENING, end, text


def capture(name):
    return str(DATA / f"conformance/{name}.sse")


@pytest.fixture
def configured(sandbox, monkeypatch):
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)
    return sandbox


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([capture("two-places")], 0),
        ([capture("pin-never-moves")], 0),
        ([capture("pin-never-moves"), "--strict"], 1),
        ([capture("unknown-is-ignored"), "--strict"], 0),
        ([capture("two-places"), capture("swapped-route")], 1),
        ([capture("absent"), capture("swapped-route")], 2),
    ],
)
def test_check_exit_status(arguments, status):
    assert main(["check", *arguments]) == status


def test_check_reads_standard_input_and_writes_json(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'data: {"text": "a"}\n\n')))
    assert main(["check", "-", "--json"]) == 1
    (result,) = json.loads(capsys.readouterr().out)
    assert [finding["code"] for finding in result["findings"]] == ["out-of-order", "no-terminal"]


def test_ask_streams_plain_text_and_writes_its_files(configured, tmp_path, capsys):
    assert main(["ask", CAFES, "--geojson", str(tmp_path / "g"), "--record", str(tmp_path / "r")]) == 0
    assert capsys.readouterr().out == load(tmp_path / "r").answer.text + "\n"
    assert len(json.loads((tmp_path / "g").read_text("utf-8"))["features"]) == 6


def test_ask_records_a_failed_stream(configured, tmp_path, capsys):
    configured.fault = "stall"
    assert main(["ask", CAFES, "--record", str(tmp_path / "r")]) == 1
    assert load(tmp_path / "r").answer.status == "failed" and "stalled" in capsys.readouterr().err


def test_ask_checks_its_paths_before_paying(configured, tmp_path):
    assert main(["ask", CAFES, "--record", str(tmp_path / "no/r")]) == 2 and not configured.requests


def test_ask_prints_a_revision_and_no_escape_codes(configured, capsys):
    configured.scripts["q"] = [*OPENING, text("\x1b[2Jdraft"), end(full_text="final")]
    main(["ask", "q"])
    printed = capsys.readouterr().out
    assert "\x1b" not in printed and printed.endswith("revised its answer:]\nfinal\n")


def test_the_sandbox_command_serves_until_interrupted():
    program = (
        "import signal, sys, kaleidr_nb.cli as c; signal.signal(2, signal.default_int_handler); "
        "sys.exit(c.main())"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program, "sandbox", "--pace=0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url, key = (server.stdout.readline().strip().partition("=")[2] for _ in range(2))
            assert Client(key, url).ask(CAFES).capture.sample
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def test_with_no_key_it_points_to_the_demo(capsys):
    assert main(["ask", "q"]) == 2
    assert "--demo" in capsys.readouterr().err
