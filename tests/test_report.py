"""The report of a comparison, and the gallery of a check."""

import random
import re
from html.parser import HTMLParser

import pytest

from kaleidr_nb import Batch, compare
from kaleidr_nb.cli import main

from .browser.hosts import helsinki_tiles
from .regressions import TOLERANCE_M, run
from .streams import CAFES, ROOT, WALK, answer_of, end, place, route
from .test_bad_data import BAD, FIELDS, MISSING, broken

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.html, self.elements = path.read_text("utf-8"), []
        self.feed(self.html)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def texts(self, name):
        found = re.findall(rf"<{name}\b[^>]*>(.*?)</{name}>", self.html, re.S)
        return [re.sub("<[^>]*>", "", inside) for inside in found]

    def named(self, name):
        return [attributes for element, attributes in self.elements if element == name]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def page_of(comparison, path, **options):
    comparison.save_html(path, **options)
    return Page(path)


@pytest.fixture
def comparison():
    return compare(run(6, 1), run(6, 2, {4: "the credit goes"}), TOLERANCE_M)


def test_a_changed_question_has_its_reasons_and_three_pictures_and_the_rest_are_listed(comparison, path):
    page = page_of(comparison, path)
    assert page.texts("p")[0] == "1 of 6 questions changed"
    assert page.texts("h2") == ["changed Question 4"]
    assert "removed credit Café A → Café B" in page.texts("section")[0]
    assert page.texts("figcaption") == ["Before", "After", "Overlaid"]
    assert page.texts("summary") == ["The other 5"]


def test_the_same_comparison_gives_the_same_bytes(comparison, path):
    assert page_of(comparison, path).html == page_of(comparison, path).html


@pytest.mark.parametrize("basemap", ["default"])
def test_it_fetches_nothing_and_asks_the_browser_for_nothing(comparison, path, basemap):
    page = page_of(comparison, path, basemap=basemap)
    assert [name for name, _ in page.elements if name in ("script", "link", "img", "image", "iframe")] == []


def test_saved_tiles_are_used_and_each_is_in_the_page_once(comparison, path):
    with helsinki_tiles() as tiles:
        basemap = {"url": tiles + "?apikey=secret", "attribution": "The tiles' makers"}
        comparison.pairs[0].before.to_image(basemap=basemap)
    page = page_of(comparison, path, basemap=basemap)
    images = [image["href"] for image in page.named("image")]
    assert len(page.named("use")) > len(images) == len(set(images)) > 0
    assert {use["href"] for use in page.named("use")} == {f"#{s['id']}" for s in page.named("symbol")}
    assert "The tiles' makers" in page.html
    assert "secret" not in page.html


def test_text_stays_text(path):
    hostile = answer_of(place(MARKUP), route(label=MARKUP, color=MARKUP, attribution=MARKUP), end())
    hostile.capture.question = MARKUP
    page = page_of(compare(answer_of(end()), hostile), path)
    assert page.named("script") + page.named("img") == []
    assert "&lt;script&gt;" in page.texts("h2")[0]


def test_a_refusal_is_reported_without_the_organisations_quota(client, sandbox, path):
    old, sandbox.fault = client.ask_many([CAFES], progress=False), "quota"
    with pytest.warns(UserWarning):
        refused = client.ask_many([CAFES], progress=False)
    page = page_of(compare(old, refused), path)
    assert "changed status complete → failed, code quota_exceeded" in page.texts("li")[0]
    assert refused[0].error.message not in page.html


def test_answers_that_failed_in_both_runs_do_not_look_green(path):
    failed = Batch([answer_of(("error", {"message": "Stalled."}))])
    assert page_of(compare(failed, failed), path).texts("h2") == ["incomplete Stream 0"]


def test_the_compare_command_writes_it(path, tmp_path):
    files = [tmp_path / "old.jsonl", tmp_path / "new.jsonl"]
    run(2, 1).recording.save(files[0])
    run(2, 2, {1: "a pin moves"}).recording.save(files[1])
    assert main(["compare", *map(str, files), "--tolerance-m", "10", "--html", str(path)]) == 1
    assert Page(path).texts("h2") == ["changed Question 1"]


def test_the_gallery_pictures_every_answer_with_failures_first(client, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client.ask_many([CAFES, WALK], progress=False).recording.save("run.jsonl")
    (tmp_path / "faulty.sse").write_bytes((ROOT / "notebooks/faulty_capture.sse").read_bytes())
    assert main(["check", "run.jsonl", "faulty.sse", "missing.sse", "--strict", "--html", str(path)]) == 2
    page = Page(path)
    assert page.texts("h2") == [
        "unreadable missing.sse",
        "with warnings faulty.sse",
        f"clean {CAFES}",
        f"clean {WALK}",
    ]
    assert "swapped-coordinates" in page.texts("section")[1]
    assert len(page.named("figure")) == 5


@pytest.mark.once
def test_every_broken_field_can_be_compared_and_reported(path):
    chance = random.Random(7)
    fields = [field for field in FIELDS.values() for _ in range(2)]
    old = Batch(broken(*field, chance.choice([MISSING, 0, 90, "word"])).answer for field in fields)
    new = Batch(broken(*field, chance.choice(BAD)).answer for field in fields)
    comparison = compare(old, new)
    assert compare(new, new).same
    assert len(page_of(comparison, path).named("figure")) == 3 * sum(not p.same for p in comparison.pairs)
    assert comparison.to_image(format="svg").data.startswith(b"<svg")
