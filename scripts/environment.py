"""Sets up the project's virtual environment, for the other scripts."""

import os
import subprocess
import sys
import venv
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        "kaleidr_nb needs Python 3.11 or later. Run this script with one, as in: python3.11 scripts/demo"
    )

import tomllib

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def run(*command: object) -> None:
    if status := subprocess.call(list(map(str, command)), cwd=ROOT):
        sys.exit(status)


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def group(name: str) -> list[str]:
    items = PROJECT["dependency-groups"][name]
    return [
        each for item in items for each in ([item] if isinstance(item, str) else group(item["include-group"]))
    ]


def prepare(*groups: str) -> Path:
    """The Python of .venv, with the package, its demo extra and these dependency groups installed."""
    folder = ROOT / ".venv"
    python, stamp = python_in(folder), folder / "-".join(["installed", *groups])
    if not stamp.exists() or stamp.read_text("utf-8") != repr(PROJECT):
        print("Setting up .venv. The first time takes a minute or two.", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        run(
            python,
            "-m",
            "pip",
            "install",
            "--quiet",
            "-e",
            ".[demo]",
            *(r for name in groups for r in group(name)),
        )
        stamp.write_text(repr(PROJECT), "utf-8")
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"  # kernels must start this Python
    return python


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
