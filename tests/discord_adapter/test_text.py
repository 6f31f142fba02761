"""Whatever the text, simcord's model of Discord's Markdown reads it back as it was, and Discord has room for it."""

import re

import pytest
from hypothesis import example, given

from taskcard.text import utf16_units
from taskcard.views.card import CardView, card_view
from taskcard.views.components import Button, Item, Line, Screen
from taskcard_discord import render
from taskcard_discord.markdown import escape, messages
from tests.contract import texts
from tests.contract.texts import languages, lines, paragraphs, plans, screens_and_forms, unshrunk
from tests.fakes.discord.checks import TEXT, limit_problems, spec_problems, walk
from tests.fakes.discord.reading import as_drawn


def squeezed(text):
    """The model takes "-# " for small print even after a backslash, so `live_markup` looks for that instead."""
    return texts.squeezed(text).replace("-#", "")


def live_markup(text):
    """Mentions, timestamps, emoji codes and links, which the model draws only where it knows their target."""
    return re.findall(r"[<@]|-#|:\w+:|://|discord\.gg", re.sub(r"\\.", " ", text))


def problems(content, components, v2=False):
    body = {"content": content, "components": components, "flags": 1 << 15 if v2 else 0}
    return limit_problems(content, [], components, v2) + spec_problems("POST", "/channels/1/messages", body)


@given(paragraphs)
@example("discord.gg/abc and https://example.com/a_b_c")
def test_plain_text_reads_as_it_was_written(text):
    shown = render.plain(text)
    assert (squeezed(as_drawn(shown)), live_markup(shown)) == (squeezed(text), [])
    assert utf16_units(escape(text)) <= 2 * utf16_units(text)


@given(lines)
def test_a_card_shows_text_as_it_is(text):
    shown = render.card(CardView(f"Tasks · {text} · 0 of 1 done", (Line(f"⬜ #1 {text}"),) * 2))
    assert squeezed(as_drawn(shown)) == squeezed(f"Tasks · {text} · 0 of 1 done" + f"⬜ #1 {text}" * 2)
    assert live_markup(shown) == []


@given(lines, paragraphs)
def test_a_screen_shows_text_as_it_is(line, paragraph):
    items = Item(f"⬜ {line}", paragraph, buttons=(Button("More", "tc_1"),)), Item("Copy:", code=paragraph)
    components = render.screen(Screen("Title", (line,), items)).to_components()
    shown = [as_drawn(part["content"]) for part in walk(components) if part["type"] == TEXT]
    assert list(map(squeezed, shown)) == list(
        map(squeezed, [f"Title{line}", f"⬜{line}{paragraph}", f"Copy:{paragraph}"])
    )


@unshrunk
@given(plans(), languages)
def test_a_card_fits_at_any_size(plan, words):
    view = card_view(plan, words, 0.0, render.CARD_LIMITS, hosting=True)
    assert problems(render.card(view), render.card_buttons(view).to_components()) == []
    assert view.rows and view.list_buttons


@unshrunk
@given(plans(), languages)
@pytest.mark.slow
def test_every_screen_and_form_fits_at_any_size(plan, words):
    screens, forms = screens_and_forms(plan, words, render.PANEL_LIMITS)
    for screen in screens:
        assert limit_problems("", [], render.screen(screen).to_components(), v2=True) == []
    assert problems("", render.screen(screens[1]).to_components(), v2=True) == []
    for form in forms:
        assert (
            spec_problems("POST", "/interactions/1/t/callback", {"type": 9, "data": render.form(form).to_dict()}) == []
        )


@pytest.mark.parametrize("filler", ["*", "😀", "`"])
def test_overlong_notices_are_cut_to_fit(filler):
    for content in render.plain(filler * 3_000, before="<@1> "), render.with_copy("Too long.", filler * 4_000):
        assert 1_000 < utf16_units(content) <= 2_000 and "…" in content


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("__bold__ _italic_ ~~gone~~ `a_b`", "**bold** *italic* ~~gone~~ `a_b`"),
        ("snake_case, 2 * 3 and a || b", "snake\\_case, 2 \\* 3 and a \\|\\| b"),
        ("Title\n=====\n\n##### Deep", "# Title\n\n### Deep"),
        ("3. three\n   * nested\n4. four", "3. three\n   - nested\n4. four"),
        ("- [x] done\n- [ ] open", "- ☑ done\n- ☐ open"),
        ("> one\n>\n> two", "> one\n> \n> two"),
        ("~~~python title\nx = '```'\n~~~", "```python\nx = '``\u200b`'\n```"),
        ("```a``b```", "`` a`\u200b`b ``"),
        ("| a | b |\n|-|-|\n| **long** | 2 |", "```\na     b\n----  -\nlong  2\n```"),
        ("[the docs](https://example.com/a_b)", "[the docs](<https://example.com/a_b>)"),
        ("[`a_b.py`](https://example.com)", "a\\_b.py (<https://example.com>)"),
        ("[✅ passed](https://example.com)", "✅ passed (<https://example.com>)"),
        ("[https://bank.example](https://other.example)", "https\\://bank.example (<https://other.example>)"),
        ("[a file](src/main.py) https://example.com/a_b", "a file (src/main.py) <https://example.com/a_b>"),
        ("见https://example.com/__init__.py\uff0c好", "见<https://example.com/__init__.py>\uff0c好"),
        ("**a *b* c** and **d**_e_", "**a *b* c** and **d**\u200b*e*"),
        ("1. Run\n   ```sh\n   make\n   ```\n2. Wait", "1. Run\n```sh\nmake\n```\n2. Wait"),
        ("- > a\n  > b", "> - a\n>   b"),
        ("@everyone <@1> <b>hi</b>", "\\@everyone \\<\\@1\\> \\<b\\>hi\\</b\\>"),
    ],
)
def test_an_answer_is_written_in_discords_dialect(markdown, expected):
    assert messages(markdown) == [expected]


@pytest.mark.parametrize("markdown", ["*" * 900 + "core" + "*" * 900, "Look:\n" + "> " * 30 + "core", "[core]: /url"])
def test_deep_or_invisible_markup_loses_no_words(markdown):
    assert "core" in "".join(messages(markdown))
