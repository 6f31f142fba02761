"""What one person or an idle server asks of the store costs the same however many other lists it holds."""

from dataclasses import replace

import pytest

from taskcard import Scope
from taskcard.service.requests import open_request
from taskcard.store import accounts, cards, conversations, inbox, outbox, requests, teams, transcripts
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.requests import question
from tests.core.lists import SCOPE, create

PLATFORM, USER, CONVERSATION = SCOPE.platform, SCOPE.user, SCOPE.conversation
OTHERS = 50

WORK = {
    "due turns": lambda c: inbox.due(c, [PLATFORM, "web"], 0, 60),
    "a list's requests": lambda c: requests.latest(c, "list", 10),
    "unused approvals": lambda c: requests.unused_approvals(c, "list"),
    "a new request": lambda c: requests.add(c, replace(question("Who?", []), list_id=own_list(c)), in_chat=True),
    "due cards": lambda c: outbox.next_due(c, PLATFORM),
    "waiting messages": lambda c: inbox.waiting_of_user(c, SCOPE),
    "a user's lists": lambda c: teams.work_of(c, PLATFORM, USER, 0),
    "the team list": lambda c: teams.team_in(c, SCOPE),
    "team lists in threads": lambda c: teams.joined_beneath(c, SCOPE),
    "others' lists here": lambda c: teams.neighbours(c, SCOPE, 0, 10),
    "a card by its message": lambda c: cards.shown_by(c, PLATFORM, CONVERSATION, "1"),
    "a user's lists in threads": lambda c: conversations.lists_beneath(c, SCOPE, 10),
    "a user's conversations": lambda c: transcripts.conversations(c, PLATFORM, USER, 10),
    "the same by urgency": lambda c: transcripts.by_urgency(c, PLATFORM, USER, 10, 0),
    "counting a user's lists": lambda c: accounts.count_lists(c, PLATFORM, USER),
    "former keys": lambda c: conversations.former_keys(c, PLATFORM, CONVERSATION),
    "new rights": lambda c: cards.try_again(c, PLATFORM, "T1/C1", 0),
    "removing a user": lambda c: conversations.remove(c, PLATFORM, "user_id", USER, 0),
    "removing a conversation": lambda c: conversations.remove(c, PLATFORM, "conversation", CONVERSATION, 0),
    "moving a conversation": lambda c: conversations.move(c, PLATFORM, CONVERSATION, "T1/C2", 0),
}


def own_list(connection):
    return teams.work_of(connection, PLATFORM, USER, 0)[0]


def wait_for_answer(change):
    open_request(change, question("Which?", []), in_process=False)
    turn_state.wait_for_answers(change.task_list, change.now)


async def steps_of(lists, work, *, with_timers=False):
    """Instructions of SQLite's machine, which are the same on every run."""

    def count(connection):
        steps, driver = [], connection.connection.driver_connection
        # As when every card is true. An open request and its card each keep a timer there.
        driver.execute("UPDATE taskcard_outbox SET due_at = 1e12" if with_timers else "DELETE FROM taskcard_outbox")
        driver.execute("SAVEPOINT counting")
        driver.set_progress_handler(lambda: steps.append(1), 1)
        work(connection)
        driver.set_progress_handler(None, 1)
        driver.execute("ROLLBACK TO counting")
        return len(steps)

    return await lists.database.write(count)


@pytest.mark.parametrize("name", WORK)
@pytest.mark.slow
async def test_other_peoples_lists_are_not_walked(service, lists, tasks, name):
    await create(tasks, "A")
    before = await steps_of(lists, WORK[name])
    for number in range(OTHERS):
        await create(service.tasks(scope := Scope(PLATFORM, f"other{number}", f"T2/C{number}")), "A")
        await lists.change(Address(scope), wait_for_answer)
        await lists.move_conversation(PLATFORM, f"T2/C{number}", f"T3/C{number}")
    assert await steps_of(lists, WORK[name]) < before + OTHERS


async def others_wait(lists):
    for number in range(OTHERS):
        await lists.change(Address(Scope(PLATFORM, f"other{number}", f"T2/C{number}")), wait_for_answer, create=True)


async def test_finding_what_is_due_walks_no_timers(lists):
    await lists.change(Address(SCOPE), wait_for_answer, create=True)
    before = await steps_of(lists, WORK["due cards"], with_timers=True)
    await others_wait(lists)
    assert await steps_of(lists, WORK["due cards"], with_timers=True) < before + OTHERS


async def test_a_look_reads_no_more_expired_requests_than_it_takes(lists, monkeypatch):
    monkeypatch.setattr(inbox, "_DUE_AT_ONCE", 1)
    monkeypatch.setattr(inbox, "_due_on", inbox._due_on.__wrapped__)

    def look(connection):
        assert len(inbox.due(connection, [PLATFORM], 1e12, 2e12)) == 1

    await lists.change(Address(SCOPE), wait_for_answer, create=True)
    before = await steps_of(lists, look)
    await others_wait(lists)
    assert await steps_of(lists, look) < before + OTHERS
