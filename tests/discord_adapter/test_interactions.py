"""Clicks, forms, the command and its suggestions: each is answered once, in time, and in private."""

import discord
import pytest

from taskcard.platform import intake
from tests.contract.acts import SECRET, contents, database_busy, plan, secret_task, walk
from tests.contract.discord_stage import DiscordStage
from tests.core.lists import create, statuses, update
from tests.discord_adapter.running import Bot
from tests.fakes.discord.model import Button

THINKING, ACKNOWLEDGED, MODAL = 5, 6, 9


@pytest.mark.slow
async def test_clicks_and_commands_are_acknowledged_while_the_database_is_busy(fake, bot, ann, database_url, hurried):
    tasks = await bot.plan(ann)
    [card] = fake.channel.pinned
    with database_busy(database_url):
        done = await ann.click(card, "Done 2", wait=False)
        manage = await ann.click(card, "Manage", wait=False)
        command = await ann.slash(fake.channel, "tasks", text="done 3", wait=False)
        await fake.until(lambda: done.callback and manage.callback and command.callback)
        assert (done.callback, manage.callback, command.callback) == (ACKNOWLEDGED, THINKING, THINKING)
        assert done.answered_after >= intake.PATIENCE_SECONDS  # the store had its chance first
        assert command.thinking and manage.ephemeral and command.ephemeral
    await bot.settle()
    assert (SECRET in manage.text, command.text) == (True, "Done: #3 Document.")
    assert [(receipt.text, receipt.ephemeral) for receipt in done.messages] == [("Done: #2 Fix.", True)]
    assert list((await statuses(tasks)).values()) == ["in_progress", "completed", "completed", "pending"]


@pytest.mark.slow
async def test_a_form_that_comes_too_late_waits_behind_a_button(fake, bot, ann, database_url, hurried):
    with database_busy(database_url):
        command = await ann.slash(fake.channel, "tasks", text=" Add ", wait=False)
        await fake.until(lambda: command.thinking)
    await bot.settle()
    with database_busy(database_url):
        click = await ann.click(command.original, "Open")
    assert (command.ephemeral, click.callback, click.modal["title"]) == (True, MODAL, "Add tasks")


@pytest.mark.parametrize(("status", "code"), [(404, 10062), (400, 40060)], ids=["expired", "answered"])
async def test_a_click_that_cannot_be_acknowledged_still_counts(fake, bot, ann, caplog, status, code):
    tasks = await bot.plan(ann)
    fake.faults.fail("callback", status, code)
    click = await ann.click(fake.channel.pinned[0], "Done 2", wait=False)
    await bot.settle()
    assert (await statuses(tasks))[2] == "completed"
    assert str(code) in caplog.text and click.token not in caplog.text and "Traceback" not in caplog.text


@pytest.mark.parametrize(("status", "code"), [(401, 50027), (404, 10015)])
async def test_a_command_whose_answer_is_refused_still_counts(fake, bot, ann, caplog, status, code):
    fake.faults.fail("edit_answer", status, code)
    command = await ann.slash(fake.channel, "tasks", text="add Milk", wait=False)
    await bot.settle()
    assert "Milk" in fake.channel.pinned[0].text
    assert str(code) in caplog.text and command.token not in caplog.text and "Traceback" not in caplog.text


async def test_an_answer_takes_the_place_of_thinking_by_an_edit(fake, bot, ann):
    assert (await ann.slash(fake.channel, "tasks", text="add Milk")).text == "Added 1 task: #1."
    assert fake.calls_to("follow_up") == []


@pytest.mark.parametrize("lacking", ["view_channel", "send_messages"])
async def test_a_command_where_the_bot_may_not_post_says_why_there_is_no_card(fake, bot, ann, monkeypatch, lacking):
    rights, deliver = discord.Permissions.text() | discord.Permissions(view_channel=True), fake.deliver
    rights.update(**{lacking: False})
    limited = {"app_permissions": str(rights.value)}
    monkeypatch.setattr(fake, "deliver", lambda it, kind, sent, *more: deliver(it, kind, sent | limited, *more))
    answer = await ann.slash(fake.channel, "tasks", text="add Milk")
    assert answer.text.startswith("Added 1 task: #1.\nI cannot post here, so cards will not show.")
    assert (await ann.slash(ann.dm_channel, "tasks", text="add Milk")).text == "Added 1 task: #1."


