"""Messages as HTML that is safe to show: no raw HTML, no images, and links only to the web or to mail."""

import re
import threading
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from taskcard.text import drawn

_LINKABLE = re.compile("(https?://|mailto:)", re.IGNORECASE)
# Texts are rendered on several threads, and the link finder keeps state.
_of_thread = threading.local()


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINKABLE.match(url))


def _fit_the_page(state: StateCore) -> None:
    for block in state.tokens:
        # The content security policy forbids inline styles, which is how a table's columns are aligned.
        if style := block.attrs.pop("style", None):
            block.attrSet("class", str(style).removeprefix("text-align:"))
        if block.type in ("heading_open", "heading_close"):  # the page's own headings rank higher
            block.tag = f"h{min(int(block.tag[1]) + 2, 6)}"
        for token in block.children or ():
            if token.type == "link_open":
                token.attrs.update(target="_blank", rel="noopener noreferrer")


def _image_as_link(_: RendererHTML, tokens: Sequence[Token], index: int, *__: object) -> str:
    """Loading an image would tell its host whatever a misled agent had put in the address."""
    image = tokens[index]
    address = escape(image.attrs["src"])
    return f'<a href="{address}" target="_blank" rel="noopener noreferrer">{escape(image.content) or address}</a>'


def _parser() -> MarkdownIt:
    parser = _Parser("gfm-like", {"html": False, "breaks": True})
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})  # or main.py would be a site in Paraguay
    parser.core.ruler.push("fit_the_page", _fit_the_page)
    parser.add_render_rule("image", _image_as_link)
    return parser


def to_html(markdown: str) -> Markup:
    if not hasattr(_of_thread, "parser"):
        _of_thread.parser = _parser()
    return Markup(drawn(_of_thread.parser.render(drawn(markdown))))
