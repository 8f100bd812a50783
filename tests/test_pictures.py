"""What a picture shows."""

import io
import re
from functools import partial

import pytest
import resvg_py
from PIL import Image, ImageChops

from kaleidr_nb import Answer, Batch, errors
from kaleidr_nb.answers.loading import turns_in
from kaleidr_nb.client import pictures
from kaleidr_nb.client.pictures import image_of
from kaleidr_nb.protocol.camera import View
from kaleidr_nb.protocol.capture import Capture, Outcome
from kaleidr_nb.protocol.geo import metres_between
from kaleidr_nb.render import fonts
from kaleidr_nb.sandbox.scenarios import questions

from .pictures import pixels, points_in, svg_tree, tile_host, words_in
from .streams import CAFES, TRAMS, WALK, WEATHER, answer_of, early, end, fit, grid, place, route

TOUR = "A tour with four stops"
HOSTILE = [
    "</text><script>alert(1)</script>",
    '"><image href="x" onerror="alert(1)"/>',
    "]]><!-- &lt; &x; <?xml ?>",
]


@pytest.fixture
def kiasma():
    return answer_of(place("Kiasma"), end())


def differing(a, b):
    """How many pixels differ plainly."""
    return sum(ImageChops.difference(a, b).convert("L").histogram()[48:])


@pytest.mark.parametrize(("name", "format"), [("a.png", "PNG"), ("a.PNG", "PNG"), ("a.gif", "GIF")])
def test_the_suffix_chooses_the_format(kiasma, tmp_path, name, format):
    kiasma.to_image(tmp_path / name, width=301, height=203, scale=2)
    with Image.open(tmp_path / name) as image:
        assert (image.format, image.size) == (format, (602, 406))


@pytest.mark.parametrize("question", questions())
def test_the_png_shows_what_the_svg_does(client, question):
    answer = client.ask(question)
    with tile_host() as host:
        draw = partial(answer.to_image, basemap=host.basemap, client=client)
        png, svg = draw(), draw(format="svg")
    from_svg = Image.open(io.BytesIO(fonts.rasterised(fonts.drawable(svg.data.decode())))).convert("RGB")
    assert differing(pixels(png), from_svg) < 20


def test_each_cafe_is_named(client):
    answer = client.ask(CAFES)
    assert sorted(words_in(svg_tree(answer), "names")) == sorted(place.name for place in answer.places)


def test_a_cards_badge_says_its_figure(client):
    assert words_in(svg_tree(client.ask(WEATHER)), "names") == ["Helsinki · −4 °C Light snow"]


def test_a_name_keeps_off_the_route():
    tree = svg_tree(
        answer_of(place("Kiasma"), route(line=[[24.93, 60.1699], [24.9402, 60.17025], [24.95, 60.17025]]))
    )
    assert tree.find(".//g[@class='names']/text[.='Kiasma']").get("text-anchor") != "start"


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_words_stay_text(name):
    def tree_for(words):
        line = route(line=[[24.93, 60.16], [24.95, 60.16]], attribution={"text": words}, color=words)
        return svg_tree(answer_of(place(words, icon=words[:9]), line, end()))

    tree = tree_for(name)
    assert name in words_in(tree, "names")
    assert words_in(tree, "credits") == [f"Route: {name}"]
    shapes = [[(part.tag, sorted(part.attrib)) for part in each.iter()] for each in (tree, tree_for("plain"))]
    assert shapes[0] == shapes[1]


@pytest.mark.parametrize("format", ["png", "svg", "gif"])
def test_letters_that_xml_cannot_hold_are_left_out(format):
    answer = answer_of(place("a\x00b\x1bc\uffffd\u202ee", icon="\x01"), end())
    assert answer.to_image(format=format).format == format
    assert words_in(svg_tree(answer), "names") == ["a b c d e"]


@pytest.mark.parametrize(
    ("color", "drawn"), [("teal", "teal"), ("007A3D", "#007a3d"), ("tramgreen", "#2563eb")]
)
def test_a_route_has_its_colour_or_else_blue(color, drawn):
    assert (
        svg_tree(answer_of(route(color=color), end())).find(".//path[@class='line']").get("stroke") == drawn
    )


def test_a_route_across_the_antimeridian_goes_the_short_way():
    suva, apia = [178.44, -18.14], [-171.76, -13.83]
    tree = svg_tree(
        answer_of(place("Suva", *suva[::-1]), place("Apia", *apia[::-1]), route(line=[suva, apia]))
    )
    at = {name: f"{x},{y}" for name, x, y in points_in(tree)}
    assert tree.find(".//path[@class='line']").get("d") == f"M{at['Suva']} {at['Apia']}"
    assert float(at["Apia"].split(",")[0]) - float(at["Suva"].split(",")[0]) == pytest.approx(446, abs=1)


