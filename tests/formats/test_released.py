"""Each .sql file is a database that a release wrote, and must open whole. Its first line holds facts about it."""

import time
from datetime import UTC, datetime

import pytest

import taskcard
from taskcard.api import lists_of
from taskcard.service import accounts, tokens
from taskcard.service.transcripts import Transcripts
from taskcard.store import cards, chats
from taskcard_agent import history
from tests.core.lists import create, get, refusal, statuses, stored
from tests.fakes.model import say
from tests.fakes.serving import Serving, until
from tests.formats import released
from tests.server.conftest import world  # noqa: F401
from tests.server.places import all_show

LIST = "2797899101ce26"  # in the first format's dump


@pytest.mark.parametrize("revision", released.REVISIONS)
async def test_a_released_database_opens_whole(any_database_url, revision):
    facts = released.load(revision, any_database_url)
    async with taskcard.connect(any_database_url, clock=lambda: datetime.fromtimestamp(facts["now"], UTC)) as service:
        lists, tasks = lists_of(service), service.tasks(taskcard.Scope("telegram", facts["user"], facts["user"]))
        rows, list_id = (await tasks.card()).rows, (await stored(tasks)).id
        assert await statuses(tasks) == {1: "completed", 2: "in_progress", 3: "pending", 4: "pending"}
        assert [row.text for row in rows] == [
            "Pack ☂",
            "Book · Booking · Žofie",
            "Lock up · held by ann1",
            "Leave · blocked by #2, #3",
        ]
        assert rows[0].duration is not None
        first = await get(tasks, 1)
        assert (first["description"], first["metadata"]) == ("Bags\nand tickets", {"kilos": [20, 7.5]})
        assert [row.text for row in (await tasks.subagent("explore-1").card()).rows] == ["Search"]
        assert "Ann" in await refusal(tasks, "TaskUpdate", {"taskId": 5, "status": "completed"})

        card = await lists.database.read(lambda connection: cards.get(connection, list_id))
        assert (card.message_id, card.pinned) == (facts["card"], True)
        remembered = history.read(await lists.database.read(lambda connection: chats.history(connection, list_id)))
        assert remembered[-1].text == "I am booking it."
        assert (await tokens.find(lists, facts["token"])).list_id == list_id
        assert (await accounts.by_link(lists, facts["link"])).name == "Local"
        [message] = await Transcripts(lists).messages(taskcard.Scope("web", "local", "first"))
        assert message.text == "A **kept** answer."

        assert "Dropped" in await tasks.begin_turn(), "the change that the agent had not seen"
        assert (await create(tasks, "More"))[0]["id"] == "6"


def posted_card(place, facts):
    """The card's message, with buttons as the release wrote them."""
    chat, buttons = place.person.chat, {"Done 2": "done_{}_2", "Release 3": "release_{}_3", "Manage": "manage_{}_"}
    row = [{"text": label, "callback_data": f"tc_{data.format(LIST)}__"} for label, data in buttons.items()]
    chat.add(place.person, text="Plan a trip")
    card = chat.add(place.fake.bot, text="Tasks", markup={"inline_keyboard": [row]})
    assert (place.scope.user, str(card.id)) == (facts["user"], facts["card"])
    chat.pin_ids.append(card.id)
    return card, {button.label: button.data for button in card.buttons}


@pytest.mark.slow
async def test_the_first_formats_buttons_and_token_work(tmp_path, world, any_database_url):  # noqa: F811
    facts, place = released.load("0001", any_database_url), world.place("telegram")
    card, buttons = posted_card(place, facts)
    env = world.env("telegram") | {"TASKCARD_DATABASE_URL": any_database_url, "TASKCARD_ENDPOINTS": "mcp"}
    async with Serving(tmp_path, env) as server:
        await server.ready()
        await place.person.press(card, data=buttons["Done 2"])
        assert await all_show([place], "2 of 4 done", "held by") == [card]
        await place.person.press(card, data=buttons["Release 3"])
        await until(lambda: "held by" not in card.text)
        await place.person.press(card, data=buttons["Manage"])
        await until(lambda: place.times_said("Lock up") == 2)

        bearer = {"Authorization": f"Bearer {facts['token']}"}
        update = {"taskId": 3, "subject": "Lock the door"}
        assert (await server.request("POST", "/mcp/call/TaskUpdate", json=update, headers=bearer)).status == 200
        assert await all_show([place], "Lock the door") == [card]
    assert "Traceback" not in server.log


@pytest.mark.slow
async def test_messages_that_waited_at_the_upgrade_reach_the_agent(tmp_path, world, any_database_url):  # noqa: F811
    now = time.time()
    in_a_turn = f"""
        DELETE FROM taskcard_tokens;
        UPDATE taskcard_lists SET driver = 'hosted', connected_until = NULL, turn_holder = 'dead',
            lease_until = {now + 5} WHERE id = '{LIST}';
        UPDATE taskcard_chats SET running = 1;
        INSERT INTO taskcard_inbox VALUES
            ('{LIST}', 1, 'Book the cheap one', 'named', NULL, {now - 9}, 1, 0),
            ('{LIST}', 2, 'With a balcony', 'named', NULL, {now - 8}, 0, 0),
            ('{LIST}', 3, 'And breakfast', 'named', NULL, {now - 7}, 0, 0);
    """
    facts, place = released.load("0001", any_database_url, in_a_turn), world.place("telegram")
    card, _ = posted_card(place, facts)
    world.model.script = lambda _: say("Noted.")
    async with Serving(
        tmp_path, world.env("telegram", model=True) | {"TASKCARD_DATABASE_URL": any_database_url}
    ) as server:
        await server.until(lambda: place.times_said("Noted.") and place.shows("idle") is card)
        assert await server.terminate() == 0
    heard = world.model.requests[-1].text
    said = ["Plan a trip", "Book the cheap one", "With a balcony", "And breakfast"]
    assert [heard.count(text) for text in said] == [1] * 4 and sorted(said, key=heard.index) == said
    assert "Traceback" not in server.log and world.model.violations == []
