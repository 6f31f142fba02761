"""The text of one block as spans: CommonMark's rules, mended where they would change what a model meant."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_inline.state_inline import Scanned, StateInline
from markdown_it.token import Token

from taskcard.markdown.tree import Span, Spans, Style
from taskcard.markdown.urls import UNSPACED_SCRIPTS, bare_url_at, link_target
from taskcard.text import drawn, is_blank

_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
# Six marks in a row are a mask or a blank to fill in. The bounds keep each match short.
_TEXT = re.compile(r"(?:(?!https?://)[^!&*<\[\\\]_`~]){1,2048}|\*{6,}|_{6,}|~{6,}", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>\n?", re.IGNORECASE)
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}\p{{East_Asian_Width=W}}\p{{East_Asian_Width=F}}]")
# Each mark is a token, and garbage collection stops all threads for as long as it takes to visit the live ones. So a
# block with more marks than this is parsed in pieces, of whole lines or words if possible.
_MOST_MARKS = 10_000
_PIECE = re.compile(r".{1,8192}\Z|.{4096,8192}\n|.{4096,8192} |.{1,8192}", re.DOTALL)
_REFERENCE = "\0"  # begins the `href` of a reference link. No text has it


class References:
    """Definitions such as `[1]: https://…`. Each use copies an address, so all uses share a budget."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._urls: dict[str, str] = {}
        self._always_linked: dict[str, bool] = {}
        self.for_parser: dict[str, dict[str, str]] = {}

    def define(self, label: str, url: str) -> bool:
        if is_new := label not in self._urls:
            self._urls[label] = url
            self.for_parser[label] = {"href": _REFERENCE + label, "title": ""}
        return is_new

    def use(self, label: str) -> str:
        """The address, or "" once the budget is spent."""
        self._budget -= len(self._urls[label])
        self._always_linked[label] = self._budget >= 0
        return self._urls[label] if self._budget >= 0 else ""

    def is_redundant(self, label: str) -> bool:
        return self._always_linked.get(label, False)


def parse_spans(source: str, references: References) -> Spans:
    if _TEXT.fullmatch(source):
        return (Span(source),)
    crowded = sum(map(source.count, "*_~`[<&\\:")) > _MOST_MARKS
    return tuple(
        span for piece in (_PIECE.findall(source) if crowded else [source]) for span in _parsed(piece, references)
    )


def _parsed(source: str, references: References) -> list[Span]:
    state = _State(source, _PARSER, {"references": references.for_parser}, [])
    _PARSER.inline.tokenize(state)
    for rule in _PARSER.inline.ruler2.getRules(""):
        rule(state)
    spans: list[Span] = []
    for (styles, url), run in groupby(_spans(state.tokens, references), lambda span: (span.styles, span.url)):
        texts = [span.text for span in run]
        spans += (Span(text, styles, url) for text in (texts if url else ["".join(texts)]))
    return [span for span in spans if span.text]


def _spans(tokens: list[Token], references: References) -> list[Span]:
    spans: list[Span] = []
    depths: Counter[str] = Counter()
    styles: tuple[Style, ...] = ()
    links: list[tuple[Token, int]] = []
    for token in _with_images_as_links(tokens):
        if token.tag in _STYLES:
            depths[token.tag] += token.nesting
            styles = tuple(style for tag, style in _STYLES.items() if depths[tag])
        elif token.type == "link_open":
            links.append((token, len(spans)))
        elif token.type == "link_close":
            opening, start = links.pop()
            follows_a_name = start > 0 and re.match(r"[\w\])]", spans[start - 1].text[-1], re.ASCII) is not None
            spans[start:] = _link(opening, spans[start:], styles, references, follows_a_name)
            if title := opening.attrs.get("title"):
                spans.append(Span(f" ({drawn(str(title))})", styles))
        elif token.tag == "br":
            spans.append(Span("\n", styles))
        elif (
            token.info == "entity" and drawn(token.content) != token.content
        ):  # it would smuggle in a control character
            spans.append(Span(token.markup, styles))
        elif token.content:
            spans.append(Span(token.content, (*styles, "code") if token.type == "code_inline" else styles))
    return spans