async def test_a_command_that_comes_twice_counts_once(fake, bot, ann):
    fake.repeat(await ann.slash(fake.channel, "tasks", text="add Milk"))
    await bot.settle()
    assert len(await contents(bot.tasks(ann))) == 1
    assert "answered twice" in fake.violations.pop()


async def test_the_panel_changes_in_place_and_the_card_is_edited_with_the_bots_token(fake, bot, ann):
    await bot.plan(ann)
    [card] = fake.channel.pinned
    panel = (await ann.click(card, "Manage")).original
    assert panel.text.startswith("### Tasks · ann · 0 of 4 done\n**▶️ #1 Test**\n>>> zz-secret")
    click = await ann.click(panel, "Done 2")
    await bot.settle()
    assert (click.messages, "Reopen 2" in panel.labels, "1 of 4 done" in card.text) == ([], True, True)
    assert len(fake.calls_to("edit")) == 1


async def test_buttons_and_commands_of_others_get_no_answer(fake, bot, ann):
    await bot.plan(ann)
    fake.commands["weather"] = {"id": "1", "name": "weather"}
    await ann.click(fake.channel.pinned[0], Button("Vote", "poll:1", False), wait=False)
    await ann.slash(fake.channel, "weather", wait=False)
    await bot.settle()
    assert fake.calls_to("callback") == []


async def test_suggestions_are_verbs_and_then_the_persons_own_tasks(fake, bot, ann, bob):
    tasks = await bot.plan(ann)
    await update(tasks, 3, status="completed")
    assert list((await ann.suggestions(fake.channel, "tasks", text="RE")).values()) == [
        "reopen",
        "release",
        "retry",
        "rename",
    ]
    assert await ann.suggestions(fake.channel, "tasks", text="done d") == {"done 4 · Deploy": "done 4"}
    assert await ann.suggestions(fake.channel, "tasks", text="add Buy") == {}
    assert await bob.suggestions(fake.channel, "tasks", text="done ") == {}


async def test_suggestions_fit_any_list_and_strangers_get_none(fake, service, ann, bob):
    async with Bot(fake, service, allow=f"discord:{ann.id}") as bot:
        await create(bot.tasks(ann), *(secret_task("😀" * 500) for _ in range(60)))
        found = await ann.suggestions(fake.channel, "tasks", text="done")
        assert await bob.suggestions(fake.channel, "tasks", text="") == {}
    assert len(found) == 25 and all(len(label.encode("utf-16-le")) <= 200 for label in found)


async def test_a_suggestions_label_works_like_its_value(fake, bot, ann):
    tasks = await bot.plan(ann)
    assert (await ann.slash(fake.channel, "tasks", text="done 4 · Deploy")).text == "Done: #4 Deploy."
    await ann.slash(fake.channel, "tasks", text="rename 2 Fix · again")
    assert (await contents(tasks))[2].subject == "Fix · again"


async def test_mentions_in_a_command_are_stored_as_names(fake, bot, ann, bob):
    role = fake.add_role("crew")
    await ann.slash(fake.channel, "tasks", text=f"add Ask <@{bob.id}> and <@&{role.id}> in <#{fake.channel.id}>")
    assert (await contents(bot.tasks(ann)))[1].subject == "Ask @bob and @crew in #general"


async def test_a_refused_list_comes_back_to_be_copied(service):
    async with DiscordStage(service) as stage:
        tasks, typed = await plan(stage, "Test"), f"Buy *milk*\n{'x' * 201}"
        refusal = await stage.submit(stage.ann, await walk(stage, "Manage", "Add"), typed)
        assert (refusal.private, "The limit: 200" in refusal.text, refusal.text.endswith(typed)) == (True, True, True)
        assert len(await contents(tasks)) == 1
