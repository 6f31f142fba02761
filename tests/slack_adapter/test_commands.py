"""`/tasks`, which cannot name a thread; `@bot tasks`, which cannot open a modal; and Slack's three seconds."""

import math

import pytest

from taskcard.tasks.model import Driver
from taskcard_slack import modals
from tests.contract.acts import SECRET, card, contents, database_busy, plan, session
from tests.core.lists import statuses

pytestmark = pytest.mark.slow

TOP = "T0HOME/C0GENERAL"


async def slash(stage, text, channel=None):
    person = stage.slack.ann
    return await stage.answer_to(person, person.command(f"/tasks {text}", channel))


async def test_a_mention_is_a_command_only_if_all_of_it_is_one(stage, ann):
    tasks, root = await plan(stage), stage.place()[1]
    for text in ("Tasks DONE #2", "/tasks hold 3", "tasks are piling up", "tasks done 4 and then rest"):
        await ann.mention(text, thread=root)
        await stage.handled()
    assert [whisper.visible_text for whisper in ann.ephemerals] == [
        "Done: #2 Fix.\n[Undo]",
        "On hold: #3 Document.\n[Undo]",
    ]
    assert {whisper.thread_ts for whisper in ann.ephemerals} == {root.ts}
    assert [prompt.text for prompt in stage.turns.prompts] == ["tasks are piling up", "tasks done 4 and then rest"]
    assert (await statuses(tasks))[4] == "pending"


async def test_in_a_thread_the_panel_opens_from_a_private_button(stage, slack, ann):
    await plan(stage)
    link = await stage.answer_to(ann, ann.mention("tasks", thread=stage.place()[1]))
    assert (list(link.buttons), SECRET in link.text) == (["Open"], False)
    assert SECRET in (await stage.press(stage.ann, link, "Open")).text
    assert not slack.ever_public(SECRET)


async def test_help_says_what_to_write_in_a_thread(stage):
    for answer in await slash(stage, "help"), await stage.command(stage.ann, "help"):
        assert answer.text.endswith("mention me and write: tasks done 3")


async def test_the_bare_command_offers_the_persons_own_lists(stage, clock):
    await plan(stage, "Older")
    assert "about Older" in (await slash(stage, "")).text  # an only list opens at once
    clock.advance(minutes=1)
    await plan(stage, "Newer", conversation=await stage.direct_conversation(stage.ann))
    await plan(stage, "Somebody else's", member=stage.bob)
    offer = await slash(stage, "")
    assert (list(offer.buttons), "Somebody" in offer.text) == (["Open 1", "Open 2"], False)
    assert offer.text.index("Newer") < offer.text.index("Older")
    assert "about Older" in (await stage.press(stage.ann, offer, "Open 2")).text


async def test_a_command_at_the_top_finds_the_one_thread_that_it_can_mean(stage, slack, ann):
    await plan(stage, conversation=stage.new_thread(slack.add_channel("elsewhere")))
    first = await plan(stage)
    assert "#2 Fix" in (await slash(stage, "done 2")).text
    assert "#3 Document" in (await stage.answer_to(ann, ann.mention("tasks done 3"))).text
    assert [task.id for task in (await contents(first)).values() if task.is_open] == [1, 4]


async def test_with_a_channel_list_and_a_working_thread_a_command_takes_the_one_that_fits_or_asks(stage, ann, clock):
    await slash(stage, "add Milk\nBread")
    clock.advance(minutes=1)
    thread, top = await plan(stage), stage.tasks(stage.ann, TOP)
    await session(stage, Driver.HOSTED).begin_turn()

    async def held():
        return [[task.id for task in (await contents(tasks)).values() if task.held_by] for tasks in (top, thread)]

    choice = await slash(stage, "hold 2")
    assert (choice.kind, len(choice.buttons), await held()) == ("screen", 2, [[], []])
    assert "#2 Fix" in (await stage.press(stage.ann, choice, next(iter(choice.buttons)))).text
    assert "#3 Document" in (await slash(stage, "hold 3")).text
    assert await held() == [[], [2, 3]]
    assert (await slash(stage, "stop")).text == "The agent is stopping…"


async def test_a_list_begun_by_a_mention_at_the_top_gets_its_card_in_a_thread(stage, slack, ann):
    asked = (await ann.mention("tasks add\n• Milk & eggs\n• Bread")).message
    await stage.handled()
    assert "#1 Milk & eggs\n⬜ #2 Bread" in (await card(stage, f"{TOP}/{asked.ts}")).text


