import asyncio
import itertools
import stat

import pytest
from sqlalchemy import Boolean, Float, Integer, LargeBinary, insert, select

import taskcard as library
from taskcard.api import lists_of
from taskcard.store import leases
from taskcard.store.tables import METADATA
from taskcard.store.tables.lists import LISTS
from taskcard.store.tables.web import TRANSCRIPTS
from taskcard_server.retrying import in_background
from tests.fakes.serving import taskcard

pytestmark = pytest.mark.slow

ANN = library.Scope("slack", "U1", "T1/C1")


def task(subject):
    return {"subject": subject, "description": "Žluťoučký 🐎"}


async def every_row(service):
    def read(connection):
        return {table.name: set(connection.execute(select(table))) for table in METADATA.sorted_tables}

    return await lists_of(service).database.read(read)


def fill_empty_tables(connection):
    """From the schema, so that a table which is added later is covered too."""

    def sample(column):
        if column.foreign_keys:
            return connection.scalar(select(next(iter(column.foreign_keys)).column))
        values = {Boolean: True, Float: 1_800_000_000.123456, Integer: 7, LargeBinary: b"\x00\xff"}
        return next((value for kind, value in values.items() if isinstance(column.type, kind)), f"{column.name} ☂")

    for table in METADATA.sorted_tables:
        if connection.execute(select(table)).first() is None:
            connection.execute(insert(table).values({column.name: sample(column) for column in table.columns}))


async def test_a_backup_of_a_file_in_use_is_whole_and_private(tmp_path, service):
    tasks, acknowledged = service.tasks(ANN), []

    async def write_pairs():
        for number in itertools.count():
            await tasks.call("TaskUpdate", {"taskId": 1, "metadata": {"n": number}, "subject": f"Step {number}"})
            acknowledged.append(number)
            await asyncio.sleep(0.005)

    await tasks.call("TaskCreate", task("Step"))
    async with in_background(write_pairs()):
        done = await taskcard(tmp_path, "backup", "it's a copy.db")
    assert (done.code, done.err) == (0, "")
    [copy] = [path for path in tmp_path.iterdir() if not path.name.startswith("tasks.db")]
    assert copy.name == "it's a copy.db" and stat.S_IMODE(copy.stat().st_mode) == 0o600
    async with library.connect(f"sqlite:///{copy}") as restored:
        found = (await restored.tasks(ANN).call("TaskGet", {"taskId": 1})).data["task"]
    assert found["subject"] == f"Step {found['metadata']['n']}" and found["metadata"]["n"] in acknowledged


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["tasks.db"], "a backup never replaces anything"),
        (["nowhere/copy.db"], "cannot be written: No such file or directory"),
        (["copy.db", "--database-url", "sqlite:///typo.db"], "There is no database at"),
        (["sqlite:///tasks.db"], "has been used before"),
    ],
)
async def test_a_backup_that_cannot_be_made_changes_nothing(tmp_path, service, arguments, expected):
    await service.tasks(ANN).call("TaskCreate", task("Pack"))
    before = await every_row(service), set(tmp_path.iterdir())
    done = await taskcard(tmp_path, "backup", *arguments)
    [line] = done.err.splitlines()
    assert done.code == 2 and expected in line
    assert (await every_row(service), set(tmp_path.iterdir())) == before


async def test_every_table_moves_to_postgresql_and_back(tmp_path, service, postgres):
    tasks, url = service.tasks(ANN), postgres.new_database()
    await tasks.subagent("explore").call("TaskCreate", task("Look"))
    await tasks.call("TaskCreate", {"tasks": [task(f"Step {number}") for number in range(1200)]})
    await tasks.call("TaskUpdate", {"taskId": 2, "held": True}, actor=library.Person("Ann"))
    await lists_of(service).database.write(fill_empty_tables)
    original = await every_row(service)
    assert all(original.values())

    done = await taskcard(tmp_path, "backup", url)
    assert (done.code, done.err) == (0, "") and f"Copied {sum(map(len, original.values())):,} rows" in done.out
    assert (await taskcard(tmp_path, "backup", "sqlite:///back.db", "--database-url", url)).code == 0
    async with library.connect(url) as moved, library.connect(f"sqlite:///{tmp_path}/back.db") as back:
        assert await every_row(moved) == original == await every_row(back)

        assert (await moved.tasks(ANN).call("TaskCreate", task("More"))).data["tasks"][0]["id"] == "1201"
        line = {"list_id": select(LISTS.c.id).limit(1).scalar_subquery(), "author": "user", "text": "", "sent_at": 0}
        adding = insert(TRANSCRIPTS).values(line).returning(TRANSCRIPTS.c.id)
        assert await lists_of(moved).database.write(lambda connection: connection.scalar(adding)) == 8


async def test_a_move_from_under_a_running_server_is_warned_of(tmp_path, lists):
    await lists.database.write(lambda connection: leases.take(connection, leases.SERVER, "any", 0, 2**40))
    done = await taskcard(tmp_path, "backup", "sqlite:///other.db")
    assert done.code == 0 and "the copy will fall behind" in done.err
