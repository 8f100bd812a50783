import asyncio
import json
import re
import subprocess
import sys

import ipyleaflet
import pytest

from kaleidr_nb import Client, KaleidrMap, errors, load
from kaleidr_nb.render.looks import MAX_MARKERS

from . import screen
from .streams import (
    CAFES,
    LINE,
    OPENING,
    TRAMS,
    WALK,
    WEATHER,
    Gate,
    action,
    answer_of,
    end,
    eventually,
    fit,
    grid,
    half_way,
    place,
    route,
    text,
)


def test_progress_then_text_and_a_pin_show_before_the_end(sandbox, m):
    writing = half_way()
    sandbox.scripts["q"] = thinking = Gate(OPENING[:1], writing)
    answer = m.submit("q")
    eventually(lambda: "Thinking" in screen.words(m))
    thinking.open()
    eventually(lambda: "Kiasma" in screen.pins(m) and "data-at" in screen.html(m))
    assert m.answers[0].status == "streaming" and m.map.center == pytest.approx([60.17, 24.94])
    writing.open()
    assert answer.result(20).text == "See Kiasma today."


def test_ask_async(m):
    assert asyncio.run(m.ask_async(CAFES)).status == "complete"
    assert len(screen.pins(m)) == 6


def test_each_kind_of_place_looks_different(m):
    m.ask("Every kind of pin")
    looks = {name: screen.look(pin)["words"] for name, pin in screen.pins(m).items()}
    assert looks == {
        "Ateneum": "pin vendor",
        "Kiasma": "pin",
        "Amos Rex": "pin unconfirmed",
    }
    assert [dot["properties"]["title"] for dot in screen.dots(m)] == ["Esplanadinpuisto"]
    assert not any(pin.draggable for pin in screen.pins(m).values())


def test_earlier_pins_fade_and_the_users_layers_stay(m):
    mine = ipyleaflet.Marker(title="mine")
    m.map.add(mine)
    nearest = m.ask(CAFES).highlights[0].name
    assert screen.look(screen.pins(m)[nearest])["words"] == "pin highlighted"
    m.ask(WALK)
    assert nearest in screen.faded(m)
    m.clear()
    assert list(screen.pins(m)) == ["mine"] and screen.html(m) == "" and m.answers == []
    mine.close()


def test_a_route_brings_its_parts_and_takes_its_credit_with_it(m):
    m.ask(WALK)
    assert [(line.weight, bool(line.dash_array)) for line in screen.lines(m)] == [(4, False)] * 2 + [
        (3, True)
    ] * 2 + [(6, False)]
    assert 'href="https://www.openstreetmap.org/copyright"' in screen.credits(m)
    m.ask("A tour with four stops")
    assert [line.color for line in screen.lines(m)] == ["#7c3aed"]
    assert screen.look(screen.pins(m)["Ateneum"])["glyph"] == "2"
    m.ask("Clear the routes")
    assert screen.lines(m) == [] and screen.credits(m) == ""


def test_picking_an_alternative_changes_the_line_and_the_directions(m):
    alternative = m.ask(WALK).routes[0].alternatives[1]
    assert "12 min" in screen.words(m) and "+7 min" in screen.words(m)
    screen.click(m, "pick", "0:2", screen.last_turn(m))
    assert screen.lines(m)[-1].locations == [(lat, lng) for lng, lat in alternative.coordinates]
    assert "19 min" in screen.words(m) and alternative.steps[0].text in screen.words(m)


def test_across_180_the_line_is_short_and_the_pins_are_beside_it(m):
    line = [[179, -17], [-179, -16]]
    m.show(
        answer_of(route(line=line), place("W", -17, 179), place("E", -16, -179), end(actions=[fit(*line)]))
    )
    assert screen.lines(m)[0].locations == [(-17, 179), (-16, 181)]
    assert [pin.location[1] for pin in screen.pins(m).values()] == [179, 181]
    assert (m.map.center[1], m.map.zoom) == (180, 8)


def test_setting_the_view_lets_go_of_the_fit(m):
    m.ask(CAFES)
    assert screen.companion(m).framing
    m.map.zoom = 5
    assert screen.companion(m).framing is None


