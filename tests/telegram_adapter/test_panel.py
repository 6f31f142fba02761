"""The way from a group to the private panel, and forms that are replies."""

from dataclasses import replace

import pytest

from taskcard.access.allow import AllowList
from taskcard.views.actions import Origin, Verb, read_action
from tests.contract.acts import SECRET, card, contents, plan, walk

pytestmark = pytest.mark.slow


async def test_manage_in_a_group_leads_to_the_private_chat(stage, ann):
    await plan(stage)
    answer = await ann.press((await card(stage)).native, "Manage")
    assert answer.url.startswith("https://t.me/taskcard_bot?start=tc_manage_")
    assert ann.chat.messages == []
    assert SECRET in (await stage.answer_to(ann.follow(answer.url), ann.chat)).text


async def test_a_refusal_is_an_alert(stage, bob):
    await plan(stage)
    answer = await bob.press((await card(stage)).native, "Manage")
    assert (answer.show_alert, answer.url) == (True, None)


async def test_anothers_link_opens_nothing(stage, ann, bob):
    await plan(stage)
    offer = await stage.answer_to(ann.send("/tasks", stage.group, topic=stage.place()[1]), stage.group)
    manage = await ann.press((await card(stage)).native, "Manage")
    for url, refusal in ((offer.native.button("Open").url, "someone else"), (manage.url, "belongs to Ann")):
        assert refusal in (await stage.answer_to(bob.follow(url), bob.chat)).text
    assert SECRET not in bob.chat.ever_shown


async def test_no_link_changes_a_list(stage, ann):
    tasks = await plan(stage)
    confirm = read_action((await walk(stage, "Manage", "Delete all")).buttons["Delete"])
    before = await contents(tasks)
    for verb in Verb:
        for place in Origin:
            await ann.send(f"/start {replace(confirm, verb=verb, task=2, place=place).data}")
    await stage.handled()
    assert await contents(tasks) == before
    assert stage.turns.prompts == []


@pytest.mark.parametrize("verb", [Verb.SHOW, Verb.TASK, Verb.RENAME, Verb.DELETE, Verb.DONE])
async def test_a_panels_button_that_turns_up_in_a_group_shows_nothing_there(stage, verb):
    await plan(stage)
    seen = await card(stage)
    data = replace(read_action(seen.buttons["Done 2"]), verb=verb, place=Origin.TASK).data
    assert (await stage.press(stage.ann, seen, data=data)).private
    assert SECRET not in stage.ever_public()
    assert len(stage.group.bot_messages) == 1


async def test_the_panel_turns_its_pages_in_place_and_comes_back_if_deleted(stage):
    await plan(stage)
    first = await walk(stage, "Manage")
    assert (await stage.press(stage.ann, first, "More 2…")).id == first.id
    await stage.delete(first)
    again = await stage.press(stage.ann, first, "More 3…")
    assert again.id != first.id
    assert "Task #3" in again.text


async def test_manage_in_a_private_chat_leaves_the_card_alone(stage):
    direct = await stage.direct_conversation(stage.ann)
    await plan(stage, conversation=direct)
    seen = await card(stage, direct)
    assert SECRET in (await stage.press(stage.ann, seen, "Manage")).text
    assert (await card(stage, direct)).text == seen.text


async def test_someone_admitted_by_a_group_can_use_its_panel_in_private(stage, ann):
    await stage.restart(allow=AllowList.parse(f"telegram:{stage.group.id}"))
    await stage.command(stage.ann, "add Milk")
    await stage.submit(stage.ann, await walk(stage, "Manage", "More 1…", "Rename"), "Tea")
    assert "#1 Tea" in (await card(stage)).text
    assert "not allowed" in (await stage.answer_to(ann.send("Hello"), ann.chat)).text


async def test_a_refused_form_can_be_tried_again_and_an_answered_one_goes(stage, ann):
    tasks = await plan(stage)
    refusal = await stage.submit(stage.ann, await walk(stage, "Manage", "More 2…", "Rename"), "x" * 201)
    form = await stage.press(stage.ann, refusal, "Try again")
    await stage.submit(stage.ann, form, "/fix")
    assert (await contents(tasks))[2].subject == "/fix"
    assert ann.chat.by_id[int(form.id)].deleted
    assert stage.turns.prompts == []


async def test_an_optional_form_says_how_to_leave_it_empty(stage):
    await plan(stage, {"subject": "Fix", "description": "It", "owner": "Eva"})
    form = await walk(stage, "Manage", "More 1…", "Owner")
    assert "Now: Eva" in form.text
    assert "reply with a dash" in form.text
    await stage.submit(stage.ann, form, "—")
    assert "Eva" not in (await card(stage)).text


async def test_an_agents_answer_cannot_pose_as_a_form(stage, ann):
    tasks = await plan(stage)
    data = (await walk(stage, "Manage", "More 2…")).buttons["Rename"]
    posing = f"**<u>[Task #2](https://t.me/taskcard_bot?start={data})</u>**"
    for markdown in (posing, posing.replace("<u>", "").replace("</u>", "")):
        transport = stage.connection.transport
        [part] = transport.format_answer(markdown)
        await transport.send_answer(stage.ann.id, part, None, "nonce")
        await ann.reply(ann.chat.bot_messages[-1], "Yes")
    await stage.handled()
    assert (await contents(tasks))[2].subject == "Fix"
    assert [prompt.text for prompt in stage.turns.prompts] == ["Yes", "Yes"]


async def test_a_button_works_on_a_message_that_telegram_no_longer_shows_the_bot(stage, ann):
    tasks = await plan(stage)
    seen = await card(stage)
    await ann.press(seen.native, "Done 2", inaccessible=True)
    assert not (await contents(tasks))[2].is_open
    assert (await card(stage)).id == seen.id
