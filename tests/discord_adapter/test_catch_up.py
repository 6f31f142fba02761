"""Messages that were written while no gateway session was open."""

import asyncio

import discord
import pytest

from taskcard.service.restore import restore
from taskcard_discord import catch_up, client, replay
from tests.contract.acts import in_background
from tests.discord_adapter.running import Bot

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def quickly(fake, clock, monkeypatch):
    fake.clock = clock.seconds
    monkeypatch.setattr(client, "SERVERS_WAIT_SECONDS", 0.2)
    monkeypatch.setattr(replay, "RETRY_PAUSES", (0, 0, 0))


async def replayed(bot):
    await bot.fake.until(lambda: not bot.connection._catch_up._replaying)
    return await bot.heard()


async def restarted(fake, service, **options):
    async with Bot(fake, service, **options) as bot:
        return await replayed(bot)


async def listen_on(bot, clock):
    """For longer than the margin."""
    for _ in range(20):
        clock.advance(seconds=catch_up.SAVE_SECONDS)
        await bot.connection._catch_up.advance()


async def talked_in(fake, service, user, *channels):
    async with Bot(fake, service) as bot:
        for channel in channels:
            await user.mention(channel, "tasks add Test")
        await bot.settle()


def channels_read(fake):
    """A thread is read once more, for what the agent is told of it."""
    return list(dict.fromkeys(call.channel_id for call in fake.calls_to("list_messages")))


async def test_what_was_said_to_the_bot_meanwhile_is_taken_once_and_in_order(fake, service, clock, ann):
    thread, unused, quiet = fake.add_thread("old"), fake.add_channel("unused"), fake.add_channel("quiet")
    await ann.mention(fake.channel, "Before the first start")
    clock.advance(seconds=1)
    await talked_in(fake, service, ann, fake.channel, ann.dm_channel, thread)
    await ann.mention(fake.channel, "Deploy")
    for _ in range(120):
        await ann.say(fake.channel, "To the others")
    await ann.mention(fake.channel, "Do not deploy")
    await ann.dm("Direct")
    await ann.mention(thread, "In a thread")
    await ann.mention(unused, "No list is here")
    fake.set_archived(thread, True)
    fake.faults.fail("list_messages", 503, channel=fake.channel)
    fake.faults.rate_limit("get_member")
    heard = await restarted(fake, service)
    assert sorted(heard) == ["Deploy", "Direct", "Do not deploy", "In a thread", "No list is here"]
    assert heard.index("Deploy") < heard.index("Do not deploy")
    assert await restarted(fake, service) == []
    assert fake.calls_to("*", quiet) == []


async def test_a_session_that_cannot_be_resumed_is_made_up_for(fake, service, ann, monkeypatch):
    async def at_once(self, shard_id, *, initial=False):
        pass

    monkeypatch.setattr(client.GatewayClient, "before_identify_hook", at_once)
    fake.gateway.heartbeat_interval = 1
    async with Bot(fake, service) as bot:
        await ann.dm("tasks add Test")
        await bot.settle()
        fake.gateway.drop(4009, resumable=False)
        await ann.dm("Meanwhile")
        await fake.until(lambda: bot.turns.prompts)
        assert (await replayed(bot), len(fake.gateway.identifies)) == (["Meanwhile"], 2)


async def test_a_new_message_waits_for_its_authors_missed_ones_and_for_nobody_elses(fake, service, ann, bob):
    await talked_in(fake, service, ann, fake.channel)
    await ann.mention(fake.channel, "Missed")
    stall = fake.faults.stall("get_member")
    async with Bot(fake, service) as bot:
        await ann.mention(fake.channel, "New")
        await fake.until(lambda: stall.hits)
        await bob.mention(fake.channel, "Another's")
        await fake.until(lambda: bot.turns.prompts)
        stall.clear()
        assert await replayed(bot) == ["Another's", "Missed", "New"]


async def test_a_stop_in_the_midst_leaves_the_rest_to_the_next_server(fake, service, clock, ann):
    await talked_in(fake, service, ann, fake.channel)
    await ann.mention(fake.channel, "Missed")
    clock.advance(hours=1)
    stall = fake.faults.stall("get_member")
    async with Bot(fake, service) as bot:
        await fake.until(lambda: stall.hits)
        await listen_on(bot, clock)
        await bot.connection._intake.drain(0)
        await fake.until(lambda: not bot.connection._catch_up._replaying)
        await listen_on(bot, clock)
    assert (bot.turns.prompts, await restarted(fake, service)) == ([], ["Missed"])


