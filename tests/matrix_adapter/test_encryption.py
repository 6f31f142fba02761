import shutil
import stat

import pytest

from taskcard import SetupError
from tests.fakes.matrix import EncryptedAccount
from tests.fakes.model import call, say
from tests.fakes.serving import until
from tests.matrix_adapter.bot import plan


@pytest.fixture
async def ann(ann, tmp_path):
    async with EncryptedAccount(ann, tmp_path / "ann") as ann:
        yield ann


async def test_an_encrypted_chat_works_and_its_keys_outlast_a_restart(bot, ann, model, tmp_path):
    model.add(call("TaskCreate", plan("Book the hall", "Pay")), say("Planned."), say("Still here."))
    async with bot.serving():
        room = await bot.direct_chat_with(ann, encrypted=True)
        await ann.say(room, "Plan the party")
        await ann.wait_for(room, "Planned.", bot)
        card = await ann.wait_for(room, "Book the hall", bot)
    await ann.say(room, "Are you there?")
    await ann.react(room, card, "Done 2")
    async with bot.serving():
        await ann.wait_for(room, "Still here.", bot)
        assert (await ann.wait_for(room, "1 of 2", bot)).id == card.id
    assert "Are you there?" in model.requests[-1].text
    assert all(message.encrypted for message in await ann.read(room))
    on_the_server = str(await bot.account.events(room))
    assert not any(text in on_the_server for text in ("hall", "Planned", "party"))
    assert [stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "keys").iterdir()] == [0o600, 0o600]


@pytest.mark.slow
async def test_files_are_encrypted_both_ways(bot, ann, model):
    long = "\n\n".join(f"Paragraph {number}. " + "word " * 400 for number in range(70))
    model.add(say(long))
    async with bot.serving():
        room = await bot.direct_chat_with(ann, encrypted=True)
        await ann.send_file(room, "notes.txt", b"the hall costs 300", caption="Expand on this")
        file = await ann.wait_for(room, lambda message: message.content.get("msgtype") == "m.file", bot)
    assert all(text in model.requests[0].text for text in ("the hall costs 300", "Expand on this"))
    assert "url" not in file.content
    assert b"Paragraph 69." in await ann.download(file)


async def test_a_message_that_cannot_be_decrypted_is_answered(bot, ann, model):
    async with bot.serving():
        room = await bot.direct_chat_with(ann, encrypted=True)
        await ann.send_undecryptable(room)
        await ann.wait_for(room, "I could not decrypt that message.", bot)
    assert model.requests == []


@pytest.mark.slow
async def test_the_panel_goes_to_an_encrypted_chat_that_the_bot_opens(bot, ann, bob):
    async with bot.serving():
        room = await bot.room_with(ann, bob)
        await ann.say(room, "!tasks add Buy milk")
        await ann.react(room, await ann.wait_for(room, "0 of 1", bot), "Manage")
        [direct] = await until(ann.invitations)
        await ann.wait_for(room, "I have answered in a direct chat", bot)
        await ann.join(direct)
        assert (await ann.wait_for(direct, "Buy milk", bot)).encrypted


async def test_a_device_whose_keys_are_lost_is_refused(bot, tmp_path):
    async with bot.serving():
        pass
    shutil.rmtree(tmp_path / "keys")
    with pytest.raises(SetupError, match=r"keys of the Matrix device .* are not in"):
        async with bot.serving():
            pass
