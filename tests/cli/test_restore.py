import asyncio
from pathlib import Path

import pytest
from sqlalchemy import insert, select

import taskcard as library
from taskcard import Scope, SetupError
from taskcard.access.permissions import Approval
from taskcard.api import lists_of, session_of
from taskcard.service import accounts, backup, leases, requests, tokens
from taskcard.service.agent_session import AgentSession
from taskcard.service.restore import restore
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.store import leases as stored_leases
from taskcard.store import requests as stored_requests
from taskcard.store import restore as stored_restore
from taskcard.store import seen_events
from taskcard.store.requests import Posted
from taskcard.store.restore import IDS_SKIPPED, RULES, Rule
from taskcard.store.tables import METADATA
from taskcard.store.tables.delivery import OUTBOX
from taskcard.store.tables.web import TRANSCRIPTS
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal
from taskcard_server.retrying import in_background
from tests.cli.test_backup import every_row, fill_empty_tables
from tests.core.lists import PersonAt, create, statuses, stored, update
from tests.fakes.model import after, call, say
from tests.fakes.serving import Serving, taskcard, until
from tests.formats import released
from tests.server.conftest import world  # noqa: F401
from tests.server.places import PLATFORMS, all_show, plan

pytestmark = pytest.mark.slow

ANN = library.Person("Ann")
HOME, BOBS, NEWER = Scope("web", "ann", "home"), Scope("web", "bob", "home"), Scope("slack", "U9", "T1/C9")


@pytest.fixture
def url(any_database_url):
    return any_database_url


@pytest.fixture
async def service(url):
    async with library.connect(url) as service:
        yield service


@pytest.fixture
def back_up(url, tmp_path):
    async def back_up(name="copy.db"):
        await backup.to_database(url, f"sqlite:///{tmp_path}/{name}")
        return str(tmp_path / name)

    return back_up


async def sign_up(lists, name):
    """Returns the secrets of a link, a session and an agent token."""
    await accounts.add(lists, name)
    link = (await accounts.link(lists, name, "")).partition("=")[2]
    session = await accounts.sign_in(lists, await accounts.by_link(lists, link))
    return link, session, (await tokens.issue(lists, Scope("web", name, "home")))[0]


async def working(lists, secrets):
    opens = (accounts.by_link, accounts.by_session, tokens.find)
    return [bool(await each(lists, secret)) for each, secret in zip(opens, secrets, strict=True)]


async def add_line(tasks, lists):
    line = {"list_id": (await stored(tasks)).id, "author": "agent", "text": "Later.", "sent_at": 0}
    return await lists.database.write(lambda c: c.scalar(insert(TRANSCRIPTS).values(line).returning(TRANSCRIPTS.c.id)))


def test_every_table_has_a_rule():
    assert {table.name for table in RULES} == set(METADATA.tables)


async def test_tasks_go_back_but_ids_and_revocations_do_not(service, lists, url, back_up):
    tasks, helper = service.tasks(HOME), service.tasks(HOME).subagent("explore")
    ann, bob, eve = [await sign_up(lists, name) for name in ("ann", "bob", "eve")]
    for each in (tasks, helper, service.tasks(BOBS)):
        await create(each, "Pack", "Book")
    copy = await back_up()
    await update(tasks, 2, ANN, held=True)
    await create(tasks, "Later")
    await create(service.tasks(NEWER), "New")
    newer_id, newer_token = (await stored(service.tasks(NEWER))).id, (await tokens.issue(lists, NEWER))[0]
    await accounts.link(lists, "ann", "", revoke=True)
    await accounts.remove(lists, "web", "bob")
    await accounts.add(lists, "bob")
    await lists.database.write(lambda c: seen_events.first_time(c, "slack", "E1", lists.now()))
    last_line = await add_line(tasks, lists)
    original = Path(copy).read_bytes()

    assert await restore(url, copy) == (2, 1, 1, False)
    assert Path(copy).read_bytes() == original
    restored = await stored(tasks)
    assert [(task.subject, task.held_by) for task in restored.tasks.values()] == [("Pack", None), ("Book", None)]
    assert (restored.connected_until, restored.driver) == (None, Driver.NOBODY)
    assert list(await statuses(helper)) == [1, 2]
    assert (await create(tasks, "Next"))[0]["id"] == "4"
    assert [await working(lists, each) for each in (ann, bob, eve)] == [[False] * 3, [False] * 3, [True] * 3]
    assert await stored(service.tasks(BOBS)) is None, "a namesake gets nothing"
    assert await tokens.find(lists, newer_token) is None
    await create(service.tasks(NEWER), "New")
    assert (await stored(service.tasks(NEWER))).id != newer_id
    assert not await lists.database.write(lambda c: seen_events.first_time(c, "slack", "E1", lists.now()))
    assert (await every_row(service))[TRANSCRIPTS.name] == set() and await add_line(tasks, lists) > last_line


