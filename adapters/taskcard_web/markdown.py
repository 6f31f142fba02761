"""Messages as HTML for a template."""

import re
from collections.abc import Sequence

from markupsafe import Markup

from taskcard.markdown.html import blocks_to_html, span_to_html
from taskcard.markdown.parser import cleaned, parse
from taskcard.markdown.tree import Block
from taskcard.markdown.urls import as_typed


def to_html(markdown: str) -> Markup:
    return blocks_html(parse(markdown))


def blocks_html(blocks: Sequence[Block]) -> Markup:
    """Code and tables scroll sideways, so the keyboard must be able to reach them."""
    return Markup(re.sub("<(pre|table)>", r'<\1 tabindex="0">', blocks_to_html(blocks)))


def typed_to_html(text: str) -> Markup:
    """For an element that keeps white space."""
    return Markup("".join(map(span_to_html, as_typed(cleaned(text)))))
