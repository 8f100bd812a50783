"""Real Jupyter servers and Chromium, for the browser tests and the benchmark."""

import ast
import json
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import nbformat
from playwright.sync_api import expect, sync_playwright

TILES = Path(__file__).parents[1] / "data" / "tiles"
TOKEN = "loopback-test-token"
PATIENCE_MS = 45_000

# Leaflet announces itself as window.L, which lets a test reach each map as it is made.
COLLECT_MAPS = """
window.maps = [];
let leaflet;
Object.defineProperty(window, "L", { configurable: true, get: () => leaflet, set(value) {
  if (value !== leaflet) value.Map?.addInitHook(function () { window.maps.push(this); });
  leaflet = value;
}});
window.layersOf = (map = maps.at(-1)) => { const all = []; map.eachLayer((l) => all.push(l)); return all; };
window.lines = (map) => layersOf(map).filter((l) => l.getLatLngs);
window.dots = (map) => layersOf(map).filter((l) => l.feature);
window.pins = (map) => layersOf(map).filter((l) => l.options.icon);
"""


class _Tiles(BaseHTTPRequestHandler):
    def do_GET(self):
        known = re.fullmatch(r"/\d+/\d+/\d+\.png", self.path) and (TILES / self.path[1:]).exists()
        image = (TILES / (self.path[1:] if known else "blank.png")).read_bytes()
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(image)

    def log_message(self, *_):
        pass


@contextmanager
def serving(handler, wrap=lambda sock: sock):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = wrap(server.socket)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def helsinki_tiles():
    with serving(_Tiles) as url:
        yield url + "/{z}/{x}/{y}.png"


@contextmanager
def chromium():
    installed = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--disable-gpu"]
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=installed, args=flags)


@contextmanager
def fresh_page(browser, **options):
    """A page that notes script errors and each request that tries to leave loopback."""
    context = browser.new_context(**{"viewport": {"width": 1280, "height": 1000}, **options})
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(COLLECT_MAPS)
    page = context.new_page()
    page.errors, page.outside = [], []
    page.on("pageerror", lambda error: page.errors.append(error.stack or error.message))
    is_local = re.compile(r"http://127\.0\.0\.1:|data:|blob:|file:").match
    page.on("request", lambda request: is_local(request.url) or page.outside.append(request.url))
    try:
        yield page
    finally:
        context.close()


def port_option():
    """Where a server starts looking for a port: below those that the system hands out for port 0, since
    Jupyter lets go of a port between finding and using it."""
    return f"--port={random.randrange(10_000, 30_000)}"


def jupyter_environment(folder, basemap):
    """Keeps Jupyter's settings in `folder`, with its news off and its theme following the browser's."""
    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = {**os.environ, "KALEIDR_BASEMAP": basemap, **{key: str(folder / key) for key in homes}}
    settings = folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab"
    for plugin, values in {
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "apputils-extension/themes": {"adaptive-theme": True},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        (settings / plugin).parent.mkdir(parents=True, exist_ok=True)
        (settings / f"{plugin}.jupyterlab-settings").write_text(json.dumps(values))
    return environment


class Host:
    """JupyterLab and Notebook 7 (one server has both), or Voilà, on a folder of its own."""

    def __init__(self, folder, basemap, app="lab", options=()):
        self.folder = folder / "notebooks"
        self.folder.mkdir(parents=True)
        lab = ["jupyterlab", "--allow-root", f"--IdentityProvider.token={TOKEN}", "--ip=127.0.0.1"]
        lab += ["--expose-app-in-browser", "--JupyterNotebookApp.expose_app_in_browser=True"]
        lab += ["--LabApp.extension_manager=readonly"]
        command = lab if app == "lab" else ["voila", "--Voila.ip=127.0.0.1"]
        with (folder / "server.log").open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", *command, port_option(), "--no-browser", *options],
                cwd=self.folder,
                env=jupyter_environment(folder, basemap),
                stdout=log,
                stderr=log,
            )
        self.url = wait_for_server(self._process, folder / "server.log")

    def write(self, cells):
        name = f"{uuid.uuid4().hex[:8]}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        notebook = nbformat.v4.new_notebook(
            cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel
        )
        nbformat.write(notebook, self.folder / name)
        return name

    def open(self, page, *cells, app="lab"):
        name = self.write(cells)
        path = f"lab/workspaces/{name[:8]}/tree" if app == "lab" else "notebooks"
        page.goto(f"{self.url}/{path}/{name}?token={TOKEN}")
        return Notebook(page, self.folder / name)

    def end_kernels(self):
        with httpx.Client(base_url=self.url, params={"token": TOKEN}, timeout=30, trust_env=False) as api:
            for session in api.get("/api/sessions").json():
                api.delete(f"/api/sessions/{session['id']}")

    def close(self):
        self._process.terminate()
        self._process.wait(30)


def wait_for_server(process, log, seconds=120):
    """The address that the server announces, once it answers there."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        if announced := re.search(r"running at:\n.*?http://[\w.]+:(\d+)/", log.read_text()):
            url = f"http://127.0.0.1:{announced[1]}"
            with suppress(httpx.TransportError):
                httpx.get(url + "/api", trust_env=False)
                return url
        time.sleep(0.1)
    process.terminate()
    raise RuntimeError(log.read_text())


class Notebook:
    def __init__(self, page, path):
        self.page, self.path = page, path
        self.wait_for_kernel()

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(
            f"{kernel}?.connectionStatus === 'connected' && {kernel}.status === 'idle'"
        )
        self.page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft?.())")

    def command(self, name):
        self.page.evaluate("name => { jupyterapp.commands.execute(name); }", name)

    def run(self, cell):
        self.page.evaluate("cell => { jupyterapp.shell.currentWidget.content.activeCellIndex = cell; }", cell)
        self.command("notebook:run-cell")

    def run_all(self):
        self.command("notebook:run-all-cells")

    def output(self, cell):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(cell).locator(".jp-OutputArea")

    def evaluate(self, expression):
        """The value of a Python expression in the kernel, through JSON."""
        reply = self.page.evaluate(
            """async (code) => (await jupyterapp.shell.currentWidget.sessionContext.session.kernel
                .requestExecute({ code: "", silent: true, user_expressions: { value: code } }).done
            ).content.user_expressions.value""",
            f"__import__('json').dumps({expression})",
        )
        assert reply["status"] == "ok", reply
        return json.loads(ast.literal_eval(reply["data"]["text/plain"]))

    def ask(self, question):
        self.page.get_by_label("Your question").fill(question)
        self.page.get_by_label("Your question").press("Enter")
