"""Whatever the text, Telegram's own parser reads it back as it was, finds nobody to ping, and has room for it."""

from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from taskcard.i18n import words_for
from taskcard.text import drawn, utf16_units
from taskcard.views.card import CardView
from taskcard.views.components import Button, Form, Item, Line, Mention, Screen, TextMessage
from taskcard_telegram import markdown as telegram_html
from taskcard_telegram import render
from taskcard_telegram.markdown import messages
from tests.fakes.telegram.content import check_markup, covered_text, parse_text

AWKWARD = [
    *"@/<>&\"'_*`~#$\\[]()|-! \n\r\t\u2028\u202e\u0333é😀",
    *("@some_user", "some_user", "/start", "&amp;", "<b>", "</code>", "<code>@a</code>", "https://", "example.com"),
    *("https://example.com/@some_user", "http://x/@some_user", "tg://user?id=5"),
]
MARKDOWN = [
    *("**", "~~", "```", "```py\n", "> ", "- ", "1. ", "# ", "    ", "\n\n", "| a | b |\n|-|-|\n", "&#64;", "---"),
    *("](tg://user?id=5)", "](http://x)", "](https://example.com)", "![", "<tg://user?id=5>"),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=25).map("".join)
markdowns = st.lists(st.sampled_from(AWKWARD + MARKDOWN * 2), max_size=40).map("".join)


def read(html):
    """What people see, and (type, text) of each entity. Raises for whatever Telegram would refuse."""
    text, entities = parse_text(html, "HTML")
    return text, [(entity["type"], covered_text(text, entity)) for entity in entities]


def pings(entities):
    return [text for kind, text in entities if kind in ("mention", "text_mention")]


def squeezed(text):
    return "".join(text.replace("\u2060", "").split())


@given(texts, st.sampled_from([1, 40]))
@example("@some_user " * 3, 40)
@example("http://x/@some_user " * 3, 40)
def test_a_card_shows_text_as_it_is_and_pings_nobody(text, rows):
    view = CardView(f"Tasks · {text}", (Line(f"#1 {text}"),) * rows)
    if render.CARD_LIMITS.fits(view):
        shown, entities = read(render.card(view).html)
        assert squeezed(shown) == squeezed(drawn(f"Tasks · {text}" + f"#1 {text}" * rows))
        assert pings(entities) == []
    else:
        assert utf16_units(text) * rows > 1000


def test_a_mention_or_command_keeps_its_characters_for_whoever_copies_it():
    text = "Bump @types/node, mail ann@example.com, read /etc/hosts and https://example.com/a-/b, then /start"
    shown, entities = read(render.text_message(TextMessage(text)).html)
    assert shown == text
    assert entities == [
        ("code", "@types"),
        ("email", "ann@example.com"),
        ("url", "https://example.com/a-/b"),
        ("code", "/start"),
    ]


def test_a_running_task_has_telegrams_own_relative_time():
    html = render.card(CardView("Tasks", (Line("started", datetime(2026, 1, 2, 3, 4, tzinfo=UTC)),))).html
    assert '<tg-time unix="1767323040" format="r">' in html
    assert ("date_time", "2026-01-02 03:04 UTC") in read(html)[1]


@given(texts.filter(str.strip))
@example("@")
@example("&")
def test_the_fullest_screen_fits(text):
    room = render.PANEL_LIMITS
    units = room.text_units // room.items // 2
    filler = drawn(text * units).encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")
    buttons = (Button("Done 1", "tc_done"), Button("More 1…", "tc_more"))
    drawing = render.screen(Screen("T" * 24, items=(Item(filler, filler, buttons=buttons),) * room.items))
    shown, _ = read(drawing.html)
    check_markup(drawing.markup.to_dict())
    assert squeezed(shown) == squeezed("T" * 24 + filler * 2 * room.items)


@given(texts, st.sampled_from([1, 5000]))
@example("@", 5000)
@example("http://x/@some_user ", 5000)
def test_a_notice_fits_and_pings_only_the_one_it_is_for(text, times):
    html = render.text_message(TextMessage(text * times, (Mention("5", "@some_user <b>"),))).html
    assert [kind for kind, _ in read(html)[1] if "mention" in kind] == ["text_mention"]


def test_a_form_shows_its_value_to_be_copied():
    form = Form("Task #2", "New name", "tc_rename_ab_2_t_", value="<b> @some_user")
    assert ("code", form.value) in read(render.form(form, "taskcard_bot", words_for()).html)[1]


@given(markdowns.filter(lambda text: drawn(text).strip()))
@example("**@**some_user [@some_user](http://x) &#64;some_user @so*me*_user")
@example("[unused]: https://example.com")
@example("> " * 500 + "deep")
def test_any_answer_is_valid_and_pings_nobody(markdown):
    for html in messages(markdown):
        assert telegram_html.fits(html)
        assert pings(read(html)[1]) == []


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("# Plan\n\n**a** *b* ~~c~~ `<d>`", "<b>Plan</b>\n\n<b>a</b> <i>b</i> <s>c</s> <code>&lt;d&gt;</code>"),
        ("- a\n  - b\n- c\n\n3. x\n4. y", "• a\n    • b\n• c\n\n3. x\n4. y"),
        ("```py\n  a < b\n```", '<pre><code class="language-py">  a &lt; b</code></pre>'),
        ("> a\n> > b", "<blockquote>a\n\nb</blockquote>"),
        ("[`docs`](https://example.com?a=1&b=2)", '<a href="https://example.com?a=1&amp;b=2">docs</a>'),
        ("[Bob](tg://user?id=5) [it](src/a)", "Bob (tg://user?id=5) it (src/a)"),
        ("![a chart](https://example.com/c.png)", '<a href="https://example.com/c.png">a chart</a>'),
        ("| Name | N |\n|-|-|\n| **a** | 100 |", "<pre>Name  N\n----  ---\na     100</pre>"),
        ("<u>raw</u> snake_case_name", "&lt;u&gt;raw&lt;/u&gt; snake_case_name"),
    ],
)
def test_markdown_becomes_telegrams_own_formatting(markdown, html):
    assert messages(markdown) == [html]
    read(html)


@pytest.mark.parametrize(
    ("fitting", "too_much"),
    [
        ("😀" * 2048, "😀" * 2049),
        ("**a** " * 100, "**a** " * 101),
        (f"[a](https://example.com/{'x' * 1000}) " * 31, f"[a](https://example.com/{'x' * 1000}) " * 32),
    ],
    ids=["length", "entities", "bytes"],
)
def test_an_answer_is_held_to_each_limit_of_a_message(fitting, too_much):
    for markdown, count in (fitting, 1), (too_much, 2):
        assert len([read(html) for html in messages(markdown)]) == count
