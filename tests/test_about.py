import geopandas
import pytest
import shapely

from kaleidr_nb import Batch, Conversation, KaleidrMap, Place, errors
from kaleidr_nb.protocol.whereabouts import split

from . import screen
from .pictures import svg_tree, words_in
from .streams import CAFES, answer_of, end, eventually, place

SPOT = "Cafés here\n\nThis is about the place at latitude 60.17000, longitude 24.94400."
POINT = shapely.Point(24.944, 60.17)
AREA = shapely.box(24.94, 60.168, 24.946, 60.171)


@pytest.mark.parametrize(
    "near",
    [
        (60.17, 24.944),
        Place("Somewhere", 60.17, 24.944),
        POINT,
        POINT.buffer(0.001),
        POINT.__geo_interface__,
        geopandas.GeoDataFrame(geometry=[POINT], crs=4326).to_crs(3067),
        geopandas.GeoDataFrame(geometry=[POINT], crs=4326).iloc[0],
    ],
    ids=lambda near: type(near).__name__,
)
def test_near_travels_as_a_sentence(sandbox, client, near):
    answer = Conversation(client).ask("Cafés here", near=near)
    assert sandbox.requests[0].body == {"messages": [{"role": "user", "content": SPOT}]}
    assert [place.category for place in answer.places] == ["cafe"] * 5


def test_within_finds_places_inside(client):
    places = Conversation(client).ask("Pubs", within=AREA).places
    assert places
    assert all(AREA.contains(shapely.Point(place.point)) for place in places)


def test_an_area_across_180_is_the_narrow_one(sandbox, client):
    answer = Conversation(client).ask("Pubs", within=shapely.MultiPoint([(179, -17), (-179, -16)]))
    assert split(answer.question)[2] == (179, -17, 181, -16)
    assert "knows no pubs" in answer.text


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"near": (124.9, 60.1)}, "not on the globe"),
        ({"near": (float("nan"), 60.1)}, "not on the globe"),
        ({"near": shapely.Point(385_000, 6_672_000)}, "not on the globe"),
        ({"near": "Kiasma"}, "cannot be this str"),
        ({"near": Place("Lost")}, "no position"),
        ({"near": shapely.Point()}, "no position"),
        ({"within": POINT}, "no area"),
        ({"within": "view"}, "needs a map"),
        ({"near": POINT, "within": AREA}, "Both"),
    ],
)
def test_an_unusable_place_is_refused_before_it_makes_a_turn(client, where, cause):
    chat = Conversation(client)
    with pytest.raises(errors.UsageError, match=cause):
        chat.ask("Cafés", **where)
    assert chat.answers == []


def test_the_view_is_the_last_answers_with_no_browser(m):
    cafes = m.ask(CAFES).places
    box = split(m.ask("Pubs", within="view").question)[2]
    assert all(box.holds(place.point) for place in cafes)
    assert box.north - box.south < 0.01


def test_the_transcript_has_a_chip_with_the_exact_text(m):
    screen.click(m, "ask-near", {"text": "Cafés here", "lat": 60.17, "lng": 384.944})
    eventually(lambda: screen.idle(m))
    assert screen.words(m).startswith(f"Cafés here📍 Near 60.1700° N, 24.9440° EAlso sent: “{SPOT[12:]}”")


def test_a_rerun_reuses_the_view_unless_the_user_has_moved_elsewhere(sandbox, client, tmp_path):
    for centre in (None, None, [60.176, 24.95]):
        m = KaleidrMap(client, journal=tmp_path / "journal.jsonl")
        m.ask(CAFES)
        if centre:
            assert len(sandbox.requests) == 2
            m.map.center = centre
        m.ask("Pubs", within="view")
        m.close()
    assert len(sandbox.requests) == 3


def test_a_cells_output_sets_the_sentence_apart(client):
    answer = Conversation(client).ask("Pubs", near=(60.17, 24.944))
    assert "<b>Pubs</b></p><p><i>This is about the place" in answer._repr_html_()


def test_a_picture_does_not_count_a_rows_position_as_a_second_place():
    batch = Batch([answer_of(place("Oodi", 60.17, 24.94), end())], origins=[[24.94, 60.17]])
    assert words_in(svg_tree(batch), "count") == []
