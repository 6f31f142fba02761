"""An agent's answer, cut into messages for an adapter to emit."""

from taskcard.markdown.parser import parse
from taskcard.markdown.splitter import Fits, split
from taskcard.markdown.tree import Block, Item

ListItem = Item  # beside a screen's `Item`


def split_markdown(markdown: str, fits: Fits) -> list[list[Block]]:
    """The blocks of one message after another."""
    return split(parse(markdown), fits)