def test_a_line_from_far_outside_is_cut_to_the_picture():
    across = route(line=[[-60, 60.17], [100, 60.17]])
    tree = svg_tree(answer_of(across, early(fit([24.94, 60.17], [24.94, 60.17]))))
    assert re.fullmatch(r"M-60.0,(\S+) 860.0,\1", tree.find(".//path[@class='line']").get("d"))


@pytest.mark.parametrize("lat", [0, 60, -78])
def test_the_scale_bar_is_true(lat):
    tree = svg_tree(answer_of(place("A", lat, 10), place("B", lat, 10.3), end()))
    (_, west, _), (_, east, _) = points_in(tree)
    length = float(re.search(r"h([\d.]+)", tree.find(".//g[@class='scale']/path").get("d"))[1])
    amount, unit = words_in(tree, "scale")[0].split()
    metres = metres_between([10, lat], [10.3, lat]) * length / (east - west)
    assert metres == pytest.approx(float(amount) * {"m": 1, "km": 1000}[unit], rel=0.005)


def test_a_narrow_picture_keeps_every_word_of_its_credits(client):
    answer = client.ask(TRAMS)
    wide, narrow = (" ".join(words_in(svg_tree(answer, width=width), "credits")) for width in (900, 150))
    assert "Simulated positions" in wide
    assert narrow == wide


@pytest.mark.parametrize(
    ("has_client", "credits", "notes"),
    [
        (True, ["Weather: Radar | Weather: Met"], []),
        (False, ["Weather: Met"], ["No weather tiles: to_image(client=...) fetches them."]),
    ],
)
def test_weather_is_credited_only_if_it_is_drawn(client, has_client, credits, notes):
    template = client.ask(WEATHER).layers["weather_layer"].tile_path_template
    answer = answer_of(
        ("weather_card", {"lat": 60.17, "lng": 24.94, "attribution": "Met"}),
        ("weather_layer", {"tile_path_template": template, "attribution": "Radar"}),
        end(),
    )
    tree = svg_tree(answer, client=client if has_client else None)
    assert bool(tree.findall(".//image")) == has_client
    assert words_in(tree, "credits") == credits
    assert words_in(tree, "notes") == notes


def test_weather_that_is_refused_leaves_a_note_and_no_credit(client):
    answer = answer_of(
        ("weather_layer", {"tile_path_template": "/no/{z}/{x}/{y}", "attribution": "Radar"}), end()
    )
    tree = svg_tree(answer, client=client)
    assert words_in(tree, "credits") == []
    assert words_in(tree, "notes") == ["No weather tiles: HTTP 404."]


@pytest.mark.parametrize(
    ("answers", "note"),
    [
        ([answer_of(end())], "There is nothing to show on a map."),
        ([], "There is nothing to show on a map."),
        ([answer_of(place("A"))], "The answer is incomplete (truncated)."),
        ([answer_of(place("A")), answer_of(place("B"), end())], "Incomplete: 1 of 2 answers."),
    ],
)
def test_a_picture_says_what_it_lacks(answers, note):
    assert words_in(svg_tree(Batch(answers)), "notes") == [note]


def test_a_refused_question_counts_as_incomplete(kiasma):
    refused = Answer(status="failed", capture=Capture(outcome=Outcome("failed")))
    assert Batch([kiasma, refused]).to_image().notes == ("Incomplete: 1 of 2 answers.",)
    assert Batch([refused, kiasma]).to_image(format="gif", width=200, height=150).format == "gif"


def test_slow_weather_does_not_hold_the_picture_up(client, monkeypatch):
    answer = client.ask(WEATHER)
    monkeypatch.setattr(pictures, "DEADLINE_S", 0)
    assert answer.to_image(client=client).notes == ("No weather tiles: the service is too slow.",)


def test_a_batch_has_a_legend_of_the_colours_that_show(client):
    tree = svg_tree(client.ask_many([CAFES, WEATHER, WALK], progress=False))
    colors = [dot.get("fill") for dot in tree.findall(".//g[@class='legend']/circle")]
    assert words_in(tree, "legend") == [CAFES, WALK]
    assert tree.findall(".//path[@class='line']")[-1].get("stroke") == colors[1]


