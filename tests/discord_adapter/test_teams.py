"""Receipts, teams, moderators and the overview, as Discord carries them."""

import pytest

from taskcard.access.allow import AllowList
from tests.contract.acts import SECRET, RecordedTurns, assert_refused, card, cards, contents, plan
from tests.contract.discord_stage import DiscordStage
from tests.discord_adapter.running import Bot

pytestmark = pytest.mark.slow


@pytest.fixture
async def stage(service):
    async with DiscordStage(service, turns=RecordedTurns()) as stage:
        yield stage


async def only_ann(stage):
    await stage.restart(allow=AllowList.parse([f"discord:{stage.ann.id}"]))


async def make_team(stage):
    await stage.press(stage.ann, await stage.command(stage.ann, "team"), "Confirm")


async def test_a_receipt_is_private_and_makes_way_for_its_undo(stage):
    await stage.command(stage.ann, "add Buy milk")
    before = await card(stage)
    receipt = await stage.press(stage.ann, before, next(label for label in before.buttons if "Done" in label))
    assert (receipt.kind, receipt.private, list(receipt.buttons)) == ("toast", True, ["Undo"])
    undone = await stage.press(stage.ann, receipt, "Undo")
    assert (undone.id, undone.buttons) == (receipt.id, {})
    await stage.settle()
    assert [each.text for each in stage.messages()] == [before.text]


async def test_a_confirmed_question_goes_away(stage):
    question = await stage.command(stage.ann, "team")
    [confirm] = question.buttons
    assert (await stage.press(stage.ann, question, confirm)).kind == "nothing"
    assert int(question.id) not in stage.backend.messages[stage.channel.id]


async def test_a_teammate_reaches_the_channels_list_but_not_from_a_thread(stage):
    await plan(stage)
    await make_team(stage)
    panel = await stage.press(stage.bob, await card(stage), "Manage")
    assert (panel.kind, "Document" in panel.text, SECRET in panel.text) == ("screen", True, False)
    await stage.say(stage.bob, "Here")
    await stage.say(stage.bob, "There", stage.other_conversation)
    scopes = [prompt.scope for prompt in stage.turns.prompts]
    assert scopes == [stage.scope(stage.ann), stage.scope(stage.bob, stage.other_conversation)]


async def test_a_moderator_needs_no_entry_to_close_from_the_panel(stage):
    await only_ann(stage)
    await plan(stage)
    assert_refused(await stage.press(stage.bob, await card(stage), "Manage"), "belongs to Ann")
    await stage.make_moderator(stage.bob)
    panel = await stage.press(stage.bob, await card(stage), "Manage")
    assert SECRET not in panel.text
    await stage.press(stage.bob, panel, next(label for label in panel.buttons if "Close" in label))
    assert await cards(stage) == []


async def test_a_moderator_is_offered_the_cards_to_close(stage):
    await only_ann(stage)
    await plan(stage)
    await stage.make_moderator(stage.bob)
    choice = await stage.command(stage.bob, "close")
    assert "closed" in (await stage.press(stage.bob, choice, "Ann")).text
    assert await cards(stage) == []


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_reply_to_a_card_closes_it_only_for_a_moderator(stage, in_thread):
    await only_ann(stage)
    place = stage.thread if in_thread else stage.channel
    await plan(stage, conversation=str(place.id))
    shown = await card(stage, str(place.id))
    target = await stage.env.bot.get_channel(place.id).fetch_message(int(shown.id))

    async def close():
        await stage.actors[stage.bob.id].send(place, f"<@{stage.backend.bot_user.id}> tasks close", reply_to=target)
        return len(await cards(stage, str(place.id)))

    assert await close() == 1
    await stage.make_moderator(stage.bob)
    assert (await close(), stage.turns.prompts) == (0, [])


async def test_moderating_one_channel_gives_no_say_in_another(stage):
    await plan(stage, conversation=stage.other_conversation)
    await plan(stage)
    await stage.make_moderator(stage.bob)
    elsewhere = (await card(stage, stage.other_conversation)).buttons["Manage"]
    assert_refused(await stage.press(stage.bob, await card(stage), data=elsewhere), "belongs to Ann")


async def test_a_mention_assigns_and_neither_a_bot_nor_a_replys_ping_counts(fake, bot, ann, bob):
    tasks, carol = await bot.plan(ann), fake.add_user("carol")
    await ann.slash(fake.channel, "tasks", text=f"assign 2 <@{bob.id}>")
    await ann.reply(await carol.say(fake.channel, "Hello"), f"<@{fake.bot.id}> tasks assign 3 <@{bob.id}>")
    await bot.settle()
    await ann.slash(fake.channel, "tasks", text=f"assign 4 <@{fake.bot.id}>")
    assert [task.assignee for task in (await contents(tasks)).values()] == [None, str(bob.id), str(bob.id), None]


async def test_nothing_is_fetched_for_a_stranger(fake, service, ann, bob):
    fake.gateway.message_content = True
    async with Bot(fake, service, allow=[f"discord:{ann.id}"]) as bot:
        said = await ann.say(fake.channel, "Hello")
        await bob.reply(said, f"<@{fake.bot.id}> look", resolved=False)
        await bob.say(fake.channel, f"<@&{fake.guild.bot_role.id}> look")
        assert await bot.heard() == []
    assert fake.calls_to("get_message") == []
    assert "not allowed" in fake.channel.bot_messages[0].text


async def test_all_names_each_place_as_text_and_links_to_its_card(stage):
    stage.backend.get_channel(stage.thread.id).name = "@everyone *x*"
    direct = await stage.direct_conversation(stage.ann)
    for conversation in (stage.other_conversation, direct):
        await plan(stage, conversation=conversation)
    await stage.tasks(stage.ann, "404").call("TaskCreate", {"tasks": [{"subject": "Lost", "description": "x"}]})
    shown = (await stage.command(stage.ann, "all")).text.replace("«link_open»", "")
    in_thread, in_direct = await card(stage, stage.other_conversation), await card(stage, direct)
    assert f"#@everyone *x* https://discord.com/channels/{stage.guild.id}/{stage.thread.id}/{in_thread.id}" in shown
    assert f"https://discord.com/channels/@me/{direct}/{in_direct.id}" in shown
    assert "Lost\n404" in shown


@pytest.mark.parametrize("language", ["en", "cs"])
async def test_help_is_whole_and_the_first_suggestions_hold_what_matters(fake, service, ann, language):
    verbs = {"take", "assign", "undo", "log", "title", "all", "close", "team", "mine", "join", "stop", "help"}
    async with Bot(fake, service, language=language):
        assert verbs <= set((await ann.suggestions(fake.channel, "tasks", text="")).values())
        await ann.slash(fake.channel, "tasks", text="help")
    text = fake.channel.log[-1].text
    assert all(f"/tasks {verb}" in text for verb in verbs) and text.endswith("2-4.")
