from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard.text import drawn
from taskcard_web.markdown import to_html, typed_to_html

TAGS = {"p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li"}
TAGS |= {"h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
PIECES = [
    *("<script>", "<img src=x onerror=y>", "[a](", "![a](", "[a]: ", "[a]", ")", "<", ">", '"', "'", " ", "\n", "\\"),
    *("javascript:x", "JaVa&#x53;cript:x", "data:text/html,x", "https://a.example/", "//a.example", "a@a.example"),
    *("```", "`", "**", "# ", "- ", "1. ", "|a|\n|:-:|\n", "\u202e", "\x00", "\x1b", "&#x202e;", " onclick="),
]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found, self.text = [], ""
        self.feed(html)

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_yields_only_harmless_elements_and_links(text):
    html = to_html(text) + typed_to_html(text)
    assert not set(html) & {"\u202e", "\x00", "\x1b"}
    for tag, attributes in Elements(html).found:
        assert tag in TAGS and attributes.keys() <= {"href", "target", "rel", "class", "value", "tabindex"}
        assert (attributes.get("href") or "https://").lower().startswith(("http://", "https://", "mailto:"))


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**a**\r\nb", "<strong>a</strong><br>\nb"),
        ("<b>a</b>", "&lt;b&gt;a&lt;/b&gt;"),
        ("See main.py", "<p>See main.py</p>"),
        ("[a](javascript:x)", "<p>a (javascript:x)</p>"),
        (
            "![cat](https://a.example/c)",
            '<a href="https://a.example/c" target="_blank" rel="noopener noreferrer">cat</a>',
        ),
        ("# Title", "<h3>Title</h3>"),
        ("|a|\n|-:|", '<th class="right">a</th>'),
        ("- a\n  1. b\n- c\n\n  d", '<ul><li>a<ol><li value="1">b</li></ol></li><li>c<p>d</p></li></ul>'),
        ("> a\n> > b\n\nc", "<blockquote><p>a</p><blockquote><p>b</p></blockquote></blockquote><p>c</p>"),
        ("|a|\n|-|\n|b<br>c|", "<td>b<br>\nc</td>"),
    ],
)
def test_what_markdown_becomes(markdown, html):
    assert html in to_html(markdown)


@given(st.lists(st.sampled_from([*PIECES, "__init__.py", "2*3*4"]), max_size=20).map("".join))
def test_what_a_person_typed_reads_as_it_was_typed(text):
    shown = Elements(f"{typed_to_html(text)}<br>")
    assert shown.text == drawn(text) and {tag for tag, _ in shown.found} <= {"a", "br"}


async def test_the_page_shows_a_persons_text_as_typed_and_an_answer_as_markdown(web, ann):
    await ann.post("say", {"text": "**Open** __init__.py at https://a.example/x"})
    await (await web.agent.turn()).draft("**Opened**")
    page = (await ann.get("/")).body
    assert '**Open** __init__.py at <a href="https://a.example/x"' in page and "<strong>Opened</strong>" in page


async def test_only_the_end_of_a_long_draft_is_sent_as_it_grows(web, ann):
    await ann.post("say", {"text": "Hello"})
    turn, start = await web.agent.turn(), "A paragraph.\n\n" * 500
    async with ann.events() as events:
        await turn.draft(start + "First")
        assert (await events.until("First"))["parts"]["draft"].count("A paragraph.") == 500
        await turn.draft(start + "First, **second**")
        parts = (await events.until("second"))["parts"]
        assert "draft" not in parts and parts["draft-end"] == "<p>A paragraph.</p><p>First, <strong>second</strong></p>"
        await turn.draft("Anew")
        assert "A paragraph." not in (await events.until("Anew"))["parts"]["draft"]
