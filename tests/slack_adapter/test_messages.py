"""Which messages reach the agent, as what text, and how the answer comes back."""

import asyncio

import pytest

from taskcard.access.allow import AllowList
from taskcard.tasks.model import Driver
from taskcard_slack import transport
from taskcard_slack.markup import unescape
from tests.contract.acts import asking, card, cards, contents, database_busy, plan, session
from tests.contract.answers import send_answer
from tests.fakes.slack.text import read, walk
from tests.fakes.slack.webapi import WebApi


async def heard(stage):
    await stage.handled()
    return [prompt.text for prompt in stage.turns.prompts]


async def test_a_message_is_answered_in_its_thread_and_a_plain_direct_message_in_place(stage, slack, ann):
    _, root = stage.place()
    top = (await ann.mention("at the top")).message
    await stage.handled()
    await ann.mention("in a thread", thread=root)
    await stage.handled()
    direct = (await ann.dm("in private")).message
    await stage.handled()
    await ann.reply(direct, "in a private thread")
    assert await heard(stage) == ["at the top", "in a thread", "in private", "in a private thread"]
    expected = [f"T0HOME/C0GENERAL/{top.ts}", stage.conversation, "T0HOME/D0ANN", f"T0HOME/D0ANN/{direct.ts}"]
    assert [prompt.scope.conversation for prompt in stage.turns.prompts] == expected
    assert {(prompt.scope.user, prompt.name) for prompt in stage.turns.prompts} == {(ann.id, "ann")}
    assert [call.args["user"] for call in slack.calls_to("users.info")] == [ann.id, slack.bob.id]  # he is in the thread


async def test_twin_and_retried_events_count_once_also_after_a_restart(stage, slack, ann):
    asked, command = await ann.mention("Do it"), await ann.mention("tasks add Milk", thread=stage.place()[1])
    await stage.handled()
    await stage.restart()
    for ack in (asked, asked.twin, command, command.twin):
        assert (await slack.redeliver(ack)).acked
    assert await heard(stage) == ["Do it"]
    assert (len(await contents(stage.tasks(stage.ann))), len(ann.ephemerals)) == (1, 1)


@pytest.mark.slow
async def test_a_message_is_not_acknowledged_before_it_is_stored(stage, slack, ann, bob, database_url, hurried):
    slack.deadlines = False  # Slack would send it again, which is the point
    with database_busy(database_url):
        message = asyncio.create_task(ann.dm("Hello"))
        await slack.until(lambda: any(socket.waiting for socket in slack.delivery.live))
        assert (await bob.command("/tasks add Milk")).acked  # after the store has had all the time that it gets
        assert not message.done()
    assert ((await message).acked, len(stage.turns.prompts)) == (True, 1)


async def test_joining_a_channel_frees_its_card_even_with_no_message_about_it(stage, slack):
    closed = slack.add_channel("closed", bot_is_member=False)
    key = f"{slack.team_id}/{closed.id}"
    await plan(stage, conversation=key)
    closed.bot_is_member = True
    joined = {"type": "member_joined_channel", "channel": closed.id, "channel_type": "C", "team": slack.team_id}
    await slack.send_event(joined | {"user": stage.bob.id})
    assert await cards(stage, key) == []
    await slack.send_event(joined | {"user": slack.bot_user_id})
    assert (await card(stage, key)).pinned


@pytest.mark.parametrize(
    ("entry", "teams", "admitted"),
    [("*", ["T0SIBLING", "T0HOME"], True), ("*", ["T0SIBLING"], False), ("E0GRID", ["T0SIBLING"], True)],
)
async def test_in_enterprise_grid_a_click_counts_by_all_of_a_persons_workspaces(
    stage, slack, ann, monkeypatch, entry, teams, admitted
):
    grid, usual = {"id": ann.id, "enterprise_id": "E0GRID", "teams": teams}, WebApi.users_info
    monkeypatch.setattr(WebApi, "users_info", lambda *call: {"user": usual(*call)["user"] | {"enterprise_user": grid}})
    await stage.restart(allow=AllowList.parse(f"slack:{entry}"))
    tasks = await plan(stage)
    ann.team_id = "T0SIBLING"
    await stage.press(stage.ann, await card(stage), "Done 2")
    assert (await contents(tasks))[2].is_open is not admitted


