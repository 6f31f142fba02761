"""What reaches the agent, and where its answers go."""

import asyncio

import pytest

from taskcard import Scope
from tests.fakes.model import call, say
from tests.fakes.serving import until
from tests.matrix_adapter.bot import plan

pytestmark = pytest.mark.slow


async def test_in_a_room_it_answers_a_mention_and_nothing_else(bot, ann, bob, model):
    model.add(call("TaskCreate", plan("Build", "Ship")), say("The plan is **ready**, @room."))
    async with bot.serving():
        room = await bot.room_with(ann, bob)
        await ann.say(room, "Lunch, anyone?")
        await bob.send(room, {"msgtype": "m.notice", "body": f"{bot.user_id}: I am a bot too"})
        asked = await ann.say(room, "Taskbot: plan the release", mentions=[bot])
        answer = await ann.wait_for(room, "The plan is", bot)
        card = await ann.wait_for(room, lambda message: "Ship" in message.body and "Manage" in message.reactions, bot)
        assert await until(lambda: ann.pins(room)) == [card.id]
    assert (answer.reply_to, answer.pings) == (asked, [])
    assert "<strong>ready</strong>" in answer.html
    [heard] = model.requests[0].user_texts
    assert "plan the release" in heard
    assert not any(text in heard for text in ("Lunch", "bot too", "Taskbot:"))
    assert "4711" not in str(await bob.events(room))


async def test_a_thread_is_read_and_then_needs_no_mention(bot, ann, bob, model):
    model.add(say("It is the disk."), say("Deleting the logs."))
    async with bot.serving():
        room = await bot.room_with(ann, bob)
        root = await bob.say(room, "The site is down")
        await bob.edit(room, await bob.say(room, "It says ENOMEM", thread=root), "It says ENOSPC")
        await ann.say(room, "Taskbot: why?", thread=root, mentions=[bot])
        assert (await ann.wait_for(room, "It is the disk.", bot)).thread == root
        await ann.say(room, "Bob: did you see that?", thread=root, mentions=[bob])
        await ann.say(room, "Then mend it", thread=root)
        assert (await ann.wait_for(room, "Deleting the logs.", bot)).thread == root
    first, second = (request.user_texts[-1] for request in model.requests)
    assert first.index("The site is down") < first.index("It says ENOSPC")
    assert "ENOMEM" not in first
    assert "Then mend it" in second
    assert "The site is down" not in second


async def test_a_reply_brings_the_file_that_it_answers(bot, ann, bob, model):
    model.add(say("Line 1 says it."))
    async with bot.serving():
        room = await bot.room_with(ann, bob)
        log = await bob.send_file(room, "build.log", b"error: no space left")
        await ann.say(room, "Taskbot: look into this", reply_to=log, mentions=[bot, bob])
        await ann.wait_for(room, "Line 1 says it.", bot)
    assert all(text in model.requests[0].user_texts[0] for text in ("build.log", "no space left", "look into this"))


async def test_a_question_is_answered_with_a_numbered_reaction(bot, ann, service):
    async with bot.serving():
        room = await bot.direct_chat_with(ann)
        tasks = service.tasks(Scope("matrix", ann.user_id, room))
        asking = asyncio.create_task(tasks.ask("Where to?", options=["staging", "production"]))
        question = await ann.wait_for(room, lambda message: len(message.reactions) >= 2, bot)
        assert not {"staging", "production"} & question.reactions.keys()
        await ann.react(room, question, "2\ufe0f\u20e3")
        assert await asking == "production"


async def test_what_is_no_event_stops_nothing(bot, ann, model):
    model.add(say("Hello."))
    async with bot.serving():
        room = await bot.direct_chat_with(ann)
        for content in ({"body": 5}, {"m.relates_to": {"m.in_reply_to": 3}}, {"info": []}):
            await ann.send(room, {"msgtype": "m.notice", "body": "odd"} | content, "org.example.odd")
        await ann.send(room, {"msgtype": "m.text", "body": "Hi", "m.relates_to": None, "format": None})
        await ann.wait_for(room, "Hello.", bot)


async def test_a_reply_from_a_client_that_lists_no_mentions_is_heard(bot, ann, bob, model):
    model.add(say("Which one?"), say("Staging it is."))
    async with bot.serving():
        room = await bot.room_with(ann, bob)
        await ann.say(room, f"{bot.user_id} deploy it")
        question = await ann.wait_for(room, "Which one?", bot)
        await ann.say(room, f"> <{bot.user_id}> Which one?\n\nstaging", reply_to=question)
        await ann.wait_for(room, "Staging it is.", bot)
    assert bot.user_id not in model.requests[-1].text
