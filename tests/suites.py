"""Runs a user's tests in a process of their own, with the plugin loaded and no other."""

import os
import subprocess
import sys
from textwrap import dedent

from .streams import ROOT


class Suite:
    def __init__(self, folder):
        self.folder = folder
        self.recordings = folder / "kaleidr_recordings"

    def write(self, code, name="test_maps.py"):
        (self.folder / name).write_text(dedent(code), "utf-8")

    def run(self, *arguments, service=None):
        """With no `service` there is no key and no address."""
        variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
        if service:
            variables |= {"KALEIDR_API_KEY": service.api_key, "KALEIDR_BASE_URL": service.url}
        plugins = ["-p", "kaleidr_nb.pytest_plugin", "-p", "no:cacheprovider"]
        plugins += ["-p", "xdist.plugin"] * ("-n" in arguments)
        return subprocess.run(
            [sys.executable, "-m", "pytest", *plugins, *arguments],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
        )

    def saved(self):
        return {path.name: path.read_text("utf-8") for path in self.recordings.glob("*")}