async def test_talk_among_people_other_bots_edits_and_deletions_start_nothing(stage, slack, ann, bob):
    chatter = (await ann.say("Lunch?")).message
    await bob.reply(chatter, "Yes")
    await ann.reply(chatter, "Good")
    await slack.other_bot.mention("Do it")
    await slack.other_bot.dm("Do it")
    await ann.edit(ann.write("Before", ann.dm_channel), "After")
    late_mention = ann.write("Before")
    late_mention.text = f"<@{slack.bot_user_id}> Before"
    await ann.edit(late_mention, "After")
    await ann.delete(late_mention)
    assert (await slack.send_event({"type": "reaction_added", "user": ann.id})).acked
    assert (await heard(stage), slack.history) == ([], [])


async def test_in_a_thread_that_they_began_with_the_agent_a_person_needs_no_mention(stage, slack, ann, bob):
    root = stage.place()[1]
    await session(stage, Driver.HOSTED).begin_turn()
    await ann.reply(root, "Go on")
    await ann.say(f"<@{bob.id}> what do you think?", thread=root, raw=True)
    await bob.reply(root, "Looks fine")
    await plan(stage, conversation=stage.other_conversation)  # kept by hand
    await ann.reply(stage.place(stage.other_conversation)[1], "A note to myself")
    assert await heard(stage) == ["Go on"]


async def test_a_reply_to_the_bots_own_message_is_for_the_bot(stage, slack, bob):
    await send_answer(stage, stage.scope(stage.ann, "T0HOME/C0GENERAL"), "Anything else?")
    await bob.reply(slack.bot_messages()[0], "One more thing")
    assert await heard(stage) == ["One more thing"]


async def test_the_agent_reads_names_and_characters(stage, slack, ann, bob):
    emoji = {"type": "emoji", "name": "+1", "unicode": "1f44d-1f3fd"}
    event = {"type": "message", "user": ann.id, "channel": ann.dm_channel.id, "ts": slack.next_ts()}
    text = f"<@{slack.bot_user_id}>, ask <@{bob.id}> if a &lt; b :+1::skin-tone-4: :our-logo:"
    parts = [{"type": "user", "user_id": slack.bot_user_id}, ", ask ", {"type": "user", "user_id": bob.id}]
    parts += [" if a < b ", emoji, " ", {"type": "emoji", "name": "our-logo"}]
    elements = [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}]
    await slack.send_event(event | {"text": text, "blocks": blocks})
    assert await heard(stage) == ["ask @bob if a < b 👍🏽 :our-logo:"]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<http://setup.py|setup.py>", "setup.py"),
        ("<https://example.com?a=1&amp;b=2>", "https://example.com?a=1&b=2"),
        ("<https://example.com|the docs>", "the docs (https://example.com)"),
        ("<mailto:a@example.com|a@example.com>", "a@example.com"),
        ("<#C1|general> <#C2|> <@U9>", "#general #C2 @U9"),
        ("<!here> <!subteam^S1|@crew>", "@here @crew"),
        ("&amp;lt; &lt;@U1&gt;", "&lt; <@U1>"),
    ],
)
def test_slacks_markup_is_undone(sent, typed):
    assert unescape(sent, {}) == typed


async def test_a_persons_messages_keep_their_order_while_their_name_is_looked_up(stage, slack, ann, hurried):
    lookup = slack.hold("users.info")
    first = asyncio.create_task(ann.dm("One"))
    await slack.until(lambda: slack.calls_to("users.info"))
    await asyncio.gather(first, ann.dm("Two"))  # Slack never gives the name
    lookup.set()
    assert await heard(stage) == ["One", "Two"]


