"""A failure never costs the old file, and what is not a regular file is never replaced."""

import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from kaleidr_nb import errors, load
from kaleidr_nb.cli import main
from kaleidr_nb.files import replace_file

from .streams import CAFES

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and devices")


@pytest.fixture(autouse=True)
def _configured(sandbox, monkeypatch, tmp_path, _no_real_credentials):
    monkeypatch.setenv("KALEIDR_API_KEY", sandbox.api_key)
    monkeypatch.setenv("KALEIDR_BASE_URL", sandbox.url)


@pytest.fixture
def full_disk(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)


@pytest.mark.parametrize("fault", ["cut", "stall", 503])
def test_a_failed_answer_leaves_the_old_files(sandbox, tmp_path, fault):
    old = [tmp_path / "old.geojson", tmp_path / "old.jsonl"]
    for path in old:
        path.write_text("good")
    sandbox.fault = fault
    assert main(["ask", CAFES, "--geojson", str(old[0]), "--record", str(old[1])]) == 1
    assert [path.read_text() for path in old] == ["good", "good"]


def test_a_failed_stream_is_recorded_beside_the_old_recording(sandbox, tmp_path):
    (tmp_path / "old.jsonl").write_text("good")
    for sandbox.fault in ("cut", "stall"):
        main(["ask", CAFES, "--record", str(tmp_path / "old.jsonl")])
    assert [load(tmp_path / f"old.incomplete-{n}.jsonl").answer.status for n in (1, 2)] == [
        "truncated",
        "failed",
    ]


@posix_only
def test_a_fifo_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text, "utf-8")
        assert main(["ask", CAFES, "--geojson", str(pipe)]) == 0
    assert len(json.loads(read.result())["features"]) == 6
    assert pipe.is_fifo()


@posix_only
@pytest.mark.parametrize("redirection", ["| cat >> out", ">> out"])
def test_standard_output_gets_the_file_alone(tmp_path, redirection):
    (tmp_path / "out").write_text("before\n")
    program = "import kaleidr_nb.cli as c; c.main()"
    command = f'"$0" -c "{program}" ask "{CAFES}" --geojson /dev/stdout {redirection}'
    subprocess.run(["sh", "-c", command, sys.executable], cwd=tmp_path, check=True)
    before, written = (tmp_path / "out").read_text("utf-8").splitlines()
    assert before == "before"
    assert len(json.loads(written)["features"]) == 6


@pytest.mark.parametrize(
    "names", [(".", "r"), ("g", "no/r"), ("same", "same"), ("x" * 300, "r"), ("a\0", "r")]
)
def test_a_path_that_cannot_be_written_is_refused_before_paying(sandbox, tmp_path, names):
    assert (
        main(["ask", CAFES, "--geojson", f"{tmp_path}/{names[0]}", "--record", f"{tmp_path}/{names[1]}"]) == 2
    )
    assert not sandbox.requests
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_is_found_before_paying(sandbox, tmp_path, full_disk):
    assert main(["ask", CAFES, "--geojson", str(tmp_path / "g")]) == 2
    assert not sandbox.requests


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, full_disk):
    (tmp_path / "old").write_text("good")
    with pytest.raises(errors.UsageError, match="No space left"):
        replace_file(tmp_path / "old", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["good"]


@posix_only
def test_a_link_is_written_through_and_a_loop_of_them_is_refused(tmp_path):
    (tmp_path / "link").symlink_to("real")
    replace_file(tmp_path / "link", b"new")
    assert (tmp_path / "real").read_text() == "new"
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(errors.UsageError, match="cannot be written"):
        replace_file(tmp_path / "loop", "new")


def test_a_name_that_begins_with_a_tilde_is_a_file(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client.ask("Cafés near the Ateneum").recording.save("~draft-of-today.jsonl")
    assert (tmp_path / "~draft-of-today.jsonl").is_file()