def test_places_at_one_spot_are_counted_and_each_named():
    tree = svg_tree(answer_of(*map(place, "ABC"), place("D", 60.171), end()))
    assert words_in(tree, "count") == ["3"]
    assert sorted(words_in(tree, "names")) == ["A", "B", "C", "D"]


@pytest.mark.parametrize(("degrees_apart", "pins"), [(0.00002, 0), (0.002, 21)])
def test_pins_that_would_hide_each_other_are_dots(degrees_apart, pins):
    stalls = [
        place(f"Stall {n}", 60.17 + n // 5 * degrees_apart, 24.94 + n % 5 * 2 * degrees_apart)
        for n in range(20)
    ]
    tree = svg_tree(answer_of(*stalls, place("Far", 60.17, 24.96), end()))
    assert len(points_in(tree)) == 21
    assert len(tree.findall(".//g[@class='pin']")) == pins


def test_a_crowd_is_all_drawn_as_dots():
    tree = svg_tree(answer_of(end(places=grid(600))))
    assert len(tree.findall(".//g[@class='dots']/circle")) == 600


def test_numbers_and_credits_show_with_no_fonts_installed(client, monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    monkeypatch.setattr(fonts, "_sample", fonts._sample.__wrapped__)
    monkeypatch.setattr(fonts, "_drawable_letter", fonts._drawable_letter.__wrapped__)
    answer = client.ask(TOUR)
    image = pixels(answer.to_image()).convert("L")
    stops = [image.crop((x - 6, y - 6, x + 6, y + 6)) for _, x, y in points_in(svg_tree(answer))]
    assert [stop.getextrema()[1] > 200 for stop in stops] == [True] * 4
    assert image.crop((600, 525, 800, 540)).getextrema()[0] < 100
    assert fonts.drawable("© Jääpuisto ☕ −4 東") == "© Jaapuisto  -4 ?"


def test_a_gif_unfolds_to_the_whole_answer(client):
    answer = client.ask(CAFES)
    with Image.open(io.BytesIO(answer.to_image(format="gif").data)) as gif:
        frames = [gif.seek(number) or gif.convert("RGB") for number in range(gif.n_frames)]
    whole, opening = pixels(answer.to_image(height=446)), frames[0]
    missing = [differing(frame.crop((0, 94, 800, 540)), whole) for frame in frames]
    assert missing[0] > 2000
    assert missing[-1] < 100
    assert len(set(missing)) >= len(answer.places)
    assert opening.crop((0, 0, 800, 34)).convert("L").getextrema()[0] < 60  # the question


def test_a_gif_of_a_long_answer_has_a_bounded_number_of_frames():
    answer = answer_of(*(("place", spot) for spot in grid(300)), end())
    assert Image.open(io.BytesIO(answer.to_image(format="gif", width=200, height=150).data)).n_frames <= 42


def test_nothing_personal_is_drawn(sandbox):
    answer = sandbox.mapaprop_client().ask("I am Kim Quillfeather", lead_name="Kim Quillfeather")
    assert "Quillfeather" in answer.question
    assert svg_tree(answer).findtext("title") == "Map: I am [redacted]"


def test_a_given_view_is_kept(kiasma):
    image = image_of(turns_in(kiasma), format="svg", view=View(60.17, 24.94, 3, 1, 1), width=200, height=100)
    x, y = map(float, re.search(rb'"pin" transform="translate\((\S+) (\S+)\)', image.data).groups())
    assert (x, y) == pytest.approx((100, 50), abs=0.5)


def test_pictures_can_share_a_page(client):
    assert re.findall(r" id=|<style|url\(", client.ask(WALK).to_image(format="svg").data.decode()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "map.jpg"}, "End the name in .png, .svg or .gif"),
        ({"path": "map.svg", "format": "png"}, "not a name for a picture in the format 'png'"),
        ({"path": "missing/map.png"}, "cannot be written"),
        ({"path": 800}, "not a path"),
        ({"format": "jpeg"}, "format is 'jpeg'"),
        ({"width": 0}, "width is 0"),
        ({"height": "540px"}, "height is '540px'"),
        ({"width": 10**6}, "from 100 to 8,192"),
        ({"width": 4000, "format": "gif"}, "from 100 to 2,048"),
        ({"scale": 20}, "At scale 20, width comes to 16,000"),
        ({"scale": float("nan")}, "scale is nan"),
        ({"client": "key"}, "client is a str"),
    ],
)
def test_a_bad_argument_is_named(kiasma, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(errors.UsageError, match=message):
        kiasma.to_image(**options)
    assert list(tmp_path.iterdir()) == []
