"""A message's text and keyboard, parsed by TDLib and held to Telegram's limits."""

import json
import re
from urllib.parse import urlsplit

import tdjson

from .errors import invalid

MAX_RAW_BYTES = 32_768
MAX_TEXT_CODE_POINTS = 4096
MAX_ENTITIES = 100
MAX_BUTTONS = 100
MAX_BUTTONS_PER_ROW = 8
MAX_CALLBACK_DATA_BYTES = 64
MAX_PLACEHOLDER_CODE_POINTS = 64

PARSE_MODES = {
    "html": {"@type": "textParseModeHTML"},
    "markdown": {"@type": "textParseModeMarkdown", "version": 1},
    "markdownv2": {"@type": "textParseModeMarkdown", "version": 2},
}
BOT_API_NAMES = {
    "mention_name": "text_mention",
    "text_url": "text_link",
    "pre_code": "pre",
    "email_address": "email",
    "block_quote": "blockquote",
    "expandable_block_quote": "expandable_blockquote",
}
DETECTED = {"mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"}
# Telegram detects nothing inside these.
OPAQUE = {"code", "pre", "text_link", "text_mention", "custom_emoji", "date_time"}
# As TDLib cleans input: control characters become spaces; CR, separators and direction overrides go.
CLEANING = dict.fromkeys(set(range(32)) - {10}, " ") | dict.fromkeys([13, *range(0x2028, 0x202F)])


def _execute(request):
    result = json.loads(tdjson.td_execute(json.dumps(request).encode()))
    if result["@type"] == "error":
        raise invalid(result["message"][0].lower() + result["message"][1:])
    return result


_execute({"@type": "setLogVerbosityLevel", "new_verbosity_level": 0})


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def covered_text(text, entity):
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def _to_bot_api(entity):
    details = entity["type"]
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", details["@type"].removeprefix("textEntityType")).lower()
    result = {"type": BOT_API_NAMES.get(name, name), "offset": entity["offset"], "length": entity["length"]}
    if "user_id" in details:
        result["user"] = {"id": details["user_id"], "is_bot": False, "first_name": "User"}
    return result | {key: details[key] for key in ("url", "language", "custom_emoji_id", "unix_time") if key in details}


def _overlap(one, other):
    return one["offset"] < other["offset"] + other["length"] and other["offset"] < one["offset"] + one["length"]


def _trim(text, entities):
    text = text.rstrip(" \n")
    end = utf16_length(text)
    start = min([len(text) - len(text.lstrip(" \n")), *(entity["offset"] for entity in entities)])
    return text[start:], [
        entity | {"offset": entity["offset"] - start, "length": min(entity["length"], end - entity["offset"])}
        for entity in entities
        if entity["offset"] < end
    ]


def parse_text(raw, parse_mode=None, entities=()):
    """Return the text that people see and its entities, those that Telegram detects by itself included."""
    if len(raw.encode(errors="replace")) > MAX_RAW_BYTES:
        raise invalid("text is too long")
    text = raw if entities else raw.translate(CLEANING)
    if parse_mode:
        if parse_mode.lower() not in PARSE_MODES:
            raise invalid("unsupported parse_mode")
        parsed = _execute({"@type": "parseTextEntities", "text": text, "parse_mode": PARSE_MODES[parse_mode.lower()]})
        text, entities = parsed["text"], [_to_bot_api(entity) for entity in parsed["entities"]]
    if any(entity["offset"] < 0 or entity["offset"] + entity["length"] > utf16_length(text) for entity in entities):
        raise invalid("can't parse entities: an entity lies outside the text")
    text, entities = _trim(text, [entity for entity in entities if entity["type"] not in DETECTED])
    if not text.strip():
        raise invalid("message text is empty")
    if len(text) > MAX_TEXT_CODE_POINTS:
        raise invalid("message is too long")
    if len(entities) > MAX_ENTITIES:
        raise invalid("ENTITIES_TOO_LONG")
    opaque = [entity for entity in entities if entity["type"] in OPAQUE]
    for found in map(_to_bot_api, _execute({"@type": "getTextEntities", "text": text})["entities"]):
        if found["type"] in DETECTED and not any(_overlap(found, entity) for entity in opaque):
            entities.append(found)
    return text, sorted(entities, key=lambda entity: (entity["offset"], -entity["length"]))


def check_markup(markup):
    """Return the reply markup as a message keeps it: None when there is nothing to show."""
    markup = markup or {}
    if len(markup.get("input_field_placeholder", "")) > MAX_PLACEHOLDER_CODE_POINTS:
        raise invalid("input field placeholder is too long")
    if "inline_keyboard" not in markup:
        return markup or None
    rows = [row for row in markup["inline_keyboard"] if row]
    if sum(map(len, rows)) > MAX_BUTTONS or any(len(row) > MAX_BUTTONS_PER_ROW for row in rows):
        raise invalid("reply markup is too long")
    for row in rows:
        for button in row:
            _check_button(button)
    return {"inline_keyboard": rows} if rows else None


def _check_button(button):
    if not button.get("text", "").strip():
        raise invalid("BUTTON_TEXT_INVALID")
    if len(button.keys() - {"text", "style", "icon_custom_emoji_id"}) != 1:
        raise invalid("can't parse inline keyboard button: exactly one action is required")
    if button.get("style", "primary") not in {"primary", "success", "danger"}:
        raise invalid("can't parse inline keyboard button: invalid button style specified")
    if "callback_data" in button and not 1 <= len(button["callback_data"].encode()) <= MAX_CALLBACK_DATA_BYTES:
        raise invalid("BUTTON_DATA_INVALID")
    if "url" in button and urlsplit(button["url"]).scheme not in {"http", "https", "tg"}:
        raise invalid("BUTTON_URL_INVALID")
