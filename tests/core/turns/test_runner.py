"""One runner: from a stored message to one answer."""

import gc
import weakref
from dataclasses import replace

import pytest
from sqlalchemy import select

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions
from taskcard.errors import ListGone, TurnLost
from taskcard.i18n import words_for
from taskcard.service.lists import queue_topic
from taskcard.store.tables.chat import HISTORIES
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.turns.agent import TurnFailed
from taskcard.turns.messages import TurnRefused
from taskcard.turns.queue import MESSAGE_CHARACTERS, WAITING_PER_USER, TurnQueue
from tests.fakes.turns import ANN, BOB, Chat, plan_of, until


async def test_a_message_gets_one_answer_with_typing_meanwhile(chat, agent, clock):
    await chat.send("Hello\x00", message_id="7")
    turn = await agent.next_turn()
    assert (turn.scope, turn.text, turn.history, chat.typing) == (ANN, "Hello\ufffd", "", {ANN})
    assert (await chat.plan()).turn.can_stop(clock.seconds())
    turn.end.set_result("Hi")
    assert await chat.ended(1) == ["answered"]
    assert (chat.answers, chat.replies_to, chat.typing) == (["Hi"], ["7"], set())
    assert not (await chat.plan()).in_turn(clock.seconds())


async def test_history_is_per_user_and_can_be_dropped_without_the_list(chat, agent):
    await chat.send("one")
    turn = await agent.next_turn()
    await turn.tasks.call("TaskCreate", plan_of("Build"))
    await turn.save("remembered")
    with pytest.raises(TurnRefused, match="Stop it first"):
        await chat.forget(ANN)
    turn.end.set_result("ok")
    await chat.ended(1)

    async def history_for(scope):
        await chat.send("again", scope)
        turn, ended = await agent.next_turn(), len(chat.outcomes)
        turn.end.set_result("ok")
        await chat.ended(ended + 1)
        return turn.history

    assert [await history_for(ANN), await history_for(BOB)] == ["remembered", ""]
    await chat.forget(ANN)
    assert await history_for(ANN) == ""
    assert await chat.statuses() == ["in_progress"]


async def test_only_the_same_users_message_reaches_a_running_turn(chat, agent):
    await chat.send("first")
    anns = await agent.next_turn()
    await chat.send("second")
    await chat.send("mine", BOB)
    await chat.send("third", message_id="3")
    bobs = await agent.next_turn()
    assert (bobs.scope, bobs.text) == (BOB, "mine")
    assert [await anns.new_text(), await anns.new_text()] == ["second\n\nthird", None]
    await anns.save("all three")
    await chat.send("too late")
    anns.end.set_result("ok")
    assert (await agent.next_turn()).text == "too late"
    assert chat.replies_to == ["3"]


async def test_past_the_cap_turns_wait_in_order(start, agent, clock):
    chat = await start(max_turns=1)
    await chat.send("0")
    turn = await agent.next_turn()
    for user in "321":
        clock.advance(seconds=1)
        await chat.send(user, replace(ANN, user=f"u{user}"))
    for ended, text in enumerate("321", 1):
        assert len(agent.turns) == ended
        turn.end.set_result("ok")
        turn = await agent.next_turn()
        assert turn.text == text


async def test_a_flooder_is_refused_and_leaves_room_for_others(start, agent):
    chat = await start(max_turns=4)
    for number in range(2):
        await chat.send("flood", replace(ANN, conversation=f"running {number}"))
        await agent.next_turn()
    for number in range(WAITING_PER_USER):
        await chat.send("flood", replace(ANN, conversation=f"waiting {number}"))
    with pytest.raises(TurnRefused, match=f"limit is {WAITING_PER_USER}"):
        await chat.send("flood")
    await chat.send("mine", BOB)
    assert (await agent.next_turn()).scope == BOB
    assert len(agent.turns) == 3


async def test_too_long_a_message_is_refused(chat):
    with pytest.raises(TurnRefused, match=str(MESSAGE_CHARACTERS)):
        await chat.send("x" * (MESSAGE_CHARACTERS + 1))
    assert await chat.plan() is None


