"""Every word and link target of any answer arrives, in order, in valid messages that ping nobody."""

import json
import re
from itertools import count
from textwrap import indent

import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from simcord.preview._markdown import markdown_tokens

from taskcard_discord import markdown as discord
from taskcard_matrix import render as matrix
from taskcard_slack import markdown as slack
from taskcard_telegram import markdown as telegram
from taskcard_web.markdown import to_html
from tests.contract.texts import markdowns
from tests.fakes.discord.checks import limit_problems
from tests.fakes.matrix.html import Drawing, problems_of
from tests.fakes.slack import Message
from tests.fakes.slack.text import walk
from tests.fakes.telegram.content import parse_text

# Each § becomes a number of its own.
WORD, URL = "w§w", "https://example.com/__u§u__.py"
WANTED = re.compile(r"w\d+w|https://example\.com/__u\d+u__\.py")


def on_discord(markdown):
    for content in discord.messages(markdown):
        assert content.strip() and limit_problems(content, [], [], v2=False) == []
        urls = []
        for token in walk(markdown_tokens(content, context={"everyone": True, "users": {"123": "ann"}})):
            assert token["type"] != "mention"
            if token["type"] == "link_open":
                urls.append(token["href"])
            yield f" {urls.pop()} " if token["type"] == "link_close" and urls else token.get("content", "")


def on_slack(markdown):
    for payload in slack.messages(markdown):
        message = Message(channel="C0GENERAL", ts="1.1")
        message.write(json.loads(payload))
        assert not message.pings
        yield from (
            node.get("text", " ") + (f" {node['url']} " if "url" in node else "") for node in walk(message.blocks)
        )


def on_telegram(markdown):
    for html in telegram.messages(markdown):
        text, entities = parse_text(html, "HTML")
        assert not any("mention" in entity["type"] for entity in entities)
        units = text.encode("utf-16-le")
        for link in reversed([entity for entity in entities if "url" in entity]):
            end = 2 * (link["offset"] + link["length"])
            units = units[:end] + f" {link['url']} ".encode("utf-16-le") + units[end:]
        yield units.decode("utf-16-le") + " "


def matrix_contents(markdown):
    for part in matrix.answers(markdown):
        content = json.loads(part)
        assert (problems_of(content), content["m.mentions"]) == ([], {})
        assert len(json.dumps(content)) * 4 / 3 < 62_000  # once encrypted, it leaves room for the rest of an event
        yield content


def on_matrix(markdown):
    return (Drawing(content["formatted_body"], addresses=True).text + " " for content in matrix_contents(markdown))


def on_matrix_without_html(markdown):
    return (content["body"] + " " for content in matrix_contents(markdown))


def on_the_web(markdown):
    yield re.sub(r'<a href="([^"]*)"[^>]*>(.*?)</a>', r"\2 \1", to_html(markdown))


def joined(parts, gap, most):
    return st.lists(parts, min_size=1, max_size=most).map(gap.join)


def repeated(parts, gap):
    return st.builds(lambda part, times: gap.join([part] * times), parts, st.sampled_from([1, 1, 1, 3, 40]))


INLINE = [WORD, URL, f"<{URL}>", f"[{WORD} *{WORD}*]({URL})", f"![{WORD}]({URL})", f"`{WORD}`", f"{WORD}<br>{WORD}"]
INLINE += [f"{URL}\uff0c{WORD}", f"**{WORD}\uff1a**全部", "@everyone @some_user <@123> <!channel>", "😀 שלום", "\\|"]
MARKED = ["{}", "**{}**", "*{}*", "~~{}~~", "({})", "*" * 40 + "{}" + "*" * 40]
lines = joined(st.builds(str.format, st.sampled_from(MARKED), joined(st.sampled_from(INLINE), " ", 3)), " ", 3)
# The lines of neighbouring cells stand side by side, so only a row's last cell can have several and be read in order.
rows = st.lists(lines, min_size=1, max_size=3).map(
    lambda cells: "| " + "".join(cell.replace("<br>", " ") + " | " for cell in cells[:-1]) + cells[-1] + " |"
)
leaves = st.one_of(
    repeated(lines, " "),
    lines.map("## {}".format),
    repeated(lines, "\n").map("```py\n{}\n```".format),
    repeated(rows, "\n").map("| a | b |\n|-|-:|\n{}".format),
    markdowns.map(f"{{0}} {WORD} {{0}}".format).filter(lambda text: not re.search(r"```|~~~|://", text)),
)


def inside(marker, depth, text):
    for _ in range(depth):
        text = indent(text, "> ", bool) if marker == "> " else marker + indent(text, " " * len(marker))[len(marker) :]
    return text


blocks = st.recursive(
    leaves,
    lambda inner: st.builds(
        inside, st.sampled_from(["- ", "12. ", "> "]), st.sampled_from([1, 1, 2, 20]), joined(inner, "\n\n", 3)
    ),
    max_leaves=4,
)


IN_CHATS = [on_discord, on_slack, on_telegram, on_matrix, on_matrix_without_html]


@pytest.mark.parametrize("read", [*IN_CHATS, on_the_web])
@settings(max_examples=60, phases=[Phase.explicit, Phase.generate])
@given(joined(blocks, "\n\n", 4))
@example("| a | b |\n|-|-|\n" + f"| {WORD} | [{WORD}]({URL}) |\n" * 110)
@example("".join("  " * depth + f"- {WORD}\n" for depth in range(60)) + f"\n{WORD}")
@example(f"[{WORD}]({URL}) " * 300)
@pytest.mark.slow
def test_every_word_and_link_target_arrives_in_order(read, template):
    numbers = count()
    markdown = re.sub("§", lambda _: str(next(numbers)), template)
    # An address is there twice where it is its own label.
    assert list(dict.fromkeys(WANTED.findall("".join(read(markdown))))) == WANTED.findall(markdown)


@pytest.mark.parametrize("read", IN_CHATS)
@pytest.mark.parametrize("length", [900, 1_900, 2_900, 3_500, 40_000])
@pytest.mark.parametrize("form", ["{}", "- [label]({})"])
def test_an_address_of_any_length_arrives_once(read, length, form):
    shown = "".join(read(form.format("https://example.com/" + "q" * length)))
    assert shown.count("q") in (length, 2 * length)
