"""Nothing that anyone said, and no answer, is lost when the real process is killed or stopped."""

import math
import re
import sqlite3
import time
from contextlib import closing

import pytest

from taskcard import Person
from tests.core.lists import create, stored
from tests.fakes.model import say
from tests.fakes.serving import Serving, until
from tests.server.places import all_show

pytestmark = pytest.mark.slow


def events_seen(folder):
    with closing(sqlite3.connect(folder / "tasks.db")) as database:
        return database.execute("SELECT count(*) FROM taskcard_events").fetchone()[0]


async def test_a_kill_during_a_burst_loses_no_message_command_or_click(tmp_path, world, service):
    writing, commanding, clicking = ([world.place("telegram") for _ in range(count)] for count in (40, 5, 5))
    world.model.script = lambda request: say(
        "Heard " + " ".join(re.findall(r"note-\d+", "\n".join(request.user_texts)))
    )
    for place in clicking:
        await create(service.tasks(place.scope), "Pack", "Book", actor=Person("Ann"))
    async with Serving(tmp_path, world.env("telegram", model=True)) as server:
        await server.ready()
        cards = await all_show(clicking, "0 of 2 done")
        before = events_seen(tmp_path)
        for number, place in enumerate(writing):
            await place.ask(f"Take note-{number}")
            if number % 8 == 0:
                await commanding[number // 8].ask("/tasks add Milk")
                await clicking[number // 8].person.press(cards[number // 8], "Done 1", wait=False)
        await server.until(lambda: events_seen(tmp_path) >= before + 40)
        await server.kill()
        unanswered = [place for place in writing if not place.times_said("Heard")]
        assert unanswered, "the kill came too late to show anything"
        for update in world.telegram.updates.sent[-50:]:
            world.telegram.updates.duplicate(update)

        await server.start_after_leases()
        await until(
            lambda: all(p.times_said("Heard") for p in writing),
            lambda: [p for p in writing if not p.times_said("Heard")],
        )
        await server.until(lambda: not world.telegram.updates.pending)
        await all_show(commanding, "0 of 1 done")
        await all_show(clicking, "1 of 2 done")
        assert await server.terminate() == 0
    for number, place in enumerate(writing):
        # Telegram cannot tell a repeat, so an answer whose sending the kill cut off may come once more.
        assert [text for text in place.texts if "Heard" in text] in ([f"Heard note-{number}"] * n for n in (1, 2))
    assert [len((await stored(service.tasks(place.scope))).tasks) for place in commanding] == [1] * 5
    assert "Traceback" not in server.log


async def test_a_stop_leaves_the_rest_of_each_answer_for_the_next_start(tmp_path, world):
    short, long, huge = places = [world.place("telegram") for _ in range(3)]
    paragraphs = [f"Part {number}. " + "word " * 700 for number in range(1, 16)]
    answers = {"short": "Just this.", "long": "\n\n".join(paragraphs[:5]), "huge": "\n\n".join(paragraphs)}
    world.model.script = lambda request: say(answers[re.search("answer:(\\w+)", request.text)[1]])
    faults = world.telegram.faults

    def refuse(place, method="sendMessage"):
        return faults.flood(method, 15, times=math.inf, chat=place.person.chat)

    async with Serving(tmp_path, world.env("telegram", model=True)) as server:
        await server.ready()
        first_part = long.stall("post")
        refusals = [refuse(long), refuse(huge, "sendDocument")]
        await huge.ask("answer:huge")
        await long.ask("answer:long")
        await server.until(lambda: long.messages and huge.messages)
        refusals.append(refuse(short))
        first_part()
        await short.ask("answer:short")
        await server.until(lambda: all(refusal.hits for refusal in refusals))
        assert await server.terminate() == 0
        assert [len(place.messages) for place in places] == [0, 1, 1]

        faults.clear()
        await server.start_after_leases()  # and the pause for the 429
        await until(
            lambda: [len(place.messages) for place in places] == [1, 5, 2], lambda: [len(p.messages) for p in places]
        )
        assert await server.terminate() == 0
    assert short.texts == ["Just this."]
    assert [text.partition(".")[0] for text in long.texts] == [f"Part {number}" for number in range(1, 6)]
    assert huge.texts[0].startswith("Part 1.") and list(huge.messages[1].files.values()) == [answers["huge"].encode()]
    assert len(world.model.requests) == 3 and "Traceback" not in server.log


async def test_what_was_written_on_discord_while_no_server_ran_is_answered(tmp_path, world):
    world.discord.clock, place = time.time, world.place("discord")
    world.model.script = lambda request: say("Heard " + re.findall(r"note-\d+", "\n".join(request.user_texts))[-1])
    async with Serving(tmp_path, world.env("discord", model=True)) as server:
        await server.ready()
        await place.ask("Take note-1")
        await server.until(lambda: place.times_said("Heard"))
        await server.kill()
        await place.ask("Take note-2")
        await server.start_after_leases()
        await server.until(lambda: place.times_said("Heard note-2"))
        assert await server.terminate() == 0
    assert [text for text in place.texts if "Heard" in text] == ["Heard note-1", "Heard note-2"]
    assert "Traceback" not in server.log
