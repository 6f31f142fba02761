import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard.markdown.drafts import Draft
from taskcard.markdown.parser import parse
from taskcard.markdown.tables import laid_out
from taskcard.markdown.tree import Span, spelt_out

COMMA, COLON, STOP = "\uff0c", "\uff1a", "\u3002"


def spans(markdown):
    return [span for block in parse(markdown) for span in block.spans]


def read(blocks):
    blocks = [laid_out(block) if block.kind == "table" else block for block in blocks]
    return "\n".join(block.margins("-", "  ")[0] + block.code for block in blocks)


@pytest.mark.parametrize(
    ("before", "url", "after"),
    [
        ("", "https://example.com/pkg/__init__.py", ""),
        ("见", "https://example.com/a", f"{COMMA}然后继续"),
        ("见", "https://example.com", "了解更多"),
        ("「", "https://example.com/wiki/中文", f"」{STOP}"),
        ("(see ", "https://example.com/a_(b)", ")."),
        ("“", "HTTP://example.com/?a[]=1&b=*c*d&copy=~~e~~f", "”"),
        ("", "https://example.com/příliš", "… ok"),
        ("", "https://example.com/a", "، ثم"),
        ("", "http://[::1]:8000/_a_", "!"),
    ],
)
def test_an_address_is_whole_and_leaves_the_sentence_alone(before, url, after):
    assert spans(before + url + after) == [s for s in (Span(before), Span(url, url=url), Span(after)) if s.text]


@pytest.mark.parametrize(
    ("markdown", "styled"),
    [
        (f"**结果{COLON}**全部通过", {f"结果{COLON}": ("bold",)}),
        ("これは**「重要」**です", {"「重要」": ("bold",)}),
        ("**테스트(1)**를 ~~(옛)~~새", {"테스트(1)": ("bold",), "(옛)": ("strike",)}),
        (
            "**https://example.com/a**, _https://b.example_",
            {"https://example.com/a": ("bold",), "https://b.example": ("italic",)},
        ),
        ("***a*** [`b`](https://example.com)", {"a": ("bold", "italic"), "b": ("code",)}),
    ],
)
def test_marks_become_styles(markdown, styled):
    assert {span.text: span.styles for span in spans(markdown) if span.styles} == styled


@pytest.mark.parametrize(
    "text",
    [
        *("pkg/__init__.py and __main__.py", "2*3*4 = 2**3**1", "f(**kwargs), g(**more)", "handlers[name](event)"),
        *("<std::vector> <b>", "[1]: Smith", "[^1]: https://example.com", "42. ", "```\n```", "3. c\n2. b\n9. a"),
        "*" * 1_000 + "core" + "*" * 1_000,
        "[" * 8_000,
    ],
    ids=lambda text: text[:20],
)
def test_what_only_looks_like_markup_stays(text):
    assert read(parse(text)) == text


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("1. a\n1. b\n1. c", "1. a\n2. b\n3. c"),
        ("[a][1]\n\n[1]: https://a.example\n[2]: https://b.example", "a (https://a.example)\n[2]: https://b.example"),
        ('[a](https://a.example "Title")', "a (https://a.example) (Title)"),
        ("[![ok](https://a.example/b.svg)](https://a.example)", "ok (https://a.example/b.svg) https://a.example"),
        ("[a](<https://a.example/b c>)", "a (https://a.example/b%20c)"),
        ('```{"a": 1}\n```', '{"a": 1}'),
        ("&#x202e;a&#27;&amp;", "&#x202e;a\ufffd&"),
        ("> a\nlazy\n\nb", "a\nlazy\nb"),
        ("|a|b|\n|-|-|\n|1|2|3|\n|x\\|y|", "a    b\n---  ---\n1    2|3\nx|y"),
        ("|名前|N|\n|-|-:|\n|👩‍👩‍👧|10|", "名前   N\n----  --\n👩‍👩‍👧    10"),
        ("|a|\n|-|\n|[b](https://c.d)|", "a\n---------------\nb (https://c.d)"),
    ],
)
def test_nothing_is_dropped(markdown, text):
    assert read(parse(markdown)) == text


