"""Markdown as blocks. No text is dropped, and time and size grow in step with the source.

markdown-it finds the blocks. Its rules for tables, quotes, definitions and deep nesting break one promise or the other,
so they are wrapped or replaced here.
"""

import re
from collections.abc import Sequence
from itertools import count

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from taskcard.markdown.inline import References, parse_spans
from taskcard.markdown.tree import Alignment, Block, Item, Quote, Span
from taskcard.text import drawn

DEEPEST = 16  # lists and quotes. The markers of deeper ones are shown as text
_CLEANED_AT_ONCE = 16_384
_DEFINITION = re.compile(
    r"\[([^\[\]^][^\[\]]{0,99})\]: *<?((?:https?://|mailto:)[^\s<>]+)>?( +[\"'(].*)?", re.IGNORECASE
)
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}(?!\S)", re.ASCII)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_CHECKBOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_ALIGNMENTS: dict[tuple[bool, bool], Alignment] = {
    (True, False): "left",
    (True, True): "center",
    (False, True): "right",
}


def parse(markdown: str) -> list[Block]:
    """Markdown that draws nothing, such as an empty code block, comes back as it was written."""
    source = cleaned(markdown)
    builder, tokens = _Builder(References(budget=10_000 + 4 * len(source))), list[Token]()
    _PARSER.block.parse(source, _PARSER, {"builder": builder}, tokens)
    builder.take(tokens)
    return builder.blocks() or ([Block("paragraph", (Span(source.strip()),))] if source.strip() else [])


def cleaned(text: str) -> str:
    """`drawn`, piece by piece, because other threads stand still while a regular expression runs."""
    text = text.replace("\r\n", "\n")
    return "".join(drawn(text[start : start + _CLEANED_AT_ONCE]) for start in range(0, len(text), _CLEANED_AT_ONCE))


class _Builder:
    """Spans are parsed last, because a definition may follow its use."""

    def __init__(self, references: References) -> None:
        self.references = references
        self.parents: tuple[Quote | Item, ...] = ()
        self._opens, self._level = 0, 0
        self._list_ids = count()
        self._lists: list[tuple[int, str, count[int]]] = []  # id, first number as written, numbers from there
        self._found: list[tuple[Block, str, Sequence[list[str]]]] = []  # with the source of its text, and of its cells
        self._definitions: dict[int, str] = {}

    def take(self, tokens: list[Token]) -> None:
        """Empties the list as the parser fills it: a great many live tokens would make garbage collection pause."""
        for token in tokens:
            self._take(token)
        tokens.clear()

    def blocks(self) -> list[Block]:
        blocks = [self._with_spans(*found) for found in self._found]
        hidden = {index for index, label in self._definitions.items() if self.references.is_redundant(label)}
        return [block for index, block in enumerate(blocks) if index not in hidden]

    def add(self, block: Block, text: str = "", cells: Sequence[list[str]] = ()) -> None:
        self._found.append((block._replace(parents=self.parents, opens=self._opens), text, cells))
        self._opens = 0

    def define(self, line: int, label: str, url: str, title: str) -> None:
        """A definition is shown too, unless links say all that it says."""
        name = normalizeReference(label)
        if self.references.define(name, url) and not (title or self.parents):
            self._definitions[len(self._found)] = name
        self.add(Block("paragraph", line=line), f"\\[{label}]: <{url}>{title}")

    def _take(self, token: Token) -> None:
        line = token.map[0] if token.map else 0
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                first = int(token.attrs.get("start", 1))
                self._lists.append((next(self._list_ids), str(first), count(first)))
            case "bullet_list_close" | "ordered_list_close":
                self._lists.pop()
            case "list_item_open" | "blockquote_open":
                self.parents += (Quote() if token.type == "blockquote_open" else self._item(token.info),)
                self._opens += 1
            case "list_item_close" | "blockquote_close":
                if self._opens and token.type == "list_item_close":  # "42." is a whole answer
                    self.add(Block("paragraph"))
                self.parents, self._opens = self.parents[:-1], max(0, self._opens - 1)
            case "heading_open" | "heading_close":
                self._level = int(token.tag[1]) if token.nesting > 0 else 0
            case "inline" if token.content:
                self.add(Block("heading" if self._level else "paragraph", level=self._level, line=line), token.content)
            case "fence" | "code_block":
                self._add_code(token.info.strip(), token.content, line)
            case "hr":
                self.add(Block("rule", line=line))

    def _item(self, written: str) -> Item:
        """Items keep the numbers that they were given, but "1. 1. 1." counts up."""
        list_id, first, numbers = self._lists[-1]
        counted = next(numbers)
        return Item(list_id, None if not written else counted if written == first else int(written))

    def _add_code(self, info: str, code: str, line: int) -> None:
        language = _LANGUAGE.match(info) if code.strip() else None
        if info and not language:  # the code begins on the fence's own line
            code = f"{info}\n{code}"
        if code.strip():
            self.add(Block("code", (Span(code.rstrip("\n")),), language=language[0] if language else "", line=line))

    def _with_spans(self, block: Block, text: str, cells: Sequence[list[str]]) -> Block:
        if cells:
            return block._replace(rows=tuple(tuple(parse_spans(c, self.references) for c in row) for row in cells))
        if not text:
            return block
        if text[:4] in _CHECKBOXES and block.new_items:
            text = _CHECKBOXES[text[:4]] + text[4:]
        return block._replace(spans=parse_spans("\n".join(x.strip(" \t") for x in text.split("\n")), self.references))


