"""A message as it reads once drawn, according to simcord's model of Discord's Markdown."""

from simcord.preview._markdown import markdown_tokens

_INLINE = ("text", "code")


def as_drawn(markdown):
    """The text without its markup. Whatever is live, such as a timestamp, shows as its kind in angle quotes."""
    return "\n".join(_block(block) for block in markdown_tokens(markdown))


def _block(block):
    if block["type"] == "code_block":
        return block["content"].rstrip("\n")
    children = block.get("children", [])
    if any("children" in child or child["type"] == "code_block" for child in children):
        return "\n".join(map(_block, children))
    return "".join(map(_span, children))


def _span(token):
    kind = token["type"]
    if kind in _INLINE:
        return token["content"]
    if kind.startswith(("strong", "em_")):
        return ""
    return "\n" if kind == "break" else f"«{kind}»"
