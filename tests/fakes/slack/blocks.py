"""Block Kit's rules: our own table of shapes, then the SDK's models, then the published limits."""

import copy
from collections import Counter

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block

from ..specs import load_spec
from .text import options_of, walk


class Invalid(Exception):
    """Names the first rule that a payload breaks, and where."""


def length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _require(condition, path, problem):
    if not condition:
        raise Invalid(f"{path}: {problem}")


def _string(most=None, least=1):
    def check(value, path):
        _require(isinstance(value, str), path, "must be a string")
        _require(len(value) >= least, path, "must not be empty")
        _require(most is None or length(value) <= most, path, f"{length(value)} characters, over {most}")

    return check


def _text(most, kinds=("plain_text", "mrkdwn")):
    def check(value, path):
        _typed(*kinds)(value, path)
        _string(most)(value["text"], f"{path}/text")

    return check


def _plain(most):
    return _text(most, ["plain_text"])


def _many(item, most=None, least=1):
    def check(values, path):
        _require(isinstance(values, list), path, "must be a list")
        _require(len(values) >= least, path, "must not be empty")
        _require(most is None or len(values) <= most, path, f"{len(values)} items, over {most}")
        for index, value in enumerate(values):
            item(value, f"{path}/{index}")

    return check


def _one_of(*allowed):
    return lambda value, path: _require(value in allowed, path, f"{value!r} is not allowed")


def _shape(fields):
    """Check an object's fields; a name that ends in ! is required."""
    checks = {name.rstrip("!"): check for name, check in fields.items()}

    def check(node, path):
        _require(isinstance(node, dict), path, "must be an object")
        for name in fields:
            _require(not name.endswith("!") or name[:-1] in node, path, f"missing required field {name[:-1]}")
        for name, value in node.items():
            _require(name in checks, path, f"invalid additional property {name}")
            checks[name](value, f"{path}/{name}")

    return check


def _typed(*kinds):
    def check(node, path):
        kind = node.get("type") if isinstance(node, dict) else None
        _require(kind in kinds, path, f"unsupported type {kind!r}")
        if kind in _SHAPES:
            _shape({"type": _string(), **_SHAPES[kind]})(node, path)
        _check_relations(node, path)

    return check


def _option(label):
    return _shape({"text!": label(75), "value!": _string(150), "description": label(75), "url": _string(3000)})


def _flags(*names):
    return dict.fromkeys(names, _FLAG)


def _timestamp(value, path):
    _require(type(value) is int, path, "must be whole seconds")


_FLAG = _one_of(True, False)
_SIZE = _one_of(*range(3001))
_ID = _string(255)
_COLOUR = _one_of("primary", "danger")
_CONFIRM = {"title!": _plain(100), "text!": _text(300), "confirm": _plain(30), "deny": _plain(30), "style": _COLOUR}
_CONTROL = {"action_id": _ID, "confirm": _shape(_CONFIRM)}
_PLAIN_OPTION, _RICH_OPTION = _option(_plain), _option(_text)
_TICKS = {**_CONTROL, "options!": _many(_RICH_OPTION, 10), "focus_on_load": _FLAG}
_SELECT = {
    **_CONTROL,
    "placeholder": _plain(150),
    "options": _many(_PLAIN_OPTION, 100),
    "option_groups": _many(_shape({"label!": _plain(75), "options!": _many(_PLAIN_OPTION, 100)}), 100),
    "focus_on_load": _FLAG,
}
_STYLE = _shape(_flags("bold", "italic", "strike", "code", "underline", "highlight", "client_highlight", "unlink"))
_INLINE = _many(_typed("text", "link", "emoji", "user", "usergroup", "channel", "broadcast", "date"))
_CHOICES = ("static_select", "checkboxes", "radio_buttons", "users_select", "conversations_select", "datepicker")
_RICH_PARTS = ("rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted")

