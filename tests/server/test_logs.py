import json
import logging
import sys

import pytest

from taskcard_server.logs import Formatter


def record(message, *arguments, **fields):
    basics = {"name": "taskcard.x", "levelname": "INFO", "msg": message, "args": arguments, "created": 0}
    return logging.makeLogRecord(basics | fields)


def test_a_line_has_the_time_level_logger_and_fields():
    entry = record("Serving at %s", "here", port=80, platform="slack")
    assert Formatter([], as_json=False).format(entry) == (
        "1970-01-01T00:00:00.000Z INFO taskcard.x: Serving at here port=80 platform=slack"
    )
    assert json.loads(Formatter([], as_json=True).format(entry)) == {
        "time": "1970-01-01T00:00:00.000Z",
        "level": "info",
        "logger": "taskcard.x",
        "message": "Serving at here",
        "port": 80,
        "platform": "slack",
    }


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "the key s3cret+known was refused",
        "POST https://api.telegram.org/bot7000000001:s3cret-s3cret-s3cret-s3cret-s3cret/getMe",
        "bad token xoxb-1-s3cret",
        "wss://slack.example/link/?ticket=s3cret&app_id=A1",
        "Authorization: Bearer s3cret",
        "postgresql://ann:s3cret@db/tasks",
    ],
)
def test_a_secret_is_hidden_in_the_message_the_fields_and_the_traceback(text, as_json):
    try:
        raise ValueError(text)
    except ValueError:
        entry = record("%s", text, detail=text, exc_info=sys.exc_info())
    line = Formatter(["s3cret+known"], as_json=as_json).format(entry)
    assert "s3cret" not in line and line.count("[hidden]") == 3


@pytest.mark.parametrize("as_json", [False, True])
def test_text_from_outside_cannot_forge_a_line_or_steer_the_terminal(as_json):
    line = Formatter([], as_json=as_json).format(record("%s", "a\nERROR b\x1b[2J\u2028c"))
    assert line.isprintable() and "ERROR b" in line
