"""Every button also has a typed form, and a refused reaction is explained."""

import pytest

pytestmark = pytest.mark.slow


async def test_a_label_can_be_typed_or_sent_as_a_reply(bot, ann, bob):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        await ann.say(room, "!tasks add Buy milk\nBake\nEat")
        card = await ann.wait_for(room, "0 of 3", bot)
        await ann.say(room, "done 1", reply_to=card)
        await ann.wait_for(room, "1 of 3", bot)
        await ann.say(room, "!tasks press  DONE 2")
        await ann.wait_for(room, "2 of 3", bot)
        await ann.say(room, "!tasks press Launch")
        await ann.wait_for(room, "No message here has that label", bot)


async def test_a_label_that_two_cards_carry_is_not_guessed(bot, ann, bob):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        for person in (ann, bob):
            await person.say(room, "!tasks add Buy milk")
            await person.wait_for(room, f"{person.name} · 0 of 1", bot)
        await ann.say(room, "!tasks press Done 1")
        await ann.wait_for(room, "Several messages have that label", bot)
        assert sum("0 of 1" in message.body for message in await ann.read(room, bot)) == 2


async def test_reactions_to_anothers_card_are_refused_once_in_the_room(bot, ann, bob):
    async with bot.serving(model=None):
        room = await bot.room_with(ann, bob)
        await ann.say(room, "!tasks add Buy milk\nBake")
        card = await ann.wait_for(room, "0 of 2", bot)
        for label in ("Done 1", "Done 2"):
            await bob.react(room, card, label)
        await bob.say(room, "!tasks help")
        await bob.wait_for(room, "do what a label", bot)
        said = [message.body for message in await bob.read(room, bot)]
    assert sum(text.startswith("Bob: ") for text in said) == 1
    assert any("0 of 2" in text for text in said)
    assert await bob.invitations() == []
