"""Where the messages that a listener missed would matter."""

import pytest
from sqlalchemy import event

import taskcard
from taskcard.platform.missed import MissedMessages
from taskcard.service import requests
from taskcard.service.lists import open_lists
from taskcard.store import listening
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.requests import question


@pytest.fixture
def database_url(any_database_url):
    return any_database_url


async def test_a_position_is_kept_from_the_first_start_on(lists, clock):
    missed = MissedMessages(lists, "discord", None)
    assert [await missed.begin("gateway") for _ in range(2)] == [None, clock.seconds()]
    await missed.save("gateway", 12.5, ["7"])
    assert (await missed.begin("gateway"), await missed.was_seen("7"), await missed.was_seen("8")) == (
        12.5,
        True,
        False,
    )


async def test_the_most_urgent_come_first_and_the_long_quiet_not_at_all(service, lists, clock):
    async def use(conversation, platform="discord"):
        scope = taskcard.Scope(platform, "1", conversation)
        await service.tasks(scope).call("TaskCreate", {"subject": "Test", "description": "All of it"})
        clock.advance(seconds=1)
        return Address(scope)

    await use("quiet")
    asks = await use("asks")
    clock.advance(days=8)
    await lists.change(asks, lambda change: requests.open_request(change, question("Where?", []), in_process=False))
    await lists.change(await use("works"), lambda c: turn_state.begin(c.task_list, Driver.HOSTED, "holder", c.now))
    await use("earlier")
    await use("later")
    await use("elsewhere", "slack")
    found = await MissedMessages(lists, "discord", None).conversations(clock.seconds())
    assert [each.key for each in found] == ["asks", "works", "later", "earlier"]


async def test_no_table_is_walked_to_find_them(tmp_path, migrate_quickly):
    def plans(connection):
        sent = []
        event.listen(connection, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
        listening.conversations(connection, "discord", 0)
        explained = [connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values) for sql, values in list(sent)]
        return [row[-1] for rows in explained for row in rows]

    async with open_lists(migrate_quickly(f"sqlite:///{tmp_path}/tasks.db")) as lists:
        steps = await lists.database.read(plans)
    assert steps
    assert [step for step in steps if step.startswith("SCAN") or "TEMP B-TREE" in step] == []
