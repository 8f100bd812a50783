import json
import math
import random
from itertools import pairwise, permutations

import pytest

from kaleidr_nb import Batch, Recording, compare, errors
from kaleidr_nb.cli import main
from kaleidr_nb.protocol.geo import metres_between
from kaleidr_nb.trace.gaps import line_gap_m

from .regressions import shifted
from .streams import CAFES, DATA, LINE, TRAMS, WALK, action, answer_of, end, fit, place, route, spot, text

FIXED = fit([24.9, 60.1], [25.0, 60.2])
NORTH = [shifted(point, 100) for point in LINE]


def showing(*frames, actions=(), question=None):
    """An answer whose camera stays put, whatever it draws."""
    answer = answer_of(*frames, end(actions=[FIXED, *actions]))
    answer.capture.question = question
    return answer


def said(a, b, **options):
    return [str(change) for change in compare(a, b, **options).changes]


def highlight(name, lat=60.17):
    return action("places.highlight", places=[{"name": name, "lat": lat, "lng": 24.94}])


def test_places_routes_and_the_camera_as_data():
    a = answer_of(route("x"), end(places=[spot("Same"), spot("Gone", 60.16), spot("Moved")]))
    b = answer_of(route("x", NORTH), end(places=[spot("Same"), spot("New", 60.18), spot("Moved", 60.171)]))
    difference = compare(a, b.recording)
    assert [place.name for place in difference.added] == ["New"]
    assert [place.name for place in difference.removed] == ["Gone"]
    assert [(move.name, round(move.distance_m)) for move in difference.moved] == [("Moved", 111)]
    assert [(c.change, c.before, c.after) for c in difference.routes] == [
        ("changed", a.routes[0], b.routes[0])
    ]
    assert difference.camera_changed
    assert not difference.same


@pytest.mark.parametrize("path", sorted(DATA.glob("conformance/*.sse")), ids=lambda path: path.stem)
def test_a_stream_is_the_same_as_itself(path):
    assert compare(path, path, tolerance_m=0).changes == []


def test_every_sample_is_the_same_as_its_recording_and_unlike_the_others(client, tmp_path):
    batch = client.ask_many(client.samples, progress=False)
    batch.recording.save(tmp_path / "run.jsonl")
    assert compare(tmp_path / "run.jsonl", batch[::-1]).same
    assert [(a.question, b.question) for a in batch for b in batch if a is not b and compare(a, b).same] == []


def test_truth_testing_is_refused():
    with pytest.raises(errors.UsageError, match=r"\.same"):
        bool(compare(showing(), showing()))


def vehicles(*lats, **fields):
    return "vehicles_layer", {"vehicles": [{"line": "4", "lat": lat, "lng": 24.94} for lat in lats], **fields}


def trees(**fields):
    return "trees_card", {"lat": 60.17, "lng": 24.94, "count": 10, "radius_m": 100, **fields}


def timed(seconds, metres=550):
    return route(primary={"coordinates": LINE, "duration_s": seconds, "distance_m": metres})


