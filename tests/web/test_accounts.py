"""`taskcard accounts`, beside a running server."""

import asyncio

import pytest
import typer
from typer.testing import CliRunner

from taskcard import Scope
from taskcard.api import Service
from taskcard.errors import ListGone, SetupError
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import tokens
from taskcard.service.accounts import by_link, by_session, sign_in
from taskcard.store.accounts import is_signed_in
from taskcard.tasks.identity import Address
from taskcard.views.components import PanelLimits
from taskcard_cli.commands.accounts import register
from taskcard_mcp.connector import TokenConnector
from tests.fakes.serving import taskcard
from tests.web.hosting import HOME, create

pytestmark = pytest.mark.slow


@pytest.fixture
def accounts(database_url, tmp_path, monkeypatch):
    """Runs the command in this process, which saves a second each time. Returns what it printed."""
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    register(app)

    async def run(*arguments):
        arguments = ["accounts", *arguments, "--database-url", database_url]
        return (await asyncio.to_thread(CliRunner().invoke, app, arguments, catch_exceptions=False)).stdout

    return run


async def test_add_prints_only_a_link_that_signs_in_and_a_mistake_is_one_line(web, tmp_path):
    added = await taskcard(tmp_path, "accounts", "add", "Žofie Nová")
    assert added.out.startswith(f"{web.url}/?token=") and added.out.count("\n") == 1
    assert "Žofie Nová" in (await (await web.stranger().sign_in(added.out)).get("/")).body
    again = await taskcard(tmp_path, "accounts", "add", " žofie  NOVÁ ")
    assert again.code != 0 and again.out == ""
    assert "already an account named žofie nová" in again.err and again.err.count("\n") == 1


async def test_with_no_server_running_a_link_has_the_configured_address(accounts):
    assert (await accounts("add", "Ann")).startswith("http://127.0.0.1:8321/?token=")


async def test_list_shows_every_account(accounts):
    await accounts("add", "Bob")
    await accounts("add", "Ann")
    rows = [line.split()[:2] for line in (await accounts("list")).splitlines()]
    assert rows == [["USER", "NAME"], ["ann", "Ann"], ["bob", "Bob"]]


@pytest.mark.parametrize("name", ["", "  ", "a:b", "<b>", "a\x1bb", "x" * 65], ids=ascii)
async def test_a_bad_name_is_refused_with_the_rule(accounts, name):
    with pytest.raises(SetupError, match="1 to 64 letters"):
        await accounts("add", name)


async def test_a_new_link_leaves_sessions_alone_unless_it_revokes_them(web, ann, accounts):
    first = await accounts("link", "ANN")
    assert (await ann.get("/")).status == 200
    async with ann.events() as events:
        await events.until("stamp")
        second = await accounts("link", "ann", "--revoke")
        await events.end()
    assert (await ann.get("/")).status == 401
    assert (await web.stranger().get("/", token=first.strip().partition("=")[2])).status == 401
    assert (await (await web.stranger().sign_in(second)).get("/")).status == 200
    with pytest.raises(SetupError, match="no account named nobody"):
        await accounts("link", "Nobody")


async def test_revoking_ends_the_accounts_agent_tokens_and_nobody_elses(web, ann, accounts):
    scopes = [
        Scope("web", "ann", HOME),
        Scope("web", "ann", "other"),
        Scope("web", "bob", HOME),
        Scope("slack", "ann", "C"),
    ]
    issued = [(await tokens.issue(web.lists, scope))[0] for scope in scopes]
    await accounts("link", "ann")
    assert all([await tokens.find(web.lists, secret) for secret in issued])
    await accounts("link", "ann", "--revoke")
    assert [bool(await tokens.find(web.lists, secret)) for secret in issued] == [False, False, True, True]


async def test_a_link_that_is_revoked_while_it_is_followed_opens_no_session(web, ann, accounts):
    def signed_in(connection):
        return is_signed_in(connection, "ann", web.lists.now())

    followed = await by_link(web.lists, (await accounts("link", "ann")).strip().partition("=")[2])
    assert await web.lists.database.write(signed_in)
    await accounts("link", "ann", "--revoke")
    assert await by_session(web.lists, await sign_in(web.lists, followed)) is None
    assert not await web.lists.database.write(signed_in)


async def test_remove_signs_out_and_takes_all_of_that_account_and_nothing_of_another(web, ann, accounts):
    bob = await web.member("Bob")
    await web.add("Milk")
    await web.add("Eggs", user="bob")
    subagent = await web.subagent("explore-1", "Errand")
    await ann.post("say", {"text": "Hello"}, c="other")
    await web.agent.turn()
    secret, _ = await tokens.issue(web.lists, Scope("web", "ann", HOME))
    async with ann.events() as events:
        await events.until("Milk")
        assert await accounts("remove", " ANN ") == "Removed web:ann, with 2 conversations.\n"
        await events.end()
    assert (await ann.get("/")).status == 401
    assert await tokens.find(web.lists, secret) is None
    with pytest.raises(ListGone):
        await web.lists.read(subagent.id)
    namesake = (await (await web.member("Ann")).get("/")).body
    assert "Milk" not in namesake and "Hello" not in namesake
    assert "Eggs" in (await bob.get("/")).body


@pytest.mark.parametrize("whom", [["telegram:5"], [" Telegram : 5 "], ["--platform", "telegram", "--user", "5"]])
async def test_remove_takes_a_platforms_user(lists, accounts, whom):
    scopes = [Scope("telegram", "5", "-100"), Scope("telegram", "6", "-100"), Scope("discord", "5", "-100")]
    for scope in scopes:
        await create(Service(lists).tasks(scope), "Milk")
    assert await accounts("remove", *whom) == "Removed telegram:5, with 1 conversation.\n"
    assert [await lists.read(Address(scope)) is not None for scope in scopes] == [False, True, True]


@pytest.mark.parametrize(
    ("whom", "reason"),
    [(["nobody"], "Nothing is kept of web:nobody"), ([], "Give either"), (["ann", "--user", "5"], "Give either")],
)
async def test_remove_says_when_it_removed_nothing(accounts, whom, reason):
    with pytest.raises(SetupError, match=reason):
        await accounts("remove", *whom)


async def test_a_request_that_outran_a_revocation_makes_no_token(web, ann, accounts):
    connector = TokenConnector(words_for(), "http://localhost")
    dispatcher = Dispatcher(PlatformContext(web.lists, "web", words_for(), PanelLimits(5, 2000), connector=connector))
    await accounts("link", "ann", "--revoke")
    assert (await dispatcher.command(Sender("ann", "Ann", HOME), "connect", private=True)).refused
    assert await tokens.live(web.lists) == []