def _with_images_as_links(tokens: list[Token]) -> Iterator[Token]:
    """Loading an image would tell its host whatever a misled agent had put in the address."""
    left = tokens[::-1]
    while left:
        token = left.pop()
        if token.type == "image":
            left += [Token("link_close", "a", -1), *reversed(token.children or ())]
            token = Token("link_open", "a", 1, token.attrs | {"href": token.attrs["src"]})
        yield token


def _link(
    opening: Token, label: list[Span], styles: tuple[Style, ...], references: References, follows_a_name: bool
) -> list[Span]:
    address = str(opening.attrs["href"])
    if address.startswith(_REFERENCE):
        name = address.removeprefix(_REFERENCE)
        if not (address := references.use(name)):
            return [Span("[", styles), *label, Span(f"][{name.lower()}]", styles)]
    address, text = drawn(address), "".join(span.text for span in label)
    if not (url := link_target(address)):
        if opening.markup == "autolink":  # <std::vector>
            return [Span(f"<{address}>", styles)]
        if follows_a_name or not (text and address):  # handlers[name](event)
            return [Span("[", styles), *label, Span(f"]({address})", styles)]
        return label if text == address else [*label, Span(f" ({address})", styles)]
    if any(span.url for span in label):  # an image that is a link
        return [*label, Span(" ", styles), Span(url, styles, url)]
    if is_blank(text) or text == address:
        return [Span(url, styles, url)]
    shared = tuple(style for style in label[0].styles if all(style in span.styles for span in label))
    return [Span(text.replace("\n", " "), shared, url)]


class _State(StateInline):
    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before, after = self.src[start - 1 : start] or " ", self.src[end : end + 2].ljust(2)
        if self.src[start] == "_":  # pkg/__init__.py
            is_file = after[0] == "." and after[1].isalpha()
            return Scanned(scanned.can_open and before not in "/.", scanned.can_close and not is_file, scanned.length)
        if before.isdigit() and after[0].isdigit():  # 2*3*4
            return Scanned(False, False, scanned.length)
        # CommonMark wants a space beside a mark that touches punctuation, and these scripts have no spaces.
        if _UNSPACED.search(before + after[0]):
            return Scanned(not after[0].isspace(), not before.isspace(), scanned.length)
        return scanned


def _text(state: StateInline, silent: bool) -> bool:
    if not (found := _TEXT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("text", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Taken whole before emphasis is looked for, so that the marks in it stay."""
    if state.src[state.pos] not in "hH" or not (written := bare_url_at(state.src, state.pos, state.posMax)):
        return False
    if state.delimiters and state.delimiters[-1].marker == ord("_") and state.delimiters[-1].open:
        written = written.rstrip("_")
    state.pos += len(written)
    if not silent:
        address = written.replace("\\", "")
        if not state.linkLevel:
            state.push("link_open", "a", 1).attrs = {"href": address}
        state.push("text", "", 0).content = address
        if not state.linkLevel:
            state.push("link_close", "a", -1)
    return True


def _line_break(state: StateInline, silent: bool) -> bool:
    if not (found := _LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


class _Parser(MarkdownIt):
    """Addresses stay as they are written. `link_target` decides which of them become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _parser() -> MarkdownIt:
    # Each "[" is looked at once for each level. Brackets that nest deeper are text.
    parser = _Parser("js-default", {"maxNesting": 8}).disable(["linkify", "newline", "html_inline"])
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.after("text", "bare_url", _bare_url)
    parser.inline.ruler.before("autolink", "line_break", _line_break)
    parser.inline.ruler2.disable("fragments_join")
    parser.parseInline("*")  # the rules are compiled on first use, which threads must not race for
    return parser


_PARSER = _parser()
