"""Several runners on one database, and runners that die."""

import asyncio
from dataclasses import replace

import pytest

import taskcard
from taskcard.access.permissions import Permissions
from taskcard.api import lists_of
from taskcard.errors import TurnLost
from taskcard.i18n import words_for
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.turns.ending import MOST_TRIES
from taskcard.turns.queue import TurnQueue
from taskcard.turns.turn import RunningTurn
from tests.fakes.turns import ANN, BOB, Chat, chatting, plan_of, until

pytestmark = pytest.mark.slow


@pytest.fixture
def elsewhere(lists, agent):
    """A process that takes messages and clicks, and runs no turns."""
    return Chat(lists, agent)


@pytest.fixture
async def orphan(elsewhere, lists):
    """A turn that was claimed by a process which then went silent."""
    await elsewhere.send("deploy")
    claim = await TurnQueue(lists, words_for(), Permissions()).claim((await elsewhere.plan()).id)
    turn = RunningTurn(lists, claim, elsewhere)
    await turn.tasks.call("TaskCreate", plan_of("Deploy"))
    return turn


async def test_two_runners_share_the_work_and_run_each_message_once(start, agent, elsewhere):
    first, second = await start(max_turns=3), await start(max_turns=3)
    await asyncio.gather(*(elsewhere.send(str(n), replace(ANN, user=str(n))) for n in range(6)))
    await until(lambda: len(agent.turns) == 6)
    for turn in agent.turns:
        turn.end.set_result(turn.text)
    await asyncio.gather(first.ended(3), second.ended(3))
    await until(lambda: len(first.answers + second.answers) == 6)
    assert sorted(first.answers + second.answers) == list("012345")
    assert len(agent.turns) == 6


async def test_a_list_has_one_turn_whichever_process_gets_its_messages(start, agent):
    first, second = await start(), await start()
    await first.send("one")
    turn = await agent.next_turn()
    await first.send("two")
    await second.send("three")
    await second.send("mine", BOB)
    assert (await agent.next_turn()).scope == BOB
    assert await turn.new_text() == "two\n\nthree"
    assert len(agent.turns) == 2


async def test_stop_works_from_another_process(chat, agent, elsewhere):
    await elsewhere.send("work")
    turn = await agent.next_turn()
    await turn.save("planning")
    await turn.tasks.call("TaskCreate", plan_of("Build"))
    assert await elsewhere.person().stop()
    await elsewhere.send("do this instead")
    assert (await agent.next_turn()).text == "do this instead"
    assert turn.end.cancelled()
    assert (chat.outcomes, await chat.statuses()) == (["stopped"], ["pending"])


async def test_a_removal_by_another_process_cancels_the_turn(chat, agent, service):
    await chat.send("work")
    turn = await agent.next_turn()
    await service.remove_user(ANN.platform, ANN.user)
    assert await chat.ended(1) == ["removed"]
    assert (turn.end.cancelled(), chat.answers, await chat.plan()) == (True, [], None)


async def test_a_crashed_turn_is_told_once_and_waits_for_continue(orphan, start, agent, clock):
    await orphan.save("began to deploy")
    first, second = await start(), await start()
    clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS)
    await until(lambda: first.answers + second.answers)
    assert turn_state.can_continue(await first.plan(), clock.seconds())
    assert (agent.turns, await first.statuses()) == ([], ["pending"])

    await first.send(None)
    turn = await agent.next_turn()
    assert (turn.text, turn.history) == (None, "began to deploy")
    [said] = first.answers + second.answers
    assert said.startswith("I was interrupted") and "Press Continue" in said
    with pytest.raises(TurnLost):
        await orphan.save("woke up too late")
    with pytest.raises(TurnLost):
        await orphan.tasks.call("TaskDelete", {"taskId": "1"})


async def test_a_message_that_the_model_never_answered_runs_again_after_a_crash(orphan, chat, agent, clock):
    clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS)
    turn = await agent.next_turn()
    turn.end.set_result("Deployed")
    await chat.ended(1)
    assert (turn.text, chat.answers) == ("deploy", ["Deployed"])


async def test_a_message_whose_turns_keep_dying_waits_for_its_writer(orphan, lists, start, agent, clock):
    queue = TurnQueue(lists, words_for(), Permissions())
    for tries in range(2, MOST_TRIES + 2):
        clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS)
        assert bool(await queue.claim((await lists.read(Address(ANN))).id)) == (tries <= MOST_TRIES)
    chat = await start()
    assert (await chat.next_answer()).startswith("I was interrupted")
    await chat.send("are you there?")
    assert (await agent.next_turn()).text == "deploy\n\nare you there?"


async def test_a_dead_turn_lapses_in_the_usual_time_after_the_clock_steps_back(orphan, chat, agent, clock):
    clock.advance(hours=-1)

    async def shortened():
        return (await chat.plan()).turn.lease_until == clock.seconds() + turn_state.HOSTED_LEASE_SECONDS

    await until(shortened)
    clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS)
    assert (await agent.next_turn()).text == "deploy"


async def test_stop_on_a_dead_turn_is_carried_out_by_the_next_runner(orphan, chat, clock):
    assert await chat.person().stop()
    clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS)

    async def settled():
        return not (await chat.plan()).turn.stopping

    await until(settled)
    assert (await chat.statuses(), chat.answers) == (["pending"], [])


async def test_a_shutdown_interrupts_turns_and_leaves_waiting_messages_to_others(start, agent):
    leaving = await start(max_turns=1)
    await leaving.send("work")
    turn = await agent.next_turn()
    await turn.save("begun")
    await leaving.send("mine", BOB)
    await leaving.runner.drain(30)
    assert turn.end.cancelled()
    await leaving.collect()
    assert leaving.answers == ["I was interrupted before I could finish. Write to me to try again."]
    staying = await start()
    assert (await agent.next_turn()).text == "mine"
    assert staying.typing == {BOB}


async def test_an_outside_agent_that_takes_the_list_ends_the_hosted_turn(chat, agent, service, clock):
    await chat.send("work")
    turn = await agent.next_turn()
    await service.tasks(ANN).begin_turn()
    await chat.ended(1)
    assert turn.end.cancelled()
    assert (await chat.plan()).in_turn(clock.seconds())


async def test_a_turn_outlasts_a_restart_of_postgresql(postgres, agent):
    async with taskcard.connect(postgres.new_database()) as service, chatting(lists_of(service), agent) as chat:
        await chat.send("work")
        turn = await agent.next_turn()
        await asyncio.to_thread(postgres.stop)
        saving = asyncio.create_task(turn.save("kept"))
        await asyncio.to_thread(postgres.start)
        await saving
        turn.end.set_result("done")
        assert await chat.next_answer() == "done"
        await chat.send("again")
        assert (await agent.next_turn()).history == "kept"
