"""Invitations, pins, and what a start takes from a room's past."""

import pytest

from taskcard import Scope
from tests.fakes.serving import until
from tests.matrix_adapter.bot import plan

pytestmark = pytest.mark.slow


async def test_a_strangers_invitation_waits_until_they_are_allowed(bot, ann, synapse, caplog):
    cy = await synapse.account("Cy")
    async with bot.serving():
        theirs = await cy.create_room(invite=[bot], direct=True)
        await bot.direct_chat_with(ann)
        await until(lambda: f"does not admit matrix:{cy.user_id}" in caplog.text)
        assert bot.user_id not in await cy.members(theirs)
    async with bot.serving(allow=f"matrix:{cy.user_id}"):
        await cy.wait_for_member(theirs, bot)


@pytest.mark.parametrize("entry", ["room", "example.test", "*"])
async def test_an_entry_may_name_a_room_or_a_server(bot, synapse, entry):
    cy = await synapse.account("Cy")
    room = await cy.create_room("Team")
    async with bot.serving(allow=f"matrix:{room if entry == 'room' else entry}", model=None):
        await cy.invite(room, bot)
        await cy.say(room, "!TASKS  add Buy milk")  # before the bot has joined, as clients do
        await cy.wait_for(room, "0 of 1", bot)


async def test_other_peoples_pins_stay(bot, ann, bob):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        await ann.pin(room, rules := await ann.say(room, "The rules"))
        await ann.say(room, "!tasks add Buy milk")
        card = await ann.wait_for(room, "0 of 1", bot)

        async def pins_are(*expected):
            return await ann.pins(room) == list(expected)

        await until(lambda: pins_are(rules, card.id))
        await ann.pin(room, menu := await ann.say(room, "The menu"))
        await ann.say(room, "!tasks done 1")
        await until(lambda: pins_are(rules, menu))


async def test_a_reaction_can_be_pressed_again_without_taking_it_back(bot, ann, bob):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        await ann.say(room, "!tasks add Buy milk\nBake")
        for _ in range(2):
            card = await ann.wait_for(room, lambda m: "0 of 2" in m.body and ann.user_id not in str(m.reactions), bot)
            await ann.react(room, card, "Done 1")
            await ann.wait_for(room, "1 of 2", bot)
            await ann.say(room, "!tasks undo")
        await ann.wait_for(room, lambda message: message.id == card.id and "0 of 2" in message.body)


async def test_the_first_start_replays_nothing_and_a_later_one_loses_nothing(bot, ann, bob):
    room = await ann.create_room("Team", invite=[bot, bob])
    for each in (bot.account, bob):
        await each.join(room)
    await ann.say(room, "!tasks add Long ago")
    async with bot.serving(model=None):
        await ann.say(room, "!tasks add First")
        await ann.wait_for(room, "0 of 1", bot)
    await ann.say(room, "!tasks add Second")
    for number in range(60):  # more than one sync brings
        await bob.say(room, f"Chatter {number}")
    await ann.say(room, "!tasks add Third")
    async with bot.serving(model=None):
        card = await ann.wait_for(room, "0 of 3", bot)
    assert card.body.index("First") < card.body.index("Second") < card.body.index("Third")
    assert "Long ago" not in str([message.body for message in await ann.read(room, bot)])


async def test_a_direct_chat_that_a_third_person_joins_gets_no_more_secrets(bot, ann, bob, service):
    async with bot.serving(model=None):
        room = await bot.direct_chat_with(ann)
        await service.tasks(Scope("matrix", ann.user_id, room)).call("TaskCreate", plan("Open the vault"))
        await ann.invite(room, bob)
        await bob.join(room)
        await ann.say(room, "!tasks")
        [direct] = await until(ann.invitations)
        await ann.wait_for(room, "I have answered in a direct chat", bot)
    assert direct != room
    assert "4711" not in str(await bob.events(room))
