import re
from html import unescape
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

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


def inline(text, finished=True):
    html = render(text, finished).strip().removeprefix("<p>").removesuffix("</p>")
    return html.replace(' target="_blank" rel="noopener noreferrer"', "")


EMPHASISED = [
    ("これは**「塔」**です", "これは<strong>「塔」</strong>です"),
    ("**[[東京タワー]]**は", "<strong>東京タワー</strong>は"),
    ("the**[[Tower]]**s", "the<strong>Tower</strong>s"),
    ("**注意：**Tokyo", "<strong>注意：</strong>Tokyo"),
    ("Tokyo**タワー**へ", "Tokyo<strong>タワー</strong>へ"),
    ("去**“故宫”**和*(天坛)*吧", "去<strong>“故宫”</strong>和<em>(天坛)</em>吧"),
    ("**경복궁(景福宮)**은 **50%**를", "<strong>경복궁(景福宮)</strong>은 <strong>50%</strong>를"),
    ("ที่**(วัด)**นี้", "ที่<strong>(วัด)</strong>นี้"),
    ("و**«البرج»**", "و<strong>«البرج»</strong>"),
    ("𠮷**(a)**𠮷", "𠮷<strong>(a)</strong>𠮷"),
    ("旧~~「塔」~~です", "旧<s>「塔」</s>です"),
    ("は***「塔」***と", "は<em><strong>「塔」</strong></em>と"),
    ("**太字の*「斜体」*です**", "<strong>太字の<em>「斜体」</em>です</strong>"),
    ("***塔**と*です", "<em><strong>塔</strong>と</em>です"),
    ("これは__塔__と_「門」_です", "これは<strong>塔</strong>と<em>「門」</em>です"),
    ("_Kiasma_は", "<em>Kiasma</em>は"),
    ("営業は**`9:00`**から", "営業は<strong><code>9:00</code></strong>から"),
]


@pytest.mark.parametrize(("typed", "html"), EMPHASISED)
@pytest.mark.parametrize("finished", [True, False])
def test_emphasis_needs_no_space_in_scripts_that_put_none(typed, html, finished):
    assert inline(typed, finished) == html


@pytest.mark.parametrize("typed", [typed for typed, _ in EMPHASISED] + ["a<br />b</br>c", "- [x] done"])
def test_no_prefix_shows_its_marks(typed):
    shown = [visible(render(typed[:length], False)).strip() for length in range(len(typed))]
    # One asterisk after a Latin word may yet be a times sign.
    assert [text for text in shown if re.search(r"(?<![a-z])\*|[_~<\[]", text)] == []


@pytest.mark.parametrize("typed", ["東京_地図_2.png", "a*(b+c)*d", "α*(β)*γ", "10~12時と14~16時", "x**2 + 1"])
@pytest.mark.parametrize("finished", [True, False])
def test_names_and_sums_are_not_emphasis(typed, finished):
    assert inline(typed, finished) == typed


@pytest.mark.parametrize(
    "unit",
    [
        *(typed for typed, _ in EMPHASISED),
        "見るhttps://a.example/wiki/東京都庁舎。",
        "a<br />b ",
        "www.a.example ",
    ],
)
def test_seams_keep_emphasis_and_addresses_whole(unit):
    text, prose = (unit + "。そして次の場所。") * 30 + "end", Prose()
    for length in range(0, len(text), 7):
        render(text[:length], False, prose)
    blocks = prose.blocks(text, POINTS, False)
    assert len(blocks) > 1
    assert "".join(blocks) == render(text)


@given(st.lists(st.sampled_from([*'*_ aé.("', "**", "__", "~~"]), max_size=14).map("".join))
def test_emphasis_in_latin_text_is_commonmarks(typed):
    assert render(f"a {typed}") == MarkdownIt().enable("strikethrough").render(f"a {typed}")


