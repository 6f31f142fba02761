"""Where one streamed call ends and the next begins, when every piece has the tool's name and no id."""

import json
import random
from types import SimpleNamespace

import pytest

from taskcard_agent import compatible


def calls_in(pieces):
    calls, found = compatible._Calls(), {}
    for text in pieces:
        piece = calls.mended({"index": 0, "function": {"name": "TaskCreate", "arguments": text}})
        found[piece["index"]] = found.get(piece["index"], "") + piece["function"]["arguments"]
    return list(found.values())


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
def test_calls_part_where_their_json_ends_and_nowhere_else(size):
    chance = random.Random(size)

    def text():
        return "".join(chance.choices([*'{}[]"\\\n ž', "null"], k=chance.randrange(6)))

    shapes = [lambda: {text(): [{text(): text()}, None], "n": {}}, lambda: [text()], text, dict, lambda: None]
    calls = [json.dumps(chance.choice(shapes)(), indent=chance.choice([None, 1])) for _ in range(200)]
    assert calls_in(call[at : at + size] for call in calls for at in range(0, len(call), size)) == calls


def test_no_piece_is_read_twice(monkeypatch):
    read, findall = [], compatible._STRUCTURE.findall
    counting = SimpleNamespace(findall=lambda text: read.append(len(text)) or findall(text))
    monkeypatch.setattr(compatible, "_STRUCTURE", counting)
    plan = json.dumps({"tasks": [{"subject": f"Step {n}"} for n in range(500)]})
    assert calls_in([*plan, "{}"]) == [plan, "{}"]
    assert sum(read) == len(plan)
