"""What a message or view reads like, and whom it notifies."""

import re

_BROADCASTS = {"channel", "here", "everyone"}
_EXPLICIT_PING = re.compile(r"<(?:@([UW]\w+)|!(channel|here|everyone)|!subteam\^(\w+))(?:\|[^>]*)?>")
_BARE_PING = re.compile(r"(?<![\w<|])@(\w+)")
_STYLED = re.compile(r"(?<!\w)([*_~`])(?=\S)(.+?)(?<=\S)\1(?!\w)")
_PARTS = ("title", "label", "text", "fields", "elements", "element", "accessory", "description", "hint")
_NESTED_PARTS = ("tasks", "details", "output", "child_blocks")


def walk(node):
    """Yield every object inside some JSON."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from walk(child)


def options_of(element):
    groups = element.get("option_groups", [element])
    return [option for group in groups for option in group.get("options", [])]


def pings_in_text(text, link_names=False):
    pings = {"".join(groups) for groups in _EXPLICIT_PING.findall(text)}
    if link_names:
        pings |= {name if name in _BROADCASTS else f"@{name}" for name in _BARE_PING.findall(text)}
    return pings


def pings_in_blocks(blocks):
    pings = set()
    for node in walk(blocks):
        match node.get("type"):
            case "mrkdwn" | "markdown":
                pings |= pings_in_text(node["text"], link_names=node["type"] == "mrkdwn" and not node.get("verbatim"))
            case "user" | "usergroup" | "broadcast":
                pings.add(node.get("user_id") or node.get("usergroup_id") or node["range"])
    return pings


def read_mrkdwn(text, styled=True):
    """Drop what Slack would take for markup, so that text which was not escaped reads wrong."""
    text = re.sub(r"<!?([^<>|]+)(?:\|([^<>]*))?>", lambda m: m[2] or ("@" if m[0][1] == "!" else "") + m[1], text)
    while styled and _STYLED.search(text):
        text = _STYLED.sub(r"\2", text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def read(node, separator="\n"):
    """Return blocks as plain text, with controls in brackets and menus closed."""
    if node is None or isinstance(node, str):
        return node or ""
    if isinstance(node, list):
        return separator.join(filter(None, map(read, node)))
    match node.get("type"):
        case "plain_text" | "text" | "markdown":
            return node["text"]
        case "mrkdwn":
            return read_mrkdwn(node["text"])
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return read(node["elements"], "")
        case "user" | "usergroup" | "broadcast":
            return "@" + pings_in_blocks(node).pop()
        case "channel":
            return "#" + node["channel_id"]
        case "emoji":
            return f":{node['name']}:"
        case "link":
            return node.get("text") or node["url"]
        case "date":
            return node.get("fallback") or node["format"]
        case "actions" | "context":
            return read(node["elements"], " ")
        case "button":
            return f"[{read(node['text'])}]"
        case "overflow":
            return "[…]"
        case "static_select" | "multi_static_select":
            chosen = node.get("initial_option") or node.get("initial_options") or node.get("placeholder")
            return f"[{read(chosen, ', ')} ▾]"
        case "checkboxes" | "radio_buttons":
            chosen = node.get("initial_options") or [node.get("initial_option")]
            return "\n".join(f"[{'x' if option in chosen else ' '}] {read(option)}" for option in node["options"])
        case "plain_text_input":
            return f"[{node.get('initial_value', '')}]"
    return read([node.get(part) for part in _PARTS + _NESTED_PARTS])
