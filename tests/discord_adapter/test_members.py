"""Roles and channel permissions, as they bear on tokens."""

import discord
import pytest

from taskcard.access.allow import AllowList
from taskcard.platform import Lookups
from taskcard.tasks.identity import Address
from tests.contract.discord_stage import DiscordStage
from tests.contract.test_members import connect, working


@pytest.fixture
async def stage(service):
    async with DiscordStage(service) as stage:
        yield stage


async def test_losing_an_allowed_role_or_gaining_a_denied_one_revokes(stage, clock):
    staff, barred = stage.guild.create_role("Staff"), stage.guild.create_role("Barred")
    people = [stage.add_member(name, roles=[staff]) for name in ("Cy", "Di", "Ed")]
    allow = AllowList.parse(f"discord:{staff.id}, discord:{people[1].id}")
    await stage.restart(allow=allow.without(AllowList.parse(f"discord:{barred.id}")))
    for member in people:
        await stage.command(member, "add Buy milk")
    secrets = [await connect(stage, member) for member in people]
    assert await working(stage, clock, *secrets) == [True, True, True]

    stage.backend.remove_member_role(stage.guild.id, int(people[0].id), staff.id)
    stage.backend.add_member_role(stage.guild.id, int(people[1].id), barred.id)
    assert await working(stage, clock, *secrets) == [False, False, True]


async def test_losing_sight_of_a_channel_or_a_private_thread_revokes(stage, clock):
    await stage.restart(allow=AllowList.parse("discord:*"))
    staff, backend = stage.guild.create_role("Staff"), stage.backend
    cy = stage.add_member("Cy", roles=[staff])
    hidden, shown = (discord.PermissionOverwrite(view_channel=each) for each in (False, True))
    overwrites = {stage.guild.default_role: hidden, staff: shown, stage.env.bot.user: shown}
    channel = stage.guild.create_text_channel("staff", overwrites=overwrites)
    thread = backend.create_thread(
        channel.id, "quiet", stage.guild.owner.id, type=discord.ChannelType.private_thread.value
    )
    backend.add_thread_member(thread.id, int(cy.id))
    secrets = [await connect(stage, cy, str(place.id)) for place in (thread, channel, stage.channel)]
    assert await working(stage, clock, *secrets) == [True, True, True]

    backend.remove_thread_member(thread.id, int(cy.id))
    assert await working(stage, clock, *secrets) == [False, True, True]
    backend.remove_member_role(stage.guild.id, int(cy.id), staff.id)
    assert await working(stage, clock, *secrets) == [False, False, True]


async def test_the_groups_are_those_that_an_event_gives(stage):
    await stage.make_moderator(stage.ann)
    stage.backend.get_channel(stage.channel.id).parent_id = stage.guild.create_category("Work").id
    stage.backend.announce_channel_update(stage.channel.id)
    await stage.env.settle()
    for conversation in (stage.conversation, stage.other_conversation):
        await stage.command(stage.ann, "add Buy milk", conversation)
        stored = await stage.lists.read(Address(stage.scope(stage.ann, conversation)))
        found = await stage.transport.membership(stage.ann.id, conversation, Lookups(stage.delivery))
        assert found.is_member and set(found.groups) == set(stored.groups) and len(stored.groups) >= 4


async def test_a_channel_that_the_bot_cannot_see_revokes_nothing(stage, clock):
    await stage.restart(allow=AllowList.parse("discord:*"))
    hidden = dict.fromkeys(
        [stage.guild.default_role, stage.env.bot.user], discord.PermissionOverwrite(view_channel=False)
    )
    channel = stage.guild.create_text_channel("staff", overwrites=hidden)
    assert await working(stage, clock, await connect(stage, stage.ann, str(channel.id))) == [True]


async def test_it_asks_over_http_who_is_still_in_the_server(fake, bot, ann, bob):
    fake.users.remove(bob)
    ask, lookups = bot.connection.transport.membership, Lookups(bot.delivery)
    assert [(await ask(str(user.id), str(fake.channel.id), lookups)).is_member for user in (ann, bob)] == [True, False]
    assert [len(fake.calls_to(route)) for route in ("get_channel", "get_guild", "get_member")] == [1, 1, 2]
