"""Whatever the text, it reads as it was written, pings nobody, and passes Block Kit's rules."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings

from taskcard.i18n import words_for
from taskcard.platform import as_message
from taskcard.views.card import CardView, card_view
from taskcard.views.components import Item, Line, Mention, Screen, TextMessage, Toast
from taskcard_slack import markdown, render
from taskcard_slack.modals import PANEL_LIMITS, Modals, with_notice
from tests.contract.texts import languages, lines, markdowns, paragraphs, plans, screens_and_forms, unshrunk
from tests.fakes.slack import Message, View
from tests.fakes.slack.text import pings_in_blocks, read, walk

MODALS = Modals(words_for("en", "taskcard_slack"), "C0GENERAL")


def posted(payload):
    """Raises for whatever Slack would refuse."""
    message = Message(channel="C0GENERAL", ts="1.1")
    message.write(payload)
    return message


def opened(payload):
    view = View(id="V1", root_id="V1")
    view.write(json.loads(json.dumps(payload)))
    return view


def answer(text):
    [message] = markdown.messages(text)
    return json.loads(message)


def shape(text):
    """Each part of an answer's rich text, as its kind and its words."""
    [block] = posted(answer(text)).blocks
    return [(part["type"].removeprefix("rich_text_"), read(part)) for part in block["elements"]]


@given(lines)
def test_a_card_shows_text_as_it_is_and_pings_nobody(text):
    card = posted(render.card(CardView(f"Tasks · {text}", (Line(f"#1 {text}"),) * 2)))
    assert (card.visible_text, card.pings) == (f"Tasks · {text}" + f"\n#1 {text}" * 2, set())


@given(paragraphs)
def test_notices_and_screens_show_text_as_it_is_and_ping_only_whom_they_name(text):
    for payload in render.text_message(TextMessage(text)), render.text_message(as_message(Toast(text))):
        assert (posted(payload).visible_text, posted(payload).pings) == (text, set())
    assert posted(render.text_message(TextMessage(text, (Mention("U0BOB", "bob"),)))).pings == {"U0BOB"}
    view = opened(MODALS.of(Screen("Title", (text,), (Item(text, text, text),))))
    assert (view.visible_text, pings_in_blocks(view.blocks)) == ("Title" + f"\n{text}" * 4, set())


def test_times_are_left_to_slack_to_keep_current():
    moment = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
    card = posted(render.card(CardView("Tasks", (Line("#1 started", moment),), (Line("Last heard from", moment),))))
    [date] = [node for node in walk(card.blocks) if node.get("type") == "date"]
    assert (date["timestamp"], date["format"]) == (moment.timestamp(), "{ago}")
    assert f"<!date^{date['timestamp']}^{{ago}}|2026-03-02 09:00 UTC>" in card.blocks[1]["elements"][0]["text"]


@unshrunk
@given(plans(), languages)
@pytest.mark.slow
def test_a_card_fits_at_any_size(plan, words):
    view = card_view(plan, words, 0.0, render.CARD_LIMITS, hosting=True)
    card = posted(render.card(view))
    assert view.rows and words.say("Manage") in card.buttons and not card.pings


@unshrunk
@given(plans(), languages)
@pytest.mark.slow
def test_every_screen_and_form_fits_at_any_size(plan, words):
    screens, forms = screens_and_forms(plan, words, PANEL_LIMITS)
    modals = Modals(words_for(words.language, "taskcard_slack"), "C0GENERAL")
    for answer in screens + forms:
        view = opened(modals.of(answer))
        for text in ("First", "Second"):
            view = opened(with_notice(view.wire(), Toast(text, refused=True)))
        assert read(view.blocks).startswith("Second\n") and "First\n" not in read(view.blocks)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title\n\nOne\ntwo", [("section", "Title\n\nOne\ntwo")]),
        ("> one\n>\n> two\n\nafter", [("quote", "one\n\ntwo"), ("section", "after")]),
        ("- one\n  - nested\n- two", [("list", "one"), ("list", "nested"), ("list", "two")]),
        ("```py\nif a < b: *c*\n```", [("preformatted", "if a < b: *c*")]),
        ("| a | b |\n|-|-|\n| **long** | 2 |", [("preformatted", "a     b\n----  -\nlong  2")]),
        ("[a file](src/main.py) <b>hi</b>", [("section", "a file (src/main.py) <b>hi</b>")]),
        ("```\n```", [("section", "```\n```")]),
    ],
)
def test_an_answer_becomes_rich_text(text, expected):
    assert shape(text) == expected


def test_styles_links_and_numbers_carry_over():
    text = "**bold _both_** ~~gone~~ `code` [docs](https://example.com/a), https://example.com/b_(c).\n\n3. three"
    nodes = list(walk(answer(text)["blocks"]))
    styles = {node["text"].strip(): sorted(node["style"]) for node in nodes if "text" in node and "style" in node}
    assert styles == {"bold": ["bold"], "both": ["bold", "italic"], "gone": ["strike"], "code": ["code"]}
    assert [node["url"] for node in nodes if "url" in node] == ["https://example.com/a", "https://example.com/b_(c)"]
    assert [(node["style"], node["offset"]) for node in nodes if "offset" in node] == [("ordered", 2)]


@pytest.mark.parametrize("text", ["*" * 900 + "core" + "*" * 900, "Look:\n" + "> " * 30 + "core", "[core]: /url"])
def test_deep_or_invisible_markup_loses_no_words(text):
    assert "core" in posted(answer(text)).visible_text


@settings(max_examples=150)
@given(markdowns)
def test_any_answer_is_valid_and_pings_nobody(text):
    for message in map(posted, map(json.loads, markdown.messages(text))):
        assert message.text.strip() and not message.pings


def test_items_keep_numbers_at_which_slack_cannot_start_a_list():
    assert shape("0. none\n1. one\n2024. year\n9999. more") == [
        ("list", "0. none"),
        ("list", "one"),
        ("list", "year"),
        ("list", "9999. more"),
    ]
