"""Sets up what the browser tests and the benchmark need besides Python packages."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from environment import ROOT, is_root, run

# An exported page loads these from CDNs. The tests serve them from here.
_PAGE_SCRIPTS = ("@jupyter-widgets/html-manager@1", "requirejs@2")
# Each program that scripts/test-hosts runs, and its package.
_DEBIAN = {
    "firefox-esr": "firefox-esr",
    "WebKitWebDriver": "webkit2gtk-driver",
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
}
_CONDA_FORGE = ("geckodriver", "nginx")  # Debian lacks the first, and would start the second as a service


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


def prepare_host_programs() -> None:
    """Installs what it can, and exits with the names of any that are still missing."""
    folder = ROOT / ".cache" / "host-programs"
    os.environ["PATH"] += f"{os.pathsep}{folder / 'bin'}"
    with ThreadPoolExecutor() as pool:
        if packages := [_DEBIAN[program] for program in _missing(*_DEBIAN)]:
            pool.submit(_from_debian, "--no-install-recommends", *packages)
        if _missing(*_CONDA_FORGE) and shutil.which("micromamba"):
            run("micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge", *_CONDA_FORGE)
    sources = {program: f"Debian's package {package}" for program, package in _DEBIAN.items()}
    sources |= dict.fromkeys(_CONDA_FORGE, "conda-forge has it, and with micromamba this script installs it")
    if lines := [f"  {program} ({sources[program]})" for program in _missing(*sources)]:
        sys.exit("\n".join(["These programs are needed on the PATH:", *lines]))


def _missing(*programs: str) -> list[str]:
    return [program for program in programs if not shutil.which(program)]
