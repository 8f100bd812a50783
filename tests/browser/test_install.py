"""The README's commands, outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from ..streams import ROOT
from .hosts import TOKEN, Notebook, jupyter_environment, port_option, wait_for_server
from .seen import answered, pins_in_view

pytestmark = [pytest.mark.once, pytest.mark.timeout(600)]
UV = [sys.executable, "-m", "uv", "--quiet"]
DEMO = """import kaleidr_nb
m = kaleidr_nb.KaleidrMap.demo(pace=None)
m.save_html("page.html")
print(len(m.ask("Cafés near the Ateneum").places), "site-packages" in kaleidr_nb.__file__)"""
NOTE_STREAMING = """() => new MutationObserver(() => {
  window.streamed ||= !!document.querySelector('.kal-entry[aria-busy="true"] .kal-place');
}).observe(document.body, { subtree: true, childList: true })"""


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the files that git would have, with nothing beside it."""
    folder = tmp_path / "clone"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_once_installed(source, clone, tmp_path):
    if source == "wheel":
        run(*UV, "build", "--wheel", cwd=clone)
    requirement = (
        next(clone.glob("dist/*.whl")) if source == "wheel" else f"kaleidr-nb[geo] @ git+{clone.as_uri()}"
    )
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "env", requirement, cwd=tmp_path)
    assert run("env/bin/python", "-c", DEMO, cwd=tmp_path) == "6 True\n"
    assert "70 m" in run("env/bin/kaleidr-nb", "ask", "--demo", "How tall is Hotel Torni?", cwd=tmp_path)


def test_the_demo_script_ends_with_a_question_streaming_onto_the_map(clone, page, tiles, tmp_path):
    log = tmp_path / "demo.log"
    command = [clone / "scripts/demo", port_option(), "--ip=127.0.0.1"]
    command += ["--no-browser", "--expose-app-in-browser"]
    environment = {**jupyter_environment(tmp_path, tiles), "JUPYTER_TOKEN": TOKEN}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as demo,
    ):
        try:
            wait_for_server(demo, log, seconds=500)
            (opener,) = tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-file-to-run-*")
            page.goto(opener.as_uri())  # the file that Jupyter hands to the user's browser
            Notebook(page, clone / "notebooks/quickstart.ipynb")
            page.keyboard.press("Shift+Enter")
            page.keyboard.press("Shift+Enter")
            answered(page)
            pins_in_view(page, 6)
            page.evaluate(NOTE_STREAMING)
            page.locator(".kal-samples summary").click()
            page.get_by_role("button", name="Every kind of pin").click()
            answered(page, 2)
            assert page.evaluate("streamed")
        finally:
            demo.terminate()
