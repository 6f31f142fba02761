"""Each of Discord's refusals as a core error, and what then becomes of the card."""

import pytest

from taskcard.delivery import errors
from taskcard.delivery.transport import Call
from taskcard.views.card import CardView
from taskcard_discord.errors import WHOLE_BOT
from tests.contract.acts import secret_task
from tests.contract.answers import send_answer
from tests.core.lists import create, update
from tests.discord_adapter.running import Bot
from tests.fakes.discord.gateway import GUILDS
from tests.fakes.discord.model import PERMISSIONS

pytestmark = pytest.mark.slow

VIEW = CardView("Tasks")
REFUSALS = [
    ("edit", 404, 10008, errors.MessageGone),
    ("pin", 404, 10008, errors.MessageGone),
    ("edit", 403, 50005, errors.Uneditable),
    ("delete", 403, 50013, errors.Uneditable),
    ("edit", 400, 30046, errors.RetryAfter),
    ("send", 400, 20016, errors.RetryAfter),
    ("edit", 401, 0, errors.RetryAfter),
    ("pin", 403, 50013, errors.NotAllowed),
    ("unpin", 403, 50013, errors.NotAllowed),
    ("pin", 400, 30003, errors.NotAllowed),
    ("send", 403, 50013, errors.ChatGone),
    *((route, 403, 50001, errors.ChatGone) for route in ("send", "edit", "pin", "delete")),
    ("send", 404, 10003, errors.ChatGone),
    ("send", 403, 50007, errors.ChatGone),
    ("send", 403, 50278, errors.ChatGone),
    ("edit", 400, 50083, errors.ChatGone),
    ("send", 403, 160005, errors.ChatGone),
    ("send", 400, 200000, errors.Rejected),
    ("send", 403, 200000, errors.Rejected),
    ("edit", 400, 50035, errors.Rejected),
    ("send", 413, 0, errors.Rejected),
    ("send", 400, 50006, errors.Rejected),
    *(("edit", status, 0, errors.Unavailable) for status in (404, 500, 502, 503, 504, 524)),
]


def calls(transport, channel):
    place = str(channel.id)
    return {
        "send": lambda: transport.post(place, VIEW, "nonce"),
        "edit": lambda: transport.edit(place, "1", VIEW),
        "pin": lambda: transport.pin(place, "1"),
        "unpin": lambda: transport.unpin(place, "1"),
        "delete": lambda: transport.delete(place, "1"),
    }


async def error_of(call):
    with pytest.raises(errors.PlatformError) as raised:
        await call
    return raised.value


async def test_each_refusal_has_its_error_after_one_request(fake, bot):
    for route, status, code, kind in REFUSALS:
        fake.calls.clear()
        fake.faults.fail(route, status, code)
        error = await error_of(calls(bot.connection.transport, fake.channel)[route]())
        assert (type(error), len(fake.calls)) == (kind, 1), (route, status, code)


async def test_a_429_names_its_budget_and_leaves_the_client_usable(fake, bot):
    send = calls(bot.connection.transport, fake.channel)["send"]
    for options, budget in ({}, None), ({"code": 20016}, None), ({"is_global": True}, WHOLE_BOT.key):
        fake.faults.rate_limit("send", 900.5, **options)
        error = await error_of(send())
        assert (error.seconds, error.budget) == (900.5, budget)
    fake.faults.fail("send", 429)  # as Discord's firewall answers
    assert (await error_of(send())).budget == WHOLE_BOT.key
    assert await send() == str(fake.channel.messages[0].id)


async def test_a_limit_that_discord_announces_is_kept_without_a_refusal(fake, bot):
    fake.faults.enforce_limits(1, per=3600)
    transport = bot.connection.transport
    await transport.post(str(fake.channel.id), VIEW, "a")
    assert (await error_of(transport.post(str(fake.channel.id), VIEW, "b"))).seconds > 3000
    await transport.post(str(fake.add_channel("elsewhere").id), VIEW, "c")
    assert [call.status for call in fake.calls_to("send")] == [200, 200]


@pytest.mark.parametrize("key", ["general", "1/../../users/@me", "１２", "1" * 21])
async def test_a_key_that_is_no_address_makes_no_request(fake, bot, key):
    fake.calls.clear()
    assert isinstance(await error_of(bot.connection.transport.post(key, VIEW, "nonce")), errors.ChatGone)
    assert fake.calls == []


async def test_budgets_are_shared_as_discord_shares_them(bot):
    budgets = bot.connection.transport.budgets
    assert budgets(Call.PIN, "1") == budgets(Call.UNPIN, "1")
    assert set(budgets(Call.EDIT, "1")) & set(budgets(Call.EDIT, "2")) == {WHOLE_BOT}
    assert set(budgets(Call.EDIT, "1")) & set(budgets(Call.POST, "1")) == {WHOLE_BOT}
    assert [budget.calls / budget.seconds for budget in budgets(Call.EDIT, "1")] == [1, 45]


