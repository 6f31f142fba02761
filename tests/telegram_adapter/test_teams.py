"""Receipts, teams, moderators and the overview, as Telegram carries them."""

import pytest

from taskcard.access.allow import AllowList
from tests.contract.acts import SECRET, assert_refused, card, cards, contents, plan

pytestmark = pytest.mark.slow


async def allow(stage, key):
    await stage.restart(allow=AllowList.parse([f"telegram:{key}"]))


def labelled(seen, word):
    found = [label for label in seen.buttons if word in label]
    assert found, seen
    return found[0]


async def test_a_press_gets_a_banner_and_no_message(stage, ann):
    await plan(stage, "Test", "A subject that is much longer than any banner has time for")
    shown = await card(stage)
    receipt = await stage.press(stage.ann, shown, labelled(shown, "Done"))
    assert ("#2" in receipt.text, ann.answers[-1].show_alert) == (True, False), receipt
    assert (len(stage.group.bot_messages), ann.chat.bot_messages) == (1, [])


async def test_undo_works_on_a_receipt_in_the_group_and_on_one_in_private(stage):
    await allow(stage, stage.group.id)
    tasks = await plan(stage, "Test")
    in_group = await stage.command(stage.ann, "add Fix")
    await stage.press(stage.ann, in_group, "Undo")
    in_private = await stage.submit(stage.ann, await stage.command(stage.ann, "add"), "Deploy")
    assert [task.subject for task in (await contents(tasks)).values()] == ["Test", "Deploy"]
    await stage.press(stage.ann, in_private, "Undo")
    assert list(await contents(tasks)) == [1]


@pytest.mark.parametrize(("command", "opener"), [("team", "Manage"), ("team", "Hold…"), ("share", "Hold…")])
async def test_others_work_the_list_from_their_private_chat(stage, command, opener):
    await allow(stage, stage.group.id)
    tasks = await plan(stage)
    answer = await stage.command(stage.ann, command)
    if command == "team":
        await stage.press(stage.ann, answer, "Confirm")
    shown = await card(stage)
    screen = await stage.press(stage.bob, shown, labelled(shown, opener))
    assert (screen.kind, screen.private) == ("screen", True)
    if opener == "Manage":
        screen = await stage.press(stage.bob, screen, "More 2…")
    await stage.press(stage.bob, screen, labelled(screen, "Hold"))
    assert any(task.held_by for task in (await contents(tasks)).values())
    assert SECRET not in stage.user(stage.bob).chat.ever_shown


async def test_a_moderator_needs_no_entry_to_close_from_the_panel(stage):
    await allow(stage, stage.ann.id)
    await plan(stage)
    await stage.make_moderator(stage.bob)
    panel = await stage.press(stage.bob, await card(stage), "Manage")
    await stage.press(stage.bob, panel, labelled(panel, "Close"))
    assert await cards(stage) == []
    assert SECRET not in stage.user(stage.bob).chat.ever_shown
    assert len(stage.telegram.calls_to("getChatAdministrators")) <= 2  # three questions; the cache may expire once


@pytest.mark.parametrize("text", ["/tasks close", "@taskcard_bot tasks close"])
@pytest.mark.parametrize("who", ["owner", "deleting admin", "other admin", "member"])
async def test_a_reply_to_a_card_closes_it_only_for_a_moderator(stage, bob, who, text):
    await allow(stage, stage.ann.id)
    await plan(stage)
    if "admin" in who:
        stage.group.promote(bob, can_delete=who == "deleting admin")
    await (stage.group.members[0] if who == "owner" else bob).reply((await card(stage)).native, text)
    await stage.handled()
    assert len(await cards(stage)) == (0 if who in ("owner", "deleting admin") else 1)
    assert stage.turns.prompts == []


async def test_nobody_moderates_while_telegram_does_not_say(stage):
    await plan(stage)
    await stage.make_moderator(stage.bob)
    stage.telegram.faults.fail("getChatAdministrators")
    assert_refused(await stage.press(stage.bob, await card(stage), "Manage"), "belongs to Ann")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("/tasks assign 2", "bob"),
        ("@taskcard_bot tasks assign #2", "bob"),
        ("/tasks assign 2 @Some_User", "bob"),
        ("/tasks assign 2 me", "ann"),
        ("/tasks assign 2 @ann_user", "ann"),
        ("/tasks assign 2 @stranger", None),
        ('/tasks assign 2 <a href="tg://user?id={owner}">O</a>', "owner"),
    ],
)
async def test_a_reply_names_the_assignee_unless_the_text_names_another(stage, ann, bob, text, meant):
    tasks, (chat, topic) = await plan(stage), stage.place()
    await stage.command(stage.ann, "hold 3")
    ids = {"ann": str(ann.id), "bob": str(bob.id), "owner": str(chat.members[0].id)}
    await ann.send(text.format(**ids), chat, reply_to=await bob.send("I can", chat, topic=topic), html=True)
    await stage.handled()
    assert (await contents(tasks))[2].assignee == ids.get(meant)


async def test_all_names_each_place_as_text_and_links_to_its_card(stage, ann):
    stage.group.title = "<b> @some_user"
    basic = stage.telegram.group(ann, title="@some_user /stop", basic=True)
    for conversation in (stage.conversation, str(basic.id), await stage.direct_conversation(stage.ann)):
        await plan(stage, conversation=conversation)
    shown = await stage.command(stage.ann, "all")
    link = f"https://t.me/c/{stage.conversation.removeprefix('-100')}/{(await card(stage)).id}"
    assert [entity["url"] for entity in shown.native.entities if "url" in entity] == [link]
    assert {"<b> @some_user", "@some_user /stop", "Taskcard"} <= set(shown.text.splitlines())
    assert (shown.private, shown.native.mentioned, shown.native.spans("bot_command")) == (True, set(), [])


async def test_someone_whom_a_group_lets_in_can_turn_the_pages_of_all(stage):
    await allow(stage, stage.group.id)
    for number in range(7):
        await stage.command(stage.ann, f"add Job {number}", f"{stage.group.id}/{stage.group.new_topic()}")
    first = await stage.command(stage.ann, "all")
    second = await stage.press(stage.ann, first, list(first.buttons)[-1])
    assert (await stage.press(stage.ann, second, "Open 7")).kind == "screen"
