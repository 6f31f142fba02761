"""An agent's Markdown in the few tags that Telegram has."""

import re
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from taskcard.markdown.splitting import split_markdown
from taskcard.text import is_blank
from taskcard_telegram.markup import escape, finished, fits, label, link, literal, visible

_PARSER = MarkdownIt("js-default", {"maxNesting": 40})  # with tables and strikethrough, and no HTML
_STYLES = {"strong": "b", "em": "i", "s": "s"}
_INDENT = "    "
# Only the web: a `tg://user` link is a mention.
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,32}", re.ASCII)


def messages(markdown: str) -> list[str]:
    """An answer as the HTML of one message after another."""
    return [to_html(part) for part in split_markdown(markdown, lambda part: fits(to_html(part)))]


def to_html(markdown: str) -> str:
    html = "\n\n".join(_blocks(Node(_PARSER.parse(markdown)).children, depth=0, quoted=False))
    # Some Markdown draws nothing, and Telegram takes no empty message.
    return finished(literal(markdown) if is_blank(visible(html)) else html)


def _blocks(nodes: Iterable[Node], depth: int, quoted: bool) -> list[str]:
    return [html for node in nodes if (html := _block(node, depth, quoted))]


def _block(node: Node, depth: int, quoted: bool) -> str:
    match node.type:
        case "heading":
            return f"<b>{_inline(node)}</b>"
        case "fence" | "code_block":
            code, language = escape(node.content.rstrip("\n")), _LANGUAGE.match(node.info.strip())
            return (
                f'<pre><code class="language-{language[0]}">{code}</code></pre>' if language else f"<pre>{code}</pre>"
            )
        case "blockquote":
            inner = "\n\n".join(_blocks(node.children, depth, quoted=True))
            return inner if quoted else f"<blockquote>{inner}</blockquote>"  # Telegram's quotes do not nest
        case "bullet_list" | "ordered_list":
            return "\n".join(
                f"{_INDENT * depth}{f'{number}.' if node.type == 'ordered_list' else '•'} "
                + "\n".join(_blocks(item.children, depth + 1, quoted))
                for number, item in enumerate(node.children, int(node.attrs.get("start", 1)))
            )
        case "table":
            return _table(node)
        case "hr":
            return "———"
    return _inline(node)


def _inline(node: Node) -> str:
    match node.type:
        case "text":
            return literal(node.content)
        case "code_inline":
            return f"<code>{escape(node.content)}</code>"
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image" if _WEB_ADDRESS.match(address := _address(node)):
            return link(address, label(_words(node).strip() or address))
        case "link" | "image":
            return literal(_plain(node))
    inner = "".join(map(_inline, node.children))
    return f"<{tag}>{inner}</{tag}>" if (tag := _STYLES.get(node.type)) else inner


def _table(node: Node) -> str:
    """Telegram has no tables, so the columns are lined up in a fixed-width block."""
    rows = [[_plain(cell) for cell in row.children] for section in node.children for row in section.children]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["─" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "<pre>" + escape("\n".join(lines)) + "</pre>"


def _plain(node: Node) -> str:
    """Without formatting. An address that cannot be a link is spelt out."""
    if node.type not in ("link", "image"):
        return "".join(map(_plain, node.children)) if node.children else _words(node)
    words, address = _words(node), _address(node)
    if not address or address.removeprefix("mailto:") == words:
        return words
    return f"{words} ({address})" if words else address


def _words(node: Node) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return " "
    return node.content if node.type in ("text", "code_inline") else "".join(map(_words, node.children))


def _address(node: Node) -> str:
    return str(node.attrs.get("href") or node.attrs.get("src") or "")