@pytest.mark.parametrize("nesting", [lambda n: "  " * n + "- ", lambda n: "> " * n, lambda n: "- > " * n])
def test_no_nesting_loses_text(nesting):
    markdown = "".join(f"{nesting(n)}w{n}\n" for n in range(200)) + "\nw200"
    assert [word for word in read(parse(markdown)).split() if "w" in word] == [f"w{n}" for n in range(201)]


def test_emphasis_may_nest_to_any_depth():
    assert read(parse("*a _b " * 2_000 + "core" + " b_ a*" * 2_000)) == "a b " * 2_000 + "core" + " b a" * 2_000


def test_a_block_with_a_great_many_marks_keeps_its_words_and_styles():
    assert spans("**a** " * 6_000 + "b")[:-1:2] == [Span("a", ("bold",))] * 6_000


PIECES = ["- a\n", "[", "![", "[a](", '[a](b "', "*a_ ", "`a``", "> # h\nx\n", "http://a(", '[a]: b "\n', "a\n", "<"]


@pytest.mark.parametrize("piece", PIECES)
def test_the_work_grows_in_step_with_the_text(piece):
    def calls(markdown):
        made = []
        sys.setprofile(lambda *_: made.append(None))
        try:
            parse(markdown)
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(piece * 800) < 4.5 * calls(piece * 200)


@pytest.mark.parametrize(
    "markdown",
    [
        f"[a]: https://example.com/{'x' * 15_000}\n\n" + "[a] " * 4_000,
        "|a" * 3_000 + "\n" + "|-" * 3_000 + "\n" + "a\n" * 3_000,
        f"|{'a' * 100}" * 50 + "\n" + "|-" * 50 + "\n" + ("|" * 50 + "a\n") * 500,
        "|a" * 1_000 + "\n" + "|-" * 1_000 + "\n" + "|" * 1_000 + "a<br>" * 1_000,
        "[" + "**a** b " * 2_000 + f"](https://example.com/{'x' * 10_000})",
    ],
    ids=["references", "short rows", "wide columns", "tall cell", "styled label"],
)
def test_the_size_grows_in_step_with_the_text(markdown):
    assert len(read(parse(markdown))) < 15 * len(markdown)


def test_an_address_that_is_used_too_often_is_still_given():
    url = f"https://example.com/{'x' * 5_000}"
    assert read(parse("[a] " * 100 + f"\n\n[a]: {url}")).endswith(f"[a][a]\n[a]: {url}")


@given(
    st.lists(st.sampled_from(["**a** " * 50 + "\n\n", "- b\n" * 40 + "\n", "```\nc\n\n# d\n```\n"]), max_size=40),
    st.integers(50, 900),
)
@pytest.mark.slow
def test_a_draft_reads_like_the_whole_answer(pieces, step):
    markdown, draft = "".join(pieces), Draft(read)
    for end in range(0, len(markdown) + step, step):
        draft.update(markdown[:end])
    assert "\n".join(draft.pieces) == read(parse(markdown))
    draft.update("Anew")
    assert draft.pieces == ["Anew"]


@pytest.mark.parametrize(("start", "piece"), [("", "word\n\n"), ("", "- word\n"), ("", "word "), ("```\n", "word\n")])
def test_a_growing_draft_is_not_drawn_whole_at_each_change(start, piece):
    drawn = []
    draft = Draft(lambda blocks: drawn.append(text := "".join(spelt_out(block.spans) for block in blocks)) or text)
    for times in range(100, 10_001, 100):
        draft.update(start + piece * times)
    assert "".join(draft.pieces).count("word") == 10_000
    assert sum(map(len, drawn)) < 15 * len(piece) * 10_000
