"""The agent's Markdown, as Slack's rich text. Nothing in it can become a mention."""

import json
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from taskcard.markdown.splitting import split_markdown
from taskcard.text import drawn, utf16_units
from taskcard_slack import blocks
from taskcard_slack.client import Json

_PARSER = MarkdownIt("js-default")  # with tables and strikethrough, and HTML left as text
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_LISTS = {"bullet_list": "bullet", "ordered_list": "ordered"}
_PROSE = ("rich_text_section", "rich_text_quote")  # Slack leaves no gap between two of these
_DEEPEST_INDENT = 6
_HIGHEST_OFFSET = 3_000
_URL_UNITS = 3_000
_LINKABLE = re.compile(r"(?:https?://|mailto:)[^\s<>|]+", re.IGNORECASE)
# Punctuation at the end belongs to the sentence, and so does a bracket that the address did not open.
_BARE_URL = re.compile(r"(https?://(?:[^\s<>|()]|\([^\s<>|()]*\))+(?<![.,;:!?'\"]))")


def messages(markdown: str) -> list[str]:
    """An answer as one message after another, each the JSON of its arguments to `chat.postMessage`."""
    return [json.dumps(answer(part)) for part in split_markdown(markdown, fits)]


def answer(markdown: str) -> Json:
    block = _rich_text(markdown)
    return blocks.message(_as_text(block), [block])


def fits(markdown: str) -> bool:
    if len(markdown) > blocks.MESSAGE_JSON_CHARACTERS:
        return False
    block = _rich_text(markdown)
    return blocks.fit_a_message([block]) and blocks.escaped_units(_as_text(block)) <= blocks.FALLBACK_UNITS


def _rich_text(markdown: str) -> Json:
    parts: list[Json] = []
    try:
        read = list(_parts(SyntaxTreeNode(_PARSER.parse(markdown)).children))
    except RecursionError:  # the parser does not bound emphasis within emphasis
        read = []
    for part in read:
        if parts and parts[-1]["type"] == part["type"] and part["type"] in _PROSE:
            parts[-1]["elements"] += [*blocks.spans("\n\n"), *part["elements"]]
        else:
            parts.append(part)
    block = blocks.rich_text(*parts)
    # Markup alone, such as an empty code block, is shown as it was written.
    return block if _as_text(block).strip() else blocks.paragraph(drawn(markdown).strip() or "…")


def _parts(nodes: Sequence[SyntaxTreeNode], kind: str = "section", indent: int = 0) -> Iterator[Json]:
    """Rich text does not nest, so what a quote or a list item holds comes out one after the other."""
    for node in nodes:
        match node.type:
            case "paragraph" | "heading":
                yield blocks.part(kind, _inline(node.children, ("bold",) if node.type == "heading" else ()))
            case "blockquote":
                yield from _parts(node.children, "quote", indent)
            case "bullet_list" | "ordered_list":
                yield from _list(node, indent)
            case "table":
                yield blocks.part("preformatted", blocks.spans(_table(node)))
            case "hr":
                yield blocks.part(kind, blocks.spans("———"))
            case _:
                yield blocks.part("preformatted", blocks.spans(drawn(node.content).rstrip("\n")))


def _list(node: SyntaxTreeNode, indent: int) -> Iterator[Json]:
    """An item with more than a line of text interrupts the list, which then goes on at its next number."""
    run: Json | None = None
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        has_line = bool(item.children) and item.children[0].type == "paragraph"
        line = _inline(item.children[0].children) if has_line else []
        if run is None:
            run = blocks.part("list", []) | {"style": _LISTS[node.type], "indent": min(indent, _DEEPEST_INDENT)}
            if node.type == "ordered_list" and 1 < number <= _HIGHEST_OFFSET:
                run["offset"] = number - 1
        run["elements"].append(blocks.part("section", line or blocks.spans(" ")))
        if rest := item.children[has_line:]:
            yield run
            yield from _parts(rest, indent=indent + 1)
            run = None
    if run:
        yield run


def _table(node: SyntaxTreeNode) -> str:
    rows = [[_cell(cell) for cell in row.children] for group in node.children for row in group.children]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(cell: SyntaxTreeNode) -> str:
    return "".join(map(_as_text, _inline(cell.children)))


def _inline(nodes: Sequence[SyntaxTreeNode], styles: tuple[str, ...] = ()) -> list[Json]:
    elements: list[Json] = []
    for node in nodes:
        match node.type:
            case "text" | "text_special":
                for index, piece in enumerate(_BARE_URL.split(drawn(node.content))):
                    elements += _link(piece, piece, styles) if index % 2 else blocks.spans(piece, *styles)
            case "code_inline":
                elements += blocks.spans(drawn(node.content), *styles, "code")
            case "softbreak" | "hardbreak":
                elements += blocks.spans("\n")
            case "link" | "image":
                url = str(node.attrs.get("href") or node.attrs.get("src") or "")
                elements += _link(url, "".join(map(_as_text, _inline(node.children))), styles)
            case kind:
                elements += _inline(node.children, (*styles, _STYLES[kind]) if kind in _STYLES else styles)
    return elements


def _link(url: str, label: str, styles: tuple[str, ...]) -> list[Json]:
    if utf16_units(url) > _URL_UNITS or not _LINKABLE.fullmatch(url):
        return blocks.spans(_labelled(url, label), *styles)
    return [{"type": "link", "url": url, "text": label or url, **blocks.styled(styles)}]


def _labelled(url: str, label: str) -> str:
    is_address = label in ("", url, url.removeprefix("mailto:"))
    return label or url if is_address or not url else f"{label} ({url})"


def _as_text(node: Json) -> str:
    if node["type"] == "link":
        return _labelled(node["url"], node["text"])
    if node["type"] == "text":
        return str(node["text"])
    return ("\n" if node["type"] in ("rich_text", "rich_text_list") else "").join(map(_as_text, node["elements"]))
