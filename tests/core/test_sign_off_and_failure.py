"""Tasks that wait for a person: sign-off, failure and skip, and how the card shows them."""

import pytest
from sqlalchemy import delete, select

from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.store.tables.delivery import OUTBOX
from taskcard.views.card import CardLimits, card_view
from taskcard.views.components import PanelLimits
from tests.core.lists import ANN, SCOPE, create, get, ok, refusal, statuses, stored, task, update

SENDER = Sender(SCOPE.user, "Ann", SCOPE.conversation)


@pytest.fixture
def dispatcher(lists):
    return Dispatcher(PlatformContext(lists, SCOPE.platform, words_for(), PanelLimits(5, 1700)))


@pytest.fixture
def card(tasks, clock):
    async def view(buttons=10):
        limits = CardLimits(30, buttons, lambda _: True)
        return card_view(await stored(tasks), words_for(), clock.seconds(), limits, hosting=True)

    return view


@pytest.fixture
def mentions(lists):
    """How many were asked for since the last look."""

    def take(connection):
        found = connection.scalars(select(OUTBOX.c.step).where(OUTBOX.c.kind == "alert")).all()
        connection.execute(delete(OUTBOX))
        return len(found)

    return lambda: lists.database.write(take)


def labels(view):
    return [button.label for button in view.task_buttons]


async def test_sign_off_waits_for_its_blockers_and_then_calls_once(tasks, card, mentions, dispatcher):
    await tasks.begin_turn()
    await create(tasks, task("Deploy", held=True, blockedBy=["$2"]), "Build", task("Announce", blockedBy=["$1"]))
    assert await statuses(tasks) == {1: "pending", 2: "in_progress", 3: "pending"}
    view = await card()
    assert (view.rows[0].text, labels(view)) == ("✋ #1 Deploy · needs approval · blocked by #2", ["Hold…"])
    assert await mentions() == 0
    assert "next" not in await update(tasks, 2, status="completed")
    assert await mentions() == 1
    for fields in ({"held": False}, {"status": "in_progress"}, {"status": "deleted"}):
        assert " is on hold" in await refusal(tasks, "TaskUpdate", {"taskId": 1, **fields})
    await refusal(tasks, "TaskUpdate", {"taskId": 3, "status": "in_progress"})
    await tasks.end_turn()
    view = await card()
    assert (view.rows[-1].text, await mentions()) == ("👉 Waiting for you: #1 needs approval.", 0)
    assert labels(view) == ["Approve 1", "Skip 1", "Hold…"]
    assert (await dispatcher.press(SENDER, view.task_buttons[0].data)).text == "Approved: #1 Deploy."
    assert (await dispatcher.press(SENDER, view.task_buttons[0].data)).refused
    assert '"Ann" changed #1 "Deploy": approved it' in await tasks.begin_turn()
    await update(tasks, 1, status="in_progress")


async def test_an_agent_holds_only_what_is_pending_and_approve_leaves_a_persons_hold(tasks, dispatcher):
    await create(tasks, "A", task("B", held=False))
    assert "only a pending task" in await refusal(tasks, "TaskUpdate", {"taskId": 1, "held": True})
    assert (await update(tasks, 1, held=True, status="pending"))["updatedFields"] == ["status", "held"]
    assert (await update(tasks, 2, held=False))["updatedFields"] == []
    await update(tasks, 1, ANN, held=True)
    assert (await dispatcher.command(SENDER, "approve 1", private=True)).refused
    assert (await get(tasks, 1))["held"] is True


@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ({"failure": " 3 of 214 fail "}, "❌ #1 Test · 3 of 214 fail"),
        ({"status": "Failed", "failure": "3 of 214 fail"}, "❌ #1 Test · 3 of 214 fail"),
        ({"status": "failed"}, "❌ #1 Test · failed"),
    ],
)
async def test_a_failure_shows_waits_for_people_and_calls_once(tasks, card, mentions, fields, row):
    await tasks.begin_turn()
    await create(tasks, "Test", task("Deploy", blockedBy=["$1"]), "Other")
    assert (await update(tasks, 1, **fields))["updatedFields"] == ["status", "failure"]
    assert ("next" in await update(tasks, 3, status="completed"), await mentions()) == (False, 0)
    await tasks.end_turn()
    view = await card()
    assert (view.rows[0].text, labels(view)[:2], await mentions()) == (row, ["Retry 1", "Skip 1"], 1)
    assert "failed: " in await tasks.begin_turn()
    assert [await tasks.assistant_message() for _ in range(12)] == [None] * 12
    await tasks.end_turn()
    assert await mentions() == 0


@pytest.mark.parametrize("fields", [{"status": "in_progress"}, {"status": "completed"}, {"failure": ""}])
async def test_starting_completing_or_an_empty_string_clears_a_failure(tasks, fields):
    await create(tasks, "Test")
    await update(tasks, 1, failure="No")
    assert (await ok(tasks, "TaskList"))["tasks"][0]["failure"] == "No"
    await update(tasks, 1, **fields)
    assert "failure" not in await get(tasks, 1)


@pytest.mark.parametrize(
    "fields", [{"failure": "a\nb"}, {"failure": "x" * 201}, {"failure": "No", "status": "completed"}, {"skipped": True}]
)
async def test_what_an_agent_cannot_say_of_a_task(tasks, fields):
    await create(tasks, "Test")
    assert await refusal(tasks, "TaskUpdate", {"taskId": 1, **fields})


async def test_skip_completes_with_no_duration_and_only_a_person_undoes_it(tasks, card, clock, dispatcher):
    await create(tasks, "Test", "Deploy")
    clock.advance(minutes=2)
    assert (await dispatcher.command(SENDER, "Skip #1", private=True)).text == "Skipped: #1 Test."
    assert ((await card()).rows[0].text, (await get(tasks, 1))["skipped"]) == ("⏭️ #1 Test · skipped", True)
    assert "skipped it" in await tasks.assistant_message()
    assert 'skipped by "Ann"' in await refusal(tasks, "TaskUpdate", {"taskId": 1, "failure": "Again"})
    await update(tasks, 1, ANN, skipped=False)
    assert (await statuses(tasks))[1] == "pending"


async def test_no_clock_runs_while_the_agent_is_idle_and_a_healthy_plan_has_nothing_red(tasks, card):
    await tasks.begin_turn()
    await create(tasks, task("Test", activeForm="Testing"), task("Deploy", blockedBy=["$1"]))
    assert (await card()).rows[0].moment is not None
    await tasks.end_turn()
    view = await card()
    assert [(row.text, row.moment) for row in view.rows] == [
        ("🔹 #1 Test · paused", None),
        ("▫️ #2 Deploy · blocked by #1", None),
    ]
    assert "danger" not in repr(view)


@pytest.mark.parametrize("buttons", [3, 10])
async def test_every_open_task_can_be_held_within_two_taps(tasks, card, dispatcher, buttons):
    await create(tasks, "First", *(task(f"Step {n}", blockedBy=[f"${n}"] if n % 2 else []) for n in range(1, 16)))
    view = await card(buttons)
    assert len(view.task_buttons) <= buttons
    screen = await dispatcher.press(SENDER, view.task_buttons[-1].data)
    for button in (button for row in screen.buttons for button in row):
        assert "private" not in repr(await dispatcher.press(SENDER, button.data))
    assert [each.held_by for each in (await stored(tasks)).tasks.values()] == ["Ann"] * 16
