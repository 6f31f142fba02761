"""The people who use Synapse in tests see what a client would show."""

import pytest

from tests.fakes.matrix import EncryptedAccount, MatrixError

pytestmark = pytest.mark.slow


async def test_a_room_is_read_with_edits_reactions_threads_and_redactions(synapse):
    ann, ben = await synapse.account("Ann"), await synapse.account("Ben")
    room = await ann.create_room("Team", invite=[ben], moderators=[ben])
    assert await ben.invitations() == [room]
    await ben.join(room)
    first, second = await ann.say(room, "one", mentions=[ben]), await ann.say(room, "two")
    assert [message.body for message in await ben.read(room)] == ["one", "two"]

    await ann.edit(room, first, "one, edited")
    await ann.redact(room, second)
    await ben.redact(room, await ann.react(room, first, "Gone"))
    reaction = await ben.react(room, first, "Done 2")
    await ben.pin(room, first)
    await ann.send_file(room, "a.txt", b"text", thread=first)

    edited, file = await ben.read(room)
    assert (edited.body, edited.edits, edited.pings) == ("one, edited", 1, [ben.user_id])
    assert edited.reactions == {"Done 2": {ben.user_id: reaction}}
    assert (file.thread, file.reply_to, await ben.download(file)) == (first, None, b"text")
    assert await ann.pins(room) == [first]
    assert await (await synapse.log_in(ann)).rooms() == [room]


async def test_only_an_account_that_asks_for_it_meets_the_rate_limit(synapse):
    ann, ben = await synapse.account("Ann"), await synapse.account("Ben", rate_limited=True)
    room = await ann.create_room(invite=[ben])
    await ben.join(room)
    for _ in range(15):
        await ann.say(room, "again")
    with pytest.raises(MatrixError, match="M_LIMIT_EXCEEDED"):
        for _ in range(30):
            await ben.say(room, "again")
    await ann.rooms()  # The server logs a request just after it answers.
    assert (len(synapse.rate_limited(ann)), len(synapse.rate_limited(ben))) == (0, 1)


async def test_people_with_keys_read_an_encrypted_room_and_others_do_not(synapse, tmp_path):
    keyless = await synapse.account("Ann")
    async with (
        EncryptedAccount(keyless, tmp_path) as ann,
        EncryptedAccount(await synapse.account("Ben"), tmp_path) as ben,
    ):
        room = await ann.create_room(invite=[ben], direct=True, encrypted=True)
        await ben.join(room)
        await ann.edit(room, await ann.say(room, "secret"), "secret, edited")
        await ben.send_file(room, "a.txt", b"text")
        await ben.send_undecryptable(room)

        assert (await ben.wait_for(room, "secret, edited")).encrypted
        _, file, lost = await ann.read(room)
        assert (await ann.download(file), "url" in file.content, lost.body) == (b"text", False, "")
        assert [message.body for message in await keyless.read(room)] == ["", "", ""]
