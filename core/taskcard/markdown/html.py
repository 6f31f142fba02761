"""Parsed Markdown as HTML that is safe to show: no raw HTML, no images, and links only to the web or to mail."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from taskcard.markdown.tree import Block, Item, Quote, Span

_TAGS = {"bold": "strong", "italic": "em", "strike": "s", "code": "code"}


def blocks_to_html(blocks: Sequence[Block]) -> str:
    html: list[str] = []
    parents: tuple[Quote | Item, ...] = ()
    for block in blocks:
        html += *_between(parents, block.parents), _block(block)
        parents = block.parents
    return "".join([*html, *_between(parents, ())])


def _between(before: Sequence[Quote | Item], after: Sequence[Quote | Item]) -> Iterator[str]:
    """The tags that lead from one block's ancestors to the next one's."""
    shared = sum(ours is theirs for ours, theirs in zip(before, after, strict=False))
    closed, opened = before[shared:], after[shared:]
    match closed, opened:
        case [Item() as last, *_], [Item() as following, *_] if last.list_id == following.list_id:
            in_one_list: tuple[Item, ...] = last, following
        case _:
            in_one_list = ()
    for parent in reversed(closed):
        if isinstance(parent, Quote):
            yield "</blockquote>"
        else:
            yield "</li>" + ("" if parent in in_one_list else "</ul>" if parent.number is None else "</ol>")
    for parent in opened:
        if isinstance(parent, Quote):
            yield "<blockquote>"
        else:
            start = "" if parent.number == 1 else f' start="{parent.number}"'  # for readers that drop `value`
            yield "" if parent in in_one_list else "<ul>" if parent.number is None else f"<ol{start}>"
            yield "<li>" if parent.number is None else f'<li value="{parent.number}">'


def _block(block: Block) -> str:
    match block.kind:
        case "heading":
            level = min(block.level + 2, 6)  # those of the page around it rank higher
            return f"<h{level}>{_spans(block.spans)}</h{level}>"
        case "code":
            language = f' class="language-{block.language}"' if block.language else ""
            return f"<pre><code{language}>{escape(block.code)}</code></pre>"
        case "table":
            return _table(block)
        case "rule":
            return "<hr>"
    begins_an_item = block.opens and isinstance(block.parents[-1], Item)
    return _spans(block.spans) if begins_an_item else f"<p>{_spans(block.spans)}</p>"


def _table(table: Block) -> str:
    # Classes, since a content security policy may forbid inline styles.
    classes = [f' class="{alignment}"' if alignment else "" for alignment in table.alignments]
    rows: list[str] = []
    for row in table.rows:
        tag = "td" if rows else "th"
        cells = (f"<{tag}{aligned}>{_spans(cell)}</{tag}>" for cell, aligned in zip(row, classes, strict=False))
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table><thead>{rows[0]}</thead><tbody>{''.join(rows[1:])}</tbody></table>"


def _spans(spans: Iterable[Span]) -> str:
    return "".join(map(span_to_html, spans)).replace("\n", "<br>\n")


def span_to_html(span: Span) -> str:
    html = escape(span.text)
    for style in reversed(span.styles):
        html = f"<{_TAGS[style]}>{html}</{_TAGS[style]}>"
    return f'<a href="{escape(span.url)}" target="_blank" rel="noopener noreferrer">{html}</a>' if span.url else html
