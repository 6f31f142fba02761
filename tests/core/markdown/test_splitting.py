"""Cutting parsed answers into messages, on a platform that counts only the characters that show."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskcard.markdown.parser import parse
from taskcard.markdown.splitter import split
from taskcard.markdown.tree import spelt_out

pytestmark = pytest.mark.slow

FAMILY, THUMB, ACCENTED = "👩‍👩‍👧", "👍🏽", unicodedata.normalize("NFD", "ř")
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"

words = st.text("abcč日", min_size=1, max_size=12) | st.sampled_from([FAMILY, "end.", "`x y`", "**a b**", "y" * 150])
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
nested = st.builds(str.__add__, st.sampled_from(["- ", "> ", "7. > - ", "# "]), lines)
documents = st.lists(st.one_of(paragraphs, code_blocks, nested), max_size=6).map("\n\n".join)
limits = st.integers(40, 400)
many = settings(max_examples=100)


def shown(part):
    return "\n".join(block.code if block.kind == "code" else spelt_out(block.spans) for block in part)


def texts(markdown, limit):
    return list(map(shown, split(parse(markdown), lambda part: len(shown(part)) <= limit)))


def ink(blocks):
    """Each character that shows, with all that decides how it looks."""
    return [
        (character, span.styles, span.url, block.kind, block.language, block.parents)
        for block in blocks
        for span in block.spans
        for character in "".join(span.text.split())
    ]


@many
@given(documents, limits)
def test_every_part_fits_and_every_character_and_marker_looks_as_before(markdown, limit):
    blocks = parse(markdown)
    parts = split(blocks, lambda part: len(shown(part)) <= limit)
    assert all(shown(part).strip() and len(shown(part)) <= limit for part in parts)
    after = [block for part in parts for block in part]
    assert ink(after) == ink(blocks)
    assert [item for block in after for item in block.new_items] == [item for b in blocks for item in b.new_items]


@many
@given(paragraphs, code_blocks, paragraphs, st.integers(0, 100))
def test_a_code_block_that_fits_a_message_stays_whole(before, block, after, spare):
    code = shown(parse(block))
    assert any(code in text for text in texts(f"{before}\n\n{block}\n\n{after}", max(40, len(code) + spare)))


@many
@given(st.lists(st.sampled_from(["a = 1", "    b = 2", "\tc = 3"]), min_size=1, max_size=60), limits)
def test_short_lines_of_code_are_never_cut_and_keep_their_indentation(code, limit):
    assert "\n".join(texts("\n".join(["```python", *code, "```"]), limit)).split("\n") == code


@given(documents.filter(bool))
def test_what_fits_is_one_message(markdown):
    whole = shown(parse(markdown))
    assert texts(markdown, len(whole)) == [whole]


@given(st.sampled_from([FAMILY, THUMB, ACCENTED, "❤️", "🇨🇿", SCOTLAND, "क्षि", "น้ำ"]), st.integers(10, 60))
def test_an_emoji_or_a_letter_is_never_taken_apart(cluster, limit):
    assert all(text.replace(cluster, "") == "" for text in texts(cluster * 50, limit))


@pytest.mark.parametrize(
    ("markdown", "first"),
    [
        ("One two three four.\n\nFive\nsix. Seven eight", "One two three four."),
        ("One two three four\nfive. Six seven eight", "One two three four"),
        ("One two three four. Five six seven eight", "One two three four."),
        ("One. Two three four five six seventeen", "One. Two three four five six"),
        ("One two three four\r\n\r\nFive six seven eight", "One two three four"),
        ("One two three four\n\n# Five\n\nSix seven eight", "One two three four"),
        ("- One two three four\n- Five\n  - six seven eight", "One two three four"),
        ("One two three four `five six seven`", "One two three four"),
        ("One https://example.com/a/b/c/d/e", "One"),
    ],
)
def test_the_cut_is_at_the_best_break(markdown, first):
    assert texts(markdown, 30)[0] == first


def test_each_part_of_a_table_has_the_header_and_whole_rows():
    parts = texts("| N | 名前 |\n|-:|-|\n" + "".join(f"| {n} | a<br>b |\n" for n in range(110)), 200)
    assert len(parts) > 5 and all(part.startswith("  N  名前\n---  ----\n") and part.endswith("b") for part in parts)
    rows = [line for part in parts for line in part.split("\n")[2:]]
    assert rows == [line for n in range(110) for line in (f"{n:3}  a", "     b")]


def test_a_header_or_an_address_that_leaves_no_room_is_sent_once_as_text():
    assert "".join(texts(f"| {'h' * 90} |\n|-|\n" + "| row |\n" * 40, 100)).count("h") == 90
    url = "https://example.com/" + "x" * 500
    assert "".join(texts(f"[label]({url})", 100)).replace(" ", "") == f"label({url})"


def test_a_platform_that_takes_nothing_gets_single_characters_rather_than_an_endless_loop():
    assert texts("ab c", -1) == ["a", "b", "c"]


@pytest.mark.parametrize("piece", ["word ", "- a\n", "**a** ", "x"])
def test_the_work_grows_in_step_with_the_text(piece):
    def characters_measured(markdown):
        measured = []
        split(parse(markdown), lambda part: measured.append(len(shown(part))) or measured[-1] <= 200)
        return sum(measured)

    assert characters_measured(piece * 10_000) < 11 * characters_measured(piece * 1_000)


@pytest.mark.parametrize("piece", ["Some **words** here. " * 9 + "\n\n", "- An `item`\n", "word "])
@pytest.mark.parametrize("limit", [500, 4_000])
def test_each_part_of_a_long_answer_is_measured_only_a_few_times(piece, limit):
    measured = []

    def fits(part):
        measured.append(len(shown(part)))
        return measured[-1] <= limit

    lengths = [len(shown(part)) for part in split(parse(piece * (100_000 // len(piece))), fits)]
    assert sum(measured) < 4 * sum(lengths)
    assert min(lengths[:-1]) > limit * 0.96 - len(piece)
