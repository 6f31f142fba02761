import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from dotenv import dotenv_values

from tests.fakes.matrix import EncryptedAccount
from tests.fakes.matrix.server import PASSWORD
from tests.fakes.typist import at_terminal

pytestmark = pytest.mark.slow


async def test_init_logs_the_bot_in_and_joins_only_the_person_who_is_expected(synapse, ann, bob, tmp_path):
    bot = await synapse.account("Taskbot")
    lure = await bob.create_room(invite=[bot], direct=True)
    async with EncryptedAccount(ann, tmp_path / "ann") as ann, at_terminal(tmp_path, "init", "--no-serve") as you:
        await you.answers("Number or name", "matrix")
        for address in ("example", synapse.url):
            await you.answers("(?<=\\. )MATRIX_HOMESERVER", address)
        for password in ("not the password", PASSWORD):
            await you.answers("The bot's user name", bot.user_id)
            await you.answers("Its password", password)
        await you.answers("Number or name")
        for user in ("ann", ann.user_id):
            await you.answers("Your Matrix id", user)
        code = await you.code()
        room = await ann.create_room(invite=[bot], direct=True, encrypted=True)
        await ann.wait_for_member(room, bot)
        await ann.say(room, code)
        await ann.wait_for(room, "1 of 3", bot)
        assert await you.ends() == 0
        saved = dotenv_values(tmp_path / ".env")
        assert PASSWORD not in you.text + str(saved) and saved.pop("MATRIX_ACCESS_TOKEN") not in you.text
    assert saved == {"MATRIX_HOMESERVER": synapse.url, "TASKCARD_ALLOW": f"matrix:{ann.user_id}"}
    assert lure not in await bot.rooms()


async def test_a_new_homeserver_never_gets_the_old_token(synapse, tmp_path):
    heard = []

    async def refuse(request):
        heard.append(request.headers["Authorization"].strip())
        return web.json_response({"errcode": "M_MISSING_TOKEN"}, status=401)

    bot = await synapse.account("Taskbot")
    before = f"MATRIX_HOMESERVER={synapse.url}\nMATRIX_ACCESS_TOKEN={bot.access_token}\n"
    (tmp_path / ".env").write_text(before)
    async with RawTestServer(refuse) as other, at_terminal(tmp_path, "init", "--platform", "matrix") as you:
        await you.answers("Keep this Matrix bot", "n")
        await you.answers(r"MATRIX_HOMESERVER \[\S+\]", other.make_url(""))
        await you.answers("The bot's user name")
        await you.sees(r"MATRIX_ACCESS_TOKEN \(hidden\): ")
        assert await you.interrupts() == 130
    assert heard == ["Bearer"] and (tmp_path / ".env").read_text() == before