async def test_stop_pauses_all_work_and_keeps_what_the_agent_has_not_read(chat, agent):
    await chat.send("work")
    turn = await agent.next_turn()
    await turn.save("planning")
    await turn.tasks.call("TaskCreate", plan_of("Build", "Ship"))
    subagent = await turn.subagent("explore")
    await subagent.begin_turn()
    await subagent.call("TaskCreate", plan_of("Read"))
    await chat.send("and also this")
    assert await chat.person().stop()
    assert await chat.ended(1) == ["stopped"]
    assert turn.end.cancelled()
    assert (await chat.statuses(), await chat.statuses("explore-1")) == (["pending", "pending"], ["pending"])
    with pytest.raises(TurnLost):
        await turn.tasks.call("TaskUpdate", {"taskId": "1", "status": "completed"})

    await chat.send(None)
    following = await agent.next_turn()
    assert following.text == "and also this"
    assert '"Ann" stopped your turn' in await following.tasks.begin_turn()
    assert chat.answers == []


async def test_pressing_continue_twice_starts_one_turn(chat, agent):
    await chat.send(None)
    await chat.send(None)
    turn = await agent.next_turn()
    await chat.send(None)
    turn.end.set_result("ok")
    await chat.ended(1)
    await chat.send("next")
    assert (await agent.next_turn()).text == "next"


@pytest.mark.parametrize(
    ("error", "said"),
    [(TurnFailed("No luck."), "No luck."), (ValueError("private words"), "Something went wrong on our side.")],
)
async def test_a_failure_is_one_message_and_offers_continue(chat, agent, clock, caplog, error, said):
    await chat.send("work")
    turn = await agent.next_turn()
    await turn.tasks.call("TaskCreate", plan_of("Build"))
    turn.end.set_exception(error)
    assert await chat.ended(1) == ["failed"]
    assert chat.answers == [f"{said} Your tasks are kept. Press Continue on the card, or write to me."]
    assert turn_state.can_continue(await chat.plan(), clock.seconds())
    assert "private words" not in caplog.text


async def test_a_daily_cap_refuses_at_once_and_starts_over_at_midnight(start, agent, clock):
    chat = await start(permissions=Permissions(broad={"daily_turns": 2}), language="cs")
    for number in (1, 2):
        await chat.send("work", replace(ANN, conversation=str(number)), Admission.BROAD)
        (await agent.next_turn()).end.set_result("ok")
        await chat.ended(number)
    await chat.lists.remove_conversation("telegram", "1")
    with pytest.raises(TurnRefused, match="limit 2 tahy denně"):
        await chat.send("work", ANN, Admission.BROAD)
    await chat.send("mine", BOB, Admission.BROAD)
    assert (await agent.next_turn()).scope == BOB
    clock.advance(days=1)
    await chat.send("work", ANN, Admission.BROAD)
    assert (await agent.next_turn()).rights.allow == ("TaskCreate", "TaskList", "TaskGet", "TaskUpdate", "TaskDelete")


async def test_messages_that_waited_cannot_outrun_the_daily_cap(start, agent, lists):
    permissions = Permissions(named={"daily_turns": 1})
    stopped = Chat(lists, agent, permissions=permissions)
    for conversation in "abc":
        await stopped.send("work", replace(ANN, conversation=conversation))
    chat = await start(permissions=permissions)
    await until(lambda: len(chat.answers) == 2 and agent.turns)
    assert all("limit of 1 turn a day" in answer for answer in chat.answers)
    assert len(agent.turns) == 1


@pytest.mark.parametrize(("removal", "key"), [("remove_user", ANN.user), ("remove_conversation", ANN.conversation)])
async def test_a_removal_cancels_the_turn_first(chat, agent, removal, key):
    await chat.send("work")
    turn = await agent.next_turn()
    await turn.save("secret")
    await chat.send("other", replace(BOB, conversation="elsewhere"))
    other = await agent.next_turn()
    await getattr(chat.lists, removal)("telegram", key)
    assert turn.end.cancelled() and not other.end.done()
    with pytest.raises(ListGone):
        await turn.tasks.call("TaskCreate", plan_of("Late"))
    assert (await chat.plan(), chat.answers, chat.outcomes) == (None, [], ["removed"])
    await chat.send("back")
    assert (await agent.next_turn()).history == ""


@pytest.mark.slow
async def test_a_turn_follows_its_conversation_when_it_moves(chat, agent):
    await chat.send("work")
    turn = await agent.next_turn()
    await chat.lists.move_conversation("telegram", ANN.conversation, "-100")
    await until(lambda: turn.scope.conversation == "-100")
    assert not (await turn.tasks.call("TaskCreate", plan_of("Build"))).is_error
    assert await chat.statuses(scope=turn.scope) == ["in_progress"]


