"""The one mention that a list's user gets when they are needed."""

from asyncio import sleep

from taskcard import Person
from taskcard.delivery import errors
from taskcard.delivery.timing import MOST_SENDS
from taskcard.tasks.model import Driver
from taskcard.views.components import Mention
from tests.core.lists import create, task, update

ANN = Person("Ann", "ann")


async def end_a_turn_on_held_work(world):
    tasks = world.tasks("a")
    await create(tasks, "Deploy", task("Announce", blockedBy=["$1"]))
    await update(tasks, 1, ANN, held=True)
    await tasks.begin_turn()
    await tasks.end_turn()
    return tasks


async def test_held_work_gives_one_mention_across_turns_processes_and_restarts(world, server, chats):
    world.start()
    tasks = await end_a_turn_on_held_work(world)
    for _ in range(3):
        await sleep(5)
        await world.processes[0].kill()
        world.start()
        await tasks.begin_turn()
        await tasks.end_turn()
    await sleep(60)
    [alert] = chats.messages("a", "notify")
    assert alert.content.mentions == (Mention("ann", "Ann"),) and alert.text.endswith("release #1 to go on.")


async def test_an_alert_that_is_no_longer_true_is_dropped(world, chats):
    tasks = await end_a_turn_on_held_work(world)
    await update(tasks, 1, ANN, held=False)
    assert await world.start().delivery.flush(10)
    assert chats.calls("notify") == []


async def test_an_outside_agents_finish_is_told_in_the_servers_language(world, chats):
    session = world.start(language="cs").session(Driver.UNHOOKED, "a")
    await create(session, "Pack", "Book")
    for task_id in (1, 2):
        await update(session, task_id, status="completed")
    await sleep(60)
    assert [alert.text for alert in chats.messages("a", "notify")] == ["Agent skončil: 2 úkoly jsou hotové."]


async def test_a_repeated_alert_keeps_its_nonce(world, server, chats):
    chats.knows_nonces = True
    chats.lose_answer("notify")
    chats.spoil("notify", errors.RetryAfter(5))
    await end_a_turn_on_held_work(world)
    await sleep(60)
    assert len(chats.calls("notify")) == 3 and len(chats.messages("a", "notify")) == 1


async def test_an_alert_that_never_gets_an_answer_is_given_up(world, server, chats):
    chats.refuse("notify", errors.Unavailable())
    await end_a_turn_on_held_work(world)
    await sleep(3600)
    assert len(chats.calls("notify")) == MOST_SENDS and await world.rows() == []