async def test_roles_admit_and_deny_and_unknown_ones_admit_nobody(fake, service, ann):
    staff, banned = fake.add_role("staff"), fake.add_role("banned")
    await talked_in(fake, service, ann, fake.channel)
    for name, roles in ("staff", [staff]), ("banned", [staff, banned]), ("stranger", []), ("left", [staff]):
        await fake.add_user(name, roles=roles).mention(fake.channel, name)
    left = fake.users.pop()
    assert await restarted(
        fake, service, allow=f"discord:{staff.id} discord:{left.id}", deny=f"discord:{banned.id}"
    ) == ["staff"]


async def test_what_was_refused_or_ignored_while_it_listened_stays_so(fake, service, clock, ann, bob):
    async with Bot(fake, service, allow=f"discord:{ann.id}") as bot:
        await ann.mention(fake.channel, "tasks add Test")
        await bob.mention(fake.channel, "Refused aloud")
        await bob.mention(fake.channel, "Refused in silence")
        edited = await ann.say(fake.channel, "To the others")
        edited.write({"content": f"<@{fake.bot.id}> Edited"})
        assert await bot.heard() == []
    assert await restarted(fake, service) == []


async def test_words_answer_only_a_question_that_came_before_them(fake, service, clock, ann):
    fake.gateway.message_content = True
    async with Bot(fake, service) as bot:
        await ann.say(fake.channel, "Lunch?")
        await bot.settle()
    clock.advance(seconds=1)
    tasks = bot.tasks(ann)
    async with in_background(tasks.ask("Which region?")) as answer:
        while not await bot.dispatcher.awaits_answer(str(ann.id), str(fake.channel.id)):
            await asyncio.sleep(0.01)
        await ann.say(fake.channel, "Europe")
        await restarted(fake, service)
        assert await answer == "Europe"


async def test_it_reads_from_shortly_before_it_last_listened_and_at_most_a_day_back(fake, service, clock, ann):
    async with Bot(fake, service) as bot:
        await ann.mention(fake.channel, "tasks add Test")
        await bot.settle()
        await listen_on(bot, clock)
    assert (await restarted(fake, service), fake.calls_to("list_messages")) == ([], [])
    await ann.mention(fake.channel, "Too old")
    clock.advance(hours=2)
    await ann.mention(fake.channel, "Recent")
    clock.advance(hours=23)
    assert await restarted(fake, service) == ["Recent"]


async def test_the_time_that_a_machine_slept_is_not_taken_for_listening(fake, service, clock, ann, monkeypatch):
    await talked_in(fake, service, ann, fake.channel)
    async with Bot(fake, service) as bot:
        await replayed(bot)
        monkeypatch.setattr(fake, "deliver", lambda *event: None)  # the socket is dead, and nobody knows yet
        await ann.mention(fake.channel, "Missed")
        clock.advance(hours=8)
        await bot.connection._catch_up.advance()
    assert await restarted(fake, service) == ["Missed"]


async def test_nothing_from_before_a_restore_is_read(fake, service, database_url, clock, ann):
    await talked_in(fake, service, ann, fake.channel)
    await ann.mention(fake.channel, "Perhaps done already")
    clock.advance(seconds=1)
    await restore(database_url, database_url)
    assert await restarted(fake, service) == await restarted(fake, service) == []


async def test_channels_that_cannot_be_read_hold_up_no_other(fake, service, ann, caplog):
    deleted, hidden, broken, busy = channels = [fake.add_channel(name) for name in "abcd"]
    await talked_in(fake, service, ann, *channels)
    for channel in channels:
        await ann.mention(channel, "Missed")
    for _ in range(replay.PAGES * 100):
        await ann.say(busy, "To the others")
    await ann.mention(busy, "Newest")
    fake.delete_channel(deleted)
    hidden.can_read_history = False
    fake.faults.fail("list_messages", 503, times=None, channel=broken)
    assert await restarted(fake, service) == ["Newest"]
    assert [len(fake.calls_to("list_messages", channel)) for channel in channels] == [0, 1, 4, replay.PAGES]
    assert all(str(channel.id) in caplog.text for channel in (deleted, broken, busy))


async def test_a_shard_reads_only_its_own_conversations(fake, service, ann):
    even, odd = (fake.add_channel("general", fake.add_guild("server", shard=(shard, 2))) for shard in (0, 1))
    await talked_in(fake, service, ann, even, odd, ann.dm_channel)
    await restarted(fake, service, shard_ids=[1], shard_count=2)
    for channel in even, odd, ann.dm_channel:
        await ann.mention(channel, str(channel.id))
    fake.calls.clear()
    assert await restarted(fake, service, shard_ids=[1], shard_count=2) == [str(odd.id)]
    assert {call.channel_id for call in fake.calls if call.method == "GET"} == {None, odd.id}