async def test_where_the_bot_is_no_member_the_answer_comes_by_response_url_and_says_so(stage, slack):
    answer = await slash(stage, "add Milk", slack.add_channel("closed", bot_is_member=False))
    assert (answer.private, "Added 1 task: #1." in answer.text, "/invite me" in answer.text) == (True, True, True)


async def test_a_refusal_by_response_url_does_not_replace_the_card(stage, slack):
    await plan(stage)
    before = await card(stage)
    slack.fail("chat.postEphemeral", "user_not_in_channel")
    refusal = await stage.press(stage.bob, before, "Done 2")
    assert (refusal.kind, len(slack.calls_to("response_url"))) == ("toast", 1)
    assert (await card(stage)).text == before.text


async def test_clicks_and_commands_are_acknowledged_while_the_database_is_busy(
    stage, slack, ann, database_url, hurried
):
    tasks = await plan(stage)
    seen = (await card(stage)).native
    with database_busy(database_url):
        acks = [await ann.click(seen, "Done 2"), await ann.command("/tasks add")]
        await slack.until(lambda: ann.modal)
        assert (all(ack.acked for ack in acks), "One moment" in ann.modal.visible_text) == (True, True)
    await stage.handled()
    assert (ann.modal.title, (await statuses(tasks))[2]) == ("Add tasks", "completed")


async def test_a_click_and_a_command_are_stored_when_they_are_acknowledged_and_count_once(stage, slack, ann):
    tasks = await plan(stage)
    click = await ann.click((await card(stage)).native, "Done 2")
    assert (await statuses(tasks))[2] == "completed"
    command, own = await ann.command("/tasks add Milk"), stage.tasks(stage.ann, TOP)
    assert len(await contents(own)) == 1
    await stage.handled()
    await slash(stage, "reopen 2")
    for ack in (click, command):
        await slack.delivery.send(ack.kind, ack.request)
    assert ((await statuses(tasks))[2], len(await contents(own))) == ("pending", 1)


@pytest.mark.parametrize(("typed", "says"), [("Milk", "#5 Milk"), ("Milk\n" + "x" * 201, "The limit: 200")])
async def test_a_slow_submission_is_acknowledged_and_then_answered(stage, ann, database_url, hurried, typed, says):
    await plan(stage)
    await stage.press(stage.ann, await stage.press(stage.ann, await card(stage), "Manage"), "Add")
    with database_busy(database_url):
        await ann.submit({modals.FIELD: typed})
        assert "One moment" in ann.modal.visible_text
    await stage.handled()
    assert says in ann.modal.visible_text and "Milk" in ann.modal.visible_text  # a refused text is not lost


async def test_a_form_of_the_panel_leads_back_without_a_change(stage, ann):
    tasks = await plan(stage)
    seen, before = await card(stage), await contents(tasks)
    for label in ("Manage", "More 2…", "Rename", "◀ Back"):
        seen = await stage.press(stage.ann, seen, label)
    assert (ann.modal.title, "Rename" in seen.buttons, await contents(tasks)) == ("Task #2", True, before)


async def test_a_modal_that_did_not_open_is_explained(stage, slack):
    await plan(stage)
    slack.fail("views.open", "expired_trigger_id")
    assert "did not open the panel" in (await stage.press(stage.ann, await card(stage), "Manage")).text


@pytest.mark.parametrize(
    ("fault", "is_redrawn"),
    [
        ({"retry_after": 0}, True),
        ({"status": 502}, True),
        ({"error": "not_found"}, False),
        ({"error": "hash_conflict"}, False),
    ],
)
async def test_a_click_in_the_panel_counts_even_if_its_redrawing_is_refused(stage, slack, caplog, fault, is_redrawn):
    tasks = await plan(stage)
    panel = await stage.press(stage.ann, await card(stage), "Manage")
    slack.fail("views.update", **fault)
    assert ("Reopen 2" in (await stage.press(stage.ann, panel, "Done 2")).buttons) is is_redrawn
    assert (await statuses(tasks))[2] == "completed"
    assert "Traceback" not in caplog.text and SECRET not in caplog.text


async def test_without_the_scope_for_names_the_handle_stands_in(stage, slack):
    slack.fail("users.info", "missing_scope", times=math.inf)
    await slash(stage, "add Milk")
    await slash(stage, "add Eggs")
    assert (await card(stage, TOP)).text.startswith("Tasks · ann ·")
    assert len(slack.calls_to("users.info")) == 1


async def test_no_log_line_holds_a_description_or_a_token(stage, slack, caplog):
    caplog.set_level("DEBUG")
    await plan(stage)
    await stage.press(stage.ann, await stage.press(stage.ann, await card(stage), "Manage"), "More 2…")
    assert not any(secret in caplog.text for secret in (SECRET, slack.bot_token, slack.app_token))