@pytest.mark.parametrize("spelling", ["<br>", "<br/>", "<br />", "<BR>", "</br>", "<br >"])
def test_br_breaks_a_line_in_a_cell(spelling):
    assert "<td>a<br />\nb</td>" in render(f"| h |\n| - |\n| a{spelling}b |")


@pytest.mark.parametrize("typed", ["<br onclick=go()>", "<b>a</b>", "`<br>`", "[x] no list"])
def test_other_html_stays_text(typed):
    assert visible(render(typed)).strip() == typed.strip("`")


def test_tasks_are_ticked():
    shown = visible(render("- [x] a\n- [ ] b\n  1. [X] c\n- [x](https://a.example)"))
    assert shown.split() == ["☑", "a", "☐", "b", "☑", "c", "x"]


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("See https://a.example/x?y=1.", "https://a.example/x?y=1"),
        ("(at https://a.example/x), then", "https://a.example/x"),
        ("https://a.example/wiki/A_(b)!", "https://a.example/wiki/A_(b)"),
        ("https://a.example/_x_/a*b*c", "https://a.example/_x_/a*b*c"),
        ("**https://a.example/x**です", "https://a.example/x"),
        ("“http://a.example:8080”", "http://a.example:8080"),
        ("詳細はhttps://a.example/をご覧ください", "https://a.example/"),
        ("请看https://a.example/x，然后", "https://a.example/x"),
        ("（https://a.example/wiki/塔を参照）。", "https://a.example/wiki/%E5%A1%94"),
        ("https://a.example에서", "https://a.example"),
        ("Try www.a.example, or", "https://www.a.example"),
        ("[https://a.example](https://b.example)", "https://b.example"),
        ("[Call](tel:+358-9-5550100)", "tel:+358-9-5550100"),
        ("[Call](tel:+358 (9) 555 0100)", "tel:+358(9)5550100"),
        ("Ring tel:+35895550100.", "tel:+35895550100"),
        ("[Write](mailto:a@b.example?subject=Hi)", "mailto:a@b.example?subject=Hi"),
        ("Use mailto:a@b.example.", "mailto:a@b.example"),
        ("<a@b.example>", "mailto:a@b.example"),
    ],
)
def test_an_address_is_a_link(typed, address):
    assert re.findall(r'href="(.*?)"', render(typed)) == [address]


@pytest.mark.parametrize(
    "typed",
    [
        "`https://a.example`",
        "awww.so.cute",
        "www.then",
        "hotel:12345",
        "tel:+35891 555",
        "[a](sms:1)",
        "ftp://a.example",
    ],
)
def test_other_addresses_stay_text(typed):
    assert "<a" not in render(typed)


def test_a_bare_address_is_text_until_it_has_ended():
    assert inline("**See https://a.example/x_y", False) == "<strong>See https://a.example/x_y</strong>"
    assert "<a" in inline("See https://a.example/x_y now", False)


LONG = "x" * 15_000


@pytest.mark.parametrize(
    "text",
    [
        f"[r]: https://a.example/{LONG}\n\n" + "[r] " * 4000,
        f'[r]: https://a.example "{LONG}"\n\n' + "[r] " * 4000,
        f"[r]: https://a.example/{LONG}\n\n" + "[![r]][r] " * 1500,
        "|a" * 3000 + "\n" + "|-" * 3000 + "\n" + "b\n" * 9000,
        ("|a" * 100 + "\n" + "|-" * 100 + "\n" + "b\n" * 300 + "\n") * 30,
    ],
    ids=["address", "title", "image", "wide table", "many tables"],
)
@pytest.mark.parametrize("finished", [True, False])
def test_the_html_is_in_proportion_to_the_text(text, finished):
    html = render(text, finished)
    assert len(html) < 20 * len(text)
    assert html.count("<a ") == html.count("</a>")


def test_ordinary_references_and_short_rows_are_kept():
    assert render("[1] " * 50 + "\n\n[1]: https://a.example/page").count("<a ") == 50
    assert render("| a | b | c |\n| - | - | - |\n" + "| one |\n" * 500).count("<td>") == 1500
