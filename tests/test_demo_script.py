"""The Windows branch of scripts/demo. The other is in browser/test_install."""

import subprocess
import sys

from .streams import ROOT

AS_ON_WINDOWS = """
import os, pathlib, runpy, signal, subprocess, sys
sys.path.insert(0, "scripts")
import environment

python = sys.argv.pop(1)
environment.prepare = lambda: python
sys.platform = "win32"
execv = os.execv
os.execv = lambda path, arguments: execv(path, " ".join(arguments).split())  # Windows does not quote them
runpy.run_path("scripts/demo")
"""


def test_on_windows_jupyter_gets_whole_arguments_and_gives_its_status(tmp_path):
    python = tmp_path / "My Documents" / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 7\n')
    python.chmod(0o755)
    command = [sys.executable, "-c", AS_ON_WINDOWS, python, "--notebook-dir=My Notebooks"]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    arguments = ended.stdout.splitlines()
    assert arguments[:3] == ["-m", "jupyterlab", "quickstart.ipynb"]
    assert arguments[-1] == "--notebook-dir=My Notebooks"
    assert ended.returncode == 7