def stops(*names):
    return route(stops=[{"name": name, "lat": 60 + ord(name) / 100, "lng": 24.9} for name in names])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (place("A"), place("B"), ["renamed place: A → B"]),
        (place("A"), ("place", {"name": "A"}), ["moved place: A, no longer located"]),
        (place("A"), place("A", icon="☕"), ["changed place: A, icon none → “☕”"]),
        (place("A"), place("A", source="map"), ["changed place: A, source none → “map”"]),
        (place("A", id="1"), place("A", id="2"), []),
        (place("A", 0, 179.999999), place("A", 0, -179.999999), []),
        (route("one"), route("two"), []),
        (route(), route(line=[LINE[0], [24.943, 60.17], LINE[1]]), []),
        (route(), route(line=NORTH), ["moved route: r, by up to 100 m"]),
        (route(), route(line=LINE[::-1]), ["moved route: r, runs the other way, its ends 553 m away"]),
        (route(), route(color="red"), ["changed route: r, color none → “red”"]),
        (timed(600), timed(601), []),
        (timed(600), timed(900, 700), ["changed route: r, 550 m → 700 m, 10 min → 15 min"]),
        (route(), route(alternatives=[{"coordinates": NORTH}]), ["added alternative: r, 553 m"]),
        (
            stops("A", "B"),
            stops("B", "A"),
            ["changed stop: A, number 1 → 2", "changed stop: B, number 2 → 1"],
        ),
        (route(), route(attribution=None), ["removed credit: r, “© OpenStreetMap contributors”"]),
        (route(attribution="X"), route(attribution="Y"), ["changed credit: r, text “X” → “Y”"]),
        (trees(), trees(count=12), ["changed card: trees, count 10 → 12"]),
        (trees(), trees(lat=60.171), ["moved card: trees, 111 m"]),
        (trees(), text("No card."), ["removed card: trees"]),
        (vehicles(60.1, 60.2), vehicles(60.2, 60.1), []),
        (vehicles(60.1, 60.2), vehicles(60.2, 60.101), ["moved layer: vehicles: 4, 111 m"]),
        (vehicles(60.1, 60.2), vehicles(60.2), ["removed layer: vehicles: 4"]),
        (
            vehicles(shapes=[LINE]),
            vehicles(shapes=[NORTH]),
            ["moved layer: vehicles: a line, by up to 100 m"],
        ),
        (text("No layer."), vehicles(60.1), ["added layer: vehicles, 1 point"]),
        (
            ("weather_layer", {"layer": "rain"}),
            ("weather_layer", {"layer": "wind"}),
            ["changed layer: weather, layer “rain” → “wind”"],
        ),
        (text("Nothing."), ("route_clear", {}), ["changed route: earlier routes are now cleared"]),
    ],
)
def test_each_difference_is_named_with_its_amount(old, new, expected):
    assert said(showing(old), showing(new)) == expected


def test_a_highlight_that_changes_pin():
    pins = place("A"), place("B", 60.18)
    a, b = showing(*pins, actions=[highlight("A")]), showing(*pins, actions=[highlight("B", 60.18)])
    assert said(a, b) == ["removed highlight: A", "added highlight: B"]


def test_routes_pair_by_line_when_their_ids_only_number_them():
    assert said(showing(route("0"), route("1", NORTH)), showing(route("0", NORTH), route("1"))) == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"padding": 50}, []),
        ({"maxZoom": 15}, []),
        ({"duration": 5}, []),
        ({"maxZoom": 8}, ["changed camera: zoom 11 → 8"]),
        ({"padding": {"left": 200, "top": 48, "bottom": 48}}, ["moved camera: by 3.8 km"]),
    ],
)
def test_a_fits_options_count_where_they_change_the_view(options, expected):
    assert said(showing(), showing(actions=[fit(*FIXED["payload"]["coordinates"], **options)])) == expected


@pytest.mark.parametrize(("tolerance_m", "parts"), [(99, ["place", "route", "camera"]), (101, [])])
def test_the_tolerance_holds_for_pins_lines_and_the_camera(tolerance_m, parts):
    a, b = (
        answer_of(place("A", line[0][1]), route(line=line), end(actions=[fit(*line)]))
        for line in (LINE, NORTH)
    )
    assert [change.part for change in compare(a, b, tolerance_m).changes] == parts


def test_an_ignored_layer_does_not_move_a_camera_that_frames_it():
    assert said(answer_of(vehicles(60.1), end()), answer_of(vehicles(60.2), end()), ignore="layer") == []


def test_ignored_parts_do_not_count():
    assert said(showing(trees(), place("A")), showing(), ignore="card") == ["removed place: A"]


@pytest.mark.parametrize("options", [{"tolerance_m": -1}, {"tolerance_m": math.nan}, {"ignore": ["cards"]}])
def test_bad_options_are_refused(options):
    with pytest.raises(errors.UsageError):
        compare(showing(), showing(), **options)


def test_a_failed_answer_is_said_to_have_failed_and_not_to_have_removed_things():
    whole = showing(place("A"), place("B", 60.18), route())
    failed = answer_of(place("A"), ("error", {"message": "Stalled.", "code": "upstream_stall"}))
    assert said(whole, failed) == ["changed status: complete → failed, code upstream_stall"]
    assert said(failed, whole) == ["changed status: failed → complete"]
    assert compare(failed, failed).summary == "no differences on the map, 1 incomplete in both runs"


def asked(**lats):
    return Batch(showing(place("P", lat), question=question[0]) for question, lat in lats.items())


