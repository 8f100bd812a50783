"""Sets up what the browser tests and the benchmark need besides Python packages."""

import os
import platform
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from environment import ROOT, is_root, run

# An exported page loads these from CDNs. The tests serve them from here.
_PAGE_SCRIPTS = ("@jupyter-widgets/html-manager@1", "requirejs@2")


def _from_debian(*packages: str) -> bool:
    with suppress(OSError):
        if is_root() and platform.freedesktop_os_release()["ID"] == "debian":
            run("apt-get", "update", "-qq")
            run("apt-get", "install", "-y", "-qq", *packages)
            return True
    return False


def prepare_browser(python: Path) -> None:
    has_one = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not has_one and not _from_debian("chromium", "fonts-noto-color-emoji"):
        run(python, "-m", "playwright", "install", "chromium")


def prepare_page_scripts() -> None:
    folder = ROOT / ".cache" / "page-scripts"
    if len(list(folder.glob("*.tgz"))) < len(_PAGE_SCRIPTS) and (shutil.which("npm") or _from_debian("npm")):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([str(shutil.which("npm")), "pack", "--silent", *_PAGE_SCRIPTS], cwd=folder, check=True)
