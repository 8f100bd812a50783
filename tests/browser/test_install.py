"""The README's commands, outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from ..streams import ROOT
from .hosts import TOKEN, Notebook, jupyter_environment, port_option, wait_for_server
from .seen import answered, pins_in_view

pytestmark = [pytest.mark.once, pytest.mark.timeout(600)]
UV = [sys.executable, "-m", "uv", "--quiet"]
DEMO = """import kaleidr_nb
m = kaleidr_nb.KaleidrMap.demo(pace=None)
print(len(m.ask("Cafés near the Ateneum").places), "site-packages" in kaleidr_nb.__file__)
m.save_html("page.html")
m.to_image("cafes.png")"""
THEIR_TEST = """from kaleidr_nb import expect
def test_cafes(kaleidr):
    expect(kaleidr.ask("Cafés near the Ateneum")).has_pins(6)"""
NOTE_STREAMING = """() => new MutationObserver(() => {
  window.streamed ||= !!document.querySelector('.kal-entry[aria-busy="true"] .kal-place');
}).observe(document.body, { subtree: true, childList: true })"""


def run(*command, cwd, **variables):
    return subprocess.run(
        command, cwd=cwd, env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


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
def test_the_demo_a_picture_and_the_fixture_work_once_installed(source, clone, sandbox, tmp_path):
    if source == "wheel":
        run(*UV, "build", "--wheel", cwd=clone)
    requirement = (
        next(clone.glob("dist/*.whl")) if source == "wheel" else f"kaleidr-nb[geo] @ git+{clone.as_uri()}"
    )
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "env", requirement, "pytest", cwd=tmp_path)
    assert run("env/bin/python", "-c", DEMO, cwd=tmp_path) == "6 True\n"
    assert "70 m" in run("env/bin/kaleidr-nb", "ask", "--demo", "How tall is Hotel Torni?", cwd=tmp_path)
    with Image.open(tmp_path / "cafes.png") as picture:
        assert len(picture.convert("RGB").getcolors(2**24)) > 20
    (tmp_path / "test_maps.py").write_text(THEIR_TEST, "utf-8")
    service = {"KALEIDR_API_KEY": sandbox.api_key, "KALEIDR_BASE_URL": sandbox.url}
    run("env/bin/pytest", "test_maps.py", "--kaleidr-record", cwd=tmp_path, **service)
    assert "1 passed" in run("env/bin/pytest", "test_maps.py", cwd=tmp_path)
    assert len(sandbox.requests) == 1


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
