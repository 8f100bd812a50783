"""JupyterLab in Firefox and in WebKit. Selenium drives them, since Playwright needs builds of its own.

Each has a window on a screen of its own, and its keys come from the X server, through GTK's input method.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler

import pytest
from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from kaleidr_nb import Sandbox

from ..browser.hosts import TOKEN, Host, helsinki_tiles, serving
from ..streams import eventually
from .job import BOX, ask_open_a_pin_and_stop, becomes, example, get_a_whole_answer
from .servers import PATIENCE_S, listening, started

pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium warns of its own call

IS_READY = """
const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
const isIdle = kernel?.connectionStatus === "connected" && kernel.status === "idle";
return isIdle && !document.querySelector("#jupyterlab-splash");
"""
NOTE_COMPOSING = """
for (const [name, state] of [["compositionstart", true], ["compositionend", false]]) {
  addEventListener(name, () => (window.isComposing = state), true);
}
"""


class _Refusal(BaseHTTPRequestHandler):
    """A proxy that forwards nothing. A browser that is given it can reach only loopback."""

    def log_message(self, *_):
        pass


class Visitor:
    def __init__(self, driver, environment):
        self.driver, self._environment = driver, environment

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent.trim())"
        return self.driver.execute_script(script, selector)

    def box(self, expression):
        return self.driver.execute_script(f"const box = document.querySelector('{BOX}'); return {expression}")

    def click(self, selector):
        not_yet = [
            exceptions.ElementClickInterceptedException,
            exceptions.ElementNotInteractableException,
            exceptions.StaleElementReferenceException,
        ]
        WebDriverWait(self.driver, PATIENCE_S, 0.1, not_yet).until(
            lambda driver: driver.find_element(By.CSS_SELECTOR, selector).click() or True
        )

    def focus_the_box(self):
        self.click(BOX)
        becomes(lambda: self.box("document.hasFocus() && document.activeElement === box"), True)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self._environment, check=True, timeout=PATIENCE_S)

    def press(self, *keys):
        self.xdotool("key", *keys)

    def ask(self, question):
        self.focus_the_box()
        self.xdotool("type", question)
        self.press("Return")


def firefox(folder, proxy):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.arguments.extend(["-width", "1280", "-height", "1050"])
    options.proxy = webdriver.Proxy({"httpProxy": proxy, "sslProxy": proxy})  # it leaves loopback out
    for name in ("network.proxy.failover_direct", "network.proxy.allow_bypass"):
        options.set_preference(name, False)
    options.set_preference("network.dns.disabled", True)
    options.set_preference("focusmanager.testmode", False)  # in that mode it ignores input methods
    return options, lambda port: [
        "geckodriver",
        "--port",
        port,
        "--websocket-port",
        0,
        "--profile-root",
        folder,
    ]


def webkit(folder, proxy):
    options = webdriver.WebKitGTKOptions()  # the driver knows where its MiniBrowser is
    options.proxy = webdriver.Proxy({"httpProxy": proxy, "sslProxy": proxy, "noProxy": ["127.0.0.1"]})
    return options, lambda port: ["WebKitWebDriver", f"--port={port}"]


@contextmanager
def screen(log):
    """Gives the display's name."""
    with started(
        ["Xvfb", "-displayfd", 1, "-screen", 0, "1280x1100x24", "-nolisten", "tcp", "-noreset"], log
    ):
        numbers = eventually(lambda: list(filter(str.isdigit, log.read_text().split("\n")[:-1])), PATIENCE_S)
        yield f":{numbers[0]}"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as running:
        yield running


@pytest.fixture(scope="module")
def lab(sandbox, tmp_path_factory):
    with helsinki_tiles() as tiles:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KALEIDR_API_KEY", sandbox.api_key)
            patch.setenv("KALEIDR_BASE_URL", sandbox.url)
            server = Host(tmp_path_factory.mktemp("lab"), tiles)
        yield server
        server.close()


@pytest.fixture(scope="module", params=[firefox, webkit])
def visitor(request, lab, tmp_path_factory):
    """Someone who has run the docs' example in a new notebook."""
    folder = tmp_path_factory.mktemp("browser")
    with ExitStack() as stack:
        environment = {
            **os.environ,
            "HOME": str(folder),
            "DISPLAY": stack.enter_context(screen(folder / "screen.log")),
            "GDK_BACKEND": "x11",
            "GTK_IM_MODULE": "gtk-im-context-simple",
            "NO_AT_BRIDGE": "1",
        }
        options, command = request.param(
            folder, stack.enter_context(serving(_Refusal)).removeprefix("http://")
        )
        port = stack.enter_context(listening(command, folder / "driver.log", env=environment))
        driver = stack.enter_context(webdriver.Remote(f"http://127.0.0.1:{port}", options=options))
        if request.param is webkit:  # Firefox would wait for a window manager
            driver.set_window_size(1280, 1050)
        stack.callback(driver.save_screenshot, folder / "last.png")

        name = lab.write([example("Jupyter")])
        driver.get(f"{lab.url}/lab/workspaces/{name[:8]}/tree/{name}?token={TOKEN}")
        becomes(lambda: driver.execute_script(IS_READY), True)
        driver.execute_script(
            "jupyterapp.shell.collapseLeft(); jupyterapp.commands.execute('notebook:run-cell')"
        )
        visitor = Visitor(driver, environment)
        becomes(lambda: len(visitor.texts(".leaflet-control-zoom")), 1)
        visitor.xdotool("mousemove", "640", "900")  # with no window manager, keys go to what is pointed at
        yield visitor


def test_the_main_job(visitor, sandbox):
    ask_open_a_pin_and_stop(visitor, sandbox, "Kiasma")
    get_a_whole_answer(visitor)
    assert len(visitor.texts(".jp-Notebook .jp-Cell")) == 1  # no key reached the notebook


def test_the_box_grows_for_a_second_line_and_shrinks_once_it_is_sent(visitor):
    visitor.focus_the_box()
    one_line = visitor.box("box.offsetHeight")
    visitor.press("a", "shift+Return", "b")
    becomes(lambda: visitor.box("box.value"), "a\nb")
    assert visitor.box("box.offsetHeight") > one_line
    assert visitor.box("box.scrollHeight - box.clientHeight") == 0

    visitor.press("Return")
    becomes(lambda: visitor.texts(".kal-question")[-1:], ["a\nb"])
    assert visitor.box("box.offsetHeight") == one_line


def test_the_enter_that_confirms_an_input_methods_word_sends_nothing(visitor):
    before = visitor.texts(".kal-question")
    visitor.focus_the_box()
    visitor.driver.execute_script(NOTE_COMPOSING)
    visitor.press("a", "ctrl+shift+u", *"5854")  # GTK composes a character from its code
    becomes(lambda: visitor.box("window.isComposing"), True)
    visitor.press("Return", "b", "Return")
    becomes(lambda: visitor.texts(".kal-question"), [*before, "a塔b"])
