"""These names are in `taskcard_slack.render` now. This file goes with its last importer."""

from taskcard_slack.render import (
    FALLBACK_UNITS,
    MESSAGE_JSON_CHARACTERS,
    TEXT_UNITS,
    button_rows,
    escape,
    escaped_units,
    fit_a_message,
    message,
    paragraph,
    part,
    plain,
    rich_text,
    spans,
    styled,
)

__all__ = [
    "FALLBACK_UNITS",
    "MESSAGE_JSON_CHARACTERS",
    "TEXT_UNITS",
    "button_rows",
    "escape",
    "escaped_units",
    "fit_a_message",
    "message",
    "paragraph",
    "part",
    "plain",
    "rich_text",
    "spans",
    "styled",
]
