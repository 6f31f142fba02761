"""An agent's answer in the few tags that Telegram has."""

from collections.abc import Sequence

from taskcard.markdown.parser import parse
from taskcard.markdown.splitter import split
from taskcard.markdown.tree import Block, Span
from taskcard_telegram.markup import escape, fits, label, link, literal

_TAGS = {"bold": "b", "italic": "i", "strike": "s"}
_INDENT = "    "


def messages(markdown: str) -> list[str]:
    """An answer as the HTML of one message after another."""
    return [_html(part) for part in split(parse(markdown), lambda part: fits(_html(part)))]


def _html(blocks: Sequence[Block]) -> str:
    html: list[str] = []
    previous, quoted = None, False
    for block in blocks:  # Telegram's quotes do not nest
        html += "</blockquote>" if quoted and not block.is_quoted else "", block.gap_after(previous)
        html += "<blockquote>" if block.is_quoted and not quoted else "", _block(block)
        previous, quoted = block, block.is_quoted
    return "".join(html) + ("</blockquote>" if quoted else "")


def _block(block: Block) -> str:
    first, rest = block.margins("•", _INDENT)
    if block.kind == "code":
        code = escape(block.code)
        code = f'<code class="language-{block.language}">{code}</code>' if block.language else code
        return (f"{first}\n" if first.strip() else "") + f"<pre>{code}</pre>"
    text = "".join(map(_span, block.spans)).replace("\n", "\n" + rest)
    return first + (f"<b>{text}</b>" if block.kind == "heading" else text)


def _span(span: Span) -> str:
    if span.url.lower().startswith("http"):
        html = link(span.url, label(span.text))
    else:
        html = f"<code>{escape(span.spelt_out)}</code>" if "code" in span.styles else literal(span.spelt_out)
    for style in reversed(span.styles):
        if tag := _TAGS.get(style):
            html = f"<{tag}>{html}</{tag}>"
    return html