async def test_a_conversation_that_moved_since_stays_moved(service, lists, url, back_up):
    old, new = (service.tasks(Scope("telegram", "5", key)) for key in ("-1", "-1001"))
    await create(old, "Pack")
    await create(old.subagent("explore"), "Look")
    copy = await back_up()
    await lists.move_conversation("telegram", "-1", "-1001")
    await create(new, "Later")
    await restore(url, copy)
    assert [list(await statuses(each)) for each in (old, new, new.subagent("explore"))] == [[1], [1], [1]]


@pytest.mark.parametrize("lost", [False, True])
async def test_nothing_waits_or_runs_afterwards(service, lists, url, back_up, lost):
    await create(service.tasks(HOME), "Pack")
    await AgentSession(lists, Address(HOME), Driver.EMBEDDED).begin_turn()
    await lists.database.write(fill_empty_tables)
    copy = await back_up()
    await create(service.tasks(HOME), "Later")
    assert (await restore(url, copy, lost=lost)).was_lost is lost
    gone = {Rule.DROPPED, Rule.ACCESS} if lost else {Rule.DROPPED}
    rows = await every_row(service)
    assert {name for name in rows if not rows[name]} == {table.name for table in RULES if RULES[table] in gone}
    assert (await stored(service.tasks(HOME))).turn.lease_until is None
    assert await statuses(service.tasks(HOME)) == {1: "pending"}


@pytest.mark.parametrize("how", ["missing", "the same copy", "an older copy", "in place", "started afresh"])
async def test_without_a_later_database_no_secret_works_and_no_id_is_used_again(
    service, lists, url, back_up, tmp_path, request, how
):
    secrets = await sign_up(lists, "ann")
    older = await back_up("older.db")
    await create(service.tasks(HOME), "Pack")
    await create(service.tasks(NEWER), "Book")
    copy = await back_up()
    target = f"sqlite:///{tmp_path}/new.db" if "sqlite" in url else request.getfixturevalue("postgres").new_database()
    if how == "started afresh":
        async with library.connect(target) as fresh:
            await create(fresh.tasks(HOME), "Meanwhile")
            before = await every_row(fresh)
            with pytest.raises(SetupError, match="add --lost"):
                await restore(target, copy)
            assert await every_row(fresh) == before
    elif how != "missing":
        await backup.to_database(f"sqlite:///{older if how == 'an older copy' else copy}", target)

    assert (await restore(target, target if how == "in place" else copy, lost=how == "started afresh")).was_lost
    async with library.connect(target) as restored:
        assert await working(lists_of(restored), secrets) == [False] * 3
        assert [list(await statuses(restored.tasks(scope))) for scope in (HOME, NEWER)] == [[1], [1]]
        assert (await create(restored.tasks(HOME), "Next"))[0]["id"] == str(2 + IDS_SKIPPED)


async def test_a_backup_of_the_first_format_is_restored(url, tmp_path):
    facts = released.load("0001", f"sqlite:///{tmp_path}/copy.db")
    released.load("0001", url)
    original = (tmp_path / "copy.db").read_bytes()
    async with library.connect(url) as service:
        tasks = service.tasks(Scope("telegram", facts["user"], facts["user"]))
        await update(tasks, 4, ANN, status="deleted")
        assert await restore(url, str(tmp_path / "copy.db")) == (2, 0, 0, False)
        assert list(await statuses(tasks)) == [1, 2, 3, 4]
        assert await tokens.find(lists_of(service), facts["token"])
    assert (tmp_path / "copy.db").read_bytes() == original


async def test_a_dump_in_a_scratch_postgresql_database_is_a_backup(url, postgres):
    facts = released.load("0001", scratch := postgres.new_database())
    assert await restore(url, scratch) == (2, 0, 0, True)
    async with library.connect(url) as service:
        assert list(await statuses(service.tasks(Scope("telegram", facts["user"], facts["user"])))) == [1, 2, 3, 4]
        assert await tokens.find(lists_of(service), facts["token"]) is None


async def test_a_restore_that_fails_at_its_end_changes_nothing(service, url, back_up, monkeypatch):
    await create(service.tasks(HOME), "Pack")
    copy = await back_up()
    await create(service.tasks(HOME), "Later")
    before = await every_row(service)
    monkeypatch.setattr(stored_restore, "redraw_cards", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        await restore(url, copy)
    assert await every_row(service) == before


async def test_it_refuses_beside_a_server_and_waits_out_a_stopped_ones_lease(service, lists, url, back_up, monkeypatch):
    async def beat():
        while True:
            await leases.mark_server_running(lists)
            await asyncio.sleep(0.1)

    await create(service.tasks(HOME), "Pack")
    copy = await back_up()
    await create(service.tasks(HOME), "Later")
    await leases.mark_server_running(lists)
    async with in_background(beat()):
        with pytest.raises(SetupError, match="Stop every server"):
            await restore(url, copy)
    assert list(await statuses(service.tasks(HOME))) == [1, 2]

    # As after the clock stepped back, the lease ends much later than a server's ever does.
    await lists.database.write(lambda c: stored_leases.take(c, "server", "any", lists.now(), 3600))
    monkeypatch.setattr(stored_leases, "SERVER_SECONDS", 0.3)
    await restore(url, copy)
    assert list(await statuses(service.tasks(HOME))) == [1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "Name a backup"),
        (["typo.db"], "There is no backup at"),
        (["empty.db"], "is not a backup of taskcard"),
        (["notes.txt"], "not a database"),
        (["cut.db"], "malformed"),
    ],
)
async def test_a_bad_backup_gets_one_line_and_creates_nothing(tmp_path, arguments, expected):
    released.load("0001", f"sqlite:///{tmp_path}/cut.db")
    (tmp_path / "cut.db").write_bytes((tmp_path / "cut.db").read_bytes()[:50_000])
    (tmp_path / "notes.txt").write_text("my notes " * 100)
    (tmp_path / "empty.db").touch()
    done = await taskcard(tmp_path, "restore", *arguments)
    [line] = done.err.splitlines()
    assert done.code == 2 and expected in line and not (tmp_path / "tasks.db").exists()


