"""`pytest tests/formats/write.py` has the real server write the current format's database. A released one stays."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import taskcard
from taskcard.api import lists_of
from taskcard.service.replies import FormattedAnswer, add_answer
from taskcard.store.schema import REVISIONS
from taskcard.tasks.identity import Address
from tests.fakes.model import call, say
from tests.fakes.serving import Serving, until
from tests.server.conftest import world  # noqa: F401

TASKS = [
    {"subject": "Pack ☂", "description": "Bags\nand tickets", "metadata": {"kilos": [20, 7.5]}},
    {"subject": "Book", "description": "A room", "activeForm": "Booking", "owner": "Žofie"},
    {"subject": "Lock up", "description": "Twice"},
    {"subject": "Leave", "description": "By train", "blockedBy": ["$2", "$3"]},
    {"subject": "Dropped", "description": "By a person"},
]


async def test_write(tmp_path, world, database_url):  # noqa: F811
    target, place = Path(__file__).with_name(f"{REVISIONS[-1]}.sql"), world.place("telegram")
    assert not target.exists()
    world.model.script += [
        call("TaskCreate", {"tasks": TASKS}),
        call("TaskUpdate", {"taskId": 1, "status": "completed"})
        + call("TaskUpdate", {"taskId": 2, "status": "in_progress"})
        + call("Delegate", {"type": "explore", "prompt": "Find a room"}),
        call("TaskCreate", {"tasks": [{"subject": "Search", "description": "Hotels"}]}),
        say("Found one."),
        say("I am booking it."),
    ]
    env = {"TASKCARD_ENDPOINTS": "web", "TASKCARD_ALLOW": f"telegram:{place.scope.user}"}
    async with Serving(tmp_path, world.env("telegram", model=True) | env) as server:
        await server.ready()
        await place.ask("Plan a trip")
        await place.press(await until(lambda: place.times_said("booking it") and place.shows("idle")), "Hold 3")
        await until(lambda: place.shows("held by"))
        token = (await server.run("token", "create", *place.flags)).out.strip()
        async with taskcard.connect(database_url) as service:
            await service.tasks(place.scope).call("TaskDelete", {"taskId": 5}, actor=taskcard.Person("Ann"))
            web = taskcard.Scope("web", "local", "first")
            await service.tasks(web).call("TaskCreate", {"subject": "Read", "description": "The manual"})
            answer = FormattedAnswer("A **kept** answer.", ())
            await lists_of(service).change(Address(web), lambda change: add_answer(change, answer, None))
            now = lists_of(service).now()
        link = await server.sign_in_link()
        assert await server.terminate() == 0
    facts = {"now": now, "user": place.scope.user, "card": str(place.pinned[0].id), "token": token}
    facts["link"] = link.rpartition("token=")[2]
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as database:
        target.write_text("\n".join([f"-- {json.dumps(facts)}", *database.iterdump(), ""]), "utf-8")
