import re
from html import unescape
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.inputs import FORMS, tokens
from kaleidr_nb.render.prose import Prose

POINTS = {"Kiasma": [24.9, 60.1], "A & B's": [1, 2]}
DOCUMENT = """# Where to go

See [[Kiasma]] and **the [[A & B's]] bar**, or [the site](https://example.org/a_(b)) *soon*.

1. First, 2*3 is `six`
2. Second
   - nested ~~gone~~

   still second

| Name | Price |
| --- | ---: |
| [[Nowhere]] | $5 to $10, rated $$ |

```python
rows = grid()

print(rows)
```

> 東京へようこそ。**浅草**もどうぞ
"""


def render(text, finished=True, prose=None):
    return "".join((prose or Prose()).blocks(text, POINTS, finished))


def visible(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


def test_no_prefix_shows_unfinished_syntax():
    prose = Prose()
    for length in range(len(DOCUMENT) + 1):
        shown = visible(render(DOCUMENT[:length], False, prose)).replace("2*", "")
        assert not re.search(r"[\[\]*`|#~]|https", shown), (DOCUMENT[:length], shown)
    assert render(DOCUMENT, False, prose) == render(DOCUMENT)


@given(st.lists(st.integers(0, len(DOCUMENT)), min_size=1, max_size=12))
def test_a_prefix_renders_the_same_whatever_came_before(lengths):
    prose = Prose()
    for length in lengths:
        assert render(DOCUMENT[:length], False, prose) == render(DOCUMENT[:length], False)


@given(
    st.lists(st.sampled_from([*"\n\n\n *`[]()|->#1.a", "```", "[[Kiasma]]", "\r\n"]), max_size=50).map(
        "".join
    )
)
def test_any_text_streams_to_what_it_would_be_at_once(text):
    prose = Prose()
    with patch("kaleidr_nb.render.seams.LONG_BLOCK", 5):
        for length in range(len(text)):
            render(text[:length], False, prose)
    assert render(text, False, prose) == render(text, False)


@pytest.mark.parametrize("form", [form for form in FORMS if form != "unclosed emphasis"])
def test_a_long_block_settles_in_parts_that_add_up_to_the_whole(form):
    text, prose = "".join(tokens(400, form)), Prose()
    for length in range(0, len(text), 23):
        assert render(text[:length], False, prose) == render(text[:length], False)
    assert len(prose.blocks(text, POINTS, False)[-1]) < 600
    text += "\n```" * (form == "fence") + "\n\nAfter.\n"
    blocks = prose.blocks(text, POINTS, False)
    assert len(blocks) > 3 and "".join(blocks) == render(text)


def test_an_emphasis_that_never_closes_does_not_keep_its_paragraph_unsettled():
    text, prose = "".join(tokens(400, "unclosed emphasis")), Prose()
    for length in range(0, len(text), 23):
        render(text[:length], False, prose)
    blocks = prose.blocks(text, POINTS, False)
    assert len(blocks[-1]) < 200 and "".join(blocks) == render(text)


LINE_STARTS = ["", "", "- ", "  - ", "1. ", "   ", "  ", "> ", "> - ", ">   ", "- > ", "- - ", "\t"]
LINES = ["", "", "word", "**bold:**", "_a_ [[Kiasma]]  ", "```", "| a | b |", "| - | - |", "# h", "a\u2060b"]


@given(st.lists(st.tuples(st.sampled_from(LINE_STARTS), st.sampled_from(LINES)).map("".join), max_size=12))
def test_seams_in_nested_blocks_change_nothing(lines):
    prose = Prose()
    for count in range(len(lines) + 1):
        text = "".join(line + "\n" for line in lines[:count])
        with patch("kaleidr_nb.render.seams.LONG_BLOCK", 0):
            cut = render(text, False, prose)
        with patch("kaleidr_nb.render.seams.LONG_BLOCK", 10**6):
            assert cut == render(text, False)


@pytest.mark.parametrize("typed", ["2*3 and 4*5", "$5 to $10, rated $$", "a_b_c", "x[0] < 3"])
@pytest.mark.parametrize("finished", [True, False])
def test_ordinary_text_stays_as_typed(typed, finished):
    assert visible(render(typed, finished)).strip() == typed


def test_a_marker_is_a_link_only_once_its_place_is_located():
    prose, written = Prose(), "See [[Later]].\n\nMore\ntext"
    assert "<a" not in "".join(prose.blocks(written, {}, False))
    assert 'data-at="2,1"' in "".join(prose.blocks(written, {"Later": [1, 2]}, False))


def test_raw_html_images_and_script_links_stay_inert():
    html = render(
        "<img src=x> ![alt](https://example.org/a.png) [x](javascript:alert(1)) <kal-name>Kiasma</kal-name>"
    )
    assert re.findall(r"<(\w+)", html) == ["p", "a"]
    assert 'href="https://example.org/a.png"' in html


def test_a_bar_in_a_name_does_not_split_its_table_cell():
    assert "<td>Bar | Grill</td>\n<td>2</td>" in render("| a | b |\n| - | - |\n| [[Bar | Grill]] | 2 |")
