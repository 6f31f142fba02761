"""What a release left undelivered is delivered after the upgrade."""

from asyncio import sleep

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from taskcard.store import cards, schema
from taskcard.store.database import Database
from taskcard.store.outbox import ItemId, Kind, get
from tests.core.delivery.checks import methods
from tests.core.delivery.virtual import EPOCH, Inline, threadless_database
from tests.core.delivery.world import World

HOLDER, DIGEST = "a" * 20, "b" * 24


def write_first_format(connection, old_card, stray):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(schema.MIGRATIONS))
    command.upgrade(config, "0001")
    tables = sa.MetaData()
    tables.reflect(connection)

    def add(name, /, **values):
        table = tables.tables[f"taskcard_{name}"]
        blanks = {column.name: column.type.python_type() for column in table.c if not column.nullable}
        connection.execute(table.insert().values(blanks | values))

    def item(list_id, name, step, queue="", **more):
        times = {"asked_at": EPOCH - 9, "due_at": EPOCH - 9} | more
        add(
            "errands",
            list_id=list_id,
            name=name,
            platform="chat",
            conversation=list_id,
            step=step,
            queue=queue,
            **times,
        )

    # The lists were removed, so each card is to be taken down.
    for list_id, queue in {"ready": "", "queued": "bot", "resting": " resting", "parked": " parked"}.items():
        card = {"message_id": old_card[list_id], "shown": DIGEST, "pinned": True}
        add("cards", list_id=list_id, platform="chat", conversation=list_id, **card)
        item(list_id, "card", "hide", queue)
    add("cards", list_id="leased", platform="chat", conversation="leased", message_id=old_card["leased"], shown=HOLDER)
    item("leased", "card", "hide", holder=HOLDER, asked_at=None, due_at=EPOCH + 20, not_before=EPOCH + 20, failures=1)
    item("stray", f"message:{stray}", "delete")
    add("budgets", platform="chat", key="bot", answered="[]", unanswered="[]", opens_at=EPOCH + 5)


async def test_pending_work_of_the_first_format_is_delivered(any_database_url, chats):
    names = ["ready", "queued", "resting", "parked", "leased"]
    old_card = {name: await chats.post(name, None, name) for name in names}
    stray = await chats.post("stray", None, "stray")
    old = Database(any_database_url, Inline())
    await old.write(lambda connection: write_first_format(connection, old_card, stray))
    await old.close()

    def left():
        return [name for name in [*names, "stray"] if chats.messages(name)]

    async with threadless_database(any_database_url) as database, World(database, chats) as world:
        rested, leased = [await database.read(lambda c, name=name: cards.get(c, name)) for name in ("ready", "leased")]
        assert (rested.shown, rested.holder, leased.shown, leased.holder) == (DIGEST, None, None, HOLDER)
        assert (await database.read(lambda c: get(c, ItemId("queued", Kind.CARD)))).budget == "bot"
        server = world.start()
        await sleep(1)
        assert left() == ["queued", "resting", "parked", "leased"]
        await sleep(30)
        assert left() == ["resting", "parked"]
        for name in left():
            server.delivery.heard_from(name)
        await sleep(1)
        assert left() == [] == await world.rows()
        assert methods(chats, "parked") == ["post", "unpin", "delete"]