# A type that is allowed but has no shape here is left to the SDK's models and the published limits.
_SHAPES = {
    "plain_text": {"text!": _string(), "emoji": _FLAG},
    "mrkdwn": {"text!": _string(), "verbatim": _FLAG},
    "section": {
        "block_id": _ID,
        "text": _text(3000),
        "fields": _many(_text(2000), 10),
        "accessory": _typed("button", "overflow", "image", "multi_static_select", *_CHOICES),
        "expand": _FLAG,
    },
    "header": {"block_id": _ID, "text!": _plain(150), "level": _SIZE},
    "divider": {"block_id": _ID},
    "markdown": {"block_id": _ID, "text!": _string(12000)},
    "context": {"block_id": _ID, "elements!": _many(_typed("plain_text", "mrkdwn", "image"), 10)},
    "actions": {"block_id": _ID, "elements!": _many(_typed("button", "overflow", *_CHOICES), 25)},
    "input": {
        "block_id": _ID,
        "label!": _plain(2000),
        "hint": _plain(2000),
        "element!": _typed("plain_text_input", "number_input", "multi_static_select", *_CHOICES),
        **_flags("optional", "dispatch_action"),
    },
    "rich_text": {"block_id": _ID, "elements!": _many(_typed(*_RICH_PARTS))},
    "rich_text_section": {"elements!": _INLINE},
    "rich_text_quote": {"elements!": _INLINE, "border": _SIZE},
    "rich_text_preformatted": {"elements!": _INLINE, "border": _SIZE, "language": _string()},
    "rich_text_list": {
        "elements!": _many(_typed("rich_text_section")),
        "style!": _one_of("bullet", "ordered"),
        **dict.fromkeys(["indent", "offset", "border"], _SIZE),
    },
    "text": {"text!": _string(), "style": _STYLE},
    "link": {"url!": _string(3000), "text": _string(), "unsafe": _FLAG, "style": _STYLE},
    "date": {"timestamp!": _timestamp, "format!": _string(), "fallback": _string(), "style": _STYLE},
    "user": {"user_id!": _ID, "style": _STYLE},
    "broadcast": {"range!": _one_of("here", "channel", "everyone"), "style": _STYLE},
    "button": {
        **_CONTROL,
        "text!": _plain(75),
        "value": _string(2000),
        "url": _string(3000),
        "style": _COLOUR,
        "accessibility_label": _string(75),
    },
    "overflow": {**_CONTROL, "options!": _many(_PLAIN_OPTION, 5)},
    "static_select": {**_SELECT, "initial_option": _PLAIN_OPTION},
    "multi_static_select": {**_SELECT, "initial_options": _many(_PLAIN_OPTION), "max_selected_items": _SIZE},
    "checkboxes": {**_TICKS, "initial_options": _many(_RICH_OPTION)},
    "radio_buttons": {**_TICKS, "initial_option": _RICH_OPTION},
    "plain_text_input": {
        "action_id": _ID,
        "placeholder": _plain(150),
        "initial_value": _string(3000, least=0),
        "min_length": _SIZE,
        "max_length": _SIZE,
        "dispatch_action_config": _shape({"trigger_actions_on": _many(_string())}),
        **_flags("multiline", "focus_on_load"),
    },
}
_VIEW_BLOCKS = ("section", "header", "divider", "context", "actions", "input", "rich_text", "image")
_MESSAGE_BLOCKS = (*_VIEW_BLOCKS, "markdown", "plan", "task_card", "container", "table", "context_actions")
_VIEW = {
    "type!": _one_of("modal"),
    "title!": _plain(24),
    "submit": _plain(24),
    "close": _plain(24),
    "blocks!": _many(_typed(*_VIEW_BLOCKS), 100),
    "private_metadata": _string(3000, least=0),
    "callback_id": _string(255, least=0),
    "external_id": _string(255, least=0),
    **_flags("clear_on_close", "notify_on_close", "submit_disabled"),
}
_HOME = {"type!": _one_of("home"), **{name: _VIEW[name] for name in ("blocks!", "private_metadata", "callback_id")}}


def _check_unique(nodes, key, path):
    repeated = [value for value, count in Counter(node[key] for node in nodes if key in node).items() if count > 1]
    _require(not repeated, path, f"{key} {repeated} already exists")


def _check_relations(node, path):
    match node["type"]:
        case "section":
            _require("text" in node or "fields" in node, path, "needs text or fields")
        case "actions":
            _check_unique(node["elements"], "action_id", path)
        case "plain_text" | "mrkdwn":
            _string(3000)(node["text"], f"{path}/text")
        case "plain_text_input":
            _string(node.get("max_length"), least=0)(node.get("initial_value", ""), f"{path}/initial_value")
        case "static_select" | "multi_static_select" | "overflow" | "checkboxes" | "radio_buttons":
            options = options_of(node)
            _require(("options" in node) != ("option_groups" in node), path, "needs either options or option_groups")
            _check_unique(options, "value", path)
            for initial in filter(None, node.get("initial_options", [node.get("initial_option")])):
                _require(initial in options, path, "an initial option must equal one of the options")


def _check_published_limits(blocks):
    limits = load_spec("slack/limits/limits.json") or {}
    for node in walk(blocks):
        kind = node.get("type")
        for name, rule in limits.get(kind, {}).items():
            value = node.get(name)
            value = value.get("text") if isinstance(value, dict) else value
            if isinstance(value, str | list):
                most = rule.get("max_length", rule.get("max_items", len(value)))
                least = rule.get("min_length", rule.get("min_items", 0))
                _require(least <= len(value) <= most, f"{kind}/{name}", f"size {len(value)} is outside {rule}")


def _check_together(blocks):
    _check_unique(blocks, "block_id", "/blocks")
    _require(sum(bool(node.get("focus_on_load")) for node in walk(blocks)) < 2, "/blocks", "two elements take focus")
    markdown = sum(length(block["text"]) for block in blocks if block["type"] == "markdown")
    _require(markdown <= 12000, "/blocks", f"{markdown} characters of markdown, over 12000")
    for index, block in enumerate(blocks):
        try:
            Block.parse(copy.deepcopy(block)).to_dict()
        except (SlackObjectFormationError, TypeError) as error:
            raise Invalid(f"/blocks/{index}: {error}") from error
    _check_published_limits(blocks)


def check_message_blocks(blocks):
    _many(_typed(*_MESSAGE_BLOCKS), 50, least=0)(blocks, "/blocks")
    _check_together(blocks)


def check_view(view, kind="modal"):
    _shape({"modal": _VIEW, "home": _HOME}[kind])(view, "/view")
    has_input = any(block["type"] == "input" for block in view["blocks"])
    _require("submit" in view or not has_input, "/view", "must define submit to use an input block")
    _check_together(view["blocks"])
