"""An agent's answer as Slack's rich text. Nothing in it can become a mention."""

import json
from collections.abc import Sequence

from taskcard.platform import Block, ListItem, Span, as_typed, spelt_out, split_markdown, utf16_units
from taskcard_slack import render
from taskcard_slack.client import Json

_DEEPEST_INDENT = 6
_NUMBERS = range(1, 3_001)  # at which a list can start


def messages(markdown: str) -> list[str]:
    """An answer as one message after another, each the JSON of its arguments to `chat.postMessage`."""
    return [json.dumps(render.message(_as_text(part), [_rich_text(part)])) for part in split_markdown(markdown, _fits)]


def _fits(part: Sequence[Block]) -> bool:
    links = (span for block in part for span in block.spans if span.url)
    return (
        render.escaped_units(_as_text(part)) <= render.FALLBACK_UNITS
        and all(utf16_units(text) <= render.TEXT_UNITS for link in links for text in (link.url, link.text))
        and render.fit_a_message([_rich_text(part)])
    )


def _as_text(part: Sequence[Block]) -> str:
    return "\n".join(b.margins("•", "  ")[0] + (b.code if b.kind == "code" else spelt_out(b.spans)) for b in part)


def _rich_text(part: Sequence[Block]) -> Json:
    """Rich text does not nest, so what a quote or a list item holds comes out one after the other."""
    parts: list[Json] = []
    listed: ListItem | None = None  # the item with which `parts` ends
    for block in part:
        line = [] if block.kind == "code" else [e for span in block.spans for e in _elements(span, block)]
        new = block.new_items
        for depth, item in enumerate(new, len(block.items) - len(new)):
            if not (listed and _follows(item, listed)):
                parts.append(_list(item, depth, block.is_quoted))
            number = render.spans(item.marker("")) if item.number is not None and item.number not in _NUMBERS else []
            elements = number + (line if item is new[-1] else [])
            parts[-1]["elements"].append(render.part("section", elements or render.spans(" ")))
            listed = item
        if block.kind == "code":
            parts.append(render.part("preformatted", _code(block)))
            listed = None
        elif not new:
            prose = render.part("quote" if block.is_quoted else "section", line)
            if parts and parts[-1]["type"] == prose["type"]:  # Slack leaves no gap between two of these
                parts[-1]["elements"] += [*render.spans("\n\n"), *line]
            else:
                parts.append(prose)
            listed = None
    return render.rich_text(*parts)


def _follows(item: ListItem, previous: ListItem) -> bool:
    if item.number is None or previous.number is None:
        return item.list_id == previous.list_id
    is_next = item.number == previous.number + 1 and (item.number in _NUMBERS) == (previous.number in _NUMBERS)
    return item.list_id == previous.list_id and is_next


def _list(first: ListItem, depth: int, quoted: bool) -> Json:
    found = render.part("list", []) | {"style": "bullet", "indent": min(depth, _DEEPEST_INDENT)}
    if first.number is not None and first.number in _NUMBERS:
        found |= {"style": "ordered"} | ({"offset": first.number - 1} if first.number > 1 else {})
    return found | ({"border": 1} if quoted else {})


def _code(block: Block) -> list[Json]:
    """A table's addresses are links, which only Slack can have in fixed-width text."""
    spans = as_typed(block.code) if block.header else [Span(block.code)]
    usable = (span if utf16_units(span.url) <= render.TEXT_UNITS else Span(span.text) for span in spans)
    return [element for span in usable for element in _elements(span, block)]


def _elements(span: Span, block: Block) -> list[Json]:
    styles = ("bold", *span.styles) if block.kind == "heading" else span.styles
    if span.url:
        return [{"type": "link", "url": span.url, "text": span.text, **render.styled(styles)}]
    return render.spans(span.text, *styles)