@pytest.mark.slow
async def test_a_long_turn_renews_its_lease(chat, agent, clock):
    await chat.send("work")
    await agent.next_turn()
    clock.advance(seconds=20)

    async def renewed():
        return (await chat.plan()).turn.lease_until == clock.seconds() + turn_state.HOSTED_LEASE_SECONDS

    await until(renewed)


async def test_nothing_of_a_finished_turn_stays_in_memory(chat, agent):
    await chat.send("work")
    turn = await agent.next_turn()
    turn.end.set_result(" ")
    await chat.ended(1)
    assert chat.answers == ["I have finished, and have nothing to add."]
    remains = weakref.ref(turn)
    del turn, agent.turns[:]
    await until(lambda: gc.collect() >= 0 and remains() is None)


async def test_a_failed_turn_returns_running_tasks_to_pending_and_keeps_what_was_never_answered(chat, agent):
    await chat.send("work")
    turn = await agent.next_turn()
    await turn.tasks.call("TaskCreate", plan_of("Build"))
    turn.end.set_exception(TurnFailed("No luck."))
    await chat.ended(1)
    assert await chat.statuses() == ["pending"]
    await chat.send("again")
    assert (await agent.next_turn()).text == "work\n\nagain"


async def test_stop_without_a_card_says_that_a_message_was_not_read(chat, agent):
    await chat.send("work")
    await (await agent.next_turn()).save("thinking")
    await chat.send("staging, not production")
    await chat.person().stop()
    assert await chat.next_answer() == "The agent has not read your last message. It comes with the next turn."


async def test_a_turn_that_waits_for_a_place_says_so_once_and_can_be_stopped(start, agent, clock):
    chat = await start(max_turns=1)
    await chat.send("first")
    turn = await agent.next_turn()
    await chat.send("mine", BOB, message_id="9")
    clock.advance(seconds=6)
    assert "busy with other conversations" in await chat.next_answer()
    assert ([button["label"] for button in chat.messages[0]["buttons"]], chat.replies_to) == (["Stop"], ["9"])
    assert await chat.person(BOB).stop()
    turn.end.set_result("ok")
    await chat.ended(1)
    await chat.send("later")
    turn = await agent.next_turn()
    assert (turn.text, len(chat.answers)) == ("later", 2)
    turn.end.set_result("ok")
    await chat.send("now", BOB)
    assert (await agent.next_turn()).text == "mine\n\nnow"


async def test_what_people_saw_of_a_stopped_answer_is_kept(start, agent):
    chat = await start(wants_drafts=True)
    await chat.send("work")
    await (await agent.next_turn()).draft("Half of")
    await chat.person().stop()
    assert await chat.next_answer() == "Half of"


async def test_the_last_history_and_the_answer_are_stored_together(chat, agent):
    await chat.send("work")
    turn = await agent.next_turn()
    turn.save_at_end("asked and answered")
    assert await chat.lists.database.read(lambda c: c.scalar(select(HISTORIES.c.history))) is None
    turn.end.set_result("Done")
    assert await chat.next_answer() == "Done"
    await chat.send("more")
    following = await agent.next_turn()
    assert (following.text, following.history) == ("more", "asked and answered")


async def test_a_sub_agent_may_work_for_longer_than_a_lease(chat, agent, clock):
    await chat.send("work")
    subagent = await (await agent.next_turn()).subagent("explore")
    await subagent.begin_turn()
    queue, root = TurnQueue(chat.lists, words_for(), Permissions()), await chat.plan()
    await chat.lists.change(root.id, lambda change: turn_state.renew(change.task_list, change.now + 20))
    clock.advance(seconds=turn_state.HOSTED_LEASE_SECONDS + 1)
    assert await queue.due([ANN.platform]) == []


async def test_only_a_change_that_leaves_a_turn_to_start_wakes_the_runners(lists, agent, monkeypatch):
    chat, rung = Chat(lists, agent), []
    monkeypatch.setattr(lists.feed, "ring", rung.append)
    await lists.change(Address(ANN), lambda change: setattr(change.task_list, "title", "Trip"), create=True)
    assert rung == [ANN]
    await chat.send("work")
    assert queue_topic(ANN.platform) in rung