async def test_no_approval_survives_and_no_message_of_one_looks_open(service, url, back_up):
    lists, gate = lists_of(service), ToolGate(session_of(tasks := service.tasks(NEWER)))
    await create(tasks, "Build", "Deploy")
    deploy = ToolCall("deploy", "{}", Approval.ASK)
    request = await gate.check(deploy, 0)

    def ask(change):
        requests.open_request(change, request, in_process=False)
        stored_requests.set_posted(change.connection, request.id, Posted(NEWER.conversation, "17.1"))

    await gate.session.change(ask)
    copy = await back_up()
    await update(tasks, 2, ANN, held=True)
    await restore(url, copy)
    for request_id in (request.id, None):
        with pytest.raises(Refusal, match="a person"):
            await gate.check(deploy._replace(approval=Approval.AUTO), 0, request_id)
    owed = await lists.database.read(lambda c: c.execute(select(OUTBOX.c.kind, OUTBOX.c.key, OUTBOX.c.step)).all())
    assert sorted(owed) == [("card", "", "show"), ("card_message", "17.1", "delete")]
    assert (await stored(tasks)).requests == ()


async def test_cards_are_true_afterwards_and_the_model_is_not_asked_again(tmp_path, world, database_url):  # noqa: F811
    kept, reposted, newer = ([world.place(platform) for platform in PLATFORMS] for _ in range(3))
    talking, booked = world.place("telegram"), asyncio.Event()
    world.model.script += [call("TaskCreate", plan("Fly")), after(booked, say("Booked.")), say("And a hotel.")]
    async with Serving(tmp_path, world.env(*PLATFORMS, model=True)) as server, library.connect(database_url) as service:
        await server.ready()
        for place in kept + reposted:
            await create(service.tasks(place.scope), "Pack", "Book", actor=ANN)
        await talking.ask("Book a flight")
        await all_show([talking], "Fly")
        await talking.ask("Find a hotel too")
        cards = await all_show(kept + reposted, "0 of 2 done")
        await server.until(lambda: not world.telegram.updates.pending)
        assert (await server.run("backup", "copy.db")).code == 0
        assert "Stop every server" in (await server.run("restore", "copy.db")).err

        booked.set()
        for old, finished, new in zip(kept, reposted, newer, strict=True):
            await update(service.tasks(old.scope), 2, ANN, held=True)
            for task_id in (1, 2):
                await update(service.tasks(finished.scope), task_id, ANN, status="completed")
            await create(service.tasks(new.scope), "Newer", actor=ANN)
        await all_show(kept, "held by")
        await all_show(newer, "Newer")
        await until(lambda: not any(place.cards for place in reposted) and talking.times_said("And a hotel."))
        assert await server.terminate() == 0
        lists = lists_of(service)  # spares the wait for the server's lease
        await lists.database.write(lambda c: stored_leases.release(c, "server", "any", lists.now()))

        done = await server.run("restore", "copy.db")
        assert (done.code, done.err) == (0, "") and "Restored 7 lists" in done.out and "Dropped 3 lists" in done.out
        await talking.repeat_last_event()
        await server.start_after_leases()
        await until(lambda: not any(p.times_said("held by") for p in kept) and not any(p.messages for p in newer))
        assert (await all_show(kept + reposted, "0 of 2 done"))[:3] == cards[:3]
        await all_show([talking], "Fly", "idle")
        await server.until(lambda: not world.telegram.updates.pending)
        assert await server.terminate() == 0
    assert all(len(place.cards) == 1 for place in kept + reposted)
    assert len(world.model.requests) == 3 and talking.times_said("Booked.") <= 1 == talking.times_said("And a hotel.")
    assert "Traceback" not in server.log


@pytest.mark.parametrize("lost", [False, True])
async def test_a_card_that_was_closed_since_the_backup_stays_closed(service, url, back_up, lost):
    tasks = service.tasks(NEWER)
    await create(tasks, "Pack")
    copy = await back_up()
    await PersonAt(lists_of(service), NEWER, ANN).close_card()
    await restore(url, copy, lost=lost)
    assert (await stored(tasks)).closed