async def test_first_messages_are_read_after_those_to_lists_and_the_latest_first(
    fake, service, clock, ann, monkeypatch
):
    monkeypatch.setattr(replay, "UNLISTED_A_SHARD", 2)
    monkeypatch.setattr(replay, "_READERS", 1)
    old, new, thread = fake.add_channel("old"), fake.add_channel("new"), fake.add_thread("thread")
    await talked_in(fake, service, ann, fake.channel)
    for channel in fake.channel, old, thread, new:
        clock.advance(seconds=1)
        await ann.mention(channel, channel.name)
    assert await restarted(fake, service) == [fake.channel.name, "new", "thread"]
    assert channels_read(fake) == [fake.channel.id, new.id, thread.id]


async def test_no_call_is_spent_where_nothing_is_new_or_the_bot_cannot_read(fake, service, clock, ann):
    stale, hidden, no_history = (fake.add_channel(name) for name in "abc")
    hidden.denied = discord.Permissions(view_channel=True).value
    no_history.denied = discord.Permissions(read_message_history=True).value
    await ann.mention(stale, "Before the first start")
    clock.advance(seconds=1)
    await restarted(fake, service)
    for channel in hidden, no_history, fake.add_thread("thread", hidden), fake.channel:
        await ann.mention(channel, "Missed")
    assert (await restarted(fake, service), channels_read(fake)) == (["Missed"], [fake.channel.id])


@pytest.mark.parametrize(
    ("allowed", "denied", "read"),
    [
        ("channel", "", "channel thread"),
        ("role", "", "channel thread beside"),
        ("server", "channel", "beside"),
        ("user", "server", "elsewhere"),
        ("user channel", "user", "channel thread"),
    ],
)
async def test_no_call_is_spent_where_nobody_could_be_admitted(fake, service, allowed, denied, read):
    role = fake.add_role("staff")
    ann = fake.add_user("ann", roles=[role])
    places = {
        "channel": fake.channel,
        "thread": fake.add_thread("thread"),
        "beside": fake.add_channel("beside"),
        "elsewhere": fake.add_channel("elsewhere", fake.add_guild("another")),
    }
    named = places | {"role": role, "server": fake.guild, "user": ann}
    allow, deny = ([f"discord:{named[name].id}" for name in names.split()] for names in (allowed, denied))
    await restarted(fake, service)
    for channel in places.values():
        await ann.mention(channel, "Missed")
    heard = await restarted(fake, service, allow=allow, deny=deny)
    assert sorted(channels_read(fake)) == sorted(places[name].id for name in read.split())
    assert len(heard) == (0 if denied == "user" else len(read.split()))
    assert len(fake.calls_to("open_dm")) == (allowed == "user")


@pytest.mark.parametrize("is_direct", [False, True])
@pytest.mark.parametrize("is_ready", [False, True])
async def test_a_new_message_comes_after_a_missed_first_one(fake, service, ann, bob, monkeypatch, is_ready, is_direct):
    place, busy = ann.dm_channel if is_direct else fake.add_channel("unused"), fake.channel
    monkeypatch.setattr(replay, "_READERS", 1)
    await talked_in(fake, service, bob, busy)
    await ann.mention(place, "Missed")
    if not is_ready:
        monkeypatch.setattr(client, "SERVERS_WAIT_SECONDS", 3600)
    stall = fake.faults.stall("list_messages", channel=busy)  # so that its turn has not come
    async with Bot(fake, service, allow=f"discord:{ann.id}") as bot:
        await fake.until(lambda: stall.hits or not is_ready)
        await ann.mention(place, "New")
        await fake.until(lambda: "New" in [prompt.text for prompt in bot.turns.prompts])
        stall.clear()
        assert await (replayed(bot) if is_ready else bot.heard()) == ["Missed", "New"]


async def test_first_direct_messages_are_read_of_a_few_named_users_only(fake, service, ann, bob):
    silent, unknown = fake.add_user("silent"), 81384788765712384
    allow = [f"discord:{each}" for each in (unknown, ann.id, silent.id, fake.guild.id, "*")]
    await restarted(fake, service)
    await ann.dm("Named")
    await bob.dm("Not named")
    many = [f"discord:{unknown + n}" for n in range(replay.DIRECT_CHATS_OPENED - 1)]
    assert (await restarted(fake, service, allow=allow + many), fake.calls_to("open_dm")) == ([], [])
    assert await restarted(fake, service, allow=allow) == ["Named"]
    assert (len(fake.calls_to("open_dm")), channels_read(fake)) == (3, [ann.dm_channel.id])
    assert await restarted(fake, service, allow=allow) == []