def test_a_large_answer_is_dots_and_its_highlight_a_pin(m):
    m.show(
        answer_of(end(places=grid(2000), actions=[action("places.highlight", places=[{"name": "Place 7"}])]))
    )
    assert (len(screen.dots(m)), list(screen.pins(m))) == (1999, ["Place 7"])
    m.clear()
    m.show(answer_of(end(places=grid(MAX_MARKERS))))
    assert len(screen.pins(m)) == MAX_MARKERS


def test_what_end_repeats_is_not_sent_again(sandbox, m, sent):
    line, layer = (
        [LINE[0], [24.9401234, 60.17], *LINE[1:]],
        {"vehicles": [{"lat": 60.1709876, "lng": 24.9}] * 200},
    )
    repeats = end(
        vehicles_layer=layer, actions=[action("map.showRoute", id="r", coordinates=line), fit(*LINE)]
    )
    sandbox.scripts["q"] = gate = Gate([*OPENING, route(line=line), ("vehicles_layer", layer)], [repeats])
    answer = m.submit("q")
    eventually(lambda: screen.lines(m) and len(screen.dots(m)) > 200 and "Vehicles layer" in screen.words(m))
    sent.clear()
    gate.open()
    answer.result(20)
    assert sent and not re.search("24.9401234|60.1709876", json.dumps(sent))


def test_a_flood_of_text_is_a_few_messages(sandbox, m, sent):
    words = [f"w{n} " for n in range(20_000)]
    sandbox.scripts["q"] = [*OPENING, *map(text, words), end()]
    m.ask("q")
    assert "".join(words).strip() in screen.words(m) and len(sent) < 100


def test_weather_follows_the_view_and_can_be_toggled(sandbox, m):
    def corners():
        return [overlay.bounds[0] for overlay in screen.layers(m, ipyleaflet.ImageOverlay)]

    m.ask(WEATHER)
    here = eventually(corners)
    m.map.center = [48.85, 2.35]
    eventually(lambda: corners() and all(abs(lat - 48.85) < 0.1 for lat, _ in corners()))
    asked = len(sandbox.requests)
    m.map.center = [60.1699, 24.9384]
    eventually(lambda: corners() == here)
    assert len(sandbox.requests) == asked
    screen.click(m, "toggle", "weather_layer")
    assert corners() == [] and screen.companion(m).toggles[0]["on"] is False


def test_vehicles_can_be_toggled_with_their_credit(m):
    m.ask(TRAMS)
    assert len(screen.lines(m)) == 6 and "Vehicles" in screen.credits(m)
    assert screen.pins(m)["Line 4"].kaleidr["rows"]["Headsign"] == "Munkkiniemi"
    screen.click(m, "toggle", "vehicles_layer")
    assert screen.lines(m) == [] and "Vehicles" not in screen.credits(m)


def test_a_file_makes_the_kernel_fetch_nothing_unless_given_a_client(sandbox, m, tmp_path):
    m.client.ask(WEATHER).recording.save(tmp_path / "w.jsonl")
    for display in (m.show, lambda recording: m.replay(recording, None)):
        display(load(tmp_path / "w.jsonl"))
        assert "client=" in screen.companion(m).toggles[0]["problem"] and len(sandbox.requests) == 1
    m.show(tmp_path / "w.jsonl", client=m.client)
    eventually(lambda: screen.layers(m, ipyleaflet.ImageOverlay))


def test_a_choice_is_sent_once_and_old_ones_are_disabled(sandbox, m):
    m.ask("What is near the church?")
    assert screen.controls(m)["mustChoose"] and "disabled" not in screen.html(m)
    turn = screen.last_turn(m)
    screen.click(m, "choose", "1", turn)
    screen.click(m, "choose", "0", turn)
    eventually(lambda: screen.idle(m))
    assert [message["content"] for message in sandbox.requests[-1].body["messages"]] == [
        "What is near the church?",
        "Which church do you mean?",
        "Cafés near Vanha kirkko",
    ]
    assert len(sandbox.requests) == 2 and screen.html(m).count('disabled="') == 2
    assert not screen.controls(m)["mustChoose"]


def test_cost_for_a_server_key_and_for_a_session_token(sandbox, m):
    tokens = m.ask(CAFES).total_tokens + m.ask(WALK).total_tokens
    assert f"{tokens} tokens in all" in screen.controls(m)["cost"] and "<meter" in screen.controls(m)["cost"]
    sandbox.session_token = True
    m.ask(CAFES)
    assert "resets" in screen.controls(m)["cost"] and "<meter" not in screen.controls(m)["cost"]
    assert screen.words(m).count("Retry (billed again)") == 1


