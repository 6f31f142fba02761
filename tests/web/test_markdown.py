from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard_web.markdown import to_html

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
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_yields_only_harmless_elements_and_links(text):
    html = to_html(text)
    assert not set(html) & {"\u202e", "\x00", "\x1b"}
    for tag, attributes in Elements(html).found:
        assert tag in TAGS and attributes.keys() <= {"href", "title", "target", "rel", "class", "start"}
        assert (attributes.get("href") or "https://").lower().startswith(("http://", "https://", "mailto:"))


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("**a**\r\nb", "<strong>a</strong><br />\nb"),
        ("<b>a</b>", "&lt;b&gt;a&lt;/b&gt;"),
        ("See main.py", "<p>See main.py</p>"),
        ("[a](javascript:x)", "<p>[a](javascript:x)</p>"),
        (
            "![cat](https://a.example/c)",
            '<a href="https://a.example/c" target="_blank" rel="noopener noreferrer">cat</a>',
        ),
        ("# Title", "<h3>Title</h3>"),
        ("|a|\n|-:|", '<th class="right">a</th>'),
    ],
)
def test_what_markdown_becomes(markdown, html):
    assert html in to_html(markdown)
