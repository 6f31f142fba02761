"""Several processes, one writer for each card: leases, kills, restarts and a database that goes away."""

from asyncio import sleep

import pytest

from taskcard.delivery import errors
from tests.core.delivery.checks import gaps, methods, posted, the_card
from tests.core.lists import create, update


async def test_each_call_is_made_by_one_process(world, chats):
    servers = [world.start() for _ in range(3)]
    for number, server in enumerate(servers * 2):
        await create(server.tasks("a"), f"Step {number}")
        await sleep(1)
    assert methods(chats) == ["post", "pin", *["edit"] * 5]


async def test_a_lease_lasts_as_long_as_its_call(world, server, chats):
    other, tasks = world.start(), await posted(world)
    chats.spoil("edit", answer=50)
    await update(tasks, 1, subject="First")
    await sleep(1)
    await update(other.tasks("a"), 1, subject="Second")
    await sleep(55)
    assert gaps(chats.requests) == pytest.approx([50], abs=0.1) and "Second" in the_card(chats).text


@pytest.mark.parametrize("lands", [True, False], ids=["it arrived", "it did not"])
@pytest.mark.parametrize("method", ["post", "pin", "edit", "unpin", "delete"])
async def test_the_call_of_a_killed_process_is_taken_over_within_30_seconds(world, server, chats, method, lands):
    chats.knows_nonces = True
    chats.spoil(method, errors.Unavailable(), lands=lands, answer=1000)

    async def kill_if_caught():
        await sleep(0.1)
        if chats.calls(method) and server in world.processes:
            world.start()
            await server.kill()
        await sleep(30)

    for subject in ("Pack", "Book"):
        await create(world.processes[0].tasks("a"), subject)
        await kill_if_caught()
        assert subject in the_card(chats).text
    await world.processes[0].lists.remove_user("chat", "ann")
    await kill_if_caught()
    assert server not in world.processes and chats.messages("a") == [] == await world.rows()


async def test_a_process_that_stops_hands_over_soon_but_not_before_its_last_call_has_arrived(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", travel=2.9)
    await update(tasks, 1, subject="First")
    await sleep(0.1)
    await server.stop()
    await update(world.start().tasks("a"), 1, subject="Second")
    await sleep(4)
    assert "Second" in the_card(chats).text


async def test_a_late_edit_by_a_process_that_lost_its_lease_is_written_over(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", travel=40)
    await update(tasks, 1, subject="First")
    await sleep(0.1)
    server.link.is_cut = True
    await update(world.start().tasks("a"), 1, subject="Second")
    await sleep(45)
    assert len(chats.requests) == 2 and "First" in the_card(chats).text
    server.link.is_cut = False
    await sleep(2)
    assert "Second" in the_card(chats).text


async def test_a_late_post_by_a_process_that_lost_its_lease_is_taken_down(world, server, chats):
    await sleep(1)
    await create(server.tasks("a"), "Pack")
    await sleep(0.005)
    server.link.is_cut = True
    world.start()
    await sleep(30)
    assert len(chats.messages("a")) == 2
    server.link.is_cut = False
    await sleep(2)
    assert the_card(chats)


async def test_an_answer_that_comes_while_the_database_is_away_is_kept(world, server, chats, caplog):
    await create(server.tasks("a"), "Pack")
    await sleep(0.005)
    server.link.is_cut = True
    assert not await server.delivery.flush(300)
    server.link.is_cut = False
    assert await server.delivery.flush(2)
    assert methods(chats) == ["post", "pin"] and caplog.text.count("are waiting") == 1


async def test_a_flush_waits_for_cards_and_answers_but_only_for_so_long(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", errors.RetryAfter(20))
    chats.spoil("reply", travel=30)
    await update(tasks, 1, status="completed")
    await world.answer("a", "Done.")
    assert not await server.delivery.flush(10)
    assert not await server.delivery.flush(15) and "1 of 2 done" in the_card(chats).text
    assert await server.delivery.flush(10) and chats.messages("a", "reply")


async def test_a_process_delivers_only_for_its_own_platform(world, server, chats):
    chats.platform = "another"
    await create(world.tasks("a"), "Pack")
    await sleep(60)
    assert chats.requests == [] and len(await world.rows()) == 1
