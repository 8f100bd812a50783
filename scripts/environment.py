"""Sets up the project's virtual environment, for the other scripts."""

import os
import shutil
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
    put_on_path(python.parent)  # kernels must start this Python
    return python


def prepare_apart(name: str, interpreter: object, *arguments: str) -> Path:
    """The Python of .venv-NAME, after `uv pip install` with these arguments. It leaves .venv alone."""
    folder, tools = ROOT / f".venv-{name}", ROOT / ".venv-uv"
    if not shutil.which("uv", path=python_in(tools).parent):
        venv.create(tools, with_pip=True, symlinks=os.name != "nt")
        run(python_in(tools), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    uv = (python_in(tools), "-m", "uv", "--quiet")
    run(*uv, "venv", "--allow-existing", "--python", interpreter, folder)
    run(*uv, "pip", "install", "--python", folder, *arguments)
    put_on_path(python_in(folder).parent)
    return python_in(folder)


def put_on_path(folder: Path) -> None:
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