def test_more_about_a_place_is_asked_on_a_click_and_once(sandbox, m):
    m.ask("Every kind of pin")
    assert len(sandbox.requests) == 1
    for _ in range(3):
        screen.click(m, "more", {"title": "Kiasma", "lat": 60.172017})
    eventually(lambda: screen.idle(m))
    assert [sorted(request.body) for request in sandbox.requests][1:] == [
        ["address", "category", "lat", "lng", "name"]
    ]
    assert all(part in screen.words(m) for part in ("Mannerheiminaukio 2", "https://kiasma.fi/", "Sources"))
    assert len(m.answers) == 1 and "Kiasma" in screen.pins(m)


def test_a_typed_question_shows_its_failure_in_the_pane():
    m = KaleidrMap()
    screen.click(m, "ask", "anything")
    eventually(lambda: "KALEIDR_API_KEY" in screen.words(m))
    assert m.answers[0].status == "failed" and screen.controls(m)["badge"] == ""
    m.close()
    with pytest.raises(errors.UsageError, match="closed"):
        m.ask("anything")


def test_a_batch_is_coloured_by_question(m):
    m.show(m.client.ask_many([CAFES, "parks near Oodi"], progress=False))
    tints = {screen.look(pin)["color"] for pin in screen.pins(m).values()}
    assert len(screen.pins(m)) == 12 and tints == set(
        re.findall(r'swatch" style="--kal-tint: (#\w+)', screen.html(m))
    )
    assert len(tints) == 2


@pytest.mark.parametrize(
    ("basemap", "address"),
    [
        (None, None),
        ("/t/{z}/{x}/{y}.png", "/t/"),
        (ipyleaflet.basemaps.OpenTopoMap, "opentopomap"),
        ("default", "openstreetmap"),
    ],
)
def test_basemaps(basemap, address):
    m = KaleidrMap(basemap=basemap)
    assert [address in layer.url for layer in m.map.layers] == [True] * bool(address)
    m.close()


def test_a_bad_basemap_is_refused():
    with pytest.raises(errors.ConfigurationError, match="basemap"):
        KaleidrMap(basemap="nonsense")


@pytest.mark.parametrize(
    "slip",
    [
        lambda m: Client(cache=True),
        lambda m: Client(auth="secret"),
        lambda m: Client("key", "https://xn--"),
        lambda m: m.client.ask_many(None),
        lambda m: load(None),
        lambda m: m.replay(answer_of(), speed="2"),
        lambda m: m.on_event("place"),
        lambda m: m.show(7),
        lambda m: m.save_html(None),
        lambda m: m.inspect(),
        lambda m: m.retry(),
    ],
)
def test_a_slip_gets_a_message_with_advice(m, slip):
    with pytest.raises(errors.KaleidrError) as caught:
        slip(m)
    assert caught.value.advice and "secret" not in str(caught.value)


def test_showing_or_replaying_an_answer_adds_nothing_to_the_cost(m):
    answer = m.ask(CAFES)
    cost = screen.controls(m)["cost"]
    m.show(answer)
    m.replay(answer, None)
    assert screen.controls(m)["cost"] == cost


def test_undoing_clear_brings_the_history_back_until_the_next_question(m, sandbox):
    m.ask(CAFES)
    screen.click(m, "clear")
    screen.click(m, "undo")
    m.ask(WALK)
    assert sandbox.requests[-1].body["messages"][0]["content"] == CAFES
    screen.click(m, "clear")
    m.ask(TRAMS)
    screen.click(m, "undo")
    assert [answer.question for answer in m.answers] == [TRAMS]


def test_a_script_that_never_closes_its_widget_exits_quietly():
    script = "from kaleidr_nb import KaleidrMap\nm = KaleidrMap.demo()"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_the_recording_of_a_shown_batch_keeps_its_rows(client, tmp_path):
    rows = [{"name": "Kiasma", "lat": 60.172, "lng": 24.937}, {"name": "Oodi", "lat": 60.174, "lng": 24.938}]
    batch = client.ask_rows(rows, "Cafés near {name}", progress=False)[::-1]
    m = KaleidrMap(client)
    m.show(batch)
    m.recording.save(tmp_path / "shown.jsonl")
    m.close()
    again = load(tmp_path / "shown.jsonl").answers
    assert again.labels == [1, 0]
    assert again.origins == batch.origins
