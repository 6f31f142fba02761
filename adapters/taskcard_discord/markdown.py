"""Discord's Markdown: plain text that stays plain, and an agent's CommonMark in Discord's dialect."""

import re
import unicodedata
from textwrap import indent

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from taskcard.markdown.splitting import split_markdown
from taskcard.text import drawn, utf16_units

CONTENT_UNITS = 2_000

# Discord drops a backslash before any punctuation. Each match ends in the character that gets one.
_MARKUP = re.compile(
    r"""
      [\\*_~|`<>\[@]
    | \#(?![0-9])                                 # a heading or small print, but not "#3"
    | ^[^\S\n]*(?:[-+=]|[0-9]+[.)](?!\S))         # a list
    | :(?=//|[^\s:]+:)                            # a link or an emoji code
    | &(?=\#?\w+;)                                # an entity
    | (?:(?<=discord)|(?<=discordapp))\.(?=\w)    # an invite, which unfolds even without "https://"
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_BARE_LINK = re.compile(r"(https?://[^\s<>]+)")
_CHECKBOX = re.compile(r"^\\\[([ xX])\] ")
_DEEPEST_HEADING = 3
_WIDEST_PADDED_CELL = 40
_MARKS = {"strong": "**", "em": "*", "s": "~~"}
_parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])


def escape(text: str) -> str:
    """Text that Discord shows as it is. It is at most twice as long."""
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", text)


def code_block(code: str, language: str = "") -> str:
    # Nothing can be escaped in a block, and any three backticks would end it.
    unfenced = re.sub("(?<=``)(?=`)", "\u200b", code.rstrip("\n"))
    return f"```{language}\n{unfenced}\n```"


def messages(markdown: str) -> list[str]:
    """An answer as the `content` of one message after another."""
    parts = split_markdown(markdown, lambda part: utf16_units(from_commonmark(part)) <= CONTENT_UNITS)
    return [from_commonmark(part) for part in parts]


def from_commonmark(markdown: str) -> str:
    text = drawn(markdown)
    try:
        return _blocks(SyntaxTreeNode(_parser.parse(text))).strip() or escape(text)
    except RecursionError:  # the parser does not bound emphasis within emphasis
        return escape(text)


def _blocks(parent: SyntaxTreeNode, gap: str = "\n\n") -> str:
    return gap.join(_block(node) for node in parent.children)


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return f"{'#' * min(int(node.tag[1]), _DEEPEST_HEADING)} {_inline(node)}".replace("\n", " ")
        case "fence" | "code_block":
            language = re.match(r"[\w+#.-]*", node.info.strip())
            return code_block(node.content, language[0] if language else "")
        case "blockquote":
            return indent(_blocks(node), "> ", lambda _: True)
        case "bullet_list":
            return "\n".join(_list_item("- ", item) for item in node.children)
        case "ordered_list":
            numbered = enumerate(node.children, int(node.attrs.get("start", 1)))
            return "\n".join(_list_item(f"{number}. ", item) for number, item in numbered)
        case "table":
            return _table(node)
        case "hr":
            return "───"
    return _inline(node)


def _list_item(mark: str, item: SyntaxTreeNode) -> str:
    text = ""
    for node in item.children:
        # Discord would show a block's indentation as part of its code.
        margin = "" if node.type in ("fence", "code_block", "table") else " " * len(mark)
        text += "\n" + indent(_block(node), margin)
    return mark + _CHECKBOX.sub(lambda box: "☐ " if box[1] == " " else "☑ ", text.lstrip())


def _table(table: SyntaxTreeNode) -> str:
    """Discord has no tables, so the columns are lined up in a code block."""
    rows = [[_plain(cell) for cell in row.children] for part in table.children for row in part.children]
    widths = [min(max(map(len, column)), _WIDEST_PADDED_CELL) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return code_block("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _inline(parent: SyntaxTreeNode) -> str:
    return "".join(map(_span, parent.children))


def _span(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            parts = _BARE_LINK.split(node.content)
            return "".join(part if place % 2 else escape(part) for place, part in enumerate(parts))
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            parted = re.sub("(?<=`)(?=`)", "\u200b", node.content)
            return f"`` {parted} ``" if "`" in parted else f"`{parted}`"
        case "link" | "image":
            return _link(node)
    mark = _MARKS.get(node.type, "")
    return f"{mark}{_inline(node)}{mark}"


def _link(node: SyntaxTreeNode) -> str:
    url, label = str(node.attrs.get("href") or node.attrs.get("src") or ""), _plain(node)
    if not _BARE_LINK.fullmatch(url):
        return escape(label if url.removeprefix("mailto:") in ("", label) else f"{label} ({url})")
    if not label or _BARE_LINK.fullmatch(label):
        return f"<{url}>"
    # In a link's text Discord shows every backslash, and an emoji or an address there breaks the link.
    if escape(label) != label or any(c == "]" or unicodedata.category(c) == "So" for c in label):
        return f"{escape(label)} (<{url}>)"
    return f"[{label}](<{url}>)"


def _plain(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    return node.content if node.type in ("text", "code_inline") else "".join(map(_plain, node.children))
