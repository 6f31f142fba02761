"""Steering an agent that has no hooks."""

from taskcard.tasks.model import Status
from tests.mcp_adapter.outside import ANN, BOB, UNSEEN, plan_of


async def test_a_message_goes_to_the_connected_agent_with_a_receipt(site, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    assert await site.write("Skip the <b>docs</b>") is None
    assert site.hosted.prompts == []
    assert UNSEEN in await site.notes()

    result = await site.call(token, "TaskList")
    assert '"Ann" wrote to you: "Skip the &lt;b&gt;docs&lt;/b&gt;"' in result.note
    assert UNSEEN in await site.notes()
    assert (await site.call(token, "TaskList")).note is None
    assert UNSEEN not in await site.notes()


async def test_with_no_card_the_receipt_is_a_reply(site, token):
    assert (await site.write("Start with the tests")).text == "Your agent will get this when it next checks in."
    assert "Start with the tests" in (await site.call(token, "TaskCreate", plan_of("One"))).note


async def test_other_people_and_a_disconnected_user_reach_the_built_in_agent(site, token):
    await site.write("From Bob", BOB)
    assert (await site.call(token, "TaskList")).note is None
    await site.type("disconnect")
    await site.write("From Ann")
    assert site.hosted.prompts == ["From Bob", "From Ann"]


async def test_no_message_is_cut_or_dropped(site, token):
    assert (await site.write("x" * 1_601)).refused
    texts = [message * 1_600 for message in "abcdefghij"]
    assert not any([(await site.write(text)).refused for text in texts])
    assert (await site.write("One too many")).refused
    for text in texts:
        assert text in (await site.call(token, "TaskList")).note


async def test_a_correction_is_told_once_and_stays(site, token):
    await site.call(token, "TaskCreate", plan_of("One", "Two", "Three"))
    await site.press("Done 2")
    asking = await site.type("delete 3")
    await site.dispatcher.press(ANN, next(b.data for row in asking.buttons for b in row if b.style == "danger"))
    result = await site.call(token, "TaskUpdate", {"taskId": "3", "status": "in_progress"})
    assert "Ann" in result.data["error"]
    assert '#2 "Two": completed it' in result.note
    assert 'deleted #3 "Three"' in result.note
    assert "private" not in result.note
    assert (await site.call(token, "TaskList")).note is None
    assert await site.subjects() == ["One", "Two"]


async def test_a_hold_is_an_approval_gate(site, token):
    await site.call(token, "TaskCreate", plan_of("Test", "Deploy"))
    await site.press("Hold 2")
    assert "next" not in (await site.call(token, "TaskUpdate", {"taskId": "1", "status": "completed"})).data
    start = {"taskId": "2", "status": "in_progress"}
    assert 'held by "Ann"' in (await site.call(token, "TaskUpdate", start)).data["error"]
    await site.press("Release 2")
    result = await site.call(token, "TaskUpdate", start)
    assert result.data["success"]
    assert "released the hold" in result.note


async def test_the_card_says_only_what_is_known(site, token, clock):
    await site.type("add By hand")
    assert "The agent has not been heard from yet." in await site.notes()
    await site.call(token, "TaskUpdate", {"taskId": "1", "status": "in_progress"})
    heard = clock()
    clock.advance(minutes=21)
    state = (await site.card()).notes[0]
    assert (state.text, state.moment) == ("The agent was last heard from", heard)
    assert list(await site.buttons()) == ["Hold…", "Manage"]
    assert (await site.type("stop")).refused
    assert (await site.plan()).tasks[1].status is Status.IN_PROGRESS
    await site.type("disconnect")
    assert await site.notes() == []


async def test_task_calls_stand_for_messages(site, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    *quiet, reminder = [(await site.call(token, "TaskList")).note for _ in range(10)]
    assert quiet == [None] * 9
    assert reminder.startswith("Task reminder")
    assert "private" not in reminder


async def test_a_plan_after_a_long_quiet_starts_afresh(site, token, clock):
    await site.call(token, "TaskCreate", plan_of("Old"))
    await site.call(token, "TaskUpdate", {"taskId": "1", "status": "completed"})
    clock.advance(minutes=30)
    await site.call(token, "TaskCreate", plan_of("New"))
    assert await site.subjects() == ["New"]