@pytest.mark.parametrize(
    ("entry", "admitted"),
    [("*", {"ann"}), ("T0HOME", {"ann"}), ("U0OUTSIDER", {"outsider"}), ("C0SHARED", {"ann", "outsider"})],
)
async def test_the_wildcard_admits_nobody_from_another_workspace(stage, slack, ann, entry, admitted):
    await stage.restart(allow=AllowList.parse(f"slack:{entry}"))
    for person in (ann, slack.outsider):
        await person.mention(person.name, slack.shared)
    assert set(await heard(stage)) == admitted
    for person in (ann, slack.outsider):
        refusals = [f"slack:{person.id}" in whisper.visible_text for whisper in person.ephemerals]
        assert refusals == ([] if person.name in admitted else [True])
    assert all(prompt.scope.conversation.startswith("T0HOME/C0SHARED/") for prompt in stage.turns.prompts)


async def test_an_outsider_cannot_steer_a_shared_card_nor_pass_as_a_member_by_omission(stage, slack):
    await stage.restart(allow=AllowList.parse("slack:*"))
    thread = stage.new_thread(slack.shared)
    tasks = await plan(stage, conversation=thread)
    await stage.command(stage.ann, "share", thread)
    await slack.outsider.click((await card(stage, thread)).native, "Done 2")
    unmarked = {"type": "app_mention", "user": slack.outsider.id, "channel": slack.shared.id, "text": "Hello"}
    await slack.events.send(unmarked | {"ts": slack.next_ts()}, shared=True)
    assert (await heard(stage), (await contents(tasks))[2].is_open) == ([], True)
    assert ["not allowed" in whisper.visible_text for whisper in slack.outsider.ephemerals] == [True, True]


async def test_a_thread_shows_that_the_agent_works_until_its_answer_which_keeps_its_code_blocks(stage, slack):
    scope, code = stage.scope(stage.ann), [f"line_{number} = '<!channel>'" for number in range(400)]
    async with stage.delivery.working(scope):
        await slack.until(lambda: list(slack.statuses.values()) == ["is working…"])
    await send_answer(stage, scope, "```python\n" + "\n".join(code) + "\n```")
    parts = slack.bot_messages(thread=stage.place()[1])
    blocks = [node for part in parts for node in walk(part.blocks) if node["type"] == "rich_text_preformatted"]
    assert 1 < len(parts) == len(blocks) and "\n".join(map(read, blocks)).splitlines() == code
    assert (slack.statuses, stage.pings()) == ({}, [])
    assert not any(part.args["unfurl_links"] or part.args["unfurl_media"] for part in parts)


async def test_the_working_line_goes_after_a_turn_that_ends_with_no_message(stage, slack, monkeypatch):
    await stage.transport.typing(stage.conversation)
    monkeypatch.setattr(transport, "STATUS_SECONDS", 0.2)
    await stage.transport.typing(stage.conversation)
    await stage.transport.typing(await stage.direct_conversation(stage.ann))  # not a thread, so it has no such line
    await slack.until(lambda: len(slack.calls_to("assistant.threads.setStatus")) == 3)
    assert sorted(call.args["status"] for call in slack.calls_to("assistant.threads.setStatus")) == [
        "",
        "is working…",
        "is working…",
    ]


@pytest.mark.parametrize("way", ["in the thread", "at the top", "at the top with a mention", "under the question"])
async def test_an_answer_needs_no_mention(stage, slack, ann, way):
    is_thread = way == "in the thread"
    thread = stage.place()[1] if is_thread else None
    async with asking(stage, stage.tasks(stage.ann, None if is_thread else "T0HOME/C0GENERAL")) as answer:
        [question] = slack.bot_messages()
        await slack.bob.say("Lunch?", thread=thread)
        await ann.say(f"<@{slack.bob.id}> which one?", thread=thread, raw=True)
        write = ann.mention if "mention" in way else ann.say
        await write("Prague", thread=question if way == "under the question" else thread)
        assert await answer == "Prague"
    await ann.say("Only chatter", thread=thread)
    assert (await heard(stage), ann.ephemerals, slack.bob.ephemerals) == ([], [], [])
