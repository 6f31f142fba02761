"""`taskcard serve` as a process of its own, and Synapse's default rate limit."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest

from taskcard import Scope
from taskcard_server.wiring import running
from tests.fakes.matrix import EncryptedAccount
from tests.fakes.model import after, call, say
from tests.fakes.serving import Serving, until
from tests.matrix_adapter.bot import Bot, plan

pytestmark = pytest.mark.slow


async def test_a_kill_loses_nothing_and_doubles_nothing(bot, ann, bob, model, tmp_path):
    model.add(call("TaskCreate", plan("Build", "Ship")), say("Planned."), after(asyncio.Event(), say("Never sent.")))
    async with EncryptedAccount(ann, tmp_path / "ann") as ann, Serving(tmp_path, bot.env | model.env) as server:
        await server.ready()
        secret, room = await bot.direct_chat_with(ann, encrypted=True), await bot.room_with(bob, ann)
        await ann.say(secret, "Plan the release")
        await ann.wait_for(secret, "Planned.", bot)
        card = await ann.wait_for(secret, lambda message: "Ship" in message.body and message.reactions, bot)
        await ann.say(secret, "How far are we?")
        await model.until(lambda: len(model.requests) == 3)
        for number in range(5):
            await bob.say(room, f"!tasks add Chore {number}")
        await server.kill()

        for number in range(5, 8):
            await bob.say(room, f"!tasks add Chore {number}")
        await ann.react(secret, card, "Done 2")
        model.script = lambda request: say("Half way.")
        await server.start_after_leases()
        await ann.wait_for(secret, "Half way.", bot, timeout=90)
        assert (await ann.wait_for(secret, "1 of 2", bot)).id == card.id
        chores = await bob.wait_for(room, "0 of 8", bot)
        assert await until(lambda: bob.pins(room)) == [chores.id]
        assert await server.terminate() == 0
    assert re.findall(r"Chore (\d)", chores.body) == list("01234567")
    assert [message.id for message in await bob.read(room, bot) if "Tasks" in message.body] == [chores.id]
    assert not any(text in server.log for text in ("Traceback", bot.account.access_token, "4711"))


async def test_a_hundred_changes_in_two_seconds_meet_no_rate_limit(synapse, ann, bob, service, tmp_path, database_url):
    bot = Bot(synapse, await synapse.account("Taskbot", rate_limited=True), tmp_path, database_url, [ann])
    async with bot.serving(model=None, matrix_events_per_minute=None):
        room = await bot.room_with(ann, bob)
        tasks = service.tasks(Scope("matrix", ann.user_id, room))
        await tasks.call("TaskCreate", plan(*"ABCDEF"))
        for number in range(1, 101):
            await tasks.call("TaskUpdate", {"taskId": number % 6 + 1, "subject": f"Change {number}"})
            await asyncio.sleep(0.02)
        card = await ann.wait_for(room, lambda m: all(f"Change {n}" in m.body for n in range(95, 101)), bot)
        assert await until(lambda: ann.pins(room)) == [card.id]
        await ann.say(room, "!tasks done 2")
        await ann.wait_for(room, lambda message: message.id == card.id and "1 of 6" in message.body)
    assert synapse.rate_limited(bot.account) == []


async def test_a_standby_takes_over_with_the_same_keys(bot, ann, bob, service):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        standby = await (second := AsyncExitStack()).enter_async_context(running(bot.settings(model=None)))
        await until(lambda: standby.platforms[0].state == "standby")
        await service.tasks(Scope("matrix", ann.user_id, room)).call("TaskCreate", plan("Build", "Ship"))
        card = await ann.wait_for(room, "0 of 2", bot)
    async with second:
        await ann.react(room, card, "Done 2")
        assert (await ann.wait_for(room, "1 of 2", bot)).id == card.id
