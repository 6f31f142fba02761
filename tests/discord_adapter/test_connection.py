"""Logging in, the gateway and its shards, and what doctor says."""

import threading

import pytest

from taskcard.delivery.errors import Unavailable
from taskcard.errors import SetupError
from taskcard.platform import findings_of
from taskcard_discord.client import LOGINS_KEPT_IN_RESERVE
from taskcard_discord.connection import DiscordConnection
from tests.contract.acts import in_background
from tests.discord_adapter.running import Bot

pytestmark = pytest.mark.slow


@pytest.fixture
async def idle(fake, service):
    """A bot that has not begun to connect."""
    bot = Bot(fake, service)
    yield bot
    await bot.connection.close()


async def heartbeats_end(fake):
    """The thread of a socket that never logged in ends only at its next beat, for which it needs the event loop."""
    await fake.until(lambda: not any(thread.name.startswith("keep-alive") for thread in threading.enumerate()))


async def examine(fake, token=None, **options):
    connection = DiscordConnection(token or fake.token, **{"api_url": fake.api_url} | options)
    try:
        findings = await findings_of(connection.examine())
    finally:
        await connection.close()
    return ["\n".join(finding.text for finding in findings if finding.ok is ok) for ok in (True, False)]


async def test_only_our_command_is_registered_and_no_privileged_intent_is_asked_for(fake, service):
    theirs = fake.commands["weather"] = {"id": "1", "name": "weather"}
    async with Bot(fake, service, language="cs"):
        fake.gateway.drop(4000)
        await fake.until(lambda: fake.gateway.resumes)
    assert (list(fake.commands), fake.commands["weather"]) == (["weather", "tasks"], theirs)
    assert [call.route for call in fake.calls if "command" in call.route] == ["upsert_command"]
    assert "úkoly" in fake.commands["tasks"]["description"]
    assert [identify.intents for identify in fake.gateway.identifies] == [4609]


async def test_a_refused_command_does_not_stop_the_bot(fake, service, ann, caplog):
    fake.faults.fail("upsert_command", 400, 30032)
    async with Bot(fake, service) as bot:
        await ann.dm("Hello")
        assert await bot.heard() == ["Hello"]
    assert "did not take the /tasks command" in caplog.text


async def test_cards_go_out_from_a_process_that_does_not_listen(fake, idle, ann):
    await idle.open()
    async with in_background(idle.delivery.run()):
        await idle.tasks(ann).call("TaskCreate", {"subject": "Test", "description": "All of it"})
        await fake.until(lambda: fake.channel.pinned)
    assert fake.gateway.identifies == []


async def test_an_outage_at_the_start_passes_and_a_bad_token_does_not(fake, idle):
    fake.faults.fail("me", 503)
    with pytest.raises(Unavailable):
        await idle.open()
    await idle.open()
    token, fake.token = fake.token, "reset"
    with pytest.raises(SetupError, match="DISCORD_BOT_TOKEN") as raised:
        await idle.connection.listen()
    assert token not in str(raised.value)


@pytest.mark.parametrize("code", [None, 4000])
async def test_what_was_said_while_the_socket_was_down_arrives_without_a_login(fake, bot, ann, code):
    fake.gateway.drop(code)
    await ann.dm("Meanwhile")
    await fake.until(lambda: bot.turns.prompts and bot.connection.is_listening)
    assert (await bot.heard(), len(fake.gateway.identifies)) == (["Meanwhile"], 1)


async def test_it_can_listen_again_after_it_was_stopped(fake, idle, ann):
    await idle.open()
    for text in ("One", "Two"):
        async with in_background(idle.connection.listen()):
            await fake.until(lambda: idle.connection.is_listening)
            await ann.dm(text)
            await fake.until(lambda text=text: text in [prompt.text for prompt in idle.turns.prompts])
        assert not idle.connection.is_listening
        await fake.until(lambda: not fake.gateway.connected)


@pytest.mark.parametrize(("code", "names"), [(4004, "DISCORD_BOT_TOKEN"), (4010, "SHARD_COUNT"), (4011, "SHARD_COUNT")])
async def test_a_final_close_is_a_setup_error_after_one_login(fake, idle, code, names):
    fake.gateway.refuse_with = code
    await idle.open()
    with pytest.raises(SetupError, match=names):
        await idle.connection.listen()
    assert len(fake.gateway.identifies) == 1