async def test_a_post_whose_answer_was_lost_is_not_doubled(fake, bot, ann):
    fake.faults.lose_answer("send")
    await bot.plan(ann)
    first, again = fake.calls_to("send")
    assert (first.lost, first.json["nonce"]) == (True, again.json["nonce"])
    assert [message.pinned for message in fake.channel.bot_messages] == [True]


async def test_an_answer_whose_receipt_was_lost_is_not_doubled(fake, bot, ann):
    fake.faults.lose_answer("send")
    await send_answer(bot, bot.scope(ann), "Done.")
    assert ([message.text for message in fake.channel.messages], len(fake.calls_to("send"))) == (["Done."], 2)


async def test_a_card_deleted_before_its_lost_post_was_repeated_gets_a_new_nonce(fake, bot, ann):
    stall = fake.faults.stall("send")
    stall.loses_answer = True
    await create(bot.tasks(ann), secret_task("Test"))
    [first] = await fake.until(lambda: fake.channel.bot_messages)
    await ann.delete(first)
    stall.clear()
    await bot.settle()
    [second] = fake.channel.pinned
    assert second.nonce != first.nonce


async def test_a_failed_edit_is_repeated_as_an_edit(fake, bot, ann):
    tasks = await bot.plan(ann)
    fake.faults.fail("edit", 502)
    await update(tasks, 1, status="completed")
    await bot.settle()
    assert "1 of 4 done" in fake.channel.pinned[0].text
    assert (len(fake.calls_to("send")), len(fake.calls_to("edit"))) == (1, 2)


@pytest.mark.parametrize(("status", "code"), [(400, 200000), (400, 50035)])
async def test_refused_content_is_not_sent_again_nor_answered_with_a_new_message(fake, bot, ann, status, code):
    tasks = await bot.plan(ann)
    fake.faults.fail("edit", status, code)
    for task_id in (1, 2):
        await update(tasks, task_id, status="completed")
        await bot.settle()
    assert "2 of 4 done" in fake.channel.pinned[0].text
    assert (len(fake.calls_to("send")), len(fake.calls_to("edit"))) == (1, 2)


@pytest.mark.parametrize(("code", "shares_the_wait"), [(0, True), (30046, False)], ids=["channel", "old-message"])
async def test_a_429_holds_up_only_what_it_is_about(fake, service, clock, ann, bob, code, shares_the_wait):
    elsewhere = fake.add_channel("elsewhere")
    async with Bot(fake, service, metered=True) as bot:
        anns, bobs, other = await bot.plan(ann), await bot.plan(bob), await bot.plan(ann, elsewhere)
        first, second, third = *fake.channel.pinned, *elsewhere.pinned
        clock.advance(minutes=61)
        refusal = fake.faults.rate_limit("edit", 900, code=code, channel=fake.channel)
        await update(anns, 1, status="completed")
        await fake.until(lambda: refusal.hits)
        for task_id in (1, 2):  # by the second edit, the refusal has long been recorded
            await update(other, task_id, status="completed")
            await fake.until(lambda done=task_id: f"{done} of 4" in third.text)
        await update(bobs, 1, status="completed")
        await update(other, 3, status="completed")
        await fake.until(lambda: "3 of 4" in third.text and (shares_the_wait or "1 of 4" in second.text))
        assert ("0 of 4" in first.text, "0 of 4" in second.text) == (True, shares_the_wait)

        clock.advance(seconds=901)
        await bot.settle()
    assert all("1 of 4" in card.text for card in (first, second))
    assert len(fake.calls_to("send", fake.channel)) == 2


@pytest.mark.parametrize(("status", "code"), [(403, 50013), (400, 30003)])
async def test_without_a_pin_the_card_works_and_says_so_once(fake, bot, ann, status, code):
    fake.faults.fail("pin", status, code, times=None)
    tasks = await bot.plan(ann)
    await update(tasks, 1, status="completed")
    await ann.slash(fake.channel, "tasks", text="card")
    await bot.settle()
    notice, card = fake.channel.bot_messages
    assert ("pin" in notice.text, notice.silent, notice.pings) == (True, True, set())
    assert ("1 of 4 done" in card.text, card.pinned) == (True, False)


