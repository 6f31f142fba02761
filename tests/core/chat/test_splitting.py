"""Cutting answers into messages. markdown-it, which the splitter does not use, is the judge of what is code."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from taskcard.markdown.splitting import split_markdown

FAMILY, THUMB, ACCENTED = "👩‍👩‍👧", "👍🏽", unicodedata.normalize("NFD", "ř")
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"

words = st.one_of(st.text("abcč日", min_size=1, max_size=12), st.sampled_from([FAMILY, "end.", "`x`", "y" * 150]))
lines = st.lists(words, min_size=1, max_size=12).map(" ".join)
paragraphs = st.lists(lines, min_size=1, max_size=3).map("\n".join)
code_lines = st.one_of(lines, lines.map("    {}".format), st.just(""))
code_blocks = st.builds(
    lambda marks, language, first, rest: "\n".join([marks + language, first, *rest, marks]),
    st.sampled_from(["```", "~~~", "````"]),
    st.sampled_from(["", "python"]),
    lines,
    st.lists(code_lines, max_size=10),
)
documents = st.lists(st.one_of(paragraphs, code_blocks), max_size=6).map("\n\n".join)
scraps = st.lists(st.sampled_from(["```", "~~~", "`", "\n", "\r\n", " ", "\t", "- ", "1. ", "a", "word " * 9, FAMILY]))
limits = st.integers(40, 400)
many = settings(max_examples=200)


def split(text, limit):
    return split_markdown(text, lambda part: len(part) <= limit)


def ink(text):
    return "".join(text.split())


def fences(text):
    return [token for token in MarkdownIt().parse(text) if token.type == "fence"]


def read(*texts):
    """Each character that shows, with the language of its code block, or None in prose."""
    tokens = [token for text in texts for token in MarkdownIt().parse(text)]
    return [(each, token.info if token.type == "fence" else None) for token in tokens for each in ink(token.content)]


@many
@given(documents, limits)
def test_every_part_fits_and_prose_stays_prose_and_code_stays_code(text, limit):
    parts = split(text, limit)
    assert all(part.strip() and len(part) <= limit for part in parts)
    assert read(*parts) == read(text)


@many
@given(documents, limits)
def test_no_part_leaves_a_code_block_open(text, limit):
    for part in split(text, limit):
        assert read(part + "\n\n!")[-1] == ("!", None)


@many
@given(paragraphs, code_blocks, paragraphs, st.integers(0, 100))
def test_a_code_block_that_fits_a_message_stays_whole(before, block, after, spare):
    parts = split(f"{before}\n\n{block}\n\n{after}", max(40, len(block) + spare))
    assert any(block in part for part in parts)


@many
@given(st.lists(st.sampled_from(["a = 1", "    b = 2", "\tc = 3"]), min_size=1, max_size=60), limits)
def test_short_lines_of_code_are_never_cut_and_keep_their_indentation(code, limit):
    parts = split("\n".join(["```python", *code, "```"]), limit)
    assert [line for part in parts for fence in fences(part) for line in fence.content.splitlines()] == code


@many
@given(st.one_of(st.text(), scraps.map("".join)), st.integers(200, 400), st.integers(1, 20))
def test_any_text_at_all_loses_nothing_but_white_space(text, limit, times):
    text *= times
    parts = split(text, limit)
    assert all(part.strip() and len(part) <= limit for part in parts)
    sent = iter(ink("".join(parts)))
    assert all(character in sent for character in ink(text))


@given(documents, limits)
def test_the_measure_may_be_a_platforms_own(text, limit):
    def fits(part):  # as if an unpaired backtick had to be escaped at length
        return len(part.encode("utf-16-le")) // 2 + 15 * (part.count("`") % 2) <= limit

    parts = split_markdown(text, fits)
    assert all(map(fits, parts)) and read(*parts) == read(text)


@given(documents)
def test_what_fits_is_one_message(text):
    assert split(text, len(text)) == ([text] if text else [])


@given(st.sampled_from([FAMILY, THUMB, ACCENTED, "❤️", "🇨🇿", SCOTLAND]), st.integers(10, 60))
def test_an_emoji_or_an_accented_letter_is_never_taken_apart(cluster, limit):
    assert all(part.replace(cluster, "") == "" for part in split(cluster * 50, limit))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("One two three four.\n\nFive\nsix. Seven eight", "One two three four."),
        ("One two three four\nfive. Six seven eight", "One two three four"),
        ("One two three four. Five six seven eight", "One two three four."),
        ("One. Two three four five six seventeen", "One. Two three four five six"),
        ("One two three four\r\n\r\nFive six seven eight", "One two three four"),
    ],
)
def test_the_cut_is_at_the_best_break_that_leaves_a_message_half_full(text, first):
    assert split(text, 30)[0] == first


@pytest.mark.parametrize("after", ["", "\ncode", "\ncode\n```", "\n```"])
def test_a_fence_whose_own_line_is_longer_than_a_message_is_cut_too(after):
    parts = split("```" + "word " * 100 + after, 100)
    assert max(map(len, parts)) <= 100 and "".join(parts).count("word") == 100


def test_a_platform_that_takes_nothing_gets_single_characters_rather_than_an_endless_loop():
    assert split_markdown("ab c", lambda part: False) == ["a", "b", "c"]


def test_the_work_grows_in_step_with_the_text():
    def characters_measured(text):
        measured = []
        split_markdown(text, lambda part: measured.append(len(part)) or len(part) <= 2000)
        return sum(measured)

    assert characters_measured("word " * 100_000) < 11 * characters_measured("word " * 10_000)