async def test_the_last_logins_of_the_day_are_not_used(fake, idle):
    fake.gateway.logins_left, fake.gateway.logins_reset_after = LOGINS_KEPT_IN_RESERVE + 1, 1800
    fake.gateway.heartbeat_interval = 1
    await idle.open()
    with pytest.raises(Unavailable, match="30 min"):
        async with in_background(idle.connection.listen()) as listening:
            await fake.until(lambda: idle.connection.is_listening)
            fake.gateway.drop(4009, resumable=False)  # discord.py would log in again by itself
            await fake.until(listening.done)
    with pytest.raises(Unavailable, match="30 min"):
        await idle.connection.listen()
    assert len(fake.gateway.identifies) == 1
    await heartbeats_end(fake)


async def test_it_can_be_stopped_in_the_midst_of_reconnecting(fake, service):
    fake.gateway.heartbeat_interval = 1
    async with Bot(fake, service):
        fake.gateway.drop(4009, resumable=False)
        await fake.until(lambda: fake.gateway.sockets_opened == 4)  # a probe, the first, the resume, and this one
    await heartbeats_end(fake)
    assert fake.gateway.connected == []


async def test_a_wrong_gateway_address_is_one_plain_error(fake, service):
    bot = Bot(fake, service, gateway_url=fake.gateway_url + "/wrong")
    try:
        await bot.open()
        with pytest.raises(Unavailable, match="out of reach"):
            await bot.connection.listen()
    finally:
        await bot.connection.close()
    assert "does not serve" in fake.violations.pop()


async def test_each_shard_hears_its_own_servers_and_the_first_hears_direct_messages(fake, service, ann):
    even, odd = (fake.add_channel("general", fake.add_guild("server", shard=(shard, 2))) for shard in (0, 1))
    async with (
        Bot(fake, service, shard_ids=[0], shard_count=2) as first,
        Bot(fake, service, shard_ids=[1], shard_count=2) as second,
    ):
        for channel, text in (even, "even"), (odd, "odd"), (ann.dm_channel, "direct"):
            await ann.mention(channel, text)
        await fake.until(lambda: len(first.turns.prompts + second.turns.prompts) == 3)
    assert [{prompt.text for prompt in bot.turns.prompts} for bot in (first, second)] == [{"even", "direct"}, {"odd"}]


async def test_without_a_setting_it_runs_as_many_shards_as_discord_asks_for(fake, service):
    fake.gateway.shards = 2
    async with Bot(fake, service):
        await fake.ready(sessions=2)
    assert [identify.shard for identify in fake.gateway.identifies] == [(0, 2), (1, 2)]


def test_shards_have_leases_of_their_own_and_share_the_daily_logins():
    def exclusive(**shards):
        return DiscordConnection("unused", **shards).exclusive

    halves = [exclusive(shard_ids=ids, shard_count=4) for ids in ([0, 1], [3, 2])]
    assert halves[0].lease != halves[1].lease == exclusive(shard_ids=[2, 3], shard_count=4).lease
    assert exclusive(shard_count=4).lease == exclusive().lease
    assert 86_400 / exclusive().login_gap < 1000
    assert sum(2 * 86_400 / half.login_gap for half in halves) < 1000


@pytest.mark.parametrize("typed", ["{}", " Bot {}\r\n"])
async def test_doctor_prints_an_invite_with_the_rights_needed_and_changes_nothing(fake, typed):
    good, bad = await examine(fake, typed.format(fake.token))
    assert (bad, f"client_id={fake.bot.id}" in good, "permissions=2252074691693568" in good) == ("", True, True)
    assert ({call.method for call in fake.calls}, fake.gateway.identifies) == ({"GET"}, [])


@pytest.mark.parametrize("content_switch", [False, True])
async def test_doctor_says_how_to_let_the_agent_read_and_calls_nothing_broken(fake, content_switch):
    fake.gateway.message_content = content_switch
    good, bad = await examine(fake)
    assert (bad, "Message Content Intent" in good, "Read Message History" in good) == ("", not content_switch, True)


async def test_doctor_says_how_to_mend_each_problem(fake):
    fake.guilds.clear()
    fake.interactions_url = "https://bot.example.com/interactions"
    fake.gateway.logins_left, fake.gateway.shards = 3, 4
    _, bad = await examine(fake, shard_count=2)
    for mend in ("Open the invite link", "Clear Interactions Endpoint URL", "keeps restarting", "SHARD_COUNT to 4"):
        assert mend in bad


async def test_doctor_tells_a_bad_token_from_a_bad_address_and_an_outage(fake):
    for token in ("wrong", "curly“quote", "two\nlines"):
        assert "Reset Token" in (await examine(fake, token))[1]
    fake.faults.fail("me", 503)
    assert "check the network" in (await examine(fake))[1]
    assert "/api/v10" in (await examine(fake, api_url=fake.api_url.removesuffix("/v10")))[1]
    assert "does not serve" in fake.violations.pop()
