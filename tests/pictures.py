"""Reading pictures back, and a tile host to fetch from."""

import io
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

from PIL import Image

TEAL = (0, 128, 128)


def svg_tree(source, **options):
    """Parsed by a strict XML parser, without the namespace."""
    data = source.to_image(format="svg", **options).data
    return ElementTree.fromstring(data.replace(b' xmlns="http://www.w3.org/2000/svg"', b"", 1))


def words_in(tree, part):
    return [text.text for text in tree.findall(f".//g[@class='{part}']/text")]


def points_in(tree):
    """The name and pixel of each pin and dot."""
    pins = [
        (pin.findtext("title"), *map(float, re.findall(r"[-\d.]+", pin.get("transform"))))
        for pin in tree.findall(".//g[@class='pin']")
    ]
    dots = tree.findall(".//g[@class='dots']/circle")
    return pins + [(dot.findtext("title"), float(dot.get("cx")), float(dot.get("cy"))) for dot in dots]


def pixels(image):
    return Image.open(io.BytesIO(image.data)).convert("RGB")


def tile_file(color=TEAL, side=256, format="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (side, side), color).save(file, format)
    return file.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        status, headers, body = self.server.reply(self.path)
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class TileHost(ThreadingHTTPServer):
    """Serves teal tiles until a test sets `reply`, and notes each request."""

    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.reply = lambda path: (200, {}, tile_file())
        self.url = f"http://127.0.0.1:{self.server_port}/{{z}}/{{x}}/{{y}}.png"
        self.basemap = {"url": self.url, "attribution": "© Teal Maps"}

    @property
    def paths(self):
        return sorted(path for path, _ in self.requests)


@contextmanager
def tile_host():
    with TileHost() as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield host
        finally:
            host.shutdown()