def test_batches_pair_by_question_and_list_the_unpaired():
    comparison = compare(asked(a=60, b=61, c=62), asked(d=63, b=61.001, a=60))
    table = comparison.to_dataframe()
    assert table[["question", "same"]].values.tolist() == [
        ["a", True],
        ["b", False],
        ["c", False],
        ["d", False],
    ]
    assert round(table["furthest_m"][1]) == 111
    assert comparison.unpaired == ["c", "d"]
    assert comparison.summary == "1 of 2 questions changed, 2 asked in one run only"
    assert comparison["a"].same
    assert comparison.to_dataframe("changes")["part"].tolist() == ["place", "question", "question"]


def test_a_missing_question_alone_is_a_difference():
    assert not compare(asked(a=60, b=61), asked(a=60)).same


def test_a_repeated_question_pairs_in_any_order():
    assert compare(asked(a1=60, a2=61), asked(a1=61, a2=60)).same
    assert compare(asked(a1=60, a2=60), asked(a1=60)).unpaired == ["a"]


def test_streams_with_no_questions_pair_in_order():
    unlabelled = [showing(place("P", lat)) for lat in (60, 61.001)]
    assert [pair.same for pair in compare(asked(a=60, b=61), unlabelled).pairs] == [True, False]


def test_two_empty_batches_are_not_called_the_same():
    with pytest.raises(errors.RecordingError, match="nothing to compare"):
        compare(Batch(), Batch())


def test_in_a_conversation_a_route_left_on_the_map_is_a_change_of_the_turn_that_left_it():
    def conversation(*frames):
        turns = [showing(route(), question="first"), showing(route("s", NORTH), question="third")]
        turns.insert(1, showing(*frames, place("A"), question="second"))
        return Recording([answer.capture for answer in turns])

    comparison = compare(conversation(("route_clear", {})), conversation())
    assert comparison.lines() == ["second", "  added route: r, of an earlier answer, 553 m"]


def test_conversations_in_another_order_are_the_same(client):
    turns = [showing(route(id), question=question) for id, question in ("ra", "sb", "rc")]
    turns += map(client.ask, [WALK, "Clear the routes"])
    captures = [answer.capture for answer in turns]
    recordings = [Recording(order) for order in permutations(captures)]
    assert [compare(recordings[0], other).same for other in recordings] == [True] * 120


def test_the_gap_between_lines_is_what_a_search_of_every_pair_finds():
    chance = random.Random(5)

    def wander(start):
        line = [start]
        for _ in range(40):
            line.append(shifted(line[-1], chance.uniform(-20, 30), chance.uniform(-20, 30)))
        return [*line, shifted(start, 200, 200)]

    def dense(line, parts):
        steps = pairwise(line)
        return [
            [p + (q - p) * n / parts for p, q in zip(a, b, strict=True)]
            for a, b in steps
            for n in range(parts)
        ]

    a, b = wander([24.9, 60.1]), wander([24.9, 60.1])
    expected = max(
        min(metres_between(point, other) for other in against)
        for points, against in ((dense(a, 2), dense(b, 40)), (dense(b, 2), dense(a, 40)))
        for point in points
    )
    assert line_gap_m(a, b) == pytest.approx(expected, abs=0.2)


def test_a_line_across_180_degrees_is_measured_the_short_way():
    a, b = [[179.9, 0], [-179.9, 0]], [[179.9, 0], [-180, 0.001], [-179.9, 0]]
    assert round(line_gap_m(a, b)) == 111


@pytest.fixture
def runs(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = client.ask_many([CAFES, WALK, TRAMS], progress=False)
    old.recording.save("old.jsonl")
    old[::-1].recording.save("shuffled.jsonl")
    (old[1:] + Batch([showing(question=CAFES)])).recording.save("new.jsonl")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("old.jsonl shuffled.jsonl", 0),
        ("old.jsonl new.jsonl", 1),
        ("old.jsonl new.jsonl --ignore place --ignore camera --ignore highlight", 0),
        ("old.jsonl missing.jsonl", 2),
        ("old.jsonl new.jsonl --tolerance-m -3", 2),
        ("old.jsonl new.jsonl --html shuffled.jsonl", 2),
        ("- -", 2),
    ],
)
def test_the_commands_exit_status(runs, arguments, status):
    assert main(["compare", *arguments.split()]) == status


def test_the_command_prints_text_or_json(runs, capsys):
    main(["compare", "old.jsonl", "new.jsonl"])
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[-1]) == (CAFES, "1 of 3 questions changed")
    main(["compare", "old.jsonl", "new.jsonl", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["same"] is False
    assert [row["question"] for row in result["questions"] if not row["same"]] == [CAFES]
