import sys
from pathlib import Path

import nio
import pytest

from taskcard import SetupError
from taskcard_matrix import attach
from taskcard_matrix.spec import SPEC
from taskcard_server.doctor import examine
from tests.contract.acts import in_background
from tests.contract.recipes import documented_example
from tests.fakes.serving import until

ROOT = Path(__file__).parents[2]


async def problems(bot, **changes):
    findings = (await examine(bot.settings(model=None, **changes)))["Matrix"]
    return " ".join(finding.text for finding in findings if not finding.ok)


async def test_doctor_names_what_is_wrong(bot, ann):
    assert await problems(bot) == ""
    room = await ann.create_room("Team", invite=[bot])
    await bot.account.join(room)
    assert await problems(bot) == f"It cannot pin in {room!r}. Give it power level 50 there."
    assert (await problems(bot, matrix_access_token="wrong")).startswith("The homeserver does not accept")
    assert "set MATRIX_HOMESERVER too" in await problems(bot, matrix_homeserver=None)


async def test_a_wrong_token_ends_the_server(bot):
    with pytest.raises(SetupError, match="does not accept MATRIX_ACCESS_TOKEN"):
        async with bot.serving(matrix_access_token="wrong", model=None):
            pass


def test_without_the_extra_one_line_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "nio", None)
    with pytest.raises(SetupError, match=r"\AMatrix needs the extra .*uv sync --extra matrix`.\Z"):
        SPEC.connect(SPEC.settings(matrix_access_token="any"))


@pytest.mark.parametrize("name", ["matrix_bot.py"])
@pytest.mark.slow
async def test_the_manuals_example(bot, ann, bob, synapse, tmp_path, monkeypatch, name):
    room = await ann.create_room("Team", invite=[bot, bob], moderators=[bot])
    await bot.account.join(room)
    await ann.say(room, "!tasks add Long ago")
    client = nio.AsyncClient(synapse.url)
    client.restore_login(bot.user_id, bot.account.device_id, bot.account.access_token)
    async with in_background(documented_example(name, tmp_path, monkeypatch)["main"](client)):
        await until(lambda: len(client.event_callbacks) == 2)
        await ann.say(room, "!release")
        card = await ann.wait_for(room, "0 of 2", bot)
        await ann.react(room, card, "Done 2")
        await ann.wait_for(room, "1 of 2", bot)
        await ann.say(room, "!tasks add Tag it")
        await ann.wait_for(room, "1 of 3", bot)
    await client.close()


async def test_attach_needs_a_client_that_is_logged_in(service):
    with pytest.raises(ValueError, match="Log the client in"):
        async with attach(nio.AsyncClient("http://127.0.0.1:1"), service):
            pass


def test_the_adapter_is_small_and_the_core_does_not_know_it():
    assert sum(len(file.read_text().splitlines()) for file in (ROOT / "adapters/taskcard_matrix").glob("*.py")) <= 1000
    sources = [file for file in (ROOT / "core").rglob("*") if file.suffix in (".py", ".po")]
    assert [file for file in sources if "matrix" in file.read_text().lower()] == []