def _builder(state: StateBlock) -> _Builder:
    builder: _Builder = state.env["builder"]
    builder.take(state.tokens)
    return builder


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it would drop all that follows."""
    if len((builder := _builder(state)).parents) < DEEPEST:
        return False
    builder.add(Block("paragraph", line=start), _line(state, start))
    state.line = start + 1
    return True


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it would search all later lines for each quote. A paragraph still runs on past the last ">"."""
    if not rules_block.blockquote(state, start, end, True):
        return False
    last = start + 1
    while not silent and last < end and state.sCount[last] >= state.blkIndent and _line(state, last).startswith(">"):
        last += 1
    return silent or rules_block.blockquote(state, start, last, False)


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only of a web address, on one line: markdown-it would swallow "[1]: Smith" and "[^note]: Untested"."""
    if not (found := _DEFINITION.fullmatch(_line(state, start))):
        return False
    _builder(state).define(start, found[1], found[2], found[3] or "")
    state.line = start + 1
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it would drop the surplus cells of a long row, and fill a short one with any number of empty ones."""
    if not rules_block.table(state, start, end, True):
        return False
    if silent:
        return True
    marks = [cell.strip() for cell in _line(state, start + 1).split("|") if cell.strip()]
    alignments = tuple(_ALIGNMENTS.get((mark[0] == ":", mark[-1] == ":"), "") for mark in marks)
    rows, line = [_cells(_line(state, start), len(marks))], start + 2
    others = state.md.block.ruler.getRules("blockquote")
    while line < end and state.sCount[line] >= state.blkIndent and not state.isEmpty(line):
        if any(begins(state, line, end, True) for begins in others):
            break
        rows.append(_cells(_line(state, line), len(marks)))
        line += 1
    _builder(state).add(Block("table", alignments=alignments, line=start), cells=rows)
    state.line = line
    return True


def _cells(row: str, columns: int) -> list[str]:
    row = row.removeprefix("|") if row.endswith("\\|") else row.removeprefix("|").removesuffix("|")
    cells = _CELL_BORDER.split(row, maxsplit=columns - 1) if columns > 1 else [row]
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"maxNesting": 2 * DEEPEST + 2})
    rules = parser.block.ruler
    rules.at("table", _table, {"alt": ["paragraph"]})
    rules.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    rules.at("reference", _definition)
    rules.before("table", "too_deep", _too_deep)
    rules.getRules("")  # they are compiled on first use, which threads must not race for
    return parser


_PARSER = _parser()
