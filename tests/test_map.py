"""The map's controller, from the kernel's side."""

import gc
import json
import sys
import types

import ipyleaflet
import pytest
from IPython.utils.capture import capture_output

from kaleidr_nb import Inspector, KaleidrMap, compare, errors
from kaleidr_nb.answers.turn import Turn, turns_of
from kaleidr_nb.render.marks import Pin, Stroke
from kaleidr_nb.render.sheet import sheet_of
from kaleidr_nb.view import allowance, group

from . import screen
from .pictures import points_in, svg_tree, tile_host
from .streams import CAFES, OPENING, TRAMS, WALK, Gate, answer_of, end, eventually, fit, place, route
from .test_history import cells

PARKS = "Parks near Oodi"


def pins_of(number, count=12):
    return [
        place(f"Place {number}-{n}", 60 + number / 1000 + n % 4 / 500, 25 + n // 4 / 200)
        for n in range(count)
    ]


def report(m, view, **more):
    """What the browser says after it has moved."""
    framing = screen.companion(m).framing
    seen = {"view": view, "cover": view, "scale": 1, "only": None, "moved": False}
    seen |= {"act": "view", "serial": framing and framing["serial"], **more}
    screen.companion(m)._handle_custom_msg(seen, [])


@pytest.fixture
def mine():
    made = ipyleaflet.Map(center=(48.85, 2.35), zoom=11, layers=[ipyleaflet.Marker(title="mine")])
    yield made
    made.close()


@pytest.fixture
def on_mine(client, mine):
    widget = KaleidrMap(client, map=mine)
    yield widget
    widget.close()


@pytest.mark.parametrize("step", ["marker_for", "layer_for", "cloud_for", "keep_on"])
def test_the_paint_after_an_interrupted_one_restores_everything(m, client, monkeypatch, step):
    walk, real = client.ask(WALK), getattr(group, step)

    def interrupted(*arguments, **keywords):
        monkeypatch.setattr(group, step, real)
        raise KeyboardInterrupt

    monkeypatch.setattr(group, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        m.show(walk)
    assert (len(screen.pins(m)), len(screen.lines(m)), len(screen.dots(m))) == (2, 5, 2)


def test_the_next_paint_restores_layers_and_controls_that_were_reset(m):
    m.ask(WALK)
    m.map.layers, m.map.controls = (), ()
    m.ask(CAFES)
    assert (len(screen.pins(m)), len(screen.lines(m))) == (6, 5)
    assert [type(c) for c in m.map.controls] == [ipyleaflet.WidgetControl, ipyleaflet.AttributionControl]


def test_a_redraw_sends_the_layers_and_the_framing_again(m, sent):
    m.ask(CAFES)
    sent.clear()
    screen.click(m, "redraw")
    assert {"framing", "names", "layers", "location"} <= {
        key for data in sent if data for key in data.get("state", ())
    }
    assert len(screen.pins(m)) == 6


def test_a_flood_of_answers_stays_under_the_servers_limit_and_ends_whole(m, sent, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(allowance, "time", types.SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(allowance, "WINDOW_S", 0.05)
    for number in range(60):
        m.show(answer_of(*pins_of(number, 60), end()))
    assert len(sent) < 3000
    assert m._controller.sheet.groups["Places"].marks[0].popup["title"] == "Place 59-0"
    now[0] += 1
    eventually(lambda: "Place 59-59" in screen.pins(m) and len(screen.faded(m)) == 59 * 60)


def test_a_turn_of_12_pins_costs_the_map_little_however_long_the_conversation(m, sandbox, sent, monkeypatch):
    monkeypatch.setattr(allowance, "MOST_MESSAGES", 10**6)

    def cost(number):
        cues = [cue for pin in pins_of(number) for cue in (pin, 0.04)]
        sandbox.scripts["q"] = [*OPENING, *cues, end(actions=[fit([25, 60], [25.1, 60.3])])]
        sent.clear()
        m.ask("q", history=False)
        ours = [data for data in sent if "touched" not in (data or {}).get("state", ())]
        return len(ours), len(json.dumps(ours))

    third = [cost(number) for number in range(3)][-1]
    for number in range(3, 199):
        m.show(answer_of(*pins_of(number), end()))
    last = cost(199)
    assert max(third[0], last[0]) <= 44
    assert last[1] < 1.5 * third[1]
    assert len(screen.faded(m)) == 199 * 12


def test_a_place_found_again_is_not_also_faded(m):
    m.show(answer_of(place("A"), place("B", 61, 25), end()))
    m.show(answer_of(place("A"), end()))
    assert (list(screen.pins(m)), screen.faded(m)) == (["A"], ["B"])


def test_many_routes_share_a_few_layers(m):
    m.show(answer_of(*(route(str(n), [[24, 60], [25, 60 + n / 100]]) for n in range(300)), end()))
    kinds = [feature["geometry"]["type"] for feature in screen.dots(m)]
    assert (kinds.count("MultiLineString"), len(screen.layers(m))) == (300, 3)


@pytest.mark.parametrize(
    "first", [lambda m: m.map, lambda m: m._panel, screen.companion, lambda m: screen.pins(m)["Ateneum"]]
)
def test_closing_is_quiet_after_a_host_has_closed_a_part(m, first):
    m.ask(WALK)
    m.ask(CAFES)
    first(m).close()
    m.close()
    assert m.map.comm is None


def test_closing_is_quiet_after_a_host_has_closed_every_layer(on_mine, mine):
    on_mine.ask(WALK)
    on_mine.ask(CAFES)
    for part in (*screen.layers(on_mine), *mine.layers, *mine.controls):
        part.close()
    on_mine.close()
    assert on_mine.comm is None


@pytest.mark.parametrize("view", ["m", "m.inspect()", "compare(*m.answers)"])
def test_colab_is_told_which_widget_manager_to_use(m, monkeypatch, view):
    m.ask(WALK)
    m.ask(CAFES)
    colab = types.SimpleNamespace(
        enable_custom_widget_manager=lambda: None, _widgets=types.SimpleNamespace(_installed_url="manager.js")
    )
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    with cells(m=m, compare=compare) as run, capture_output() as shown:
        run(None, f"display({view})")
    assert shown.outputs[0].metadata == {
        "application/vnd.jupyter.widget-view+json": {
            "colab": {"custom_widget_manager": {"url": "manager.js"}}
        }
    }


def test_the_users_map_is_left_as_it_was_found(client, mine):
    def settings():
        return {key: value for key, value in mine.get_state().items() if key not in ("center", "zoom")}

    mine.attribution_control = False
    gc.collect()
    before, widgets = settings(), screen.widget_count()
    m = KaleidrMap(client, map=mine)
    m.ask(WALK)
    assert m.map is mine
    assert mine.center == pytest.approx([60.17, 24.94], abs=0.01)
    assert isinstance(mine.controls[-1], ipyleaflet.AttributionControl)
    m.close()
    assert settings() == before
    assert screen.widget_count() == widgets


@pytest.mark.parametrize(
    ("keywords", "cause"), [({"map": "Helsinki"}, "builtins.str"), ({"basemap": None}, "Both")]
)
def test_a_map_that_cannot_be_used_is_refused(mine, keywords, cause):
    with pytest.raises(errors.UsageError, match=cause):
        KaleidrMap(**{"map": mine, **keywords})


def test_a_centre_that_the_browser_sent_before_the_fit_does_not_undo_it(on_mine, mine):
    report(on_mine, [48.85, 2.35, 11, 900, 400])
    on_mine.ask(CAFES)
    fitted = mine.center
    report(on_mine, [10, 10, 11, 900, 400], serial=None, moved=True)
    mine.set_state({"center": [10, 10]})
    assert mine.center == fitted
    report(on_mine, [*fitted, mine.zoom, 900, 400], moved=True)
    mine.set_state({"center": [10, 10]})
    assert (mine.center, screen.companion(on_mine).framing) == ([10, 10], None)


def test_the_view_box_needs_no_browser(m, on_mine):
    assert on_mine._controller.camera.box == pytest.approx((2.144, 48.7596, 2.556, 48.9403), abs=1e-3)
    answer = m.ask(CAFES)
    box = m._controller.camera.box
    assert [box.holds(found.point) for found in answer.places] == [True] * 6
    m.map.center, m.map.zoom = (0, 540), 8
    assert m._controller.camera.box == pytest.approx((178.352, -1.483, 181.648, 1.483), abs=1e-3)
    m.map.zoom = 0
    assert m._controller.camera.box == pytest.approx((-180, -85.051, 180, 85.051), abs=1e-3)


def test_selected_follows_clicks_and_goes_with_its_place(m):
    answer, seen = m.ask(CAFES), []
    m.observe(lambda change: seen.append(change["new"]), "selected")
    for value in (answer.places[1], None, answer.places[2]):
        screen.click(m, "select", value and {"title": value.name, "lat": value.lat})
    m.clear()
    assert seen == [answer.places[1], None, answer.places[2], None]


@pytest.mark.parametrize(
    ("about", "kinds"),
    [
        ({"type": "Point", "coordinates": [26, 61, 5]}, [Pin]),
        ({"type": "MultiPoint", "coordinates": ((26, 61), (25, 60))}, [Pin, Pin]),
        (
            {"type": "MultiPolygon", "coordinates": [[[[26, 61], [25, 61], [25, 60], [26, 61]]]] * 2},
            [Stroke] * 2,
        ),
        ({"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [26, 61]}]}, [Pin]),
    ],
)
def test_what_was_asked_about_is_drawn_and_framed(about, kinds):
    sheet = sheet_of([Turn(answer_of(place("A"), end()), "1", about=about)])
    assert list(map(type, sheet.groups["Asked about"].marks)) == kinds
    assert sheet.framing.box[2:] == (26, 61)


def test_in_a_batch_each_mark_knows_its_questions(client):
    questions = [CAFES, "Bars near the Ateneum", WALK]
    sheet = sheet_of(turns_of([client.ask(question) for question in questions], is_batch=True))
    places = sheet.groups["Places"].marks
    shared = [
        [question for _, question, _ in m.popup["asked"]] for m in places if m.popup["title"] == "Ateneum"
    ]
    assert shared == [questions[:2]]
    assert {mark.turn for mark in sheet.marks if isinstance(mark, Stroke)} == {"2"}


def test_names_come_with_the_fit_highlighted_first_and_follow_the_view(m, sandbox):
    answer = m.ask(CAFES)
    assert screen.names(m)[0] == answer.highlights[0].name
    assert len(screen.names(m)) == 6
    m.map.center = (0, 0)
    assert screen.names(m) == []
    sandbox.scripts["q"] = gate = Gate([*OPENING, place("A")], [end()])
    asking = m.submit("q")
    eventually(lambda: "A" in screen.pins(m))
    assert screen.names(m) == []
    gate.open()
    asking.result(20)
    eventually(lambda: screen.names(m) == ["A"])


def test_a_fit_takes_its_duration_except_when_seeking(m):
    answer = m.ask(CAFES)
    inspector = Inspector(answer)
    inspector.step(-1)
    assert [screen.companion(view).framing["duration"] for view in (m, inspector)] == [800, 0]
    inspector.close()


def test_a_layers_control_would_list_our_groups_by_name(m):
    m.ask(WALK)
    m.ask(TRAMS)
    assert sorted(layer.name for layer in m.map.layers) == ["Cards", "Earlier places", "Routes", "Vehicles"]


def test_a_picture_has_the_basemap_of_the_users_map(client, monkeypatch):
    with tile_host() as theirs, tile_host() as default:
        monkeypatch.setenv("KALEIDR_BASEMAP", default.url)
        widget = KaleidrMap(client, map=ipyleaflet.Map(layers=[ipyleaflet.TileLayer(url=theirs.url)]))
        widget.ask(CAFES)
        widget.to_image()
        widget._plain_content()
        widget.inspect().to_image()
    assert theirs.paths
    assert default.paths == []


def test_a_picture_keeps_a_view_that_the_user_chose(m):
    last = m.ask(CAFES).places[-1]
    m.map.center, m.map.zoom = (last.lat, last.lng), 18
    assert (last.name, pytest.approx(400, abs=1), pytest.approx(270, abs=1)) in points_in(svg_tree(m))


def test_a_picture_leaves_out_a_layer_that_is_toggled_off(m):
    m.ask(TRAMS)
    before = points_in(svg_tree(m))
    screen.companion(m)._handle_custom_msg({"act": "toggle", "value": "vehicles_layer"}, [])
    assert len(before) - len(points_in(svg_tree(m))) == 12


def test_a_picture_of_a_conversations_answers_is_that_of_its_map(m):
    m.ask(WALK)
    m.ask("Clear the routes")
    m.ask(CAFES)
    assert m.answers.to_image(format="svg").data == m.to_image(format="svg").data


def test_two_licences_from_one_source_are_both_credited():
    routes = [
        route(name, attribution={"text": "© Maps", "license": licence})
        for name, licence in (("a", "ODbL"), ("b", "CC BY"))
    ]
    sheet = sheet_of(turns_of([answer_of(*OPENING, *routes, end())], is_batch=False))
    assert [credit.attribution.license for credit in sheet.credits] == ["ODbL", "CC BY"]
