"""Connecting, and the life of a token."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from taskcard.i18n import words_for
from taskcard.service import tokens
from taskcard.tasks.identity import Address, Scope
from taskcard.views.components import PrivateLink
from taskcard_mcp.connector import TokenConnector
from tests.mcp_adapter.outside import ANN, BOB, SCOPE, TASKCARD, plan_of, run, serving

pytestmark = pytest.mark.slow


def token_in(screen):
    [token] = re.findall(r"tc_[0-9a-f]{48}", repr(screen))
    return token


async def test_connect_gives_two_lines_and_a_token_that_is_in_neither(site):
    screen = await site.type("connect")
    token = token_in(screen)
    assert [item.code for item in screen.items] == [f"taskcard login {site.url}\ntaskcard run -- claude", token]
    await site.call(token, "TaskCreate", plan_of("One"))
    assert (await site.card()).heading == "Tasks · Ann · 0 of 1 done"


async def test_connect_in_public_shows_the_token_only_to_whoever_asked(site):
    link = await site.dispatcher.command(ANN, "connect", private=False)
    assert isinstance(link, PrivateLink)
    assert (await site.dispatcher.press(BOB, link.button.data)).refused
    assert await tokens.live(site.lists) == []
    assert await site.status(token_in(await site.dispatcher.press(ANN, link.button.data))) == 200


@pytest.mark.parametrize(
    ("url", "local"),
    [
        ("http://127.0.0.1:8321", True),
        ("http://localhost:8321/", True),
        ("http://[::1]:8321", True),
        ("https://tasks.example.com/bot", False),
    ],
)
async def test_connect_says_when_its_address_is_local(lists, url, local):
    screen = await lists.change(Address(SCOPE), TokenConnector(words_for(), url).connect, create=True)
    assert ("TASKCARD_PUBLIC_URL" in " ".join(screen.lines)) is local


async def test_connect_speaks_czech(lists):
    screen = await lists.change(
        Address(SCOPE), TokenConnector(words_for("cs"), "http://localhost").connect, create=True
    )
    assert screen.title == "Připojení vašeho agenta"


async def test_only_a_hash_is_stored(site, token, tmp_path):
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("tasks.db*"))
    assert tokens.digest_of(token).encode() in stored
    assert token.removeprefix("tc_").encode() not in stored
    assert await site.status(tokens.digest_of(token)) == 401


async def test_disconnect_revokes_all_of_ones_own_tokens_here(site):
    here = [token_in(await site.type("connect")) for _ in range(2)]
    others = [token_in(await site.type("connect", sender)) for sender in (BOB, replace(ANN, conversation="-200"))]
    assert (await site.type("disconnect")).text == "Disconnected. The token no longer works."
    assert [await site.status(token) for token in here + others] == [401, 401, 200, 200]
    assert (await site.type("disconnect")).text == "No agent is connected here."


async def test_a_token_expires_and_the_built_in_agent_returns(site, clock):
    token = token_in(await site.type("connect"))
    clock.advance(days=90, seconds=-1)
    assert await site.status(token) == 200
    clock.advance(seconds=1)
    assert await site.status(token) == 401
    await site.write("Hello")
    assert site.hosted.prompts == ["Hello"]


@pytest.mark.parametrize(("removal", "key"), [("remove_user", "5"), ("remove_conversation", "-100")])
async def test_a_token_goes_with_its_user_or_conversation(site, token, service, removal, key):
    await site.post("/mcp/hook", token, '{"event": "UserPromptSubmit"}')
    await getattr(service, removal)("telegram", key)
    await site.type("add A new list")
    assert await site.status(token) == 401


async def test_a_token_follows_a_chat_that_moved(site, token):
    await site.lists.move_conversation("telegram", "-100", "-1009")
    await site.call(token, "TaskCreate", plan_of("One"))
    assert await site.subjects(scope=Scope("telegram", "5", "-1009")) == ["One"]


@pytest.mark.parametrize(
    ("allow", "status"),
    [("telegram:5", 200), ("telegram:*", 200), ("telegram:-100", 200), ("telegram:6 slack:*", 401), ("", 401)],
)
async def test_a_token_works_only_while_its_user_is_allowed(site, allow, status):
    from_chat, from_operator = token_in(await site.type("connect")), await site.token(Scope("telegram", "5", "-100/7"))
    async with serving(site.lists, allow) as restarted:
        assert [await restarted.status(token) for token in (from_chat, from_operator)] == [status, status]


async def test_tokens_are_bounded(site, clock):
    for _ in range(tokens.TOKENS_A_LIST):
        await site.token(seconds=60)
    assert "/tasks disconnect" in (await site.type("connect")).text
    clock.advance(minutes=1)
    assert await site.status(token_in(await site.type("connect"))) == 200


async def test_an_operator_creates_lists_and_revokes(site, tmp_path, database_url):
    named = ("--platform", "Telegram", "--user", "5", "--conversation", "-100")

    def command(*arguments, **env):
        return run(tmp_path, TASKCARD, "token", *arguments, TASKCARD_DATABASE_URL=database_url, **env)

    lasting = await command("create", *named, TASKCARD_ALLOW="telegram:5")
    assert re.fullmatch(r"tc_[0-9a-f]{48}\n", lasting.out)
    assert (lasting.status, lasting.err) == (0, "")
    brief = await command("create", *named, "--days", "1")
    assert "Add telegram:5" in brief.err
    first, second = lasting.out.strip(), brief.out.strip()

    listing = (await command("list")).out
    _, never, expiring = (line.split() for line in listing.splitlines())
    assert (never[1:4], never[-1]) == (["telegram", "5", "-100"], "never")
    assert expiring[-1] > expiring[-2]
    assert first not in listing

    assert (await command("revoke", never[0].upper())).out == "Revoked 1 token.\n"
    assert [await site.status(token) for token in (first, second)] == [401, 200]
    assert (await command("revoke", first)).status == 2
    assert (await command("revoke", *named)).status == 0
    assert await site.status(second) == 401


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("create --user 5", "--platform"),
        ("create --platform telegram --user 5 --conversation 5 --days 0", "--days"),
        ("revoke", "either"),
    ],
)
async def test_the_command_explains_a_mistake(tmp_path, arguments, hint):
    ran = await run(tmp_path, TASKCARD, "token", *arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert hint in ran.err


async def test_the_manual_prints_the_set_ups_that_connect_gives(lists):
    manual = (Path(__file__).parents[2] / "docs" / "runs.md").read_text("utf-8")
    screen = await lists.change(
        Address(SCOPE), TokenConnector(words_for(), "https://tasks.example.com").connect, create=True
    )
    assert all(line in manual for line in screen.items[0].code.splitlines())
