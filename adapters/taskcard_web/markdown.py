"""Messages as HTML for a template."""

from markupsafe import Markup

from taskcard.markdown.html import blocks_to_html, span_to_html
from taskcard.markdown.parser import cleaned, parse
from taskcard.markdown.urls import as_typed


def to_html(markdown: str) -> Markup:
    return Markup(blocks_to_html(parse(markdown)))


def typed_to_html(text: str) -> Markup:
    """For an element that keeps white space."""
    return Markup("".join(map(span_to_html, as_typed(cleaned(text)))))
