"""Each .sql file is a database that a release wrote, and must open whole. Its first line holds facts about it."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import taskcard
from taskcard.api import lists_of
from taskcard.service import accounts, tokens
from taskcard.service.transcripts import Transcripts
from taskcard.store import cards, chats
from taskcard_agent import history
from tests.core.lists import create, get, refusal, statuses, stored


@pytest.mark.parametrize("revision", sorted(path.stem for path in Path(__file__).parent.glob("*.sql")))
async def test_a_released_database_opens_whole(tmp_path, database_url, revision):
    dump = Path(__file__).with_name(f"{revision}.sql").read_text("utf-8")
    facts = json.loads(dump.splitlines()[0].removeprefix("--"))
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as database:
        database.executescript(dump)

    async with taskcard.connect(database_url, clock=lambda: datetime.fromtimestamp(facts["now"], UTC)) as service:
        lists, tasks = lists_of(service), service.tasks(taskcard.Scope("telegram", facts["user"], facts["user"]))
        rows, list_id = (await tasks.card()).rows, (await stored(tasks)).id
        assert await statuses(tasks) == {1: "completed", 2: "in_progress", 3: "pending", 4: "pending"}
        assert [row.text for row in rows] == [
            "Pack ☂",
            "Book · Booking · Žofie",
            "Lock up · held by ann1",
            "Leave · blocked by #2, #3",
        ]
        assert rows[0].duration is not None
        first = await get(tasks, 1)
        assert (first["description"], first["metadata"]) == ("Bags\nand tickets", {"kilos": [20, 7.5]})
        assert [row.text for row in (await tasks.subagent("explore-1").card()).rows] == ["Search"]
        assert "Ann" in await refusal(tasks, "TaskUpdate", {"taskId": 5, "status": "completed"})

        card = await lists.database.read(lambda connection: cards.get(connection, list_id))
        assert (card.message_id, card.pinned) == (facts["card"], True)
        remembered = history.read(await lists.database.read(lambda connection: chats.history(connection, list_id)))
        assert remembered[-1].text == "I am booking it."
        assert (await tokens.find(lists, facts["token"])).list_id == list_id
        assert (await accounts.by_link(lists, facts["link"])).name == "Local"
        [message] = await Transcripts(lists).messages(taskcard.Scope("web", "local", "first"))
        assert message.text == "A **kept** answer."

        assert "Dropped" in await tasks.begin_turn(), "the change that the agent had not seen"
        assert (await create(tasks, "More"))[0]["id"] == "6"