@pytest.mark.parametrize("how", ["role", "overwrite", "new role", "invitation"])
async def test_new_rights_bring_what_was_refused(fake, bot, ann, how):
    guild, thread, extra = fake.guild, fake.add_thread("trip"), fake.add_role("extra")
    faults = fake.faults.fail("pin", 403, 50013, times=None), fake.faults.fail("send", 403, 50001, channel=thread)
    await bot.plan(ann)
    await bot.plan(ann, thread)
    assert (fake.channel.pinned, thread.messages) == ([], [])
    for fault in faults:
        fault.clear()
    more, place = str(int(PERMISSIONS) | 1 << 13), {"guild_id": str(guild.id)}
    overwrite = {"id": str(fake.bot.id), "type": 1, "allow": more, "deny": "0"}
    event = {
        "role": ("GUILD_ROLE_UPDATE", place | {"role": guild.bot_role.json() | {"permissions": more}}),
        "overwrite": ("CHANNEL_UPDATE", fake.channel.json() | {"permission_overwrites": [overwrite]}),
        "new role": ("GUILD_MEMBER_UPDATE", place | guild.member_json(fake.bot) | {"roles": [str(extra.id)]}),
        "invitation": ("GUILD_CREATE", guild.json(fake.bot, fake.channels.values()) | {"unavailable": None}),
    }[how]
    if how == "invitation":
        await fake.until(bot.connection._listener.is_ready)  # until then, every server is taken for an old one
    fake.gateway.dispatch(*event, guild, GUILDS)
    await fake.until(lambda: fake.channel.pinned and thread.pinned)


@pytest.mark.parametrize(("direct", "code"), [(False, 50001), (False, 50013), (True, 50007), (True, 50278)])
async def test_a_bot_that_was_shut_out_stops_trying_until_it_is_spoken_to(fake, bot, ann, direct, code):
    channel = ann.dm_channel if direct else fake.channel
    tasks = await bot.plan(ann, channel)
    refusal = fake.faults.fail("edit", 403, code, times=None)
    for task_id in (1, 2, 3):
        await update(tasks, task_id, status="completed")
        await bot.settle()
    assert refusal.hits == 1
    refusal.clear()
    await ann.mention(channel, "Are you there?")
    await bot.settle()
    assert "3 of 4 done" in channel.pinned[0].text


@pytest.mark.parametrize("reopening", ["unarchive", "message"])
@pytest.mark.parametrize("finished", [False, True])
async def test_an_archived_thread_stays_shut_and_catches_up_when_it_reopens(fake, bot, ann, reopening, finished):
    thread = fake.add_thread("trip")
    tasks = await bot.plan(ann, thread)
    [card] = thread.pinned
    await ann.archive(thread)
    await bot.settle()
    for task_id in (1, 2, 3, 4) if finished else (1,):
        await update(tasks, task_id, status="completed")
    await bot.settle()
    assert (thread.archived, "0 of 4 done" in card.text) == (True, True)
    await (ann.unarchive(thread) if reopening == "unarchive" else ann.say(thread, "Back again"))
    await bot.settle()
    assert card.deleted if finished else "1 of 4 done" in card.text


async def test_a_locked_thread_gets_its_card_when_it_is_unlocked(fake, bot, ann):
    thread = fake.add_thread("trip")
    await ann.archive(thread, locked=True)
    await bot.settle()
    await bot.plan(ann, thread)
    assert [call.code for call in fake.calls_to("send")] == [160005]
    await ann.unarchive(thread)
    await bot.settle()
    assert len(thread.pinned) == 1


async def test_a_card_that_cannot_be_deleted_is_unpinned_and_closed(fake, bot, ann):
    tasks = await bot.plan(ann)
    fake.faults.fail("delete", 403, 50013, times=None)
    for task_id in (1, 2, 3, 4):
        await update(tasks, task_id, status="completed")
    await bot.settle()
    [card] = fake.channel.bot_messages
    assert (card.text, card.buttons, card.pinned) == ("**Tasks · ann · 4 of 4 done**", [], False)


async def test_a_deleted_channel_takes_its_lists_and_its_threads_lists_along(fake, bot, ann):
    thread, kept, gone = fake.add_thread("trip"), fake.add_channel("kept"), fake.add_channel("gone")
    lists = [await bot.plan(ann, channel) for channel in (thread, gone, fake.add_thread("under", gone), kept)]
    fake.delete_channel(thread)
    fake.delete_channel(gone)
    await bot.settle()
    assert [await tasks.card() is None for tasks in lists] == [True, True, True, False]


async def test_an_answer_goes_out_unquoted_without_the_right_to_read_history(fake, bot, ann):
    asked = await ann.mention(fake.channel, "Hello")
    fake.faults.fail("send", 400, 160002)
    await send_answer(bot, bot.scope(ann), "Hi", str(asked.id))
    assert [(message.text, message.reference) for message in fake.channel.bot_messages] == [("Hi", None)]
