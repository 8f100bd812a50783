"""What a competent user would write without this package. These run in the notebook's kernel."""

import json

import httpx
import ipyleaflet
import ipywidgets
from httpx_sse import connect_sse
from IPython.display import Markdown, clear_output, display


class Service:
    def __init__(self, key, url):
        self.http = httpx.Client(base_url=url, headers={"X-Api-Key": key}, timeout=60, trust_env=False)

    def events(self, question):
        body = {"messages": [{"role": "user", "content": question}]}
        with connect_sse(self.http, "POST", "/inference-api/b2b/v1/chat/control/stream", json=body) as source:
            for frame in source.iter_sse():
                yield frame.event, json.loads(frame.data)

    def tokens(self, question):
        return (payload["text"] for name, payload in self.events(question) if name == "message")


class OutputPerToken:
    def __init__(self, service):
        self.service, self.view = service, ipywidgets.Output()

    def ask(self, question):
        written = ""
        for token in self.service.tokens(question):
            written += token
            with self.view:
                clear_output(wait=True)
                display(Markdown(written))


class PanelChat:
    def __init__(self, service):
        import panel

        panel.extension(inline=True)
        self.service, self.view = service, panel.chat.ChatInterface()

    def ask(self, question):
        message = None
        for token in self.service.tokens(question):
            message = self.view.stream(token, user="Assistant", message=message)


class BareMap:
    def __init__(self, service):
        self.service = service
        self.view = ipyleaflet.Map(layers=[], center=(60.1715, 24.944), zoom=14, prefer_canvas=True)

    def ask(self, question):
        for name, payload in self.service.events(question):
            if name == "place":
                at = payload["coordinates"]
                self.view.add(ipyleaflet.Marker(location=(at["lat"], at["lng"]), title=payload["name"]))
            elif name == "route":
                line = [(lat, lng) for lng, lat in payload["primary"]["coordinates"]]
                self.view.add(ipyleaflet.Polyline(locations=line, fill=False))
            elif name == "vehicles_layer":
                features = [
                    {
                        "type": "Feature",
                        "geometry": {"type": "Point", "coordinates": [v.pop("lng"), v.pop("lat")]},
                        "properties": v,
                    }
                    for v in payload["vehicles"]
                ]
                data = {"type": "FeatureCollection", "features": features}
                self.view.add(ipyleaflet.GeoJSON(data=data, point_style={"radius": 6}))
